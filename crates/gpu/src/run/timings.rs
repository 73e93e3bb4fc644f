//! The rows of a timed run.

use std::time::Instant;

use pixgraph_scheduler::{Activity, Timing};

use super::Run;
use crate::{driver::Timer, fault::Result};

pub(super) struct Row {
    /// The position in the batch of the item whose profile it goes to.
    item: usize,
    timing: Timing,
    /// With one, the times come from the device.
    timer: Option<Box<dyn Timer>>,
}

/// When some work began. With no timer, it has ended too.
pub(crate) type Began = (Instant, Option<Box<dyn Timer>>);

impl Run {
    /// Keeps earlier work out of a time that the host takes.
    pub fn wait_if_timed(&self) -> Result<()> {
        if self.is_timed { self.wait() } else { Ok(()) }
    }

    /// Does work of several commands, which the host times as one.
    pub fn apart(&self, work: impl FnOnce() -> Result<()>) -> Result<Began> {
        self.wait_if_timed()?;
        let start = Instant::now();
        work()?;
        self.wait_if_timed().map(|()| (start, None))
    }

    /// Adds a row for an item's profile, if the run is timed.
    pub fn note(
        &mut self,
        item: usize,
        activity: Activity,
        (start, timer): Began,
        bytes: impl FnOnce() -> usize,
    ) {
        if self.is_timed {
            let (duration, bytes) = (start.elapsed(), bytes());
            let timing = Timing {
                activity,
                start,
                duration,
                bytes,
            };
            self.rows.push(Row {
                item,
                timing,
                timer,
            });
        }
    }

    /// Takes the rows of a run that has ended, each with the position of its item.
    pub fn timings(&mut self) -> Result<Vec<(usize, Timing)>> {
        let completed = |mut row: Row| {
            if let Some(timer) = row.timer {
                let (queued, duration) = timer.times()?;
                (row.timing.start, row.timing.duration) = (row.timing.start + queued, duration);
            }
            Ok((row.item, row.timing))
        };
        self.rows.drain(..).map(completed).collect()
    }
}
