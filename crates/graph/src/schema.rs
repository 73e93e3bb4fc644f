//! What is declared of a field: its name, what it takes, and how that is written.

use std::fmt::Display;

use crate::{
    Problem,
    error::Mistake,
    syntax::{Kind, Tree, arrange, same_word},
    wording::one_of,
};

/// A field of an operator.
#[derive(Debug)]
pub struct Field {
    /// Its name.
    pub name: &'static str,
    pub(crate) doc_lines: &'static [&'static str],
    /// What it takes.
    pub ty: FieldType,
    /// Whether every node must give it.
    pub required: bool,
    /// What stands for it when it is left out, as RON.
    pub default: Option<&'static str>,
}

impl Field {
    /// What it means, on one line.
    pub fn doc(&self) -> String {
        unindented(self.doc_lines).join(" ")
    }
}

/// What a field takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldType {
    /// How it is written.
    pub kind: FieldKind,
    /// The name of a choice, or else words such as "an odd number".
    pub name: &'static str,
    /// For a choice, each variant as it is written, such as `Constant(value)`, and what it means.
    pub variants: &'static [(&'static str, &'static str)],
    /// Whether the name of a value may stand in place of its numbers.
    pub takes_value: bool,
}

impl FieldType {
    pub(crate) const fn new(kind: FieldKind, name: &'static str) -> Self {
        Self {
            kind,
            name,
            variants: &[],
            takes_value: false,
        }
    }

    pub(crate) const fn or_value(self) -> Self {
        Self {
            takes_value: true,
            ..self
        }
    }

    /// The name of each variant, and those of the values in its brackets.
    pub(crate) fn forms(&self) -> impl Iterator<Item = (&'static str, Vec<&'static str>)> + use<> {
        (self.variants.iter()).map(|(form, _)| (name_of(form), keys_of(form)))
    }

    /// Which variant of this choice `tree` is, and the values in its brackets.
    ///
    /// `refusal` is told what `field` must be, if `tree` is not written as a variant is.
    pub(crate) fn variant<'t, const N: usize>(
        self,
        tree: &'t Tree,
        field: &'static str,
        refusal: impl Fn(&dyn Display) -> Mistake,
    ) -> Result<(usize, [Option<&'t Tree>; N]), Mistake> {
        let (name, entries) = match (&tree.kind, tree.as_record()) {
            (_, Some(record)) if !record.0.is_empty() => record,
            (Kind::Text(_), _) => {
                return Err(refusal(&format_args!("{}, with no quotes", self.wanted())));
            }
            _ => return Err(refusal(&self.wanted())),
        };
        let names = self.variants.iter().map(|(form, _)| name_of(form));
        let Some(index) = names.clone().position(|known| same_word(known, name)) else {
            return Err(Problem::unknown(field, name, names).at(tree.at));
        };
        let form = self.variants[index].0;
        if entries.is_empty() && !form.ends_with(')') {
            return Ok((index, [None; N]));
        }
        let keys = keys_of(form);
        if entries.len() > keys.len() && entries.iter().all(|entry| entry.key.is_empty()) {
            let hint = match (entries.len(), keys.len()) {
                (2, 1) => ", with a decimal point and not a comma",
                _ => "",
            };
            return Err(refusal(&format_args!("`{form}`{hint}")));
        }
        let mut mistakes = Vec::new();
        let values = arrange(entries, &keys, &mut mistakes);
        match mistakes.pop() {
            Some(mistake) => Err(mistake),
            None if values.iter().all(Option::is_some) => Ok((
                index,
                std::array::from_fn(|n| Some(&(*values.get(n)?)?.value)),
            )),
            None => Err(refusal(&format_args!("`{form}`"))),
        }
    }

    pub(crate) const fn choice(
        name: &'static str,
        variants: &'static [(&'static str, &'static str)],
    ) -> Self {
        Self {
            kind: FieldKind::Choice,
            name,
            variants,
            takes_value: false,
        }
    }

    /// Words that complete "it must be".
    pub fn wanted(&self) -> String {
        let quoted = self.variants.iter().map(|(form, _)| format!("`{form}`"));
        match self.kind {
            FieldKind::Choice => one_of(&quoted.collect::<Vec<_>>()),
            _ => self.name.to_owned(),
        }
    }
}

/// The `Exact` of `Exact(width, height)`.
fn name_of(form: &str) -> &str {
    &form[..form.bytes().take_while(|&byte| byte != b'(').count()]
}

/// The `width` and `height` of `Exact(width, height)`.
fn keys_of(form: &str) -> Vec<&str> {
    let keys = form.split(['(', ',', ')', ' ']).skip(1);
    keys.filter(|key| !key.is_empty()).collect()
}

/// How a field is written. Wherever a number stands, `"$name"` may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// The name of an input or a node, in quotes.
    Input,
    /// A list of such names.
    Inputs,
    /// A map from new names to such names.
    NamedInputs,
    /// A whole number.
    Integer,
    /// A whole number, or a list of a width and a height.
    Sides,
    /// Any number.
    Number,
    /// A list of numbers.
    Numbers,
    /// A list of lists of numbers.
    Matrix,
    /// `true` or `false`.
    Bool,
    /// Text in quotes.
    Text,
    /// One of [`FieldType::variants`], with no quotes.
    Choice,
}

impl FieldKind {
    /// Whether every text in such a field is the name of an input or a node.
    pub(crate) fn names_nodes(self) -> bool {
        matches!(self, Self::Input | Self::Inputs | Self::NamedInputs)
    }
}

/// The lines of a doc comment, without the space after each `///`.
pub(crate) fn unindented(lines: &[&'static str]) -> Vec<&'static str> {
    lines
        .iter()
        .map(|line| line.strip_prefix(' ').unwrap_or(line))
        .collect()
}
