//! Ties a driver to the process that first used it.
//!
//! A forked child has the driver's memory but not its threads, so any call there may hang.

use std::{
    process,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use super::{Fault, Result};
use crate::Api;

/// The process that first used a driver.
pub struct Claim {
    api: Api,
    /// 0 until there is one.
    owner: AtomicU32,
}

impl Claim {
    /// Of a driver that nobody has used yet.
    pub const fn new(api: Api) -> Self {
        let owner = AtomicU32::new(0);
        Self { api, owner }
    }

    /// Notes that this process uses the driver, unless the one that it was forked from did.
    pub fn take(&self) -> Result<()> {
        let _ = (self.owner).compare_exchange(0, process::id(), Relaxed, Relaxed);
        self.check()
    }

    /// Whether this process may call the driver. In a forked child, what a destructor would free is leaked.
    pub fn is_ours(&self) -> bool {
        self.owner.load(Relaxed) == process::id()
    }

    /// Fails in a child that was forked after the driver was used.
    pub(crate) fn check(&self) -> Result<()> {
        self.is_ours().then_some(()).ok_or_else(|| self.refusal())
    }

    /// What a forked child is told.
    pub fn refusal(&self) -> Fault {
        Fault::Refused(format!(
            "{} cannot be used in a process that was forked after its parent used it; start workers \
             with `spawn` or `forkserver`, or use the device `cpu`",
            self.api.title()
        ))
    }
}
