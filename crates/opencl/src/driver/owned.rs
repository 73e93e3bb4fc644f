//! Frees the driver's objects only where that is safe.

use std::{
    mem,
    ops::Deref,
    panic::{AssertUnwindSafe, catch_unwind},
};

use super::CLAIM;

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
        match CLAIM.is_ours() {
            // opencl3 panics if a release fails, as it may on a lost device.
            true => drop(catch_unwind(AssertUnwindSafe(|| drop(object)))),
            false => mem::forget(object),
        }
    }
}
