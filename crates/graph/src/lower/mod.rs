//! A graph and the types of its inputs, to a program.

mod branches;
mod describe;
mod inputs;
mod knowledge;
mod list_inputs;
mod report;
mod request;
mod walk;

use std::collections::HashSet;

pub(crate) use branches::Branching;
pub(crate) use knowledge::Knowledge;
pub use report::{Lowered, LoweredOutput, NodeReport, OutputSlot, ResultType};
pub use request::{InputSpec, Request};

use crate::{
    Graph, GraphError, Problem,
    emit::{Context, Results},
    error::Faults,
};

/// So many Lanczos weights take a few hundredths of a second. A graph that needs more may well be past a limit,
/// so it is first lowered with stand-ins, and only then again with the real ones.
const COSTLY_WEIGHTS_ON_TRUST: usize = 1 << 20;

/// Checks every node, wanted or not, and emits its stages.
pub fn lower(graph: &Graph, request: &Request) -> Result<Lowered, GraphError> {
    lower_as(graph, request, Branching::All)
}

/// The same, but it leaves [`Lowered::nodes`] empty, and skips the branches that are not taken.
pub fn lower_to_run(graph: &Graph, request: &Request) -> Result<Lowered, GraphError> {
    lower_as(graph, request, Branching::Taken)
}

fn lower_as(graph: &Graph, request: &Request, branching: Branching) -> Result<Lowered, GraphError> {
    let _span = tracing::info_span!("lower").entered();
    let (given, declared) = (request.inputs.len(), graph.inputs.len());
    if given != declared {
        return Err(Problem::wrong("the number of inputs", given, declared).into());
    }
    let run = |costly_weights| {
        let mut lowering = Lowering::run(
            graph,
            request,
            vec![Knowledge::EVERYTHING; given],
            costly_weights,
            branching,
        );
        std::mem::take(&mut lowering.faults)
            .finish()
            .map(|()| lowering)
    };
    let exact = Some(run(COSTLY_WEIGHTS_ON_TRUST)?).filter(|first| !first.cx.has_stand_ins());
    let mut lowering = exact.map_or_else(|| run(usize::MAX), Ok)?;
    let nodes = match branching {
        Branching::All => lowering.reports(),
        Branching::Taken => Vec::new(),
    };
    let wanted = match request.outputs {
        Some(names) => names.iter().map(String::as_str).collect(),
        None => graph.outputs().collect::<Vec<_>>(),
    };
    let declared: HashSet<&str> = graph.outputs().collect();
    if let Some(name) = wanted.iter().find(|&name| !declared.contains(name)) {
        return Err(Problem::unknown("output", name, graph.outputs()).into());
    }
    let outputs = lowering.add_outputs(&wanted)?;
    let draws = std::mem::take(&mut lowering.cx.draws);
    let program = lowering.cx.finish();
    debug_assert_eq!(program.verify(), Ok(()), "an operator broke the program");
    Ok(Lowered {
        program,
        nodes,
        outputs,
        draws,
    })
}

/// One walk over a graph. Its vectors have a place for each [entry](crate::names::Names).
pub(crate) struct Lowering<'g> {
    graph: &'g Graph,
    pub cx: Context,
    results: Vec<Option<Results>>,
    knowledge: Vec<Knowledge>,
    /// Which entries only serve branches that are not taken. It is empty if none is skipped.
    skipped: Vec<bool>,
    batched: bool,
    pub faults: Faults,
}
