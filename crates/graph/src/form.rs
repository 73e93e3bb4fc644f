//! Values in one spelling, in which they are written and compared.

use serde::ser::{
    Serialize, SerializeStruct, SerializeStructVariant, SerializeTupleVariant, Serializer,
};

use crate::{
    Number,
    schema::{FieldKind, FieldType},
    syntax::{Kind, Tree, arrange, same_word},
};

/// A value in serde's terms. All spellings of one value have the same.
#[derive(PartialEq)]
pub(crate) enum Form {
    Number(Number),
    Bool(bool),
    Text(String),
    List(Vec<Form>),
    Map(Vec<(String, Form)>),
    /// A variant's number and name, and its values by position.
    Choice(u32, &'static str, Vec<Form>),
    /// An operator or an input, likewise, with its values by name.
    Record(u32, &'static str, Vec<(&'static str, Form)>),
    Pipeline(Vec<(&'static str, Form)>),
}

/// The form that a number takes, which depends on the format.
pub(crate) type Numbers = fn(Number) -> Form;

impl Form {
    pub fn of(tree: &Tree, ty: Option<FieldType>, number: Numbers) -> Self {
        let choice = ty
            .filter(|ty| ty.kind == FieldKind::Choice)
            .and_then(|ty| Self::choice(tree, ty, number));
        choice.unwrap_or_else(|| Self::untyped(tree, number))
    }

    fn choice(tree: &Tree, ty: FieldType, number: Numbers) -> Option<Self> {
        let (word, entries) = tree.as_record()?;
        let (position, (name, keys)) = (0..)
            .zip(ty.forms())
            .find(|(_, (name, _))| same_word(name, word))?;
        let mut mistakes = Vec::new();
        let values = arrange(entries, &keys, &mut mistakes).into_iter();
        let values = values
            .map(|entry| Some(Self::untyped(&entry?.value, number)))
            .collect::<Option<_>>()?;
        mistakes
            .is_empty()
            .then_some(Self::Choice(position, name, values))
    }

    fn untyped(tree: &Tree, number: Numbers) -> Self {
        let of = |tree: &Tree| Self::untyped(tree, number);
        match (&tree.kind, tree.items(), tree.as_bool()) {
            (Kind::Number(value), ..) => number(*value),
            (Kind::Text(text), ..) => Self::Text(text.clone()),
            (Kind::Map(entries), ..) => Self::Map(
                entries
                    .iter()
                    .map(|it| (it.key.clone(), of(&it.value)))
                    .collect(),
            ),
            (_, Some(items), _) => Self::List(items.into_iter().map(of).collect()),
            (.., Some(truth)) => Self::Bool(truth),
            // No field takes it, so this graph has not been checked. As text it is still seen, and still refused.
            _ => Self::Text(tree.to_string()),
        }
    }
}

impl Serialize for Form {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => number.write(serializer),
            Self::Bool(truth) => serializer.serialize_bool(*truth),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(entries) => {
                serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
            }
            &Self::Choice(position, name, ref values) => match &values[..] {
                [] => serializer.serialize_unit_variant("Choice", position, name),
                [only] => serializer.serialize_newtype_variant("Choice", position, name, only),
                _ => {
                    let mut variant = serializer.serialize_tuple_variant(
                        "Choice",
                        position,
                        name,
                        values.len(),
                    )?;
                    values
                        .iter()
                        .try_for_each(|value| variant.serialize_field(value))?;
                    variant.end()
                }
            },
            Self::Record(position, name, fields) => {
                let mut variant =
                    serializer.serialize_struct_variant("Node", *position, name, fields.len())?;
                fields
                    .iter()
                    .try_for_each(|(key, value)| variant.serialize_field(key, value))?;
                variant.end()
            }
            Self::Pipeline(sections) => {
                let mut record = serializer.serialize_struct("Pipeline", sections.len())?;
                sections
                    .iter()
                    .try_for_each(|(key, value)| record.serialize_field(key, value))?;
                record.end()
            }
        }
    }
}
