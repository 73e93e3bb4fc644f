//! One run of a plan: its queue, its buffers, and its steps in order.

mod slices;
mod state;
mod tools;

use std::{cell::Cell, mem, ops::Range, sync::Arc, time::Instant};

use pixgraph_ir::{Budget, Id, IdVec, List, ListId, PlaneId, View, ViewMut};
use pixgraph_scheduler::{Activity, BufferId, Home, Plan, Step, Timing};

use crate::{
    codegen::{Launch, node_list},
    collectives,
    driver::{Event, Kernel, KernelArg},
    fault::{Fault, Result},
    layout::Layout,
    pool::Buffer,
    prepared::Prepared,
    profile::Profile,
    session::LentQueue,
    transfer,
};
pub(crate) use slices::first_slice_items;
pub(crate) use tools::{Arg, DevicePlane};

pub(crate) struct Run {
    /// First, so that dropping it waits for the device before any buffer goes back to the pool.
    queue: LentQueue,
    prepared: Arc<Prepared>,
    /// How many pictures the buffers have room for.
    capacity: usize,
    /// Of the host.
    pub most_threads: usize,
    pub budget: Arc<Budget>,
    /// The work items that were launched since the last wait.
    queued_items: Cell<usize>,
    /// The pictures of the batch that are in them now.
    pictures: Range<usize>,
    inputs: Vec<Option<Buffer>>,
    outputs: Vec<Buffer>,
    scratch: IdVec<BufferId, Buffer>,
    /// What the run before left, and what this one leaves. Both hold the whole batch.
    states: [Vec<Buffer>; 2],
    temporaries: Vec<Buffer>,
    lists: IdVec<ListId, List>,
    /// The rows of a timed run. One with an event takes its times from the device.
    timings: Option<Vec<(Timing, Option<Event>)>>,
}

impl Run {
    pub fn new(
        prepared: Arc<Prepared>,
        capacity: usize,
        timed: bool,
        budget: Budget,
    ) -> Result<Self> {
        let session = &prepared.session;
        let queue = session.queue(timed)?;
        let take = |each: usize| {
            session
                .pool
                .take(each.saturating_mul(capacity), &session.context, &queue)
        };
        let for_layout = |layout: &Layout| take(layout.picture_bytes());
        Ok(Self {
            capacity,
            most_threads: usize::MAX,
            budget: Arc::new(budget),
            queued_items: Cell::new(0),
            pictures: 0..0,
            inputs: prepared
                .inputs
                .iter()
                .map(|input| input.as_ref().map(for_layout).transpose())
                .collect::<Result<_>>()?,
            outputs: prepared
                .outputs
                .iter()
                .map(for_layout)
                .collect::<Result<_>>()?,
            scratch: prepared
                .scratch
                .values()
                .iter()
                .map(|&each| take(each))
                .collect::<Result<_>>()?,
            states: Default::default(),
            temporaries: Vec::new(),
            lists: prepared.plan.program().lists.map(|_| List::default()),
            timings: timed.then(Vec::new),
            queue,
            prepared,
        })
    }

