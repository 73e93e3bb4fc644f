//! A scalar interpreter that stores every stage whole. It is slow, and short enough to trust.

mod collectives;
mod instrs;

use std::{sync::Arc, time::Instant};

use pixgraph_ir::{
    Border, Budget, Extent, Id, IdVec, List, ListId, PlaneId, Program, Scalar, Source, Stop,
    Temporary, View, ViewMut,
};
use pixgraph_scheduler::{
    Activity, Backend, Carried, Compiled, CostModel, DeviceError, Executable, Guards, Job, Plan,
    Step, Timing,
};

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

/// A pixel of the interpreter takes about as long as so many simple operations, if its stage is a long one.
const PIXEL_WORK: usize = 1 << 13;

/// One plane of one picture.
struct Grid {
    extent: Extent,
    element: pixgraph_ir::Element,
    bytes: Temporary<u8>,
}

impl Grid {
    fn from_fn(
        plane: &pixgraph_ir::Plane,
        budget: &Arc<Budget>,
        mut value: impl FnMut(usize, usize) -> Scalar,
    ) -> Result<Self, Stop> {
        let (extent, element) = (plane.extent, plane.element);
        let mut bytes = Temporary::filled(extent.area() * element.size(), 0, budget)?;
        for (i, sample) in bytes.chunks_exact_mut(element.size()).enumerate() {
            budget.check_at(i, PIXEL_WORK)?;
            value(i % extent.width, i / extent.width).store(element, sample);
        }
        Ok(Self {
            extent,
            element,
            bytes,
        })
    }

    fn get(&self, x: usize, y: usize) -> Scalar {
        let start = (y * self.extent.width + x) * self.element.size();
        Scalar::load(self.element, &self.bytes[start..])
    }

    fn get_or(&self, x: i64, y: i64, border: Border) -> Scalar {
        let x = border.resolve(x, self.extent.width);
        match (x, border.resolve(y, self.extent.height)) {
            (Some(x), Some(y)) => self.get(x, y),
            _ => border.fill(self.element).expect("this border is constant"),
        }
    }
}

/// All that is known of one picture of the batch.
struct Picture<'a> {
    program: &'a Program,
    planes: IdVec<PlaneId, Option<Arc<Grid>>>,
    budget: &'a Arc<Budget>,
    lists: IdVec<ListId, List>,
}

impl Picture<'_> {
    fn plane(&self, plane: PlaneId) -> &Grid {
        let grid = self.planes[plane].as_ref();
        grid.expect("planes are computed before they are read")
    }

    fn compute(
        &mut self,
        id: PlaneId,
        inputs: &[View<'_>],
        n: usize,
        state: Option<&[Arc<Grid>]>,
    ) -> Result<(), Stop> {
        let (plane, budget) = (&self.program.planes[id], self.budget);
        let grid = match &plane.source {
            &Source::Input { input, channel } => Grid::from_fn(plane, budget, |x, y| {
                let view = &inputs[input];
                Scalar::load(
                    plane.element,
                    &view.bytes()[view.offset([n, y, x, channel])..],
                )
            }),
            &Source::Table(t) => {
                Grid::from_fn(plane, budget, |x, _| self.program.tables[t].values.get(x))
            }
            &Source::State(s) => {
                self.planes[id] =
                    Some(state.expect("only a later run reads state")[s.index()].clone());
                return Ok(());
            }
            Source::Collective(collective) => collectives::plane(collective, plane, self),
            Source::Stage(body) => {
                let mut values = body.instrs.map(|_| Scalar::Int(0));
                Grid::from_fn(plane, budget, |x, y| {
                    instrs::evaluate(body, [x, y], self, &mut values)
                })
            }
        };
        self.planes[id] = Some(Arc::new(grid?));
        Ok(())
    }
}

/// The planes that a run leaves: those of the first picture, then those of the next.
type States = Vec<Arc<Grid>>;

struct Interpreter(Arc<Plan>);

