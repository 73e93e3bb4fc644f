//! The value of a parameter.

mod distribution;

use std::{fmt, str::FromStr, sync::Arc};

pub(crate) use distribution::Distribution;

use crate::{
    DrawKey, Drawer, Generator, GraphError, Limits, Number, Problem,
    error::Mistake,
    syntax::{self, Kind, Tree},
};

/// The value of a parameter: a number, a list of numbers, or a matrix, which is a list of rows.
///
/// It may also be a distribution, such as [`ParamValue::uniform`], from which each item draws its own: see
/// `Pipeline::seeded`.
///
/// Any number converts to one, and so does an array, a slice or a vector of what converts.
///
/// ```
/// # use pixgraph_graph::ParamValue;
/// let matrix = ParamValue::from([[1.0, 0.0, 2.5], [0.0, 1.0, 0.0]]);
/// assert_eq!(matrix, "[[1, 0, 2.5], [0, 1, 0]]".parse()?);
/// # Ok::<(), pixgraph_graph::GraphError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct ParamValue(Form);

#[derive(Clone, PartialEq)]
enum Form {
    Number(Number),
    /// It is shared, so that a call copies the defaults without allocating.
    List(Arc<[ParamValue]>),
    Drawn(Arc<Distribution>),
}

impl ParamValue {
    const WANTED: &str = "a number, a list of numbers or a list of rows of equal length";

    /// Any number from `low` up to `high`, drawn for each item.
    pub fn uniform(low: f64, high: f64) -> Self {
        Self::drawn(Distribution::new("Uniform", [low.into(), high.into()]))
    }

    /// A whole number from `low` to `high`, both included, drawn for each item.
    pub fn uniform_int(low: i32, high: i32) -> Self {
        Self::drawn(Distribution::new("UniformInt", [low.into(), high.into()]))
    }

    /// A number that each item draws from the normal distribution.
    pub fn normal(mean: f64, deviation: f64) -> Self {
        Self::drawn(Distribution::new("Normal", [mean.into(), deviation.into()]))
    }

    /// For each item, 1 with this probability and else 0.
    pub fn chance(probability: f64) -> Self {
        Self::drawn(Distribution::new("Chance", [probability.into()]))
    }

    /// For each item, one of some numbers, lists or matrices, all with the same chance.
    pub fn one_of(values: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::drawn(Distribution::new("OneOf", [Self::from_iter(values)]))
    }

    fn drawn(from: Distribution) -> Self {
        Self(Form::Drawn(from.into()))
    }

    /// Whether it is a distribution.
    pub fn is_drawn(&self) -> bool {
        matches!(self.0, Form::Drawn(_))
    }

    /// What an item draws for the parameter of this name, if this is a sound distribution.
    #[doc(hidden)]
    pub fn draw(&self, key: DrawKey, name: &str) -> Option<Self> {
        match &self.0 {
            Form::Drawn(from) if from.flaw().is_none() => {
                Some(from.draw(Generator::new(key, Drawer::Param(name))))
            }
            _ => None,
        }
    }

    /// The number, if it is one.
    pub fn as_number(&self) -> Option<Number> {
        match self.0 {
            Form::Number(number) => Some(number),
            Form::List(_) | Form::Drawn(_) => None,
        }
    }

    /// The numbers of a list, or the rows of a matrix.
    pub fn as_list(&self) -> Option<&[Self]> {
        match &self.0 {
            Form::Number(_) | Form::Drawn(_) => None,
            Form::List(entries) => Some(entries),
        }
    }

    /// The value that `tree` spells, if it holds only numbers and lists.
    pub(crate) fn of(tree: &Tree) -> Option<Self> {
        match tree.kind {
            Kind::Number(number) => Some(number.into()),
            _ => tree.items()?.into_iter().map(Self::of).collect(),
        }
    }

