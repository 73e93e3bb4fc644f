//! Work for each item of a list that is too long for a formula: it looks at a patch of a plane, or at another list.

use super::{
    Flow,
    flow::Tracker,
    patch::{Patch, Samples},
};
use crate::{ListId, PlaneId};

/// Adds columns to the items of a list. Its operands are the last columns that they have.
#[derive(Clone, Debug, PartialEq)]
pub struct Survey {
    /// The items.
    pub list: ListId,
    /// A second list, for the findings that take one.
    pub other: Option<ListId>,
    /// They hold U8, U16 or F32. A place outside them is reflected, as by `Reflect101`.
    pub planes: Vec<PlaneId>,
    /// What is found.
    pub finding: Finding,
}

/// What a [`Survey`] adds. Operands and results are F32, but for words, positions and counts of bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finding {
    /// From `x` and `y`: the new `x` and `y`, 1 if the point was found and else 0, and the mean difference of its windows.
    /// The planes are the two pictures of each level, largest first.
    Flow(Flow),
    /// From `x` and `y`, over the square of this radius, which is at most 6: the sums of the three products of Sobel's
    /// gradients, and those of that matrix times the offset from the centre.
    Gradients(usize),
    /// From `x` and `y`, over the disc of radius 15 in a U8 plane: the sums of each pixel times its two offsets.
    Centroid,
    /// From `x`, `y`, a cosine and a sine: 8 words. The other list has 256 pairs of offsets, as four F32 each. A bit is
    /// set if the first of a pair, turned so, is the darker.
    Comparisons,
    /// From 8 words: the position of the first item of the other list whose last 8 differ in the fewest bits, how many
    /// those are, and how many for the next best. With no such item, they are -1 and [`Finding::FAR`].
    Nearest,
    /// From a position: the columns of that item of the other list, or zeros.
    Pick,
}

impl Finding {
    /// More bits than 8 words have.
    pub const FAR: u32 = 1 << 16;
    /// How far [`Finding::Comparisons`] reaches. Longer offsets are clamped.
    const REACH: usize = 19;

    /// A word for plans and profiles.
    pub fn name(self) -> &'static str {
        match self {
            Self::Flow(_) => "flow",
            Self::Gradients(_) => "gradients",
            Self::Centroid => "centroid",
            Self::Comparisons => "comparisons",
            Self::Nearest => "nearest",
            Self::Pick => "pick",
        }
    }

    /// Fills in the results of some items, which each have `given` columns of `width` so far. `other` has the numbers
    /// of the other list, and how many are one item.
    #[inline(always)]
    pub fn fill(
        self,
        items: &mut [f64],
        [given, width]: [usize; 2],
        planes: &[impl Samples],
        other: (&[f64], usize),
    ) {
        if self == Self::Nearest {
            return nearest(items, [given, width], other);
        }
        let items = items
            .chunks_exact_mut(width)
            .map(|item| item.split_at_mut(given));
        let put = |results: &mut [f64], found: &[f32]| {
            results
                .iter_mut()
                .zip(found)
                .for_each(|(to, &it)| *to = it.into())
        };
        let place =
            |item: &[f64], back: usize| [item[given - back] as f32, item[given - back + 1] as f32];
        match self {
            Self::Flow(flow) => {
                let mut tracker = Tracker::new();
                for (item, results) in items {
                    match flow.window {
                        ..=29 => put(results, &tracker.follow::<32>(flow, planes, place(item, 2))),
                        _ => put(results, &tracker.follow::<48>(flow, planes, place(item, 2))),
                    }
                }
            }
            Self::Gradients(radius) => {
                let mut patch = Patch::new();
                for (item, results) in items {
                    patch.load_around::<16>(&planes[0], place(item, 2), radius + 1);
                    put(results, &gradients(&patch, radius));
                }
            }
            Self::Centroid => {
                let mut patch = Patch::new();
                for (item, results) in items {
                    patch.load_around::<32>(&planes[0], place(item, 2), 15);
                    put(results, &centroid(&patch));
                }
            }
            Self::Comparisons => {
                let (mut patch, mut offsets) = (Patch::new(), [[0.0; 512]; 2]);
                for (n, offset) in other.0.as_chunks::<2>().0.iter().enumerate() {
                    (offsets[0][n], offsets[1][n]) = (offset[0] as f32, offset[1] as f32);
                }
                for (item, results) in items {
                    patch.load_around::<48>(&planes[0], place(item, 4), Self::REACH);
                    compare(&patch, &offsets, place(item, 2), results);
                }
            }
            Self::Pick => {
                for (item, results) in items {
                    let position = usize::try_from(item[given - 1] as i64).ok();
                    match position.and_then(|position| other.0.chunks_exact(other.1).nth(position))
                    {
                        Some(picked) => results.copy_from_slice(picked),
                        None => results.fill(0.0),
                    }
                }
            }
            Self::Nearest => unreachable!("`Nearest` returns above"),
        }
    }
}

