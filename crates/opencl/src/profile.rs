//! Where the time of a run went.

use std::time::{Duration, Instant};

use pixgraph_scheduler::{Activity, Timing};

/// Rows that together cover a run: what no other row accounts for is waiting.
pub(crate) struct Profile {
    start: Instant,
    rows: Vec<Timing>,
}

impl Profile {
    pub fn begin() -> Self {
        Self {
            start: Instant::now(),
            rows: Vec::new(),
        }
    }

    pub fn add(&mut self, row: Timing) {
        self.rows.push(row);
    }

    pub fn finish(mut self) -> Vec<Timing> {
        let busy: Duration = self.rows.iter().map(|row| row.duration).sum();
        self.rows.sort_by_key(|row| row.start);
        self.rows.push(Timing {
            activity: Activity::Wait,
            start: self.start,
            duration: self.start.elapsed().saturating_sub(busy),
            bytes: 0,
        });
        self.rows
    }
}
