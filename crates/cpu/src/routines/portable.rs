//! [`Simd`] in plain arrays, which the compiler turns into NEON or SSE2.

use std::array::from_fn;

use super::simd::{Simd, methods};

#[derive(Clone, Copy)]
pub(super) struct Portable([i32; 8]);

impl Portable {
    #[inline(always)]
    fn zip(self, other: Self, f: impl Fn(i32, i32) -> i32) -> Self {
        Self(from_fn(|lane| f(self.0[lane], other.0[lane])))
    }
}

fn float(bits: i32) -> f32 {
    f32::from_bits(bits as u32)
}

impl Simd for Portable {
    const LANES: usize = 8;
    const WINDOW_LANES: usize = 8;
    const WINDOW_BYTES: usize = 0;

    methods! {
        fn splat(value: i32) -> Self { Self([value; 8]) }
        fn load(from: *const u8) -> Self { Self(from.cast::<[i32; 8]>().read_unaligned()) }
        fn load_widened(from: *const u8, size: usize) -> Self {
            Self(match size {
                1 => from.cast::<[u8; 8]>().read().map(i32::from),
                _ => from.cast::<[u16; 8]>().read_unaligned().map(i32::from),
            })
        }
        fn store_narrowed(self, to: *mut u8, size: usize) {
            match size {
                1 => to.cast::<[u8; 8]>().write(self.0.map(|lane| lane as u8)),
                2 => to.cast::<[u16; 8]>().write_unaligned(self.0.map(|lane| lane as u16)),
                _ => to.cast::<[i32; 8]>().write_unaligned(self.0),
            }
        }
        fn gather_at(base: *const u8, offsets: &[i32]) -> Self {
            Self(from_fn(|lane| base.wrapping_offset(offsets[lane] as isize).cast::<i32>().read_unaligned()))
        }
        fn gather_four(base: *const u8, offsets: &[i32]) -> [Self; 4] {
            from_fn(|word| Self::gather_at(base.wrapping_add(4 * word), offsets))
        }
        fn splat_by_window(values: [i32; 2]) -> Self { Self::splat(values[0]) }
        fn replaced(self, lanes: u32, other: Self) -> Self {
            Self(from_fn(|lane| if lanes >> lane & 1 == 1 { other.0[lane] } else { self.0[lane] }))
        }
        fn running_sums(self) -> Self {
            let mut sum = 0_i32;
            Self(self.0.map(|lane| { sum = sum.wrapping_add(lane); sum }))
        }
        fn last_lane(self) -> Self { Self::splat(self.0[7]) }
        fn add(self, other: Self) -> Self { self.zip(other, i32::wrapping_add) }
        fn sub(self, other: Self) -> Self { self.zip(other, i32::wrapping_sub) }
        fn mul(self, other: Self) -> Self { self.zip(other, i32::wrapping_mul) }
        fn dot_halves(self, other: Self) -> Self {
            self.zip(other, |a, b| (i32::from(a as i16) * i32::from(b as i16)).wrapping_add((a >> 16) * (b >> 16)))
        }
        fn and(self, other: Self) -> Self { self.zip(other, |a, b| a & b) }
        fn clamp(self, low: Self, high: Self) -> Self { self.zip(low, i32::max).zip(high, i32::min) }
        fn shift_left(self, bits: u32) -> Self { Self(self.0.map(|lane| lane << bits)) }
        fn shift_right_by(self, counts: Self) -> Self { self.zip(counts, |a, n| (a as u32 >> n) as i32) }
        fn shift_right_signed(self, bits: u32) -> Self { Self(self.0.map(|lane| lane >> bits)) }
        fn lanes_within(self, bounds: [i32; 2]) -> u32 {
            (0..8).map(|lane| u32::from((bounds[0]..=bounds[1]).contains(&self.0[lane])) << lane).sum()
        }
        fn to_float(self) -> Self { Self(self.0.map(|lane| (lane as f32).to_bits() as i32)) }
        fn add_product(self, weights: Self, values: Self) -> Self {
            Self(from_fn(|i| (float(self.0[i]) + float(weights.0[i]) * float(values.0[i])).to_bits() as i32))
        }
        fn add_weighted(self, weights: Self, values: Self) -> Self {
            let product = |weight, value| if float(weight) == 0.0 { 0.0 } else { float(weight) * float(value) };
            // A sum that starts from +0 is never -0, so adding +0 leaves it as it is.
            Self(from_fn(|i| (float(self.0[i]) + product(weights.0[i], values.0[i])).to_bits() as i32))
        }
    }

    // No window is planned where `WINDOW_BYTES` is 0.
    methods! {
        fn load_shuffled<const WIDE: bool, const ZEROS: bool>(_: *const u8, _: [u32; 2], _: Self) -> Self { unreachable!() }
        fn load_windows(_: *const u8, _: [u32; 2]) -> Self { unreachable!() }
        fn shuffled(self, _: Self) -> Self { unreachable!() }
        fn shuffled_where_equal(self, _: [Self; 2], _: Self, _: Self) -> Self { unreachable!() }
        fn all_at_most(_: [Self; 2], _: [u32; 2]) -> bool { unreachable!() }
        fn dot_bytes(self, _: Self) -> Self { unreachable!() }
        fn shift_halves_right(self, _: u32) -> Self { unreachable!() }
    }
}