impl Interpreter {
    /// Adds the time of each step to its entry of `timings`.
    fn picture<'a>(
        &'a self,
        inputs: &[View<'_>],
        n: usize,
        state: Option<&[Arc<Grid>]>,
        timings: &mut Vec<Timing>,
        budget: &'a Arc<Budget>,
    ) -> Result<Picture<'a>, Stop> {
        let (plan, program) = (&*self.0, self.0.program());
        let mut picture = Picture {
            program,
            planes: program.planes.map(|_| None),
            budget,
            lists: program.lists.map(|_| List::default()),
        };
        for (position, step) in plan.steps().iter().enumerate() {
            budget.check()?;
            let start = Instant::now();
            for &plane in plan.reads(step).iter().chain(plan.computes(step)) {
                if picture.planes[plane].is_none() {
                    picture.compute(plane, inputs, n, state)?;
                }
            }
            if let Step::List(id) = *step {
                picture.lists[id] = collectives::list(&program.lists[id], &picture)?;
            }
            match timings.get_mut(position) {
                Some(timing) => timing.duration += start.elapsed(),
                None => timings.push(Timing {
                    activity: Activity::Step(position),
                    start,
                    duration: start.elapsed(),
                    bytes: plan.traffic_bytes(step),
                }),
            }
        }
        Ok(picture)
    }

    fn batch(
        &self,
        inputs: &[View<'_>],
        (outputs, lists): (&mut [ViewMut<'_>], &mut [List]),
        carried: &mut Carried,
        timings: &mut Vec<Timing>,
        budget: &Arc<Budget>,
    ) -> Result<(), Stop> {
        let program = self.0.program();
        let before = (carried.0.as_ref()).and_then(|any| any.downcast_ref::<States>());
        let (mut after, each) = (States::new(), program.states.len());
        let count = each * program.batch;
        (after.try_reserve_exact(count))
            .map_err(|_| Stop::NoMemory((count * size_of::<Arc<Grid>>()) as u64))?;
        for (list, &id) in lists.iter_mut().zip(&program.list_outputs) {
            list.reset(program.lists[id].columns);
        }
        for n in 0..program.batch {
            let state = before.and_then(|states| states.get(n * each..(n + 1) * each));
            let picture = self.picture(inputs, n, state, timings, budget)?;
            for (view, output) in outputs.iter_mut().zip(&program.outputs) {
                for (channel, &plane) in output.planes.iter().enumerate() {
                    let grid = picture.plane(plane);
                    for i in 0..grid.extent.area() {
                        budget.check_at(i, 64)?;
                        let (x, y) = (i % grid.extent.width, i / grid.extent.width);
                        let start = view.offset([n, y, x, channel]);
                        grid.get(x, y)
                            .store(grid.element, &mut view.bytes_mut()[start..]);
                    }
                }
            }
            for (list, &id) in lists.iter_mut().zip(&program.list_outputs) {
                list.append(&picture.lists[id], budget)?;
            }
            let states = program.states.values().iter();
            after.extend(states.map(|state| {
                picture.planes[state.next]
                    .clone()
                    .expect("state is computed")
            }));
            picture
                .lists
                .values()
                .iter()
                .for_each(|list| budget.release(list.paid_bytes()));
        }
        carried.0 = Some(Box::new(after));
        Ok(())
    }
}

impl Executable for Interpreter {
    fn plan(&self) -> &Plan {
        &self.0
    }

    fn run(&self, job: Job<'_, '_, '_>) -> Result<(), DeviceError> {
        self.0.assert_matches(&job);
        let (budget, mut timings) = (Arc::new(job.budget), Vec::new());
        // It has none of the plan's scratch buffers, and pays for each plane as it makes it.
        budget.release(self.0.scratch_bytes());
        let mut compute = |carried: &mut Carried| {
            let done = self.batch(
                job.inputs,
                (job.outputs, job.lists),
                carried,
                &mut timings,
                &budget,
            );
            done.map_err(|stop| DeviceError::stopped(Reference.name(), stop))
        };
        match self.0.program().states.is_empty() {
            true => compute(&mut Carried::default())?,
            false => job.turn.take(&mut compute)?,
        }
        job.profile.into_iter().for_each(|p| p.append(&mut timings));
        Ok(())
    }
}
