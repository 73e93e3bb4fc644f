//! A run of one plan alone: a buffer for each input, output and scratch buffer, and its steps in order.

mod prepared;
mod state;

use std::{mem, ops::Range, sync::Arc, time::Instant};

use pixgraph_ir::{Id, IdVec, List, ListId, PlaneId, View, ViewMut};
use pixgraph_scheduler::{Activity, BufferId, Home, Plan};

use crate::{
    codegen::node_list,
    driver::{Grid, KernelArg},
    fault::Result,
    layout::Layout,
    pool::Buffer,
    run::{Began, DevicePlane, Run},
    transfer,
};
pub(crate) use prepared::Prepared;

pub(crate) struct SingleRun {
    /// First, so that dropping it waits for the device before any buffer goes back to the pool.
    pub run: Run,
    /// How many pictures the buffers have room for.
    pub capacity: usize,
    buffers: Buffers,
    lists: IdVec<ListId, List>,
}

struct Buffers {
    prepared: Arc<Prepared>,
    /// The pictures of the batch that are in them now.
    pictures: Range<usize>,
    inputs: Vec<Option<Buffer>>,
    outputs: Vec<Buffer>,
    scratch: IdVec<BufferId, Buffer>,
    /// What the run before left, and what this one leaves. Both hold the whole batch.
    states: [Vec<Buffer>; 2],
}

impl SingleRun {
    pub fn new(run: Run, prepared: Arc<Prepared>, capacity: usize) -> Result<Self> {
        let take = |each: &usize| run.buffer(each.saturating_mul(capacity));
        let for_layout = |layout: &Layout| take(&layout.picture_bytes());
        let inputs =
            (prepared.inputs.iter()).map(|input| input.as_ref().map(for_layout).transpose());
        Ok(Self {
            lists: (prepared.binding.plan.program().lists).map(|_| List::default()),
            buffers: Buffers {
                pictures: 0..0,
                inputs: inputs.collect::<Result<_>>()?,
                outputs: prepared
                    .outputs
                    .iter()
                    .map(for_layout)
                    .collect::<Result<_>>()?,
                scratch: prepared
                    .scratch
                    .values()
                    .iter()
                    .map(take)
                    .collect::<Result<_>>()?,
                states: Default::default(),
                prepared,
            },
            run,
            capacity,
        })
    }

    pub fn plan(&self) -> &Plan {
        &self.buffers.prepared.binding.plan
    }

