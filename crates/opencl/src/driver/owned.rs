//! Ties the driver's objects to the process that made them.
//!
//! A forked child has the driver's memory but not its threads, so any call there may hang.

use std::{
    mem,
    ops::Deref,
    panic::{AssertUnwindSafe, catch_unwind},
    process,
    sync::atomic::{AtomicU32, Ordering},
};

use crate::fault::{Fault, Result};

/// The process that first used the driver, or 0.
static OWNER: AtomicU32 = AtomicU32::new(0);

/// Notes that this process uses the driver, unless the one that it was forked from did.
pub(crate) fn claim_process() -> Result<()> {
    let _ = OWNER.compare_exchange(0, process::id(), Ordering::Relaxed, Ordering::Relaxed);
    check_process()
}

/// Fails in a child that was forked after the driver was used.
pub(crate) fn check_process() -> Result<()> {
    match OWNER.load(Ordering::Relaxed) == process::id() {
        true => Ok(()),
        false => Err(Fault::Refused(
            "OpenCL cannot be used in a process that was forked after its parent used it; start \
             workers with `spawn` or `forkserver`, or use the device `cpu`"
                .to_owned(),
        )),
    }
}

/// An object of the driver that can be dropped anywhere: in a forked child, and on a lost device.
pub(super) struct Owned<T>(Option<T>);

impl<T> Owned<T> {
    pub fn new(object: T) -> Self {
        Self(Some(object))
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only dropping takes the object")
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        let object = self.0.take();
        match check_process() {
            // opencl3 panics if a release fails, as it may on a lost device.
            Ok(()) => drop(catch_unwind(AssertUnwindSafe(|| drop(object)))),
            Err(_) => mem::forget(object),
        }
    }
}
