//! One run on the device, of a plan or of a batch of items: its queue, its budget and its timings.

mod slices;
mod tools;

use std::{cell::Cell, mem, sync::Arc, time::Instant};

use pixgraph_ir::{Budget, IdVec, List, ListId, PlaneId};
use pixgraph_scheduler::{Activity, Plan, Step, Timing};

use crate::{
    codegen::node_list,
    collectives,
    driver::Event,
    fault::{Fault, Result},
    pool::Buffer,
    session::{LentQueue, Session},
};
pub(crate) use slices::first_slice_items;
pub(crate) use tools::{Arg, DevicePlane};

/// The third axis of a launch is the picture, and some drivers allow no more.
pub(crate) const MAX_PICTURES: usize = 65_535;

/// Dropping it waits for the device, so the buffers that it has used must be dropped after it.
pub(crate) struct Run {
    pub queue: LentQueue,
    pub session: Arc<Session>,
    /// Of the host.
    pub most_threads: usize,
    pub budget: Arc<Budget>,
    /// The work items that were launched since the last wait.
    queued_items: Cell<usize>,
    /// How many pictures the collective that is running works on.
    pictures: usize,
    temporaries: Vec<Buffer>,
    /// The rows of a timed run.
    rows: Option<Vec<Row>>,
}

struct Row {
    /// The position in the batch of the item whose profile it goes to.
    item: usize,
    timing: Timing,
    /// With one, the times come from the device.
    event: Option<Event>,
}

/// When some work began. With no event to time it by, it has ended too.
pub(crate) type Began = (Instant, Option<Event>);

impl Run {
    pub fn new(
        session: &Arc<Session>,
        timed: bool,
        budget: Budget,
        most_threads: usize,
    ) -> Result<Self> {
        Ok(Self {
            queue: session.queue(timed)?,
            session: session.clone(),
            most_threads,
            budget: Arc::new(budget),
            queued_items: Cell::new(0),
            pictures: 0,
            temporaries: Vec::new(),
            rows: timed.then(Vec::new),
        })
    }

    /// A buffer of at least `bytes`, with any contents.
    pub fn buffer(&self, bytes: usize) -> Result<Buffer> {
        (self.session.pool).take(bytes, &self.session.context, &self.queue)
    }

    /// Runs a step that is not a group, on so many pictures. Part of its work is on the host, so it is
    /// timed there.
    pub fn collective(
        &mut self,
        (plan, step): (&Plan, &Step),
        pictures: usize,
        planes: &dyn Fn(PlaneId) -> DevicePlane,
        lists: &mut IdVec<ListId, List>,
    ) -> Result<Began> {
        let collective = plan
            .collective(step)
            .expect("a step with no kernel is a collective");
        self.finish_if_timed()?;
        self.pictures = pictures;
        let start = Instant::now();
        let inputs: Vec<_> = collective.planes().iter().map(|&id| planes(id)).collect();
        let done = match *step {
            Step::List(id) => {
                let mut list = mem::take(&mut lists[id]);
                list.reset(plan.program().lists[id].columns);
                let done = collectives::list(self, collective, &inputs, lists, &mut list);
                lists[id] = list;
                done
            }
            _ => {
                let result = planes(plan.computes(step)[0]);
                collectives::plane(self, collective, &inputs, lists, &result)
            }
        };
        done.map_err(|fault| match fault {
            Fault::Refused(lack) => Fault::Refused(format!(
                "it cannot run {}, which needs {lack}; use another device",
                node_list(plan, step)
            )),
            other => other,
        })?;
        self.finish_if_timed()?;
        Ok((start, None))
    }

    fn finish_if_timed(&self) -> Result<()> {
        self.rows.as_ref().map_or(Ok(()), |_| self.wait())
    }

    /// Waits for the device, and gives back the temporary buffers.
    pub fn finish(&mut self) -> Result<()> {
        tracing::info_span!("wait").in_scope(|| self.wait())?;
        for buffer in self.temporaries.drain(..) {
            self.budget.release(buffer.len());
        }
        Ok(())
    }

    pub fn has_temporaries(&self) -> bool {
        !self.temporaries.is_empty()
    }

    /// Adds a row for an item's profile, if the run is timed.
    pub fn note(
        &mut self,
        item: usize,
        activity: Activity,
        (start, event): Began,
        bytes: impl FnOnce() -> usize,
    ) {
        if let Some(rows) = &mut self.rows {
            let duration = start.elapsed();
            let timing = Timing {
                activity,
                start,
                duration,
                bytes: bytes(),
            };
            rows.push(Row {
                item,
                timing,
                event,
            });
        }
    }

    /// Takes the rows of a run that has ended, each with the position of its item.
    pub fn timings(&mut self) -> Result<Vec<(usize, Timing)>> {
        let rows = self.rows.take().into_iter().flatten();
        rows.map(
            |Row {
                 item,
                 mut timing,
                 event,
             }| {
                if let Some(event) = event {
                    let (queued, duration) = event.times()?;
                    (timing.start, timing.duration) = (timing.start + queued, duration);
                }
                Ok((item, timing))
            },
        )
        .collect()
    }
}