/// Each sum goes down the columns, and then along them.
#[inline(always)]
fn gradients(patch: &Patch, radius: usize) -> [f32; 5] {
    let mut columns = [[0.0f32; 16]; 5];
    for y in 0..=2 * radius {
        let [above, own, below] = [&patch.0[y], &patch.0[y + 1], &patch.0[y + 2]];
        for n in 0..16 {
            let (falling, rising) = (below[n + 2] - above[n], above[n + 2] - below[n]);
            let gx = (falling + rising) + (own[n + 2] - own[n]) * 2.0;
            let gy = (falling - rising) + (below[n + 1] - above[n + 1]) * 2.0;
            let along =
                gx * (n as i32 - radius as i32) as f32 + gy * (y as i32 - radius as i32) as f32;
            columns[0][n] += gx * gx;
            columns[1][n] += gx * gy;
            columns[2][n] += gy * gy;
            columns[3][n] += gx * along;
            columns[4][n] += gy * along;
        }
    }
    columns.map(|sums| sums[..=2 * radius].iter().fold(0.0, |all, sum| all + sum))
}

/// The sums are whole numbers under 2^24, so their order does not matter.
#[inline(always)]
fn centroid(patch: &Patch) -> [f32; 2] {
    let (mut plain, mut weighted) = ([0.0; 32], [0.0; 32]);
    for (dy, row) in (-15..=15).zip(&patch.0) {
        for n in 0..32 {
            let dx = n as i32 - 15;
            let sample = if dx * dx + dy * dy <= 15 * 16 {
                row[n]
            } else {
                0.0
            };
            plain[n] += sample;
            weighted[n] += sample * dy as f32;
        }
    }
    [
        (-15..)
            .zip(plain)
            .fold(0.0, |all, (dx, sum)| all + dx as f32 * sum),
        weighted.iter().fold(0.0, |all, sum| all + sum),
    ]
}

#[inline(always)]
fn compare(patch: &Patch, [xs, ys]: &[[f32; 512]; 2], [cos, sin]: [f32; 2], words: &mut [f64]) {
    let (reach, mut places) = (Finding::REACH as f32, [0; 512]);
    for n in 0..512 {
        // `max` takes a NaN to the far side.
        let x = (xs[n] * cos - ys[n] * sin)
            .max(-reach)
            .min(reach)
            .round_ties_even();
        let y = (xs[n] * sin + ys[n] * cos)
            .max(-reach)
            .min(reach)
            .round_ties_even();
        // Adding 2^23 leaves a whole number in the low bits.
        places[n] = ((y + reach) * 64.0 + (x + reach) + 8_388_608.0).to_bits() as u16;
    }
    let samples = patch.0.as_flattened();
    for (word, places) in words.iter_mut().zip(places.as_chunks::<64>().0) {
        let pairs = places.as_chunks::<2>().0.iter().rev();
        let bits = pairs.fold(0, |bits, &[a, b]| {
            bits << 1 | u32::from(samples[usize::from(a)] < samples[usize::from(b)])
        });
        *word = bits.into();
    }
}

#[inline(always)]
fn nearest(items: &mut [f64], [given, width]: [usize; 2], (others, other_width): (&[f64], usize)) {
    const BLOCK: usize = 256;
    let words_of = |item: &[f64]| {
        let word = |n: usize| u64::from(item[item.len() - 8 + n] as i64 as u32);
        [0, 2, 4, 6].map(|n| word(n) | word(n + 1) << 32)
    };
    for item in items.chunks_exact_mut(width) {
        item[given..].copy_from_slice(&[-1.0, Finding::FAR.into(), Finding::FAR.into()]);
    }
    let mut block = [[0; 4]; BLOCK];
    for (first, others) in (0usize..)
        .step_by(BLOCK)
        .zip(others.chunks(BLOCK * other_width))
    {
        for (words, other) in block.iter_mut().zip(others.chunks_exact(other_width)) {
            *words = words_of(other);
        }
        for item in items.chunks_exact_mut(width) {
            let (own, [mut best, mut second]) = (
                words_of(&item[..given]),
                [item[given + 1] as u32, item[given + 2] as u32],
            );
            for (n, words) in block[..others.len() / other_width].iter().enumerate() {
                let distance = (own[0] ^ words[0]).count_ones()
                    + (own[1] ^ words[1]).count_ones()
                    + (own[2] ^ words[2]).count_ones()
                    + (own[3] ^ words[3]).count_ones();
                if distance < second {
                    second = best.max(distance);
                    if distance < best {
                        (best, item[given]) = (distance, (first + n) as f64);
                    }
                }
            }
            (item[given + 1], item[given + 2]) = (best.into(), second.into());
        }
    }
}
