//! A [`Graph`] as the text of a pipeline file.

use std::fmt::Display;

use pixgraph_ir::Element;

use crate::{ColorMode, Graph, Input, field::Written, syntax::Tree};

pub(crate) fn write(graph: &Graph) -> String {
    let inputs = section(
        "inputs",
        graph.inputs().map(|(name, input)| (name, image(input))),
    );
    let params = section("params", graph.param_values());
    let nodes = section("nodes", graph.nodes());
    let outputs = Tree::list(graph.outputs().map(Tree::text));
    format!("Pipeline(\n    version: 1,\n{inputs}{params}{nodes}    outputs: {outputs},\n)\n")
}

/// An empty section is left out, unless a file must have it.
fn section<'a>(title: &str, entries: impl Iterator<Item = (&'a str, impl Display)>) -> String {
    let lines: String = entries
        .map(|(name, text)| format!("        {name:?}: {text},\n"))
        .collect();
    if lines.is_empty() && title != "inputs" {
        return lines;
    }
    format!("    {title}: {{\n{lines}    }},\n")
}

fn image(input: Input) -> String {
    let color = input
        .declared_color()
        .map(|color| ("color", ColorMode::tree(color)));
    let dtype = input
        .declared_dtype()
        .map(|dtype| ("dtype", Element::tree(dtype)));
    let bits = input
        .declared_bits()
        .map(|bits| ("bits", Tree::number(bits)));
    let fields = [color, dtype, bits].into_iter().flatten();
    format!("Image{}", Tree::record("", fields))
}
