//! Video: the frames themselves, and the ways that they arrive and leave.

pub mod decoder;
pub mod encoder;
pub mod ffmpeg;
mod layout;
mod log;
pub mod y4m;

pub(crate) use layout::Layout;
pub use layout::{Pixels, RawFormat, YuvImage};

/// Frames a second, as a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    frames: u32,
    seconds: u32,
}

impl Rate {
    /// Reads `25`, `12.5`, `30000/1001` or `30000:1001`.
    pub fn parse(text: &str) -> Option<Self> {
        let (frames, seconds) = match (text.split_once(['/', ':']), text.split_once('.')) {
            (Some((frames, seconds)), _) => (frames.parse().ok()?, seconds.parse().ok()?),
            (None, Some((whole, decimals))) => (
                format!("{whole}{decimals}").parse().ok()?,
                10u32.checked_pow(decimals.len().try_into().ok()?)?,
            ),
            (None, None) => (text.parse().ok()?, 1),
        };
        (frames > 0 && seconds > 0).then_some(Self { frames, seconds })
    }

    /// When a frame is shown, in seconds.
    pub(crate) fn time_of(self, frame: u64) -> f64 {
        frame as f64 * f64::from(self.seconds) / f64::from(self.frames)
    }
}

/// What ffmpeg assumes for pictures.
impl Default for Rate {
    fn default() -> Self {
        Self {
            frames: 25,
            seconds: 1,
        }
    }
}

impl std::fmt::Display for Rate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.frames, self.seconds)
    }
}
