//! One pass over the data: which items a rank takes, and how far it has come.
//!
//! All ranks cut the same order into *groups*, each of which has a batch for every rank.

use std::{collections::VecDeque, time::Duration};

use crossbeam_channel::RecvTimeoutError;
use pixgraph_ir::{ProcessBound, Stop};

use super::{Batch, Item, Loader, Position, run::Finished, threads::Threads};
use crate::{DeviceError, Error};

/// How often a wait looks for an interrupt.
const TICK: Duration = Duration::from_millis(20);

/// Its owner [submits](Pass::submit) groups while it [has room](Pass::has_room), and then [receives](Pass::receive).
pub struct Pass {
    loader: Loader,
    len: Option<u64>,
    /// There are none after the end, or an error.
    threads: Option<ProcessBound<Threads>>,
    /// The items of all groups so far, with those from before it was resumed.
    submitted: u64,
    has_all: bool,
    /// For each batch in the making, the position after it.
    pending: VecDeque<Position>,
    skipped: Vec<u64>,
}

impl Pass {
    pub(super) fn start(loader: Loader, len: Option<u64>) -> Result<Self, Error> {
        Ok(Self {
            threads: Some(ProcessBound::new(Threads::start(loader.clone())?)),
            submitted: loader.position.items,
            loader,
            len,
            has_all: false,
            pending: VecDeque::new(),
            skipped: Vec::new(),
        })
    }

    /// How many items of the order come before the first group.
    pub fn first(&self) -> u64 {
        self.loader.position.items
    }

    /// The items of each group but the last.
    pub fn group_size(&self) -> usize {
        self.loader.batch_size * self.loader.world_size
    }

    /// The positions of this rank's items in a group of so many. They wrap around, so that all ranks get equally many.
    pub fn share(&self, len: usize) -> impl Iterator<Item = usize> + use<> {
        let Loader {
            rank,
            world_size,
            drop_last,
            ..
        } = self.loader;
        let count = if drop_last && len < self.group_size() {
            0
        } else {
            len.div_ceil(world_size)
        };
        (0..count).map(move |n| (n * world_size + rank) % len)
    }

    /// Whether it takes another group now.
    pub fn has_room(&self) -> bool {
        let is_running = self.threads.as_ref().is_some_and(|it| it.get().is_some());
        is_running && !self.has_all && self.pending.len() < self.loader.prefetch
    }

    /// Starts on this rank's items, with their indices, of a group of so many. A short group is the last.
    pub fn submit(&mut self, own: Vec<(u64, Item)>, len: usize) {
        self.submitted += len as u64;
        let least = if self.loader.drop_last {
            self.group_size() as u64
        } else {
            1
        };
        self.has_all =
            len < self.group_size() || self.len.is_some_and(|all| self.submitted + least > all);
        if let Some(threads) = self
            .threads
            .as_ref()
            .and_then(ProcessBound::get)
            .filter(|_| !own.is_empty())
        {
            threads.submit(own);
            self.pending.push_back(match self.has_all {
                true => self.loader.position.next_epoch(),
                false => Position {
                    items: self.submitted,
                    ..self.loader.position
                },
            });
        }
    }

    /// Waits for the oldest batch. `None` means the end, unless the pass [has room](Pass::has_room): then every item that
    /// was submitted has been skipped as broken, and it needs more.
    pub fn receive(&mut self, is_interrupted: &dyn Fn() -> bool) -> Option<Result<Batch, Error>> {
        if self.threads.as_ref().is_some_and(|it| it.get().is_none()) {
            self.stop();
            let cause = "this epoch was begun before the process forked, and its threads stayed in the parent; \
                begin another in the child";
            return Some(Err(DeviceError::Unavailable(cause.to_owned()).into()));
        }
        while let Some(position) = self.pending.pop_front() {
            match self.wait(is_interrupted) {
                Ok(Finished {
                    outputs,
                    indices,
                    skipped,
                }) => {
                    self.skipped.extend(skipped);
                    if !indices.is_empty() || self.loader.world_size > 1 {
                        return Some(Ok(Batch {
                            outputs,
                            indices,
                            position,
                        }));
                    }
                }
                Err(error) => {
                    self.stop();
                    return Some(Err(error));
                }
            }
        }
        if self.has_all {
            self.stop();
        }
        None
    }

    fn wait(&self, is_interrupted: &dyn Fn() -> bool) -> Result<Finished, Error> {
        let threads = self
            .threads
            .as_ref()
            .and_then(ProcessBound::get)
            .expect("a batch is in the making");
        loop {
            match threads.results.recv_timeout(TICK) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) if !is_interrupted() => {}
                Err(RecvTimeoutError::Timeout) => {
                    return Err(DeviceError::Stopped(Stop::Interrupted).into());
                }
                Err(RecvTimeoutError::Disconnected) => {
                    panic!("a thread of the loader has panicked")
                }
            }
        }
    }

    /// The indices of the broken files so far.
    pub fn skipped(&self) -> &[u64] {
        &self.skipped
    }

    /// Abandons the batches in the making, and waits for the threads to end.
    pub fn stop(&mut self) {
        self.pending.clear();
        self.threads = None;
    }
}
