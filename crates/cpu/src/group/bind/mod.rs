//! Gives a compiled group the sizes and values of one plan. This takes microseconds, and its cost does not
//! grow with the height of the image but for tables that have an entry for each row.

mod border;
mod regions;
mod strip;
mod tiling;

use pixgraph_ir::{AlignedBytes, Axis, IdVec, Numbers, Span, TensorError};
use pixgraph_scheduler::Plan;
use regions::Regions;
pub(super) use regions::share;
pub(super) use strip::{CursorLayout, MOST_ROWS_AT_ONCE, Routine, Segment, Strip};
pub(super) use tiling::{RING_BYTES, Tiling};

use super::{
    Group,
    flow::{LineId, Store, TaskId},
};
use crate::{elements::table_bytes, lanes::Splat};

/// What a group needs in order to run on one plan.
pub(crate) struct Binding {
    pub(super) tiling: Tiling,
    /// The rows that each root writes.
    pub(super) rows: IdVec<TaskId, Span>,
    /// The constants and uniforms of all loops, in the order of the tasks.
    pub(super) scalars: Vec<Splat>,
    /// The lines that are tables.
    pub(super) tables: Vec<(LineId, AlignedBytes)>,
    pub(super) strips: Vec<Strip>,
}

impl Group {
    /// `threads` is the most that may share a run.
    pub(crate) fn bind(&self, plan: &Plan, threads: usize) -> Result<Binding, TensorError> {
        let (flow, program) = (&self.flow, plan.program());
        let whole = Regions::of(flow, plan, 0, 1);
        let tiling = Tiling::choose(self, &whole, program, threads);
        let strip = |regions: &Regions| Strip::lay_out(self, regions, &tiling, program);
        let strips = match tiling.strips {
            1 => vec![strip(&whole)?],
            count => (0..count)
                .map(|number| strip(&Regions::of(flow, plan, number, count)))
                .collect::<Result<_, _>>()?,
        };
        let loops = flow.tasks.values().iter().filter_map(|task| task.as_loop());
        let mut scalars = Vec::with_capacity(loops.clone().map(|own| own.scalars.len()).sum());
        for own in loops {
            let splats = (own.scalars.iter()).map(|s| s.splat(own.code.lane_bytes, program));
            scalars.extend(splats);
        }
        let mut tables = Vec::new();
        for (id, line) in flow.lines.iter() {
            if let Store::Table(axis, table) = line.store {
                let counting = |axis: Axis| (0..line.size.along(axis).of(program) as i32).collect();
                let numbers = match table {
                    Some(table) => &program.tables[table].values,
                    None => &Numbers::Ints(counting(axis)),
                };
                tables.push((id, table_bytes(numbers, line.element, line.channels)?));
            }
        }
        Ok(Binding {
            rows: whole.computed.map(|region| region.y),
            tiling,
            scalars,
            tables,
            strips,
        })
    }
}

#[cfg(test)]
mod tests {
    use pixgraph_graph::{Graph, InputSpec, Request, lower};
    use pixgraph_ir::{Element, Shape};
    use pixgraph_scheduler::{Fusion, Guards, Target, schedule};

    use super::*;
    use crate::{
        Isa,
        group::{Compiler, RowStreaming},
        kernel::Kernels,
    };

    #[test]
    fn row_buffers_grow_with_the_width_and_not_with_the_area() {
        let text = r#"Pipeline(inputs: {"a": Image()}, outputs: ["c"], nodes: {
            "b": Gaussian(input: "a", size: 5), "c": HarrisResponse(input: "b")})"#;
        let bytes = |width, height| -> usize {
            let specs = [InputSpec::Array(Element::U8, Shape::new(width, height, 1))];
            let lowered = lower(&Graph::parse(text).unwrap(), &Request::new(&specs));
            let target = Target {
                cost_model: &RowStreaming,
                fusion: Fusion::AcrossNodes,
            };
            let (plan, guards) = (
                &schedule(lowered.unwrap().program, &target),
                Guards::default(),
            );
            assert_eq!((plan.steps().len(), plan.scratch_bytes()), (1, 0));
            let compiler = Compiler::new(plan, &guards, Isa::best(), true);
            let groups = compiler.groups(plan.computes(&plan.steps()[0]), &Kernels::default());
            let strip = &groups[0].bind(plan, 2).unwrap().strips[0];
            strip
                .segments
                .values()
                .iter()
                .map(|own| own.buffer_bytes)
                .sum()
        };
        let small = bytes(500, 200);
        assert_eq!(bytes(500, 20_000), small);
        assert!(bytes(1000, 200) <= 2 * small);
        // Strips bound them.
        assert!(bytes(400_000, 200) < RING_BYTES / 2);
    }
}
