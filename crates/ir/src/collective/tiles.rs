//! The tables of contrast-limited equalisation.

use crate::Extent;

/// How a plane is cut into tiles, each of which gets a table that equalises it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tiles {
    /// The size of one. The plane is a whole number of them.
    pub extent: Extent,
    /// The most pixels that a bin keeps. The rest are spread over all bins.
    pub clip: u32,
}

impl Tiles {
    /// What a count of pixels is multiplied by, to give a level of a table with so many bins.
    pub fn scale(&self, bins: usize) -> f32 {
        (bins - 1) as f32 / self.extent.area() as f32
    }

    /// Turns the histogram of a tile into its table, as OpenCV's `CLAHE` does.
    pub fn equalize(&self, counts: &mut [u32]) {
        let (bins, scale) = (counts.len() as u32, self.scale(counts.len()));
        let excess: u32 = counts
            .iter()
            .map(|count| count.saturating_sub(self.clip))
            .sum();
        // What does not go into the bins evenly goes to every so many, from the first on.
        let (each, rest, mut kept) = (excess / bins, excess % bins, 0);
        let step = bins / rest.max(1);
        for (bin, count) in (0..).zip(counts) {
            kept += self.clip.min(*count) + each;
            let sum = kept + (bin / step + 1).min(rest);
            *count = ((sum as f32 * scale).round_ties_even() as u32).min(bins - 1);
        }
    }
}
