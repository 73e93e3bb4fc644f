//! Where the time of runs went.

use std::{fmt, time::Duration};

use pixgraph_scheduler::{Activity, Plan, Timing};

use crate::explain::printable;

/// The target of the `tracing` events that carry a device's own times.
const TIMING_TARGET: &str = "pixgraph::timing";

/// Time and memory traffic for each fused group and transfer, summed over the runs that it was
/// [lent to](crate::Call::profile). It prints as a table.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    rows: Vec<ProfileRow>,
}

/// One fused group, transfer or wait.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ProfileRow {
    /// The nodes of a group, or `(upload)`, `(download)` or `(wait)`.
    pub name: String,
    /// How long it took, on the device's clock where it has one.
    pub time: Duration,
    /// The bytes that it read and wrote.
    pub bytes: u64,
}

impl ProfileRow {
    /// Its bytes over its time.
    pub fn gigabytes_per_second(&self) -> f64 {
        self.bytes as f64 / self.time.as_nanos().max(1) as f64
    }
}

impl Profile {
    /// An empty profile.
    pub fn new() -> Self {
        Self::default()
    }

    /// The rows, in the order of a run.
    pub fn rows(&self) -> &[ProfileRow] {
        &self.rows
    }

    /// The sum of the rows' times.
    pub fn total(&self) -> Duration {
        self.rows.iter().map(|row| row.time).sum()
    }

    pub(crate) fn add(&mut self, plan: &Plan, timings: &[Timing]) {
        for timing in timings {
            let name = activity_name(plan, timing.activity);
            let (time, bytes) = (timing.duration, timing.bytes as u64);
            self.add_row(ProfileRow { name, time, bytes });
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        other.rows.into_iter().for_each(|row| self.add_row(row));
    }

    fn add_row(&mut self, new: ProfileRow) {
        match self.rows.iter_mut().find(|row| row.name == new.name) {
            Some(row) => (row.time, row.bytes) = (row.time + new.time, row.bytes + new.bytes),
            None => self.rows.push(new),
        }
    }
}

fn activity_name(plan: &Plan, activity: Activity) -> String {
    let step = match activity {
        Activity::Upload => return "(upload)".to_owned(),
        Activity::Download => return "(download)".to_owned(),
        Activity::Wait => return "(wait)".to_owned(),
        Activity::Step(position) => &plan.steps()[position],
    };
    let nodes = plan.node_names(step).join(" + ");
    match plan.collective(step) {
        Some(collective) => format!("{nodes} ({})", collective.name()),
        None => nodes,
    }
}

/// Whether a subscriber wants [`trace`]'s events.
pub(crate) fn is_traced() -> bool {
    tracing::enabled!(target: TIMING_TARGET, tracing::Level::DEBUG)
}

/// Reports times that are known only after the run, and so cannot be spans.
pub(crate) fn trace(plan: &Plan, timings: &[Timing]) {
    for timing in timings {
        tracing::debug!(
            target: TIMING_TARGET,
            name = activity_name(plan, timing.activity),
            age_ns = timing.start.elapsed().as_nanos() as u64,
            duration_ns = timing.duration.as_nanos() as u64,
            bytes = timing.bytes,
        );
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        let total = milliseconds(self.total());
        writeln!(f, "{:>10} {:>6} {:>8}  nodes", "ms", "share", "GB/s")?;
        for row in &self.rows {
            let (time, name) = (milliseconds(row.time), printable(&row.name));
            let share = 100.0 * time / total.max(f64::MIN_POSITIVE);
            let rate = match row.bytes {
                0 => String::new(),
                _ => format!("{:.1}", row.gigabytes_per_second()),
            };
            writeln!(f, "{time:>10.3} {share:>5.0}% {rate:>8}  {name}")?;
        }
        writeln!(f, "{total:>10.3} {:>15}  total", "")
    }
}
