//! The value of a parameter.

use std::{fmt, str::FromStr, sync::Arc};

use crate::{
    GraphError, Limits, Number, Problem,
    syntax::{self, Kind, Tree},
};

/// The value of a parameter: a number, a list of numbers, or a matrix, which is a list of rows.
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
}

impl ParamValue {
    pub(crate) const WANTED: &str = "a number, a list of numbers or a list of rows of equal length";

    /// The number, if it is one.
    pub fn as_number(&self) -> Option<Number> {
        match self.0 {
            Form::Number(number) => Some(number),
            Form::List(_) => None,
        }
    }

    /// The numbers of a list, or the rows of a matrix.
    pub fn as_list(&self) -> Option<&[Self]> {
        match &self.0 {
            Form::Number(_) => None,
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

    pub(crate) fn tree(&self) -> Tree {
        match &self.0 {
            Form::Number(number) => Tree::number(*number),
            Form::List(entries) => Tree::list(entries.iter().map(Self::tree)),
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

    pub(crate) fn is_well_formed(&self) -> bool {
        self.as_number().is_some() || self.numbers().is_some() || self.rows().is_some()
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
        let value = tree.as_ref().and_then(Self::of);
        value.filter(Self::is_well_formed).ok_or_else(|| {
            let wanted = "a number such as 25 or 0.5, a list such as [1, 2] or a matrix such as \
                [[1, 0], [0, 1]]";
            Problem::wrong("the value", format_args!("`{text}`"), wanted).into()
        })
    }
}
