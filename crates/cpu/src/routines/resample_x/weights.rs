//! The ways in which taps are summed, and the weights in the form that each takes.

use pixgraph_ir::{Element, Numbers};

use super::{Sources, Weighing};
use crate::lanes::Finish;

/// The bits in the lower part of a weight that is split over two 16-bit products.
pub(super) const LOW_BITS: u32 = 11;

#[derive(Clone, Copy)]
pub(super) enum Sum {
    /// There is one tap, and it is copied. The elements lie side by side in the vector.
    Copy,
    /// The same, with each element in lanes of its own.
    CopyByLane,
    /// Two U8 taps with small weights, in 16-bit lanes. Each weight is split where the sum will be
    /// shifted, so that the upper products need no shift and neither sum overflows.
    Bytes { shift: u32 },
    /// Two U8 taps for each step. Weights beyond 16 bits are `split` into two parts.
    Pairs {
        steps: usize,
        split: bool,
        finish: Finish,
    },
    /// One tap for each step.
    Floats { steps: usize },
    /// Four neighbouring U8 taps for each step, which come in one word and are summed as floats.
    Words { steps: usize },
}

impl Sum {
    /// The way that gives each result 32-bit lanes of its own, as a gather needs.
    pub(super) fn in_words(weighing: Option<Weighing<'_>>, sources: Sources<'_>) -> Self {
        let Some(Weighing { table, finish, .. }) = weighing else {
            return Self::CopyByLane;
        };
        let (steps, in_a_row) = (
            table.count.div_ceil(4),
            (sources.element, sources.channels) == (Element::U8, 1),
        );
        match table.weights {
            // Taps that only fill a word cost as much as the others.
            Numbers::Floats(_) if in_a_row && 3 * steps <= table.count => Self::Words { steps },
            Numbers::Floats(_) => Self::Floats { steps: table.count },
            Numbers::Ints(_) => Self::Pairs {
                steps: table.count.div_ceil(2),
                split: !table.gain.fits(Element::I16),
                finish,
            },
        }
    }

    /// The way that puts the most results in a vector.
    pub(super) fn densest(weighing: Option<Weighing<'_>>, sources: Sources<'_>) -> Self {
        let pixels = sources.firsts.len() / sources.channels;
        match weighing {
            None => Self::Copy,
            Some(weighing) if weighing.fits_bytes(pixels) => Self::Bytes {
                shift: weighing.finish.shift,
            },
            Some(_) => Self::in_words(weighing, sources),
        }
    }

    /// For each byte of a result's place in a vector, the byte that it takes, from the first tap on.
    pub(super) fn pattern(self, size: usize, channels: usize) -> Vec<Option<usize>> {
        let element = |len| (0..len).map(|byte| (byte < size).then_some(byte)).collect();
        match self {
            Self::Copy => element(size),
            Self::CopyByLane | Self::Floats { .. } => element(size.max(4)),
            Self::Words { .. } => (0..4).map(Some).collect(),
            Self::Bytes { .. } => vec![Some(0), Some(channels)],
            Self::Pairs { .. } => vec![Some(0), None, Some(channels), None],
        }
    }

    pub(super) fn result_size(self, source: Element) -> usize {
        match self {
            Self::Copy | Self::CopyByLane => source.size(),
            Self::Bytes { .. } => 2,
            Self::Pairs { finish, .. } => finish.element.size(),
            Self::Floats { .. } | Self::Words { .. } => 4,
        }
    }

    /// Appends the vectors of weights for one block, whose results belong to these pixels.
    pub(super) fn push_weights(
        self,
        vectors: &mut Vec<u8>,
        weighing: Weighing<'_>,
        pixels: &[usize],
    ) {
        // A vector with `taps` taps of each result, from `first` on, in so many bytes each.
        let mut push = |first: usize, taps: usize, bytes: usize, part: &dyn Fn(i32) -> i32| {
            for &pixel in pixels {
                for tap in first..first + taps {
                    vectors.extend(&part(weighing.weight(pixel, tap)).to_le_bytes()[..bytes]);
                }
            }
        };
        match self {
            Self::Copy | Self::CopyByLane => {}
            Self::Bytes { .. } => (0..2).for_each(|part| {
                vectors.extend(
                    pixels
                        .iter()
                        .flat_map(|&pixel| weighing.byte_pairs(pixel)[part]),
                )
            }),
            Self::Pairs { steps, split, .. } => {
                for first in (0..steps).map(|step| 2 * step) {
                    if split {
                        push(first, 2, 2, &|whole| whole & ((1 << LOW_BITS) - 1));
                        push(first, 2, 2, &|whole| whole >> LOW_BITS);
                    } else {
                        push(first, 2, 2, &|whole| whole);
                    }
                }
            }
            Self::Floats { steps } => (0..steps).for_each(|tap| push(tap, 1, 4, &|bits| bits)),
            Self::Words { steps } => (0..4 * steps).for_each(|tap| push(tap, 1, 4, &|bits| bits)),
        }
    }
}

impl Weighing<'_> {
    /// Whether the sums of so many pixels can be made as [`Sum::Bytes`] says.
    pub(crate) fn fits_bytes(&self, pixels: usize) -> bool {
        let is_small = |pixel| {
            let [[a, low_a], [b, low_b]] = [0, 1].map(|tap| self.in_bytes(pixel, tap));
            // Products of bytes saturate at 32,767, which is just over 255 times 128.
            a.min(b) >= 0 && a + b <= 128 && low_a.max(low_b) <= 64
        };
        matches!(self.table.weights, Numbers::Ints(_))
            && self.table.count <= 2
            && (self.finish.element, self.finish.bias) == (Element::U16, 0)
            && self.finish.shift < 16
            && (0..pixels).all(is_small)
    }

    /// The upper parts of a pixel's two weights, and then the lower, for [`Sum::Bytes`].
    pub(crate) fn byte_pairs(&self, pixel: usize) -> [[u8; 2]; 2] {
        [0, 1].map(|part| [0, 1].map(|tap| self.in_bytes(pixel, tap)[part] as u8))
    }

    /// `[upper, lower]`, where the weight is `(upper << shift) + lower` and `upper` is at most 127.
    fn in_bytes(&self, pixel: usize, tap: usize) -> [i32; 2] {
        let (weight, shift) = (self.weight(pixel, tap), self.finish.shift);
        let upper = (weight >> shift).min(127);
        [upper, weight - (upper << shift)]
    }

    /// An integer weight, or the bits of a float. Past the last tap it is 0.
    fn weight(&self, pixel: usize, tap: usize) -> i32 {
        let at = (self.first + pixel) * self.table.count + tap;
        match &self.table.weights {
            _ if tap >= self.table.count => 0,
            Numbers::Ints(weights) => weights[at],
            Numbers::Floats(weights) => weights[at].to_bits() as i32,
        }
    }
}