    /// Moves some pictures of the batch to the device. They are the ones that are computed next.
    pub fn upload(&mut self, views: &[View<'_>], pictures: Range<usize>) -> Result<()> {
        let (_span, start) = (tracing::info_span!("upload").entered(), Instant::now());
        let (buffers, mut bytes) = (&mut self.buffers, 0);
        for ((view, buffer), layout) in views
            .iter()
            .zip(&buffers.inputs)
            .zip(&buffers.prepared.inputs)
        {
            if let (Some(buffer), Some(layout)) = (buffer, layout) {
                self.run.budget.check()?;
                transfer::upload(&self.run.queue, view, pictures.clone(), buffer, layout)?;
                bytes += layout.row_bytes * layout.rows * pictures.len();
            }
        }
        buffers.pictures = pictures;
        self.run.note(0, Activity::Upload, (start, None), || bytes);
        Ok(())
    }

    /// Runs every step, and waits.
    pub fn compute(&mut self) -> Result<()> {
        let buffers = &self.buffers;
        let (plan, pictures) = (&*buffers.prepared.binding.plan, buffers.pictures.len());
        for (position, step) in plan.steps().iter().enumerate() {
            let _span =
                tracing::info_span!("launch", step = position, nodes = node_list(plan, step))
                    .entered();
            let began = match self.launch_group(position) {
                Some(launched) => launched?,
                None => (self.run).collective(
                    (plan, step),
                    pictures,
                    &|id| buffers.plane(id),
                    &mut self.lists,
                )?,
            };
            self.run.note(0, Activity::Step(position), began, || {
                plan.traffic_bytes(step) / plan.program().batch * pictures
            });
        }
        self.run.finish()
    }

    /// Starts the kernel of the step at this position, if that is a group.
    fn launch_group(&self, position: usize) -> Option<Result<Began>> {
        let (prepared, binding) = (&self.buffers.prepared, &self.buffers.prepared.binding);
        let kernel = prepared.kernels[position].as_ref()?;
        let recipe = &binding.template.groups[position].as_ref()?.recipe;
        let launch = binding.launches[position].as_ref()?;
        let planes: Vec<_> = recipe
            .planes
            .iter()
            .map(|&id| self.buffers.plane(id))
            .collect();
        let planes = planes.iter().flat_map(|plane| {
            let [start, picture] =
                [plane.start, plane.picture_bytes].map(|n| KernelArg::Bits64(n as u64));
            [KernelArg::Memory(&plane.buffer), start, picture]
        });
        let words = launch.arguments().map(KernelArg::Bits32);
        let args = [KernelArg::Memory(&prepared.constants)]
            .into_iter()
            .chain(planes)
            .chain(words);
        let [width, height] = launch.group_shape(kernel, binding.template.device.dialect());
        let [columns, rows] = launch.groups([width, height]);
        let grid = Grid::new(
            [columns, rows, self.buffers.pictures.len()],
            [width, height, 1],
        );
        Some(
            (self.run)
                .launch_in_slices(grid, |slice| self.run.enqueue(kernel, slice, args.clone())),
        )
    }

    /// Empties the caller's lists, which [`SingleRun::download`] then adds to. Until then the run has their
    /// memory, since a long list takes longer to fault in than to fill.
    pub fn reset_lists(&mut self, lists: &mut [List]) {
        let program = self.buffers.prepared.binding.plan.program();
        for (list, &id) in lists.iter_mut().zip(&program.list_outputs) {
            mem::swap(list, &mut self.lists[id]);
            list.reset(program.lists[id].columns);
        }
    }

    pub fn download(&mut self, views: &mut [ViewMut<'_>], lists: &mut [List]) -> Result<()> {
        let (_span, start) = (tracing::info_span!("download").entered(), Instant::now());
        let (
            Buffers {
                prepared,
                pictures,
                outputs,
                ..
            },
            mut bytes,
        ) = (&self.buffers, 0);
        for ((view, buffer), layout) in views.iter_mut().zip(outputs).zip(&prepared.outputs) {
            transfer::download(&self.run.queue, view, pictures.clone(), buffer, layout)?;
            bytes += layout.row_bytes * layout.rows * pictures.len();
        }
        let ids = &prepared.binding.plan.program().list_outputs;
        for (position, (list, &id)) in lists.iter_mut().zip(ids).enumerate() {
            if list.batch() == 0 && !ids[position + 1..].contains(&id) {
                mem::swap(list, &mut self.lists[id]);
            } else {
                list.append(&self.lists[id], &self.run.budget)?;
            }
        }
        self.run
            .note(0, Activity::Download, (start, None), || bytes);
        Ok(())
    }
}

impl Buffers {
    /// Where a stored plane lies, for the pictures that are being computed.
    fn plane(&self, id: PlaneId) -> DevicePlane {
        let (plan, layout) = (
            &self.prepared.binding.plan,
            *self.prepared.binding.layout(id),
        );
        let (mut start, mut picture_bytes) =
            (layout.first_row * layout.pitch, layout.picture_bytes());
        let home = plan.home(id);
        let buffer = match home {
            Home::Input { input, .. } => self.inputs[input]
                .as_ref()
                .expect("a step reads this input"),
            Home::Output { output, .. } => &self.outputs[output],
            Home::Scratch(buffer) => &self.scratch[buffer],
            Home::Table(_) => {
                (start, picture_bytes) = (self.prepared.binding.constants.planes[&id] * 4, 0);
                &self.prepared.constants
            }
            Home::State(state) | Home::NextState(state) => {
                start = self.pictures.start * picture_bytes;
                &self.states[usize::from(home == Home::NextState(state))][state.index()]
            }
            Home::Fused | Home::Unused => panic!("{id} is not stored"),
        };
        let extent = plan.program().planes[id].extent;
        DevicePlane {
            buffer: buffer.clone(),
            start,
            picture_bytes,
            layout,
            extent,
        }
    }
}
