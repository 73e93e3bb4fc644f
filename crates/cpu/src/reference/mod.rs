//! A scalar interpreter that stores every stage whole. It is slow, and short enough to trust.

mod collectives;
mod instrs;

use std::{sync::Arc, time::Instant};

use pixgraph_ir::{
    Border, Extent, IdVec, List, ListId, PlaneId, Program, Scalar, Source, StateId, View,
};
use pixgraph_scheduler::{
    Activity, Backend, Carried, CostModel, DeviceError, Executable, Job, Plan, Step, Timing,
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

    fn prepare(&self, plan: Arc<Plan>) -> Result<Box<dyn Executable>, DeviceError> {
        Ok(Box::new(Interpreter(plan)))
    }
}

impl CostModel for Reference {
    fn admits(&self, _: &Program, _: &[PlaneId], _: PlaneId, _: bool) -> bool {
        false
    }
}

/// One plane of one picture.
#[derive(Clone)]
struct Grid {
    extent: Extent,
    element: pixgraph_ir::Element,
    bytes: Vec<u8>,
}

impl Grid {
    fn from_fn(plane: &pixgraph_ir::Plane, mut value: impl FnMut(usize, usize) -> Scalar) -> Self {
        let (extent, element) = (plane.extent, plane.element);
        let mut bytes = vec![0; extent.area() * element.size()];
        for (i, sample) in bytes.chunks_exact_mut(element.size()).enumerate() {
            value(i % extent.width, i / extent.width).store(element, sample);
        }
        Self {
            extent,
            element,
            bytes,
        }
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
    planes: IdVec<PlaneId, Option<Grid>>,
    lists: IdVec<ListId, List>,
}

impl Picture<'_> {
    fn plane(&self, plane: PlaneId) -> &Grid {
        let grid = self.planes[plane].as_ref();
        grid.expect("planes are computed before they are read")
    }

    fn compute(&mut self, id: PlaneId, inputs: &[View<'_>], n: usize, state: Option<&States>) {
        let plane = &self.program.planes[id];
        self.planes[id] = Some(match &plane.source {
            &Source::Input { input, channel } => Grid::from_fn(plane, |x, y| {
                let view = &inputs[input];
                Scalar::load(
                    plane.element,
                    &view.bytes()[view.offset([n, y, x, channel])..],
                )
            }),
            &Source::Table(t) => Grid::from_fn(plane, |x, _| self.program.tables[t].values.get(x)),
            &Source::State(s) => state.expect("only a later run reads state")[s].clone(),
            Source::Collective(collective) => collectives::plane(collective, plane, self),
            Source::Stage(body) => {
                let mut values = body.instrs.map(|_| Scalar::Int(0));
                Grid::from_fn(plane, |x, y| {
                    instrs::evaluate(body, [x, y], self, &mut values)
                })
            }
        });
    }
}

type States = IdVec<StateId, Grid>;

struct Interpreter(Arc<Plan>);

impl Interpreter {
    fn picture(
        &self,
        inputs: &[View<'_>],
        n: usize,
        state: Option<&States>,
        profile: &mut Vec<Timing>,
    ) -> Picture<'_> {
        let (plan, program) = (&*self.0, self.0.program());
        let mut picture = Picture {
            program,
            planes: program.planes.map(|_| None),
            lists: program.lists.map(|_| List::default()),
        };
        for (position, step) in plan.steps().iter().enumerate() {
            let start = Instant::now();
            for &plane in plan.reads(step).iter().chain(plan.computes(step)) {
                if picture.planes[plane].is_none() {
                    picture.compute(plane, inputs, n, state);
                }
            }
            if let Step::List(id) = *step {
                picture.lists[id] = collectives::list(&program.lists[id], &picture);
            }
            profile.push(Timing {
                activity: Activity::Step(position),
                start,
                duration: start.elapsed(),
                bytes: plan.traffic_bytes(step) / program.batch,
            });
        }
        picture
    }
}

impl Executable for Interpreter {
    fn plan(&self) -> &Plan {
        &self.0
    }

    fn run(&self, job: Job<'_, '_, '_>) -> Result<(), DeviceError> {
        self.0.assert_matches(&job);
        let program = self.0.program();
        let mut timings = Vec::new();
        let mut compute = |carried: &mut Carried| {
            let before = (carried.0.as_ref()).and_then(|any| any.downcast_ref::<Vec<States>>());
            let mut after = Vec::<States>::new();
            for (list, &id) in job.lists.iter_mut().zip(&program.list_outputs) {
                list.reset(program.lists[id].columns);
            }
            for n in 0..program.batch {
                let state = before.and_then(|states| states.get(n));
                let picture = self.picture(job.inputs, n, state, &mut timings);
                for (view, output) in job.outputs.iter_mut().zip(&program.outputs) {
                    for (channel, &plane) in output.planes.iter().enumerate() {
                        let grid = picture.plane(plane);
                        for i in 0..grid.extent.area() {
                            let (x, y) = (i % grid.extent.width, i / grid.extent.width);
                            let start = view.offset([n, y, x, channel]);
                            grid.get(x, y)
                                .store(grid.element, &mut view.bytes_mut()[start..]);
                        }
                    }
                }
                for (list, &id) in job.lists.iter_mut().zip(&program.list_outputs) {
                    list.start_picture();
                    picture.lists[id].items().for_each(|item| list.push(item));
                }
                after.push(program.states.map(|s| picture.plane(s.next).clone()));
            }
            carried.0 = Some(Box::new(after));
            Ok(())
        };
        match program.states.is_empty() {
            true => compute(&mut Carried::default())?,
            false => job.turn.take(&mut compute)?,
        }
        job.profile.into_iter().for_each(|p| p.append(&mut timings));
        Ok(())
    }
}
