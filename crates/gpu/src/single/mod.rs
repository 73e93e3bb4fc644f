//! A run of one plan alone: a place for each input, output and scratch buffer, and its steps in order.

mod places;
mod prepared;
mod state;

use std::{ops::Range, sync::Arc, time::Instant};

use pixgraph_ir::{BatchAxis, List, View, ViewMut};
use pixgraph_scheduler::{Activity, Plan, Stack};

use crate::{
    codegen::node_list,
    collectives::Lists,
    driver::{Grid, KernelArg},
    fault::Result,
    run::{Began, MAX_PICTURES, Run},
};
use places::Places;
pub(crate) use prepared::Prepared;

pub(crate) struct SingleRun {
    /// First, so that dropping it waits for the device before the constants or the state can be freed.
    pub run: Run,
    places: Places,
    lists: Lists,
}

impl SingleRun {
    /// With room for so many pictures, of a job that starts at this position in the caller's batch.
    pub fn new(
        run: Run,
        prepared: Arc<Prepared>,
        capacity: usize,
        first_picture: usize,
    ) -> Result<Self> {
        run.admit(&prepared.constants)?;
        let mut lists = Lists::new(&prepared.binding.plan, 0, false);
        lists.first_picture = first_picture;
        Ok(Self {
            lists,
            places: Places::new(&run, prepared, capacity)?,
            run,
        })
    }

    pub fn plan(&self) -> &Plan {
        &self.places.prepared.binding.plan
    }

    /// How many pictures it has room for.
    pub fn capacity(&self) -> usize {
        self.places.capacity
    }

    /// Brings some pictures of the batch to the kernels. They are the ones that are computed next. With no
    /// `outputs`, results go to buffers of the run's own.
    pub fn upload(
        &mut self,
        inputs: &[View<'_>],
        outputs: &[ViewMut<'_>],
        pictures: Range<usize>,
    ) -> Result<()> {
        let (_span, start) = (tracing::info_span!("upload").entered(), Instant::now());
        let bytes = self.places.fill(&self.run, inputs, outputs, pictures)?;
        self.run.wait_if_timed()?;
        self.run.note(0, Activity::Upload, (start, None), || bytes);
        Ok(())
    }

    /// Runs every step, and again if a list had too little room. That is safe, since no step writes to an input or
    /// to the state that it reads.
    pub fn compute(&mut self) -> Result<()> {
        if !self.run_steps(true)? {
            self.run_steps(false)?;
        }
        self.run.finish()
    }

    /// Says whether every list had room. If not, it may have ended early.
    fn run_steps(&mut self, may_guess: bool) -> Result<bool> {
        let binding = self.places.prepared.binding.clone();
        let (plan, template) = (&*binding.plan, &*binding.template);
        self.lists
            .restart(plan, self.places.pictures.len(), may_guess);
        self.places.close_axes();
        for (position, step) in plan.steps().iter().enumerate() {
            let _span =
                tracing::info_span!("launch", step = position, nodes = node_list(plan, step))
                    .entered();
            let axis = plan.batch_axis(step);
            if let (BatchAxis::Items(list), false) = (axis, self.lists.is_open(axis)) {
                if !self.lists.are_whole(&self.run, template)? {
                    return Ok(false);
                }
                self.lists.open(&self.run, template, plan, list)?;
                self.places
                    .open_axis(&self.run, axis, self.lists.count(axis))?;
            }
            let pictures = self.lists.count(axis);
            if pictures == 0 {
                continue;
            }
            let began = match self.launch_group(position, axis) {
                Some(launched) => launched?,
                None => (self.lists).run(&self.run, template, (plan, step), &|id| {
                    self.places.plane(id)
                })?,
            };
            self.run.note(0, Activity::Step(position), began, || {
                plan.traffic_bytes(step) / plan.program().planned_pictures(axis) * pictures
            });
        }
        self.lists.are_whole(&self.run, template)
    }

    /// Starts the kernel of the step at this position, if that is a group.
    fn launch_group(&self, position: usize, axis: BatchAxis) -> Option<Result<Began>> {
        let (prepared, binding) = (&self.places.prepared, &self.places.prepared.binding);
        let kernel = prepared.kernels[position].as_ref()?;
        let recipe = &binding.template.groups[position].as_ref()?.recipe;
        let launch = binding.launches[position].as_ref()?;
        let planes = Vec::from_iter(recipe.planes.iter().map(|&id| self.places.plane(id)));
        let planes = planes.iter().flat_map(|plane| {
            let [start, picture] =
                [plane.start, plane.picture_bytes].map(|n| KernelArg::Bits64(n as u64));
            [KernelArg::Memory(&plane.buffer), start, picture]
        });
        let words = launch.arguments().map(KernelArg::Bits32);
        let args = [KernelArg::Memory(&prepared.constants)]
            .into_iter()
            .chain(
                recipe
                    .takes_owners
                    .then(|| KernelArg::Memory(self.lists.owners(axis))),
            )
            .chain(planes)
            .chain(words);
        let [width, height] = launch.group_shape(kernel, binding.template.device.dialect());
        let [columns, rows] = launch.groups([width, height]);
        let grid = Grid::new([columns, rows, self.lists.count(axis)], [width, height, 1]);
        let launch = |mut slice: Grid| {
            while slice.groups[2] > MAX_PICTURES {
                let groups = [slice.groups[0], slice.groups[1], MAX_PICTURES];
                self.run
                    .enqueue(kernel, Grid { groups, ..slice }, args.clone())?;
                slice.first_group[2] += MAX_PICTURES;
                slice.groups[2] -= MAX_PICTURES;
            }
            self.run.enqueue(kernel, slice, args.clone())
        };
        Some(self.run.launch_in_slices(grid, launch))
    }

    /// Empties the caller's lists, which [`SingleRun::download`] then adds to.
    pub fn reset_lists(&self, lists: &mut [List]) {
        let program = self.plan().program();
        for (list, &id) in lists.iter_mut().zip(&program.list_outputs) {
            list.reset(program.lists[id].columns);
        }
    }

    /// Gives the caller the tensors that have a picture for each item of a list, on the device if it `keeps` them.
    pub fn download_stacks(&mut self, stacks: &mut [Option<Stack>], keeps: bool) -> Result<()> {
        if stacks.is_empty() {
            return Ok(());
        }
        let start = Instant::now();
        let bytes = self.places.empty_stacks(&self.run, stacks, keeps)?;
        self.run.finish()?;
        self.run
            .note(0, Activity::Download, (start, None), || bytes);
        Ok(())
    }

    /// Gives the caller the results that are not in their places yet. With `keeps_lists`, lists stay on the device.
    pub fn download(
        &mut self,
        outputs: &mut [ViewMut<'_>],
        lists: &mut [List],
        keeps_lists: bool,
    ) -> Result<()> {
        let (_span, start) = (tracing::info_span!("download").entered(), Instant::now());
        let (run, binding) = (&self.run, &self.places.prepared.binding);
        let bytes = self.places.empty(run, outputs)?;
        for (list, &id) in lists.iter_mut().zip(&binding.plan.program().list_outputs) {
            (self.lists).deliver(
                run,
                &binding.template,
                (&binding.plan, id),
                keeps_lists,
                list,
            )?;
        }
        run.finish()?;
        self.run
            .note(0, Activity::Download, (start, None), || bytes);
        Ok(())
    }
}
