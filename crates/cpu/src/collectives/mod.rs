//! The fast versions of the collectives.

use pixgraph_ir::{Collective, Id, List, TensorError};
use pixgraph_scheduler::Step;

use crate::{memory::Memory, pool::Pool};

/// Memory that is kept from run to run.
#[derive(Default)]
pub(crate) struct Workspace {}

/// Runs a step that is not a group. `lists` has an entry for each list of the program.
pub(crate) fn run(
    step: &Step,
    memory: &mut Memory<'_>,
    lists: &mut [List],
    _pool: Option<&Pool>,
    _workspace: &mut Workspace,
) -> Result<(), TensorError> {
    let program = memory.plan().program();
    match (step, memory.plan().collective(step)) {
        (&Step::List(id), Some(Collective::Literal(items))) => {
            let list = &mut lists[id.index()];
            list.reset(program.lists[id].columns);
            for _ in 0..program.batch {
                list.start_picture();
                items.items().for_each(|item| list.push(item));
            }
        }
        _ => unimplemented!("{step:?}"),
    }
    Ok(())
}
