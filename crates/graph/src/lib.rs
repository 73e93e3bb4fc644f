//! Pipeline files, the operators, and their lowering to stages.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.
//!
//! A [`Graph`] holds each node as an operator and the values of its fields, as they were written.
//! [`lower()`] checks it against the inputs of one run and turns it into a
//! [`Program`](pixgraph_ir::Program).
//!
//! The modules lie in layers, and none uses those of a later row.
//!
//! | modules | job |
//! | --- | --- |
//! | `problem`, `error`, `syntax` | what can be wrong and where, and RON text as a tree |
//! | `schema`, `param`, `form` | what a field takes, and values as they are written |
//! | `emit` | the results of nodes, and the program that operators add to |
//! | `field`, `formula`, `input` | from the tree of a field to what an operator gets |
//! | `operator`, `node`, `graph` | a pipeline as its author wrote it |
//! | `stages`, `ops`, `catalogue` | the operators, and the builders that they share |
//! | `lower`, `check` | the walk over a graph |
//! | `file`, `chunk` | reading and writing files, and cutting huge images |
//!
//! ```
//! use pixgraph_graph::{Graph, Input, InputSpec, Request, lower, lower_to_run, ops};
//! use pixgraph_ir::{Element, Shape};
//!
//! let mut graph = Graph::new();
//! graph
//!     .input("photo", Input::image())
//!     .param("floor", 25)
//!     .node("small", ops::Scale::new("photo", ops::Size::factor(0.5)))
//!     .node("bright", ops::Threshold::new("small", "$floor"))
//!     .output("bright");
//! assert_eq!(Graph::parse(&graph.to_ron())?, graph);
//!
//! let photo = InputSpec::Array(Element::U8, Shape::new(640, 480, 1));
//! let lowered = lower(&graph, &Request::new(&[photo]))?;
//! assert_eq!(lowered.nodes[2].result.to_string(), "U8 320x240x1");
//! # Ok::<(), pixgraph_graph::GraphError>(())
//! ```
#![forbid(unsafe_code)]

#[macro_use]
mod declare;

mod advice;
#[doc(hidden)]
pub mod cases;
pub mod catalogue;
mod check;
mod chunk;
mod emit;
mod error;
mod field;
mod file;
mod form;
mod formula;
mod graph;
mod input;
mod limits;
mod lower;
mod names;
mod node;
mod number;
mod numeric;
mod operator;
pub mod ops;
mod param;
mod problem;
mod random;
pub mod samples;
mod schema;
mod stages;
mod syntax;
mod wording;

pub use check::{NodeType, check};
pub use chunk::{ChunkedOutput, Chunking, chunking};
pub use emit::ValidRegion;
pub use error::{GraphError, GraphFault};
pub use graph::Graph;
pub use input::{ColorMode, Input};
pub use limits::Limits;
pub use lower::{
    InputSpec, Lowered, LoweredOutput, NodeReport, OutputSlot, Request, ResultType, lower,
    lower_to_run,
};
pub use node::Node;
pub use number::Number;
pub use numeric::Numeric;
pub use param::ParamValue;
pub use problem::Problem;
pub use random::{DrawKey, Drawer, Generator};
