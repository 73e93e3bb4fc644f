//! One fused group, as rows that stream through small buffers.
//!
//! [`parts`] cuts off what runs better by itself. [`alike`] finds where one channel can stand for all.
//! [`merge`] joins stages into loops. [`build`] turns those, and the row routines that they need, into a
//! [`Flow`] of tasks. [`tiling`] then cuts the image into tiles: [`strips`] lays out the columns and the
//! buffers, [`bands`] fixes the order of the rows, and [`pieces`] says where a thread can start. [`run`] only
//! follows those tables.

mod ahead;
mod alike;
mod bands;
mod build;
mod choices;
mod columns;
mod copies;
mod cost;
mod flow;
mod inline;
mod interleave;
mod merge;
mod parts;
mod patches;
mod pieces;
mod reach;
mod run;
mod splice;
mod strips;
mod tiling;

pub(crate) use cost::RowStreaming;
use flow::Flow;
use pixgraph_ir::PlaneId;
use pixgraph_scheduler::Plan;

use crate::{Isa, lanes::Kernels};

/// What a group is compiled for.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub plan: &'a Plan,
    pub isa: Isa,
    pub threads: usize,
    pub kernels: &'a Kernels,
    /// Whether every input's rows are runs of pixels with no gaps.
    pub packed_inputs: bool,
}

pub(crate) struct Group {
    flow: Flow,
    strips: Vec<strips::Strip>,
    /// The same number of pieces for each band.
    bands: Vec<Vec<pieces::Piece>>,
    /// Whether there is enough work to pay for waking other threads.
    threaded: bool,
    /// How many rows a call takes, where they lie end to end.
    rows_in_a_call: usize,
}

impl Group {
    /// The stages of one step, as groups that can run in any order.
    pub(crate) fn compile(stages: &[PlaneId], setting: Setting<'_>) -> Vec<Self> {
        let parts = parts::of(stages, setting);
        parts
            .iter()
            .map(|stages| Self::new(stages, setting))
            .collect()
    }

    fn new(stages: &[PlaneId], setting: Setting<'_>) -> Self {
        let flow = build::flow(stages, setting);
        let tiling = tiling::choose(&flow, setting);
        let mut slots = flow.tasks.map(|_| 0);
        let bands = bands::schedule(&flow, tiling.bands, &mut slots, setting.plan.program());
        let bands = bands.map(|mut band| {
            ahead::lead_picks(&mut band, &flow);
            if tiling.prefetches {
                ahead::plan(&mut band.script, &flow, &tiling);
            }
            pieces::cut(&band, tiling.pieces, &tiling.row_work)
        });
        let bands = bands.collect();
        let strips = strips::lay_out(&flow, tiling.strips, &slots, setting);
        Self {
            rows_in_a_call: tiling.rows_in_a_call,
            flow,
            strips,
            bands,
            threaded: tiling.threaded,
        }
    }

    /// The tasks and their loops, for people to read.
    pub(crate) fn describe(stages: &[PlaneId], setting: Setting<'_>) -> String {
        let parts = parts::of(stages, setting);
        parts
            .iter()
            .map(|stages| build::flow(stages, setting).to_string())
            .collect()
    }

    /// The bytes of row buffers that each thread needs.
    pub(crate) fn arena_bytes(&self) -> usize {
        self.strips
            .iter()
            .map(|strip| strip.arena_bytes)
            .max()
            .unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use pixgraph_graph::{Graph, InputSpec, Request, lower};
    use pixgraph_ir::{Element, Shape};
    use pixgraph_scheduler::{Fusion, Target, schedule};

    use super::*;

    #[test]
    fn row_buffers_grow_with_the_width_and_not_with_the_area() {
        let text = r#"Pipeline(inputs: {"a": Image()}, outputs: ["c"], nodes: {
            "b": Gaussian(input: "a", size: 5), "c": HarrisResponse(input: "b")})"#;
        let bytes = |width, height| {
            let specs = [InputSpec::Array(Element::U8, Shape::new(width, height, 1))];
            let lowered = lower(&Graph::parse(text).unwrap(), &Request::new(&specs));
            let target = Target {
                cost_model: &RowStreaming,
                fusion: Fusion::AcrossNodes,
            };
            let plan = &schedule(lowered.unwrap().program, &target);
            assert_eq!((plan.steps().len(), plan.scratch_bytes()), (1, 0));
            let setting = Setting {
                plan,
                isa: Isa::best(),
                threads: 2,
                kernels: &Kernels::default(),
                packed_inputs: true,
            };
            Group::new(plan.computes(&plan.steps()[0]), setting).arena_bytes()
        };
        let small = bytes(500, 200);
        assert_eq!(bytes(500, 20_000), small);
        assert!(bytes(1000, 200) <= 2 * small);
        // Strips bound them.
        assert!(bytes(40_000, 200) < 2 * tiling::BUFFER_BYTES);
    }
}
