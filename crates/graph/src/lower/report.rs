//! What lowering gives back.

use std::fmt;

use pixgraph_ir::{Column, Element, Program, Shape};

use crate::{ParamValue, ValidRegion};

/// A graph at one set of input types, sizes and parameters.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// The stages. Its inputs are those of the graph in order, with one for each plane of a YUV frame.
    /// An input of one picture is to be repeated for the whole of [`Program::batch`].
    pub program: Program,
    /// Each input, and then each node after those that it reads.
    pub nodes: Vec<NodeReport>,
    /// The outputs that were asked for.
    pub outputs: Vec<LoweredOutput>,
    /// What was drawn: for a parameter under its name, and for a node as `node.what`.
    pub draws: Vec<(String, ParamValue)>,
}

/// An output of the graph.
#[derive(Clone, Debug, PartialEq)]
pub struct LoweredOutput {
    /// Its name.
    pub name: String,
    /// Where the program puts it.
    pub slot: OutputSlot,
}

/// Where a program puts an output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutputSlot {
    /// A tensor.
    Tensor {
        /// The position in [`Program::outputs`].
        index: usize,
        /// Its element type.
        element: Element,
        /// Its size. It has a batch axis if any input had one.
        shape: Shape,
    },
    /// A tensor with a picture for each item of a list.
    Stack {
        /// The position among such outputs.
        index: usize,
        /// Its element type.
        element: Element,
        /// Its size for an empty list.
        shape: Shape,
    },
    /// A list.
    List {
        /// The position in [`Program::list_outputs`].
        index: usize,
    },
}

/// What an input or a node gives.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeReport {
    /// Its name.
    pub name: String,
    /// Its operator, or `Image` or `List` for an input.
    pub operator: &'static str,
    /// Its main result.
    pub result: ResultType,
    /// The pixels that no `Undefined` border has touched.
    pub valid: ValidRegion,
}

/// The type and size of a result.
#[derive(Clone, Debug, PartialEq)]
pub enum ResultType {
    /// An image. If it has a picture for each item of a list, its batch is 0.
    Image(Element, Shape),
    /// A list of items with these fields.
    List(&'static [Column]),
    /// The levels of a pyramid.
    Pyramid(Element, Vec<Shape>),
}

impl ResultType {
    pub(crate) fn without_size(&self) -> String {
        match self {
            Self::Image(element, shape) if shape.channels() == 1 => format!("{element}, 1 channel"),
            Self::Image(element, shape) => format!("{element}, {} channels", shape.channels()),
            Self::List(_) => self.to_string(),
            Self::Pyramid(element, levels) => format!("{element}, {} levels", levels.len()),
        }
    }
}

/// Sizes print as width x height x channels.
impl fmt::Display for ResultType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |s: &Shape| format!("{}x{}x{}", s.width(), s.height(), s.channels());
        match self {
            Self::Image(element, shape) => {
                write!(f, "{element} {}", size(shape))?;
                match shape.batch() {
                    0 => f.write_str(", one for each item")?,
                    batch if shape.is_batched() => write!(f, ", batch of {batch}")?,
                    _ => {}
                }
                f.write_str(if shape.is_planar() { ", planar" } else { "" })
            }
            Self::List(columns) => {
                let names: Vec<&str> = columns.iter().map(Column::name).collect();
                write!(f, "list of {}", names.join(", "))
            }
            Self::Pyramid(_, levels) => {
                let (first, last) = (size(&levels[0]), size(&levels[levels.len() - 1]));
                write!(f, "{} from {first} to {last}", self.without_size())
            }
        }
    }
}
