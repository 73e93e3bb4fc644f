//! A [`Graph`] through serde, and so as the text of a pipeline file.

use ron::ser::PrettyConfig;
use serde::ser::{
    Serialize, SerializeStruct, SerializeStructVariant, SerializeTupleVariant, Serializer,
};

use crate::{
    Graph, Input, Node, Number,
    catalogue::{self, FieldKind, FieldType},
    field::arrange,
    random::Distribution,
    syntax::{Kind, Tree, same_word},
};

pub(crate) fn write(graph: &Graph) -> String {
    // Each input, parameter and node is one line.
    let style = PrettyConfig::new()
        .struct_names(true)
        .compact_arrays(true)
        .depth_limit(2)
        .new_line("\n");
    let form = form_of(graph, Form::Number);
    let options = ron::Options::default().without_recursion_limit();
    options
        .to_string_pretty(&form, style)
        .expect("every name in a form is valid")
        + "\n"
}

/// It has the form of a pipeline file, so a pipeline can lie in your own configuration. In JSON a node is such as
/// `{"Scale": {"input": "photo", "size": {"Factor": 0.5}}}`, and a number that is not finite is `"inf"`, `"-inf"`
/// or `"NaN"`. The limits are not written.
impl Serialize for Graph {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // JSON would write `null`, and so lose it.
        let number = |number: Number| match number.to_f64().is_finite() {
            true => Form::Number(number),
            false => Form::Text(number.to_string()),
        };
        form_of(self, number).serialize(serializer)
    }
}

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

type Numbers = fn(Number) -> Form;

fn form_of(graph: &Graph, number: Numbers) -> Form {
    fn map<'a>(entries: impl Iterator<Item = (&'a str, Form)>) -> Form {
        Form::Map(
            entries
                .map(|(name, form)| (name.to_owned(), form))
                .collect(),
        )
    }
    let input = |input: Input| {
        let field = |(name, tree)| (name, Form::of(&tree, Input::type_of(name), number));
        Form::Record(
            input.declared_columns().is_some().into(),
            input.kind(),
            input.fields().map(field).collect(),
        )
    };
    let params = graph.param_values().map(|(name, value)| {
        (
            name,
            Form::of(&value.tree(), Some(Distribution::TYPE), number),
        )
    });
    Form::Pipeline(vec![
        ("version", Form::Number(1.into())),
        (
            "inputs",
            map(graph.inputs().map(|(name, it)| (name, input(it)))),
        ),
        ("params", map(params)),
        (
            "nodes",
            map(graph
                .nodes()
                .map(|(name, it)| (name, Form::of_node(it, number)))),
        ),
        (
            "outputs",
            Form::List(
                graph
                    .outputs()
                    .map(|name| Form::Text(name.to_owned()))
                    .collect(),
            ),
        ),
    ])
}

impl Form {
    pub fn of_node(node: &Node, number: Numbers) -> Self {
        let position = catalogue::operators()
            .iter()
            .position(|known| *known == node.operator);
        let given = node.operator.fields.iter().zip(&node.fields);
        let fields = given.filter_map(|(field, tree)| {
            Some((field.name, Self::of(tree.as_ref()?, Some(field.ty), number)))
        });
        Self::Record(
            position.unwrap_or_default() as u32,
            node.operator.name,
            fields.collect(),
        )
    }

    fn of(tree: &Tree, ty: Option<FieldType>, number: Numbers) -> Self {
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
        match (&tree.kind, tree.items(), tree.as_record()) {
            (Kind::Number(value), ..) => number(*value),
            (Kind::Text(text), ..) => Self::Text(text.clone()),
            (Kind::Map(entries), ..) => Self::Map(
                entries
                    .iter()
                    .map(|it| (it.key.clone(), of(&it.value)))
                    .collect(),
            ),
            (_, Some(items), _) => Self::List(items.into_iter().map(of).collect()),
            (.., Some((word, []))) if same_word(word, "true") => Self::Bool(true),
            (.., Some((word, []))) if same_word(word, "false") => Self::Bool(false),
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
