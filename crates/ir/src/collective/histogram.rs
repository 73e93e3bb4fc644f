//! What follows from a histogram.

/// Whose rule equalises a histogram.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Equalizer {
    /// That of `equalizeHist`.
    OpenCv,
    /// That of `ImageOps.equalize`.
    Pillow,
}

/// The table for 256 bins.
pub fn equalize_table(counts: &[u32], rule: Equalizer) -> [u8; 256] {
    match rule {
        Equalizer::OpenCv => opencv_table(counts),
        Equalizer::Pillow => pillow_table(counts),
    }
}

fn pillow_table(counts: &[u32]) -> [u8; 256] {
    let highest = counts.iter().rposition(|&count| count > 0).unwrap_or(0);
    let step = counts[..highest].iter().sum::<u32>() / 255;
    let mut so_far = step / 2;
    std::array::from_fn(|value| {
        let entry = so_far.checked_div(step).unwrap_or(value as u32);
        so_far += counts[value];
        entry.min(255) as u8
    })
}

fn opencv_table(counts: &[u32]) -> [u8; 256] {
    let lowest = counts.iter().position(|&count| count > 0).unwrap_or(0);
    let above: u32 = counts[lowest + 1..].iter().sum();
    if above == 0 {
        return [lowest as u8; 256];
    }
    let (scale, mut so_far, mut table) = (255.0 / above as f32, 0, [0; 256]);
    for value in lowest + 1..256 {
        so_far += counts[value];
        table[value] = (so_far as f32 * scale).round_ties_even() as u8;
    }
    table
}

/// The bin of the sample that has `rank` others before it, and how many of those are in that bin.
pub fn bin_of_rank(counts: &[u32], mut rank: u32) -> [u32; 2] {
    for (bin, &count) in (0..).zip(counts) {
        if rank < count {
            return [bin, rank];
        }
        rank -= count;
    }
    unreachable!("a rank is below the number of samples")
}

/// The first level that parts the pixels with the most variance between the parts. It is 0 if all are equal.
///
/// There are at most 65,536 bins.
pub fn otsu_level(counts: &[u32]) -> u16 {
    let present = || {
        (0..)
            .zip(counts)
            .filter(|(_, count)| **count > 0)
            .map(|(v, &count)| (v, u64::from(count)))
    };
    let (all, total) = present().fold((0, 0), |(n, sum), (v, count)| (n + count, sum + v * count));
    let (mut below, mut sum) = (0, 0);
    let (mut level, mut best) = (0, Variance { gap: 0, pairs: 1 });
    for (value, count) in present() {
        (below, sum) = (below + count, sum + value * count);
        let variance = Variance {
            gap: u128::from(total) * u128::from(below) - u128::from(sum) * u128::from(all),
            pairs: below * (all - below),
        };
        if below < all && variance.exceeds(best) {
            (level, best) = (value as u16, variance);
        }
    }
    level
}

/// `gap^2 / pairs`, with `gap` under 2^76 and `pairs` at most 2^60.
#[derive(Clone, Copy)]
struct Variance {
    gap: u128,
    pairs: u64,
}

impl Variance {
    fn exceeds(self, other: Self) -> bool {
        self.numerator_times(other.pairs) > other.numerator_times(self.pairs)
    }

    /// The high and the low 128 bits of `gap^2 * factor`.
    fn numerator_times(self, factor: u64) -> (u128, u128) {
        let (high, low) = wide_product(self.gap, self.gap);
        let (carry, low) = wide_product(low, factor.into());
        (high * u128::from(factor) + carry, low)
    }
}

/// The high and the low 128 bits of a product.
fn wide_product(a: u128, b: u128) -> (u128, u128) {
    let [(a1, a0), (b1, b0)] = [a, b].map(|n| (n >> 64, u128::from(n as u64)));
    let first = a1 * b0 + ((a0 * b0) >> 64);
    let second = a0 * b1 + u128::from(first as u64);
    (a1 * b1 + (first >> 64) + (second >> 64), a.wrapping_mul(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_pixel_in_two_billion_breaks_a_tie() {
        for middle in [127, 32767] {
            let level = |dark: u32, bright: u32| {
                let mut counts = vec![0; 2 * middle + 2];
                (counts[0], counts[middle], counts[2 * middle]) = (dark, 1 << 29, bright);
                usize::from(otsu_level(&counts))
            };
            let many = 800_000_000;
            assert_eq!(
                [
                    level(many, many),
                    level(many + 1, many),
                    level(many, many + 1)
                ],
                [0, 0, middle]
            );
        }
    }

    #[test]
    fn the_widest_product_carries() {
        assert_eq!(wide_product(u128::MAX, u128::MAX), (u128::MAX - 1, 1));
    }
}
