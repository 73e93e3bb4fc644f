//! Which stages the CPU fuses.

use foldhash::HashMap;
use pixgraph_ir::{Border, Instr, PlaneId, Program};
use pixgraph_scheduler::CostModel;

/// A row is computed once and kept while it is needed, so fusion repeats only the rows around each
/// band, and nearly always pays. It stops where those rows, or the buffers, would grow too many.
pub(crate) struct RowStreaming;

const MOST_STAGES: usize = 64;
/// Above and below together. A band is a few hundred rows high.
const MOST_REPEATED_ROWS: i32 = 32;

impl CostModel for RowStreaming {
    fn admits(&self, program: &Program, group: &[PlaneId], stage: PlaneId, stored: bool) -> bool {
        if group.len() >= MOST_STAGES || stored && is_only_moved(program, group, stage) {
            return false;
        }
        // For each plane, how many more rows are needed than the group stores.
        let mut extra_rows = HashMap::<PlaneId, i32>::default();
        for &member in group {
            let own = extra_rows.get(&member).copied().unwrap_or(0);
            let instrs = program.planes[member]
                .body()
                .map_or(&[][..], |b| b.instrs.values());
            for read in instrs.iter().filter_map(Instr::read) {
                // It would compute the far side of the image for every tile on an edge.
                if read.plane == stage && read.border == Border::Wrap {
                    return false;
                }
                let extra = extra_rows.entry(read.plane).or_default();
                *extra = (*extra).max(own + 2 * read.y.offset.abs());
            }
        }
        // Within a node the next place to cut would be no better, and its planes are wider.
        let same_node = group
            .iter()
            .any(|&m| program.planes[m].node == program.planes[stage].node);
        same_node
            || extra_rows
                .get(&stage)
                .is_none_or(|&rows| rows <= MOST_REPEATED_ROWS)
    }
}

/// Whether all that the group does with a stage is to crop, flip or shift it. If the stage is stored anyway,
/// a trip through a row buffer would only add a copy.
fn is_only_moved(program: &Program, group: &[PlaneId], stage: PlaneId) -> bool {
    let bodies = group
        .iter()
        .filter_map(|&member| program.planes[member].body());
    let mut readers = bodies
        .filter(|body| body.sources().any(|source| source == stage))
        .peekable();
    readers.peek().is_some()
        && readers.all(|body| body.sole_read().is_some_and(|read| !read.is_pointwise()))
}
