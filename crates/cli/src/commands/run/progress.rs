//! The progress line, shown only on a terminal.

use std::{
    io::{self, IsTerminal},
    time::{Duration, Instant},
};

use crate::console;

/// How often the line is drawn. A run that is over sooner shows none.
pub const TICK: Duration = Duration::from_millis(100);

pub struct Progress {
    /// It may be an estimate.
    total: Option<u64>,
    began: Instant,
    /// When the line was last drawn, if there is a terminal to draw it on.
    drawn: Option<Instant>,
}

impl Progress {
    pub fn new(total: Option<u64>) -> Self {
        let began = Instant::now();
        Self {
            total,
            began,
            drawn: (total != Some(1) && io::stderr().is_terminal()).then_some(began),
        }
    }

    /// `passed` frames are behind us, and `worked` of them took time.
    pub fn show(&mut self, passed: u64, worked: u64) {
        if self.drawn.is_some_and(|drawn| drawn.elapsed() >= TICK) {
            self.drawn = Some(Instant::now());
            let rate = worked as f64 / self.began.elapsed().as_secs_f64();
            console::status(&line(passed, self.total, rate));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        console::status("");
    }
}

fn line(passed: u64, total: Option<u64>, rate: f64) -> String {
    const WIDTH: usize = 24;
    let Some(total) = total.filter(|&total| total > passed && rate > 0.0) else {
        return format!("{passed} frames  {rate:.1}/s");
    };
    let bar = "=".repeat((WIDTH as f64 * passed as f64 / total as f64) as usize);
    let left = ((total - passed) as f64 / rate).ceil() as u64;
    let (hours, minutes, seconds) = (left / 3600, left / 60 % 60, left % 60);
    format!("[{bar:WIDTH$}] {passed}/{total}  {rate:.1}/s  {hours}:{minutes:02}:{seconds:02} left")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_gives_the_rate_and_the_time_left() {
        assert_eq!(
            line(2500, Some(10_000), 2.0),
            "[======                  ] 2500/10000  2.0/s  1:02:30 left"
        );
        assert_eq!(line(7, None, 25.0), "7 frames  25.0/s");
    }
}
