//! Keeps what the unfinished runs on callers' queues still need.

use std::{
    collections::VecDeque,
    mem,
    sync::{Arc, Mutex},
};

use super::Buffer;
use crate::{
    driver::{Claim, Event},
    fault::Result,
    lock,
};

/// A host that is further ahead of the device gains nothing. It waits, so that memory stays level.
const MOST_EVENTS: usize = 256;

/// An event, and the callers' buffers that are in use until it has passed. It may own an upload's memory too.
struct Flight {
    event: Arc<dyn Event>,
    lent: Vec<Buffer>,
    /// The bytes that it holds, and that the flight before it does not.
    bytes: usize,
}

pub(crate) struct InFlight {
    /// Oldest first.
    flights: Mutex<VecDeque<Flight>>,
    most_bytes: usize,
    claim: &'static Claim,
}

impl InFlight {
    /// Beside the newest flight, it holds at most so many bytes.
    pub fn new(claim: &'static Claim, most_bytes: usize) -> Self {
        let flights = Mutex::default();
        Self {
            flights,
            most_bytes,
            claim,
        }
    }

    /// Holds an event, which itself owns `own_bytes`, and some buffers.
    pub fn add(&self, event: Arc<dyn Event>, own_bytes: usize, lent: Vec<Buffer>) {
        let mut flights = lock(&self.flights);
        // A loop often lends the same tensors again, in the same order.
        let before =
            (flights.iter().rev().map(|flight| &flight.lent)).find(|lent| !lent.is_empty());
        let is_new = |&(n, buffer): &(usize, &Buffer)| {
            (before.and_then(|before| before.get(n))).is_none_or(|old| old.handle != buffer.handle)
        };
        let new = lent.iter().enumerate().filter(is_new);
        let bytes = own_bytes + new.map(|(_, buffer)| buffer.len).sum::<usize>();
        flights.push_back(Flight { event, lent, bytes });
    }

    /// Lets go of the flights that have ended, and waits for the oldest ones while there are too many.
    pub fn trim(&self) -> Result<()> {
        self.land(|flights| {
            let bytes: usize = flights
                .iter()
                .rev()
                .skip(1)
                .map(|flight| flight.bytes)
                .sum();
            flights[0].event.has_passed() || flights.len() > MOST_EVENTS || bytes > self.most_bytes
        })
    }

    /// Waits for all.
    pub fn clear(&self) -> Result<()> {
        self.land(|_| true)
    }

    fn land(&self, oldest_is_due: impl Fn(&VecDeque<Flight>) -> bool) -> Result<()> {
        loop {
            let mut flights = lock(&self.flights);
            if flights.is_empty() || !oldest_is_due(&flights) {
                return Ok(());
            }
            let oldest = flights.pop_front().expect("there is one");
            // Unlocked, so that other threads go on meanwhile, and since freeing a caller's memory runs its code.
            drop(flights);
            oldest.event.wait()?;
        }
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        match self.claim.is_ours() {
            // If the device is lost, nothing uses the memory any more.
            true => drop(self.clear()),
            false => mem::forget(mem::take(&mut self.flights)),
        }
    }
}
