//! Where the time of a run went.

use std::time::{Duration, Instant};

use pixgraph_scheduler::{Activity, Timing};

/// Rows that together cover the run that began at `start` and ends now. Each has the position of its item.
/// What no other row accounts for is waiting, which goes to the first item.
pub(crate) fn completed(mut rows: Vec<(usize, Timing)>, start: Instant) -> Vec<(usize, Timing)> {
    let busy: Duration = rows.iter().map(|(_, row)| row.duration).sum();
    rows.sort_by_key(|(_, row)| row.start);
    let waiting = Timing {
        activity: Activity::Wait,
        start,
        duration: start.elapsed().saturating_sub(busy),
        bytes: 0,
    };
    rows.push((0, waiting));
    rows
}
