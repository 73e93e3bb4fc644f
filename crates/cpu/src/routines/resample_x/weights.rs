//! The ways in which taps are summed, and the weights in the form that each takes.

use pixgraph_ir::{Element, Numbers};

use super::{Sources, for_each_channel};
use crate::{lanes::Finish, routines::Weighing};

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
        match weighing {
            None => Self::Copy,
            Some(weighing) if weighing.fits_bytes(sources.firsts.len()) => Self::Bytes {
                shift: weighing.finish.shift,
            },
            Some(_) => Self::in_words(weighing, sources),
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

    /// The bytes that a result has in each vector of weights.
    pub(super) fn weight_bytes(self) -> usize {
        if let Self::Bytes { .. } = self { 2 } else { 4 }
    }

    /// A row of weights for each vector that a block loads, with an entry for every result.
    pub(super) fn weights(self, weighing: Weighing<'_>, sources: Sources<'_>) -> Vec<u8> {
        let (count, pixels, channels) =
            (weighing.table.count, sources.firsts.len(), sources.channels);
        let all = weighing.of_pixels(pixels);
        let mut rows = Vec::with_capacity(4 * (count + 3) * pixels * channels);
        // Appends a row, each of whose entries is made from two neighbouring taps. Past the last, they are 0.
        macro_rules! push {
            ($tap:expr, |$a:ident, $b:pat_param| $entry:expr) => {{
                let entry = |taps: &[i32]| {
                    let [$a, $b] = [$tap, $tap + 1].map(|tap| taps.get(tap).copied().unwrap_or(0));
                    $entry
                };
                let mut row: Vec<_> = all.chunks_exact(count).map(entry).collect();
                if channels > 1 {
                    row = for_each_channel(&row, channels, |&entry, _| entry);
                }
                rows.extend_from_slice(bytemuck::cast_slice(&row));
            }};
        }
        const LOW: i32 = (1 << LOW_BITS) - 1;
        match self {
            Self::Copy | Self::CopyByLane => {}
            Self::Bytes { shift } => {
                push!(0, |a, b| [a, b]
                    .map(|weight| in_bytes(weight, shift)[0] as u8));
                push!(0, |a, b| [a, b]
                    .map(|weight| in_bytes(weight, shift)[1] as u8));
            }
            Self::Pairs { steps, split, .. } => {
                for tap in (0..steps).map(|step| 2 * step) {
                    if split {
                        push!(tap, |a, b| [a, b].map(|weight| (weight & LOW) as i16));
                        push!(tap, |a, b| [a, b].map(|weight| (weight >> LOW_BITS) as i16));
                    } else {
                        push!(tap, |a, b| [a as i16, b as i16]);
                    }
                }
            }
            Self::Floats { steps } => (0..steps).for_each(|tap| push!(tap, |bits, _| bits)),
            Self::Words { steps } => (0..4 * steps).for_each(|tap| push!(tap, |bits, _| bits)),
        }
        rows
    }
}

/// `[upper, lower]`, where the weight is `(upper << shift) + lower` and `upper` is at most 127.
fn in_bytes(weight: i32, shift: u32) -> [i32; 2] {
    let upper = (weight >> shift).min(127);
    [upper, weight - (upper << shift)]
}

impl Weighing<'_> {
    /// Whether the sums of so many pixels can be made as [`Sum::Bytes`] says.
    fn fits_bytes(&self, pixels: usize) -> bool {
        let is_small = |taps: &[i32]| {
            let both = [taps[0], taps.get(1).copied().unwrap_or(0)];
            let [[a, low_a], [b, low_b]] = both.map(|weight| in_bytes(weight, self.finish.shift));
            // Products of bytes saturate at 32,767, which is just over 255 times 128.
            a.min(b) >= 0 && a + b <= 128 && low_a.max(low_b) <= 64
        };
        matches!(self.table.weights, Numbers::Ints(_))
            && self.table.count <= 2
            && (self.finish.element, self.finish.bias) == (Element::U16, 0)
            && self.finish.shift < 16
            && self
                .of_pixels(pixels)
                .chunks_exact(self.table.count)
                .all(is_small)
    }

    /// The weights of so many pixels: integers, or the bits of floats.
    fn of_pixels(&self, pixels: usize) -> &[i32] {
        let all = match &self.table.weights {
            Numbers::Ints(weights) => &weights[..],
            Numbers::Floats(weights) => bytemuck::cast_slice(weights),
        };
        &all[self.first * self.table.count..][..pixels * self.table.count]
    }
}
