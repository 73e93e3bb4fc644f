//! What a back end reports of the time that a run took.

use std::time::{Duration, Instant};

/// What a part of a run was spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Moving inputs to the device.
    Upload,
    /// The step at this position in [`Plan::steps`](crate::Plan::steps).
    Step(usize),
    /// Moving results to the host.
    Download,
    /// Launching, and waiting for the device.
    Wait,
}

/// One row of a profile.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// What was done.
    pub activity: Activity,
    /// When it began, on the host's clock.
    pub start: Instant,
    /// How long it took, on the device's clock where it has one.
    pub duration: Duration,
    /// The bytes that it read and wrote.
    pub bytes: usize,
}
