//! Every operator and its fields, as data: for `pixgraph ops`, the reference page and Python.

use crate::{Graph, Problem, syntax::same_word};
pub use crate::{
    operator::{Family, Operator},
    schema::{Field, FieldKind, FieldType},
};

/// Every operator, family by family.
pub fn operators() -> &'static [&'static Operator] {
    crate::ops::ALL
}

/// What other libraries call some of the operators.
const ELSEWHERE: &[(&str, &str)] = &[
    ("AddWeighted", "Blend"),
    ("Blur", "Gaussian"),
    ("BatchedNms", "BoxNms"),
    ("BoxFilter", "Box"),
    ("CvtColor", "Color"),
    ("EqualizeHist", "Equalize"),
    ("Filter2D", "Convolve"),
    ("GaussianBlur", "Gaussian"),
    ("Grayscale", "Gray"),
    ("Invert", "Not"),
    ("MedianBlur", "Median"),
    ("RandomErasing", "Erase"),
    ("RandomGrayscale", "Desaturate"),
    ("RandomHorizontalFlip", "Flip"),
    ("Resize", "Scale"),
    ("RoiAlign", "CropItems"),
];

/// The first node of a graph that remembers earlier frames.
pub fn stateful_node(graph: &Graph) -> Option<&str> {
    graph
        .nodes()
        .find_map(|(name, node)| node.remembers().then_some(name))
}

/// The first node of a graph that joins the pictures of a batch.
pub fn joining_node(graph: &Graph) -> Option<&str> {
    graph
        .nodes()
        .find_map(|(name, node)| (node.operator() == "Project").then_some(name))
}

/// The first node of a graph that draws random numbers.
pub fn drawing_node(graph: &Graph) -> Option<&str> {
    graph
        .nodes()
        .find_map(|(name, node)| node.draws().then_some(name))
}

/// Whether the items of a graph may differ in which steps they take.
pub fn has_branches(graph: &Graph) -> bool {
    (graph.nodes())
        .any(|(_, node)| node.draws() || node.is_choice() || node.field("when").is_some())
}

/// The operator of this name, in any letter case.
pub fn find(name: &str) -> Result<&'static Operator, Problem> {
    let mut all = operators().iter().copied();
    all.find(|operator| same_word(operator.name, name))
        .ok_or_else(|| {
            let mut problem =
                Problem::unknown("operator", name, operators().iter().map(|op| op.name));
            if let Problem::Unknown { hint, .. } = &mut problem {
                match ELSEWHERE.iter().find(|(theirs, _)| same_word(theirs, name)) {
                    Some((_, ours)) => *hint = format!("; did you mean `{ours}`?"),
                    None if same_word(name, "Use") => {
                        *hint = "; only a pipeline file can use another".to_owned()
                    }
                    None if hint.is_empty() => *hint = "; `pixgraph ops` lists them".to_owned(),
                    None => {}
                }
            }
            problem
        })
}
