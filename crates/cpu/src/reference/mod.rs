//! A scalar interpreter that stores every stage whole. It is slow, and short enough to trust.

mod collectives;
mod components;
mod grid;
mod instrs;
mod objects;
mod points;
mod round;
mod steps;
mod windows;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use grid::Grid;
use pixgraph_ir::{BatchAxis, Budget, List, PlaneId, Program, Stop, Tensor, ViewMut};
use pixgraph_scheduler::{
    Activity, Backend, Carried, Compiled, CostModel, DeviceError, Executable, Guards, Job, Plan,
    Stack, Timing,
};
use round::{Round, States};

/// The back end that defines the right bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reference;

impl Backend for Reference {
    fn name(&self) -> &str {
        "reference"
    }

    fn cost_model(&self) -> &dyn CostModel {
        self
    }

    fn compile(&self, _: &Plan, _: &Guards) -> Result<Arc<dyn Compiled>, DeviceError> {
        Ok(Arc::new(Self))
    }
}

impl Compiled for Reference {
    fn bind(self: Arc<Self>, plan: Arc<Plan>) -> Result<Box<dyn Executable>, DeviceError> {
        Ok(Box::new(Interpreter(plan)))
    }
}

impl CostModel for Reference {
    fn admits(&self, _: &Program, _: &[PlaneId], _: PlaneId, _: bool, _: &Guards) -> bool {
        false
    }
}

/// The results of a run, as far as its rounds have given them.
struct Results<'a, 'o> {
    outputs: &'a mut [ViewMut<'o>],
    lists: &'a mut [List],
    /// For each output with a picture for each item of a list, the pictures of each channel.
    stacked: Vec<Vec<Vec<Arc<Grid>>>>,
    states: States,
}

impl Results<'_, '_> {
    fn add(&mut self, round: &Round<'_>) -> Result<(), Stop> {
        let (program, budget) = (round.program, round.budget);
        for (position, output) in program.outputs.iter().enumerate() {
            for (channel, &plane) in output.planes.iter().enumerate() {
                let grids = &round.planes[plane];
                match self.outputs.get_mut(position) {
                    Some(view) => write(grids, view, [round.first, channel], budget)?,
                    None => self.stacked[position - self.outputs.len()][channel]
                        .extend_from_slice(grids),
                }
            }
        }
        for (list, &id) in self.lists.iter_mut().zip(&program.list_outputs) {
            round.lists[id]
                .iter()
                .try_for_each(|picture| list.append(picture, budget))?;
        }
        for (kept, state) in self.states.planes.iter_mut().zip(program.states.values()) {
            let grids = &round.planes[state.next];
            kept.try_reserve(grids.len())
                .map_err(|_| Stop::NoMemory(size_of_val(&kept[..]) as u64))?;
            kept.extend_from_slice(grids);
        }
        for (kept, &id) in self.states.lists.iter_mut().zip(&program.list_states) {
            kept.extend_from_slice(&round.lists[id]);
        }
        (round.lists.values().iter().flatten()).for_each(|list| budget.release(list.paid_bytes()));
        Ok(())
    }
}

/// Writes one channel of some pictures, from the picture `first` on.
fn write(
    grids: &[Arc<Grid>],
    view: &mut ViewMut<'_>,
    [first, channel]: [usize; 2],
    budget: &Budget,
) -> Result<(), Stop> {
    for (n, grid) in (first..).zip(grids) {
        for i in 0..grid.extent.area() {
            budget.check_at(i, 64)?;
            let (x, y) = (i % grid.extent.width, i / grid.extent.width);
            let start = view.offset([n, y, x, channel]);
            grid.get(x, y)
                .store(grid.element, &mut view.bytes_mut()[start..]);
        }
    }
    Ok(())
}

struct Interpreter(Arc<Plan>);

impl Interpreter {
    fn batch(
        &self,
        job: &mut Job<'_, '_, '_>,
        carried: &mut Carried,
        budget: &Arc<Budget>,
    ) -> Result<(), Stop> {
        let (plan, program, none) = (&*self.0, self.0.program(), States::default());
        let before = carried
            .0
            .as_ref()
            .and_then(|any| any.downcast_ref())
            .unwrap_or(&none);
        for (list, &id) in job.lists.iter_mut().zip(&program.list_outputs) {
            list.reset(program.lists[id].columns);
        }
        let stacked = program.outputs[job.outputs.len()..].iter();
        let mut results = Results {
            outputs: job.outputs,
            lists: job.lists,
            stacked: stacked
                .map(|output| vec![Vec::new(); output.planes.len()])
                .collect(),
            states: States {
                planes: vec![Vec::new(); program.states.len()],
                lists: vec![Vec::new(); program.list_states.len()],
            },
        };
        // It holds one picture at a time, unless a step needs them all.
        let is_joined = plan
            .steps()
            .iter()
            .any(|step| plan.batch_axis(step) == BatchAxis::Joined);
        let (at_once, mut timings) = (if is_joined { program.batch } else { 1 }, Vec::new());
        for first in (0..program.batch).step_by(at_once) {
            let mut round = Round::new(
                program,
                job.inputs,
                before,
                budget,
                first..first + at_once,
                job.first_picture,
            );
            for (position, step) in plan.steps().iter().enumerate() {
                budget.check()?;
                let start = Instant::now();
                steps::run(plan, step, &mut round)?;
                if first == 0 {
                    let (activity, bytes) = (Activity::Step(position), plan.traffic_bytes(step));
                    timings.push(Timing {
                        activity,
                        start,
                        duration: Duration::ZERO,
                        bytes,
                    });
                }
                timings[position].duration += start.elapsed();
            }
            results.add(&round)?;
        }
        for ((output, stack), channels) in (results.outputs.len()..)
            .zip(&mut *job.stacks)
            .zip(results.stacked)
        {
            let (element, shape) = plan.stack_type(output, channels[0].len(), budget)?;
            let mut tensor = Tensor::zeros(element, shape).map_err(crate::memory::no_memory)?;
            for (channel, grids) in channels.iter().enumerate() {
                write(grids, &mut tensor.view_mut(), [0, channel], budget)?;
            }
            *stack = Some(Stack::Host(tensor));
        }
        job.profile
            .iter_mut()
            .for_each(|profile| profile.append(&mut timings));
        carried.0 = Some(Box::new(results.states));
        Ok(())
    }
}

impl Executable for Interpreter {
    fn plan(&self) -> &Plan {
        &self.0
    }

    fn run(&self, job: Job<'_, '_, '_>) -> Result<(), DeviceError> {
        self.0.assert_matches(&job);
        let (budget, turn, mut unused) = (Arc::new(job.budget), job.turn, Carried::default());
        let mut job = Job {
            turn: &mut unused,
            budget: Budget::default(),
            ..job
        };
        // It has none of the plan's scratch buffers, and pays for each plane as it makes it.
        budget.release(self.0.scratch_bytes());
        let mut compute = |carried: &mut Carried| {
            let done = self.batch(&mut job, carried, &budget);
            done.map_err(|stop| DeviceError::stopped(Reference.name(), stop))
        };
        match self.0.program().has_state() {
            true => turn.take(&mut compute),
            false => compute(&mut Carried::default()),
        }
    }
}