    /// The value that `tree` spells, which may also be a distribution.
    pub(crate) fn read(tree: &Tree) -> Result<Self, Mistake> {
        let wrong = || Problem::wrong("the value", tree, Self::WANTED).at(tree.at);
        match tree.as_record() {
            Some((name, [_, ..])) if !name.is_empty() => Distribution::read(tree).map(Self::drawn),
            _ => Self::of(tree).ok_or_else(wrong),
        }
    }

    pub(crate) fn tree(&self) -> Tree {
        match &self.0 {
            Form::Number(number) => Tree::number(*number),
            Form::List(entries) => Tree::list(entries.iter().map(Self::tree)),
            Form::Drawn(from) => from.tree(),
        }
    }

    /// The numbers, if it is a list of at least one.
    pub(crate) fn numbers(&self) -> Option<impl ExactSizeIterator<Item = Number>> {
        let entries = self.as_list()?;
        let is_flat = entries.iter().all(|entry| entry.as_number().is_some());
        let number = |entry: &Self| entry.as_number().expect("each entry is a number");
        (is_flat && !entries.is_empty()).then(|| entries.iter().map(number))
    }

    /// The rows, if it is a matrix of at least one number.
    pub(crate) fn rows(&self) -> Option<&[Self]> {
        let (rows, length) = (self.as_list()?, |row: &Self| Some(row.numbers()?.len()));
        let first = length(rows.first()?)?;
        (rows.iter().all(|row| length(row) == Some(first))).then_some(rows)
    }

    /// Why no parameter can have it.
    pub(crate) fn flaw(&self) -> Option<Problem> {
        let wanted = match &self.0 {
            Form::Drawn(from) => from.flaw()?,
            _ if self.as_number().is_some()
                || self.numbers().is_some()
                || self.rows().is_some() =>
            {
                return None;
            }
            _ => Self::WANTED.to_owned(),
        };
        Some(Problem::wrong("the value", self, wanted))
    }
}

impl<T: Into<Number>> From<T> for ParamValue {
    fn from(number: T) -> Self {
        Self(Form::Number(number.into()))
    }
}

impl<T: Into<Self>> FromIterator<T> for ParamValue {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        Self(Form::List(entries.into_iter().map(T::into).collect()))
    }
}

impl<T: Into<Self>, const N: usize> From<[T; N]> for ParamValue {
    fn from(entries: [T; N]) -> Self {
        Self::from_iter(entries)
    }
}

impl<T: Into<Self>> From<Vec<T>> for ParamValue {
    fn from(entries: Vec<T>) -> Self {
        Self::from_iter(entries)
    }
}

impl<T: Into<Self> + Clone> From<&[T]> for ParamValue {
    fn from(entries: &[T]) -> Self {
        entries.iter().cloned().collect()
    }
}

/// Prints it as a pipeline file spells it.
impl fmt::Display for ParamValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Form::Number(number) => number.fmt(f),
            Form::List(entries) => syntax::bracketed(f, ["[", "]"], entries, |f, it| it.fmt(f)),
            Form::Drawn(from) => from.tree().fmt(f),
        }
    }
}

impl fmt::Debug for ParamValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads a value as a pipeline file spells it.
impl FromStr for ParamValue {
    type Err = GraphError;

    fn from_str(text: &str) -> Result<Self, GraphError> {
        let tree = syntax::read(text, &Limits::default()).ok();
        let value = tree.and_then(|tree| Self::read(&tree).ok());
        if let Some(flaw) = value
            .as_ref()
            .filter(|it| it.is_drawn())
            .and_then(Self::flaw)
        {
            return Err(flaw.into());
        }
        value.filter(|it| it.flaw().is_none()).ok_or_else(|| {
            let wanted = "a number such as 25 or 0.5, a list such as [1, 2] or a matrix such as \
                [[1, 0], [0, 1]]";
            Problem::wrong("the value", format_args!("`{text}`"), wanted).into()
        })
    }
}
