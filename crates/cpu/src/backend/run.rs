//! Runs the steps of a bound plan, in order.

use std::{mem, time::Instant};

use pixgraph_ir::{AlignedBytes, Id, Input, List, ListId, Stop, View};
use pixgraph_scheduler::{Activity, Backend, Carried, DeviceError, Executable, Job, Plan, Timing};

use super::{Action, Bound};
use crate::{
    collectives::{self, Setting, Workers},
    memory::{Buffers, Memory, RunData, no_memory},
};

/// The memory that a run borrows, so that a warm one allocates nothing.
#[derive(Default)]
pub(super) struct Workspace {
    buffers: Buffers,
    lists: Vec<List>,
    collectives: collectives::Workspace,
}

/// What the last run left, and the buffers that the next will fill.
#[derive(Default)]
struct States {
    current: Vec<AlignedBytes>,
    next: Vec<AlignedBytes>,
    lists: Vec<List>,
}

impl Executable for Bound {
    fn plan(&self) -> &Plan {
        &self.plan
    }

    fn run(&self, job: Job<'_, '_, '_>) -> Result<(), DeviceError> {
        self.plan.assert_matches(&job);
        let mut workspace = self.code.cpu.0.idle.lock().pop().unwrap_or_default();
        let mut unused = Carried::default();
        let (turn, mut job) = (
            job.turn,
            Job {
                turn: &mut unused,
                ..job
            },
        );
        let mut steps = |states: &mut States| {
            let done = self.run_steps(&mut job, &mut workspace, states);
            done.map_err(|cause| DeviceError::stopped(self.code.cpu.name(), cause))
        };
        let done = match self.plan.program().has_state() {
            false => steps(&mut States::default()),
            true => turn.take(&mut |carried| {
                let kept = carried.0.get_or_insert_with(|| Box::<States>::default());
                let states: &mut States = kept.downcast_mut().expect("state stays on one device");
                steps(states).map(|()| mem::swap(&mut states.current, &mut states.next))
            }),
        };
        // A run that failed may have taken all the memory that there is, so it keeps none. The caller's
        // lists were exchanged for those of the workspace, which an earlier run may have filled.
        match done {
            Ok(()) => self.code.cpu.0.idle.lock().push(workspace),
            Err(_) => job.lists.fill_with(List::default),
        }
        done
    }
}

impl Bound {
    fn run_steps(
        &self,
        job: &mut Job<'_, '_, '_>,
        workspace: &mut Workspace,
        states: &mut States,
    ) -> Result<(), Stop> {
        let (plan, shared) = (&*self.plan, &*self.code.cpu.0);
        let is_packed = |(view, input): (&View<'_>, &Input)| match input.is_apart {
            true => view.has_packed_channels(),
            false => view.has_packed_rows(),
        };
        let steps = match job.inputs.iter().zip(&plan.program().inputs).all(is_packed) {
            true => &self.for_packed_inputs,
            false => self.for_strided_inputs.get_or_try_init(|| {
                let steps = self.code.bind_steps(plan, self.code.strided_actions(plan));
                steps.map(Box::new).map_err(no_memory)
            })?,
        };
        let mut bindings = steps.bindings.iter();
        let data = RunData {
            inputs: job.inputs,
            outputs: job.outputs,
            stacks: job.stacks,
            tables: &self.tables,
            states: &states.current,
            next_states: &mut states.next,
        };
        let mut memory = Memory::new(plan, data, &mut workspace.buffers)?;
        let (pool, budget) = ((job.most_threads > 1).then_some(&shared.pool), &job.budget);
        let lists = &mut workspace.lists;
        lists.resize_with(lists.len().max(plan.program().lists.len()), List::default);
        let ids = &plan.program().list_outputs;
        exchange(ids, lists, job.lists);
        for (position, (step, action)) in plan.steps().iter().zip(&*steps.actions).enumerate() {
            let _span =
                tracing::info_span!("group", nodes = plan.node_names(step).join(" + ")).entered();
            let start = job.profile.is_some().then(Instant::now);
            memory.enter(plan.batch_axis(step), lists, budget)?;
            match action {
                Action::WrittenByCollective => {}
                Action::Groups(groups) => {
                    groups
                        .iter()
                        .zip(&mut bindings)
                        .try_for_each(|(group, binding)| {
                            group.run(binding, &mut memory, pool, budget)
                        })?
                }
                &Action::Collective { output } => collectives::run(
                    step,
                    output,
                    &mut memory,
                    lists,
                    Setting {
                        earlier_lists: &states.lists,
                        first_picture: job.first_picture,
                    },
                    Workers {
                        isa: shared.isa,
                        pool,
                        budget,
                    },
                    &mut workspace.collectives,
                )?,
            }
            if let Some((profile, start)) = job.profile.as_mut().zip(start) {
                profile.push(Timing {
                    activity: Activity::Step(position),
                    start,
                    duration: start.elapsed(),
                    bytes: plan.traffic_bytes(step),
                });
            }
        }
        workspace.buffers.interleave(plan, job.outputs, job.stacks);
        let copy = |id: &ListId| {
            let mut kept = List::default();
            kept.reset_like(&lists[id.index()]);
            kept.append(&lists[id.index()], budget).map(|()| kept)
        };
        let kept = plan
            .program()
            .list_states
            .iter()
            .map(copy)
            .collect::<Result<_, _>>()?;
        exchange(ids, lists, job.lists);
        for (position, &id) in ids.iter().enumerate() {
            if let Some(first) = earlier_use(ids, position) {
                let (earlier, later) = job.lists.split_at_mut(position);
                later[0].reset(plan.program().lists[id].columns);
                later[0].append(&earlier[first], budget)?;
            }
        }
        states.lists = kept;
        Ok(())
    }
}

/// The first of the outputs `ids` that names the same list as the one at `position`, if it is an earlier one.
fn earlier_use(ids: &[ListId], position: usize) -> Option<usize> {
    ids[..position].iter().position(|&id| id == ids[position])
}

/// Swaps each list that is an output with the caller's, so that it is built in the caller's memory. A second
/// call swaps them back. Of outputs that name one list, only the first takes part.
fn exchange(ids: &[ListId], lists: &mut [List], outputs: &mut [List]) {
    for position in (0..ids.len()).filter(|&position| earlier_use(ids, position).is_none()) {
        mem::swap(&mut lists[ids[position].index()], &mut outputs[position]);
    }
}
