//! Where the time of runs went.

use std::{fmt, time::Duration};

use pixgraph_scheduler::{Activity, Plan, Timing};

use crate::printable::printable;

/// The target of the `tracing` events that carry a device's own times.
const TIMING_TARGET: &str = "pixgraph::timing";
const PLAN: &str = "(plan)";
const BIND: &str = "(bind)";
pub(crate) const JPEG_ON_GPU: &str = "(JPEG on the GPU)";
pub(crate) const JPEG_ON_CPU: &str = "(JPEG on the CPU)";

/// Time and memory traffic for planning, binding, and each fused group and transfer, summed over the runs that it was
/// [lent to](crate::Call::profile). It prints as a table.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    rows: Vec<ProfileRow>,
}

/// Planning, binding, or one fused group, transfer or wait.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ProfileRow {
    /// The nodes of a group, or `(plan)`, `(bind)`, `(upload)`, `(download)` or `(wait)`.
    ///
    /// `(plan)` schedules and compiles the graph for a new kind of input. `(bind)` fits that code to new
    /// sizes or parameters. Both are 0 for a call that repeats a recent one.
    ///
    /// A run on a GPU that is given JPEG files also has `(JPEG on the GPU)` or `(JPEG on the CPU)`, by where it decodes them.
    pub name: String,
    /// How long it took, on the device's clock where it has one.
    pub time: Duration,
    /// The bytes that it read and wrote.
    pub bytes: u64,
    /// The JPEG files that it decoded.
    pub files: u64,
}

impl ProfileRow {
    /// Its bytes over its time.
    pub fn gigabytes_per_second(&self) -> f64 {
        self.bytes as f64 / self.time.as_nanos().max(1) as f64
    }

    fn is_preparation(&self) -> bool {
        self.name == PLAN || self.name == BIND
    }
}

impl Profile {
    /// An empty profile.
    pub fn new() -> Self {
        Self::default()
    }

    /// The rows, in the order of a run, and then `(plan)` and `(bind)`.
    pub fn rows(&self) -> &[ProfileRow] {
        &self.rows
    }

    /// The sum of the rows' times.
    pub fn total(&self) -> Duration {
        self.rows.iter().map(|row| row.time).sum()
    }

    /// For pixgraph's own Python package, which shows a warm run with the planning and binding of the first.
    #[doc(hidden)]
    pub fn take_preparation_of(&mut self, first: Self) {
        self.rows.retain(|row| !row.is_preparation());
        self.rows
            .extend(first.rows.into_iter().filter(ProfileRow::is_preparation));
    }

    /// Adds the time of getting ready to run, of which `plan` went into new templates.
    pub(crate) fn add_preparation(&mut self, total: Duration, plan: Duration) {
        for (name, time) in [(PLAN, plan), (BIND, total.saturating_sub(plan))] {
            let (name, bytes) = (name.to_owned(), 0);
            self.add_row(ProfileRow {
                name,
                time,
                bytes,
                files: 0,
            });
        }
    }

    pub(crate) fn add_decoding(&mut self, name: &str, time: Duration, files: usize, bytes: usize) {
        self.add_row(ProfileRow {
            name: name.to_owned(),
            time,
            bytes: bytes as u64,
            files: files as u64,
        });
    }

    pub(crate) fn plan_time(&self) -> Duration {
        let rows = self.rows.iter().filter(|row| row.name == PLAN);
        rows.map(|row| row.time).sum()
    }

    fn add(&mut self, plan: &Plan, timings: &[Timing]) {
        for timing in timings {
            let name = activity_name(plan, timing.activity);
            let (time, bytes) = (timing.duration, timing.bytes as u64);
            self.add_row(ProfileRow {
                name,
                time,
                bytes,
                files: 0,
            });
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        other.rows.into_iter().for_each(|row| self.add_row(row));
    }

    fn add_row(&mut self, new: ProfileRow) {
        match self.rows.iter_mut().find(|row| row.name == new.name) {
            Some(row) => {
                (row.time, row.bytes, row.files) = (
                    row.time + new.time,
                    row.bytes + new.bytes,
                    row.files + new.files,
                )
            }
            None if new.is_preparation() => self.rows.push(new),
            None => {
                let plan = self.rows.iter().position(ProfileRow::is_preparation);
                self.rows.insert(plan.unwrap_or(self.rows.len()), new);
            }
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

/// Gives the timings of a run to the profile and to any trace.
pub(crate) fn report(plan: &Plan, timings: &[Timing], profile: Option<&mut Profile>) {
    if is_traced() {
        trace(plan, timings);
    }
    if let Some(profile) = profile {
        profile.add(plan, timings);
    }
}

/// Reports times that are known only after the run, and so cannot be spans.
fn trace(plan: &Plan, timings: &[Timing]) {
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
            let files = match row.files {
                0 => String::new(),
                1 => " 1 file".to_owned(),
                files => format!(" {files} files"),
            };
            writeln!(f, "{time:>10.3} {share:>5.0}% {rate:>8}  {name}{files}")?;
        }
        writeln!(f, "{total:>10.3} {:>15}  total", "")
    }
}
