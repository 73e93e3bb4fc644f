//! What a parameter may be drawn from.

use std::fmt::Display;

use super::ParamValue;
use crate::{
    Generator, Problem,
    error::Mistake,
    schema::FieldType,
    syntax::{Entry, Tree, same_word},
};

/// The order is that of [`Distribution::TYPE`].
#[derive(Clone, Copy, PartialEq)]
enum Law {
    Uniform,
    UniformInt,
    Normal,
    Chance,
    OneOf,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Distribution {
    law: Law,
    /// What stands in its brackets.
    values: Vec<ParamValue>,
}

impl Distribution {
    pub const TYPE: FieldType = FieldType::choice(
        "Distribution",
        &[
            ("Uniform(low, high)", "finite numbers, the lower first"),
            (
                "UniformInt(low, high)",
                "whole numbers of 32 bits, the lower first",
            ),
            (
                "Normal(mean, deviation)",
                "finite numbers, and a deviation from 0",
            ),
            ("Chance(probability)", "a number from 0 to 1"),
            (
                "OneOf(values)",
                "a list of at least one number, list or matrix",
            ),
        ],
    );

    /// `name` is that of one of the forms.
    pub fn new(name: &str, values: impl Into<Vec<ParamValue>>) -> Self {
        use Law::*;
        let mut forms = Self::TYPE
            .forms()
            .zip([Uniform, UniformInt, Normal, Chance, OneOf]);
        let (_, law) = forms
            .find(|((known, _), _)| same_word(known, name))
            .expect("it is a form");
        Self {
            law,
            values: values.into(),
        }
    }

    /// Checks the form. [`Distribution::flaw`] checks the numbers.
    pub fn read(tree: &Tree) -> Result<Self, Mistake> {
        let refusal = |tree: &Tree, wanted: &dyn Display| {
            Problem::wrong("`distribution`", tree, wanted).at(tree.at)
        };
        let value =
            |tree: &Tree| ParamValue::of(tree).ok_or_else(|| refusal(tree, &"made of numbers"));
        let (name, entries) = tree.as_record().unwrap_or_default();
        // `OneOf(1, 2)` stands for `OneOf([1, 2])`.
        let is_loose = |entry: &Entry| entries.len() > 1 || entry.value.items().is_none();
        if same_word(name, "OneOf") && entries.first().is_some_and(is_loose) {
            let options = entries.iter().map(|entry| value(&entry.value));
            return Ok(Self::new(
                name,
                [options.collect::<Result<ParamValue, _>>()?],
            ));
        }
        let (_, given) =
            Self::TYPE.variant::<2>(tree, "distribution", |wanted| refusal(tree, wanted))?;
        let values = given.into_iter().flatten().map(value);
        Ok(Self::new(name, values.collect::<Result<Vec<_>, _>>()?))
    }

    pub fn tree(&self) -> Tree {
        let (name, _) = Self::TYPE
            .forms()
            .nth(self.law as usize)
            .expect("each law has a form");
        Tree::tuple(name, self.values.iter().map(ParamValue::tree))
    }

    /// Its first and its last number. Anything else is NaN.
    fn numbers(&self) -> [f64; 2] {
        [0, self.values.len() - 1].map(|n| {
            self.values[n]
                .as_number()
                .map_or(f64::NAN, |it| it.to_f64())
        })
    }

    /// What it needs, if it cannot be drawn from.
    pub fn flaw(&self) -> Option<String> {
        let [a, b] = self.numbers();
        let is_sound = match self.law {
            Law::Uniform => a <= b && (b - a).is_finite(),
            Law::UniformInt => a <= b && [a, b].iter().all(|&end| f64::from(end as i32) == end),
            Law::Normal => b >= 0.0 && (a + b).is_finite(),
            Law::Chance => (0.0..=1.0).contains(&a),
            Law::OneOf => self.values[0].as_list().is_some_and(|options| {
                !options.is_empty()
                    && options
                        .iter()
                        .all(|it| !it.is_drawn() && it.flaw().is_none())
            }),
        };
        let (form, needs) = Self::TYPE.variants[self.law as usize];
        (!is_sound).then(|| format!("`{form}` with {needs}"))
    }

    /// It must have no [flaw](Distribution::flaw).
    pub fn draw(&self, mut generator: Generator) -> ParamValue {
        let [a, b] = self.numbers();
        match (self.law, self.values[0].as_list().unwrap_or_default()) {
            (Law::Uniform, _) => generator.uniform([a, b]).into(),
            (Law::UniformInt, _) => {
                (a as i64 + generator.below((b - a) as usize + 1) as i64).into()
            }
            (Law::Normal, _) => (a + b * generator.normal()).into(),
            (Law::Chance, _) => u8::from(generator.uniform([0.0, 1.0]) < a).into(),
            (Law::OneOf, options) => options[generator.below(options.len())].clone(),
        }
    }
}
