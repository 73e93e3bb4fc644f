//! The times that the frames of a written video get.

use super::Rate;

/// Turns the times of input frames into ticks of an output's time base, which start at 0 and only rise.
pub struct Clock {
    rate: Rate,
    ticks_per_frame: u32,
    /// Whether a frame may come more than one frame's length after the last.
    allows_gaps: bool,
    /// The input time of tick 0.
    origin: f64,
    /// The input time and the tick of the last frame.
    last: Option<(f64, u64)>,
    greatest_error: f64,
}

impl Clock {
    /// For a format that holds any times. Frames at the usual rate fall exactly on ticks.
    pub fn fine(rate: Rate) -> Self {
        // Common players and codecs take time bases of up to 16 bits.
        Self::new(rate, (60_000 / rate.frames).max(1), true)
    }

    /// For a format that counts whole frames, and can leave some out.
    pub fn whole_frames(rate: Rate) -> Self {
        Self::new(rate, 1, true)
    }

    /// For a format that has a rate and no times.
    pub fn steady(rate: Rate) -> Self {
        Self::new(rate, 1, false)
    }

    fn new(rate: Rate, ticks_per_frame: u32, allows_gaps: bool) -> Self {
        Self {
            rate,
            ticks_per_frame,
            allows_gaps,
            origin: 0.0,
            last: None,
            greatest_error: 0.0,
        }
    }

    /// The length of a tick in seconds, as ffmpeg takes it.
    pub fn time_base(&self) -> String {
        let ticks = self.rate.frames * self.ticks_per_frame;
        format!("{}:{ticks}", self.rate.seconds)
    }

    /// Takes the next frame, and gives its time in the output in nanoseconds.
    pub fn place(&mut self, time: Option<f64>) -> u64 {
        let (frame, ticks_per_frame) = (self.rate.time_of(1), f64::from(self.ticks_per_frame));
        let tick_seconds = frame / ticks_per_frame;
        let Some((last_time, last_tick)) = self.last else {
            self.origin = time.unwrap_or(0.0);
            self.last = Some((self.origin, 0));
            return 0;
        };
        let time = time.unwrap_or(last_time + frame);
        if time < last_time {
            // The input's clock has started again, as where two recordings are joined.
            self.origin -= last_time + frame - time;
        }
        let wanted = time - self.origin;
        // Matroska and FLV round times to milliseconds, which must not make a steady video uneven.
        let whole = (wanted / frame).round() * frame;
        let snapped = if (wanted - whole).abs() <= 1e-3 {
            whole
        } else {
            wanted
        };
        let tick = match self.allows_gaps {
            true => ((snapped / tick_seconds).round() as u64).max(last_tick.saturating_add(1)),
            false => last_tick + 1,
        };
        let seconds = tick as f64 * tick_seconds;
        self.greatest_error = self.greatest_error.max((seconds - wanted).abs());
        self.last = Some((time, tick));
        (seconds * 1e9).round() as u64
    }

    /// How many seconds a frame has been moved at most, if that is clearly more than a frame's length.
    pub fn greatest_error(&self) -> Option<f64> {
        Some(self.greatest_error).filter(|&error| error > 1.5 * self.rate.time_of(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn milliseconds(mut clock: Clock, times: &[f64]) -> Vec<u64> {
        let place = |&time| (clock.place(Some(time)) + 500_000) / 1_000_000;
        times.iter().map(place).collect()
    }

    #[test]
    fn times_start_at_zero_and_go_on_where_the_input_starts_again() {
        let (rate, times) = (Rate::parse("10").unwrap(), [5.0, 5.13, 5.14, 7.0, 1.0, 1.1]);
        assert_eq!(
            milliseconds(Clock::fine(rate), &times),
            [0, 130, 140, 2000, 2100, 2200]
        );
        assert_eq!(
            milliseconds(Clock::whole_frames(rate), &times),
            [0, 100, 200, 2000, 2100, 2200]
        );
    }

    #[test]
    fn times_in_whole_milliseconds_become_steady_again() {
        let mut clock = Clock::fine(Rate::parse("30").unwrap());
        let found = [0.0, 0.033, 0.067, 0.1].map(|time| clock.place(Some(time)));
        assert_eq!(found, [0, 33_333_333, 66_666_667, 100_000_000]);
    }
}
