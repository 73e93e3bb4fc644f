//! Keeps the frames of a graph with state in their order, while all else about them overlaps.
//!
//! A frame passes two gates. At the first it learns whether it starts the state or continues it, and so
//! which plan it has. At the second it computes. Its upload lies between them and its download after.

use std::{
    collections::BTreeSet,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use pixgraph_scheduler::{Carried, Turn};

use crate::{Device, DeviceError, Error, Pipeline, Profile, State, lock, prepared::Prepared};

#[derive(Default)]
pub(super) struct Order {
    planning: Gate,
    computing: Gate,
    /// What the plans so far have assumed. It carries nothing itself.
    planned: Mutex<State>,
    /// What the last run left, unless that one failed.
    carried: Mutex<Option<Carried>>,
}

/// Lets numbers through in their order.
#[derive(Default)]
struct Gate {
    line: Mutex<Line>,
    moved: Condvar,
}

#[derive(Default)]
struct Line {
    next: u64,
    /// Later numbers that have no need of their turn.
    left: BTreeSet<u64>,
}

impl Gate {
    fn wait(&self, number: u64) {
        let line = self
            .moved
            .wait_while(lock(&self.line), |line| line.next < number);
        drop::<MutexGuard<'_, _>>(line.unwrap_or_else(PoisonError::into_inner));
    }

    /// Ends a turn, or gives it up without waiting for it. Doing so twice is harmless.
    fn leave(&self, number: u64) {
        let line = &mut *lock(&self.line);
        if number >= line.next {
            line.left.insert(number);
            while line.left.remove(&line.next) {
                line.next += 1;
            }
            self.moved.notify_all();
        }
    }
}

impl Order {
    /// The place of a frame. Dropping it gives up its turns, and takes one from `waiting`.
    pub fn ticket<'a>(&'a self, number: u64, waiting: &'a AtomicUsize) -> Ticket<'a> {
        Ticket {
            order: self,
            number,
            waiting,
            device: Device::Auto,
            starts: false,
            computed: false,
        }
    }
}

pub(super) struct Ticket<'a> {
    order: &'a Order,
    number: u64,
    waiting: &'a AtomicUsize,
    /// The device of its plan, once it has one.
    device: Device,
    starts: bool,
    computed: bool,
}

impl Ticket<'_> {
    /// The plan of this frame, which would be `first` if it started the state.
    pub fn plan(
        &mut self,
        first: Arc<Prepared>,
        pipeline: &Pipeline,
        profile: Option<&mut Profile>,
    ) -> Result<Arc<Prepared>, Error> {
        self.order.planning.wait(self.number);
        let origin = lock(&self.order.planned).continued(&first);
        self.starts = origin.is_none();
        self.device = origin.as_ref().unwrap_or(&first).opened.device;
        let prepared = match origin {
            Some(origin) => pipeline
                .planner()
                .prepare(&first.signature, Some(&origin), profile),
            None => Ok(first),
        };
        self.order.planning.leave(self.number);
        prepared
    }

    /// After a failed run, makes the state start again with the next frame to be planned.
    pub fn lose_state(&mut self) {
        if !self.computed {
            self.order.computing.wait(self.number);
            *lock(&self.order.carried) = None;
            lock(&self.order.planned).reset();
        }
    }
}

impl Turn for Ticket<'_> {
    fn take(
        &mut self,
        compute: &mut dyn FnMut(&mut Carried) -> Result<(), DeviceError>,
    ) -> Result<(), DeviceError> {
        self.order.computing.wait(self.number);
        let left = lock(&self.order.carried).take();
        let mut carried = if self.starts {
            Some(Carried::default())
        } else {
            left
        };
        let lost = "the state was lost when an earlier frame failed";
        compute(
            carried
                .as_mut()
                .ok_or_else(|| DeviceError::refused(&self.device.to_string(), lost))?,
        )?;
        *lock(&self.order.carried) = carried;
        self.computed = true;
        self.order.computing.leave(self.number);
        Ok(())
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.order.planning.leave(self.number);
        self.order.computing.leave(self.number);
        self.waiting.fetch_sub(1, Ordering::Relaxed);
    }
}