    pub fn plan(&self) -> &Plan {
        &self.prepared.plan
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Moves some pictures of the batch to the device. They are the ones that are computed next.
    pub fn upload(&mut self, views: &[View<'_>], pictures: Range<usize>) -> Result<()> {
        let (_span, start) = (tracing::info_span!("upload").entered(), Instant::now());
        let mut bytes = 0;
        for ((view, buffer), layout) in views.iter().zip(&self.inputs).zip(&self.prepared.inputs) {
            if let (Some(buffer), Some(layout)) = (buffer, layout) {
                self.budget.check()?;
                transfer::upload(&self.queue, view, pictures.clone(), buffer, layout)?;
                bytes += layout.row_bytes * layout.rows * pictures.len();
            }
        }
        self.pictures = pictures;
        self.note(Activity::Upload, start, bytes, None);
        Ok(())
    }

    /// Runs every step, and waits.
    pub fn compute(&mut self) -> Result<()> {
        let prepared = self.prepared.clone();
        let plan = &*prepared.plan;
        for (position, (step, group)) in plan.steps().iter().zip(&prepared.groups).enumerate() {
            let _span =
                tracing::info_span!("launch", step = position, nodes = node_list(plan, step))
                    .entered();
            let (start, event) = match group {
                Some((kernel, launch)) => self.launch_group(kernel, launch)?,
                None => (self.run_collective(plan, step)?, None),
            };
            if self.timings.is_some() {
                let bytes = plan.traffic_bytes(step) / plan.program().batch * self.batch();
                self.note(Activity::Step(position), start, bytes, event);
            }
        }
        tracing::info_span!("wait").in_scope(|| self.wait())?;
        for buffer in self.temporaries.drain(..) {
            self.budget.release(buffer.len());
        }
        Ok(())
    }

    /// Gives the time when it began. With no event to time it by, it has ended too.
    fn launch_group(&self, kernel: &Kernel, launch: &Launch) -> Result<(Instant, Option<Event>)> {
        let planes: Vec<_> = launch
            .planes
            .iter()
            .map(|&plane| self.plane(plane))
            .collect();
        let planes = planes.iter().flat_map(|plane| {
            let [start, picture] =
                [plane.start, plane.picture_bytes].map(|n| KernelArg::Bits64(n as u64));
            [KernelArg::Memory(&plane.buffer), start, picture]
        });
        let words = launch.words.iter().map(|&word| KernelArg::Bits32(word));
        let args = [KernelArg::Memory(&self.prepared.constants)]
            .into_iter()
            .chain(planes)
            .chain(words);
        self.launch_in_slices(launch.grid(kernel, self.batch()), |grid| {
            self.queue.launch(kernel, grid, args.clone())
        })
    }

    /// Gives the time when it began. Part of its work is on the host, so it is timed there.
    fn run_collective(&mut self, plan: &Plan, step: &Step) -> Result<Instant> {
        let collective = plan
            .collective(step)
            .expect("a step with no kernel is a collective");
        self.finish_if_timed()?;
        let start = Instant::now();
        let done = match *step {
            Step::List(id) => {
                let mut list = mem::take(&mut self.lists[id]);
                let done = collectives::list(self, &plan.program().lists[id], &mut list);
                self.lists[id] = list;
                done
            }
            _ => collectives::plane(self, collective, plan.computes(step)[0]),
        };
        done.map_err(|fault| match fault {
            Fault::Refused(lack) => Fault::Refused(format!(
                "it cannot run {}, which needs {lack}; use another device",
                node_list(plan, step)
            )),
            other => other,
        })?;
        self.finish_if_timed()?;
        Ok(start)
    }

    fn finish_if_timed(&self) -> Result<()> {
        self.timings.as_ref().map_or(Ok(()), |_| self.wait())
    }

    /// Empties the caller's lists, which [`Run::download`] then adds to. Until then the run has their
    /// memory, since a long list takes longer to fault in than to fill.
    pub fn reset_lists(&mut self, lists: &mut [List]) {
        let program = self.prepared.plan.program();
        for (list, &id) in lists.iter_mut().zip(&program.list_outputs) {
            mem::swap(list, &mut self.lists[id]);
            list.reset(program.lists[id].columns);
        }
    }

    pub fn download(&mut self, views: &mut [ViewMut<'_>], lists: &mut [List]) -> Result<()> {
        let (_span, start) = (tracing::info_span!("download").entered(), Instant::now());
        let mut bytes = 0;
        for ((view, buffer), layout) in views
            .iter_mut()
            .zip(&self.outputs)
            .zip(&self.prepared.outputs)
        {
            transfer::download(&self.queue, view, self.pictures.clone(), buffer, layout)?;
            bytes += layout.row_bytes * layout.rows * self.batch();
        }
        let ids = &self.prepared.plan.program().list_outputs;
        for (position, (list, &id)) in lists.iter_mut().zip(ids).enumerate() {
            if list.batch() == 0 && !ids[position + 1..].contains(&id) {
                mem::swap(list, &mut self.lists[id]);
            } else {
                list.append(&self.lists[id], &self.budget)?;
            }
        }
        self.note(Activity::Download, start, bytes, None);
        Ok(())
    }

    fn note(&mut self, activity: Activity, start: Instant, bytes: usize, event: Option<Event>) {
        if let Some(timings) = &mut self.timings {
            let duration = start.elapsed();
            timings.push((
                Timing {
                    activity,
                    start,
                    duration,
                    bytes,
                },
                event,
            ));
        }
    }

    /// Ends the run, and adds its rows to the profile.
    pub fn report(self, profile: &mut Option<Profile>) -> Result<()> {
        let Some((timings, profile)) = self.timings.as_ref().zip(profile.as_mut()) else {
            return Ok(());
        };
        for (row, event) in timings {
            let mut row = *row;
            if let Some(event) = event {
                let (queued, duration) = event.times()?;
                (row.start, row.duration) = (row.start + queued, duration);
            }
            profile.add(row);
        }
        Ok(())
    }

    /// Where a stored plane lies, for the pictures that are being computed.
    pub fn plane(&self, id: PlaneId) -> DevicePlane {
        let layout = Layout::of(self.plan(), id);
        let (mut start, mut picture_bytes) =
            (layout.first_row * layout.pitch, layout.picture_bytes());
        let home = self.plan().home(id);
        let buffer = match home {
            Home::Input { input, .. } => self.inputs[input]
                .as_ref()
                .expect("a step reads this input"),
            Home::Output { output, .. } => &self.outputs[output],
            Home::Scratch(buffer) => &self.scratch[buffer],
            Home::Table(_) => {
                (start, picture_bytes) = (self.prepared.table_planes[&id] * 4, 0);
                &self.prepared.constants
            }
            Home::State(state) | Home::NextState(state) => {
                start = self.pictures.start * picture_bytes;
                &self.states[usize::from(home == Home::NextState(state))][state.index()]
            }
            Home::Fused | Home::Unused => panic!("{id} is not stored"),
        };
        let extent = self.plan().program().planes[id].extent;
        DevicePlane {
            buffer: buffer.clone(),
            start,
            picture_bytes,
            layout,
            extent,
        }
    }
}
