//! What a graph remembers from one run to the next.

use std::{fmt, sync::Arc};

use pixgraph_scheduler::Carried;

use crate::prepared::Prepared;

/// What `Previous` and `RunningAverage` remember of one sequence of frames. It stays on the device.
///
/// [Lend](crate::Call::state) it to each run of the sequence. A run with no state is a first frame. If
/// the size changes, or the pipeline, the sequence starts again with a `tracing` warning.
#[derive(Default)]
pub struct State {
    /// The plan of the sequence's first run.
    origin: Option<Arc<Prepared>>,
    pub(crate) carried: Carried,
    restarts: u64,
}

impl State {
    /// The state before the first frame.
    pub fn new() -> Self {
        Self::default()
    }

    /// Forgets the frames so far.
    pub fn reset(&mut self) {
        (self.carried, self.origin) = Default::default();
    }

    /// How often a change has made the sequence start again.
    pub fn restarts(&self) -> u64 {
        self.restarts
    }

    /// Begins a run, which would have the plan `first` if it were the first. If it continues the
    /// sequence, this gives the plan that began it.
    pub(crate) fn continued(&mut self, first: &Arc<Prepared>) -> Option<Arc<Prepared>> {
        let has_moved = |origin: &Prepared| {
            (first.signature.gpu.as_ref()).is_some_and(|gpu| !gpu.is_same(&origin.opened))
        };
        match &self.origin {
            Some(origin) if origin.state_layout == first.state_layout && !has_moved(origin) => {
                return Some(origin.clone());
            }
            Some(origin) => {
                let change = match has_moved(origin) {
                    true => format!("the frames have moved to {}", first.opened.device),
                    false => origin.state_layout.change_to(&first.state_layout),
                };
                tracing::warn!("{change}, so the state starts again");
                self.restarts += 1;
            }
            None => {}
        }
        self.reset();
        self.origin = Some(first.clone());
        None
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("State")
            .field("begun", &self.origin.is_some()))
        .field("restarts", &self.restarts)
        .finish_non_exhaustive()
    }
}
