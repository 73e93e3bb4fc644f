//! Turns the stages of a step into groups of tasks.
//!
//! 1. [`components`] cuts the step into groups that share no rows.
//! 2. [`alike`] finds a group that treats all channels alike, and so needs only the stages of one.
//! 3. [`merge`] puts the stages into loops, and [`inline`] gives each loop one body.
//! 4. [`tasks`] makes a task of each loop, and of each routine that brings a loop its rows.
//! 5. [`interleave`] and [`copies`] remove tasks whose work a neighbour can do.
//! 6. The loops that are left become machine code.

mod alike;
mod components;
mod copies;
mod inline;
mod interleave;
mod layers;
mod loop_cost;
mod merge;
mod tasks;

use pixgraph_ir::{Axis, EqualLengths, Index, PlaneId, Program, Span, TapsId};
use pixgraph_scheduler::{Guards, Home, Plan};

use super::{
    Group,
    flow::{Flow, Length, Size, footprint},
};
use crate::{Isa, kernel::Kernels};

/// What the groups of one template are compiled for.
///
/// `plan` is only the first of many that they will serve. So the compiler reads no size or value from it
/// but through `guards`, and it compares lengths by their names.
pub(crate) struct Compiler<'a> {
    plan: &'a Plan,
    program: &'a Program,
    guards: &'a Guards,
    equal_lengths: EqualLengths,
    isa: Isa,
    /// Whether the rows of every input are runs of pixels with no gaps.
    packed_inputs: bool,
}

impl<'a> Compiler<'a> {
    pub(crate) fn new(plan: &'a Plan, guards: &'a Guards, isa: Isa, packed_inputs: bool) -> Self {
        Self {
            plan,
            program: plan.program(),
            guards,
            equal_lengths: plan.program().equal_lengths(),
            isa,
            packed_inputs,
        }
    }

    /// The stages of one step, as groups that can run in any order.
    pub(crate) fn groups(&self, stages: &[PlaneId], kernels: &Kernels) -> Vec<Group> {
        let group = |stages: Vec<PlaneId>| {
            let flow = self.flow(&stages);
            Group {
                isa: self.isa,
                batch_axis: self.program.planes[stages[0]].batch_axis,
                kernels: (flow.tasks)
                    .map(|task| Some(kernels.get(task.as_loop()?.code.clone(), self.isa))),
                windows: flow.tasks.map(|task| flow.windows(task)),
                flow,
            }
        };
        components::of(stages, self)
            .into_iter()
            .map(group)
            .collect()
    }

    fn flow(&self, stages: &[PlaneId]) -> Flow {
        let passes: [fn(&mut Flow, &Compiler<'_>); _] = [
            copies::read_in_place,
            interleave::join_in_loops,
            interleave::split_in_loops,
            copies::write_in_place,
            copies::read_back,
        ];
        let mut flow = tasks::build(stages, self).without_unread();
        for pass in passes {
            pass(&mut flow, self);
            flow = flow.without_unread();
        }
        flow
    }

    fn size(&self, plane: PlaneId) -> Size {
        let [as_wide, as_high] = self.equal_lengths[plane];
        Size {
            width: Length(as_wide, Axis::X),
            height: Length(as_high, Axis::Y),
        }
    }

    /// The interleaved output that `stage` is a channel of, unless the group's rows already have all of
    /// its `channels`. A join must then put them together.
    fn joined_output(&self, stage: PlaneId, channels: usize) -> Option<usize> {
        let Home::Output { output, .. } = self.plan.home(stage) else {
            return None;
        };
        let definition = &self.program.outputs[output];
        (definition.planes.len() > channels && !definition.is_apart()).then_some(output)
    }

    /// Whether every coordinate of `reader` lands inside `source`.
    fn stays_inside(&self, index: Index, reader: Length, source: Length) -> bool {
        self.window_stays_inside(index, (1, None), reader, source)
    }

    /// The same for a window that starts at `first`. `len` has its length, and the filter whose length overrides
    /// that, if there is one.
    fn window_stays_inside(
        &self,
        first: Index,
        len: (usize, Option<TapsId>),
        reader: Length,
        source: Length,
    ) -> bool {
        if (first.map, reader, len.1) == (Index::SAME.map, source, None) {
            return (first.offset, len.0) == (0, 1);
        }
        let subject = (first, len, reader, source);
        (self.guards).ask(self.program, subject, |program, subject| {
            let (first, (len, taps), reader, source) = subject;
            let len = taps.map_or(len, |taps| program.taps[taps].count);
            let read = footprint(first, len, Span::of(reader.of(program)), program);
            Span::of(source.of(program)).contains(read)
        })
    }
}
