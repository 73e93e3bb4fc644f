//! Frame rates and the shapes of pixels, which are both fractions.

/// Reads a number above 0, such as `25`, `12.5`, `30000/1001` or `30000:1001`, as a fraction.
fn fraction(text: &str) -> Option<(u32, u32)> {
    let (above, below) = match (text.split_once(['/', ':']), text.split_once('.')) {
        (Some((above, below)), _) => (above.parse().ok()?, below.parse().ok()?),
        (None, Some((whole, decimals))) => (
            format!("{whole}{decimals}").parse().ok()?,
            10u32.checked_pow(decimals.len().try_into().ok()?)?,
        ),
        (None, None) => (text.parse().ok()?, 1),
    };
    (above > 0 && below > 0).then_some((above, below))
}

/// The width of a pixel over its height, which ffmpeg calls the sample aspect ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelAspect {
    pub(super) width: u32,
    pub(super) height: u32,
}

impl PixelAspect {
    /// Reads `16:15`, `16/15` or `1.5`. Files state an unknown shape with a 0, which gives nothing.
    pub fn parse(text: &str) -> Option<Self> {
        fraction(text).map(|(width, height)| Self { width, height })
    }
}

/// Square pixels.
impl Default for PixelAspect {
    fn default() -> Self {
        Self {
            width: 1,
            height: 1,
        }
    }
}

/// Frames a second, as a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub(super) frames: u32,
    pub(super) seconds: u32,
}

impl Rate {
    /// Reads `25`, `12.5`, `30000/1001` or `30000:1001`.
    pub fn parse(text: &str) -> Option<Self> {
        fraction(text).map(|(frames, seconds)| Self { frames, seconds })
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
