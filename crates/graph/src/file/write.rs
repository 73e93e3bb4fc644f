//! A [`Graph`] through serde, and so as the text of a pipeline file.

use ron::ser::PrettyConfig;
use serde::ser::{Serialize, Serializer};

use crate::{
    Graph, Input, Node, Number, catalogue,
    form::{Form, Numbers},
    param::Distribution,
};

pub(super) fn write(graph: &Graph) -> String {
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
                .map(|(name, it)| (name, form_of_node(it, number)))),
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

fn form_of_node(node: &Node, number: Numbers) -> Form {
    let mut operators = catalogue::operators().iter();
    let position = operators.position(|known| *known == node.operator);
    Form::Record(
        position.unwrap_or_default() as u32,
        node.operator.name,
        node.forms(number),
    )
}
