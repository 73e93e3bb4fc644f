//! Bounds on what a pipeline file may ask for.

use crate::Problem;

/// Bounds that keep a mistaken or hostile pipeline from taking all memory or time.
///
/// Each is well above real use. What lies past one is refused before anything large is allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The pixels of one picture, at an input or at any node.
    pub pixels: usize,
    /// The nodes of a graph.
    pub nodes: usize,
    /// Brackets within brackets, in a file or a formula. More than 128 counts as 128.
    pub nesting: usize,
    /// The bytes of one formula.
    pub formula_bytes: usize,
    /// The side of a filter's window, in pixels. More than 32,767 counts as that.
    pub window: usize,
    /// The bytes of a pipeline file.
    pub graph_bytes: usize,
    /// The bytes that the instructions and tables of a whole graph take.
    ///
    /// A check with no data counts them for inputs of 768 x 768 pixels.
    pub program_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            pixels: 1 << 31,
            nodes: 50_000,
            nesting: 64,
            formula_bytes: 16 << 10,
            // It holds a `Gaussian` of sigma 255 on any type, as wide as the estimates of a background go.
            window: 2047,
            graph_bytes: 2 << 20,
            program_bytes: 64 << 20,
        }
    }
}

impl Limits {
    /// The parsers recurse once for each level, so the stack bounds what a user may ask for.
    pub(crate) fn depth(&self) -> usize {
        self.nesting.min(128)
    }

    pub(crate) fn require_window(&self, side: usize) -> Result<(), Problem> {
        // The area of a window is counted in 32 bits.
        within(
            "the window's side",
            side,
            ("window", self.window.min(32767)),
        )
    }
}

/// Refuses `found` if it is above `most`, which is the value of the field `limit` of [`Limits`].
pub(crate) fn within(
    what: &'static str,
    found: usize,
    (limit, most): (&'static str, usize),
) -> Result<(), Problem> {
    if found <= most {
        return Ok(());
    }
    Err(Problem::Limit {
        what,
        found,
        limit,
        most,
    })
}
