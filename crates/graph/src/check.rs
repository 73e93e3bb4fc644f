//! The check that needs no data.
//!
//! An operator has one function that both checks and lowers. So this lowers the graph for made-up
//! inputs, and keeps only the findings that do not rest on what was made up.

use pixgraph_ir::{Element, MAX_CHANNELS, Shape};

use crate::{
    ColorMode, Graph, GraphError, InputSpec, Request, ResultType,
    error::Faults,
    lower::{Branching, Knowledge, Lowering},
};

/// What is known of an input or a node before there is data.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeType {
    /// Its name.
    pub name: String,
    /// Its operator, or `Image` or `List` for an input.
    pub operator: &'static str,
    /// Such as `U8, 3 channels`, if the declared inputs settle it.
    pub result: Option<String>,
}

impl Graph {
    /// Checks all that needs no data: names, cycles, fields, and types where inputs declare theirs.
    pub fn check(&self) -> Result<(), GraphError> {
        match self.passed.get() {
            Some(()) => Ok(()),
            None => check(self).map(|_| _ = self.passed.set(())),
        }
    }
}

/// Checks names, cycles and fields, and types as far as the inputs declare theirs.
pub fn check(graph: &Graph) -> Result<Vec<NodeType>, GraphError> {
    let mut faults = Faults::default();
    let types = check_into(graph, &mut faults);
    faults.finish().map(|()| types)
}

pub(crate) fn check_into(graph: &Graph, faults: &mut Faults) -> Vec<NodeType> {
    let (specs, knowledge): (Vec<_>, Vec<_>) = (graph.inputs())
        .map(|(_, input)| {
            if let Some(columns) = input.declared_columns() {
                let spec = InputSpec::List(columns, Shape::new(columns.len().max(1), 2, 1));
                return (
                    spec,
                    Knowledge {
                        size: false,
                        ..Knowledge::EVERYTHING
                    },
                );
            }
            let channels = input
                .declared_color()
                .map(ColorMode::channels)
                .or(input.declared_channels());
            let dtype = input.declared_dtype();
            let shape = Shape::new(768, 768, channels.unwrap_or(1).clamp(1, MAX_CHANNELS));
            let known = Knowledge {
                element: dtype.is_some(),
                channels: channels.is_some(),
                size: false,
            };
            (InputSpec::Array(dtype.unwrap_or(Element::U8), shape), known)
        })
        .unzip();
    let lowering = Lowering::run(graph, &Request::new(&specs), knowledge, 0, Branching::All);
    faults.extend(&lowering.faults);
    let describe = |(name, operator, result): (&str, _, Option<ResultType>)| NodeType {
        name: name.to_owned(),
        operator,
        result: result.map(|result| result.without_size()),
    };
    lowering.known_types().map(describe).collect()
}
