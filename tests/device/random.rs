//! Seeded numbers.

use pixgraph_ir::{Element, Range, Scalar};

/// SplitMix64.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    pub fn between(&mut self, min: i32, max: i32) -> i32 {
        min + self.below((max - min + 1) as usize) as i32
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Any bits, a small number, or one of those at which operations change their behaviour.
    pub fn sample(&mut self, element: Element) -> Scalar {
        let (inf, nan) = (f64::INFINITY, f64::NAN);
        let special = [
            0.0,
            -0.0,
            0.5,
            -1.5,
            2.5,
            1e-40,
            6e-8,
            65520.0,
            2147483648.0,
            inf,
            -inf,
            nan,
        ];
        match self.below(8) {
            0 if element.is_float() => Scalar::nearest(self.pick(&special), element),
            0 => Scalar::Int(self.pick(&[Range::of(element).min, Range::of(element).max, 0, 1])),
            1 | 2 => Scalar::nearest(f64::from(self.between(-2000, 2000)) / 8.0, element),
            _ => Scalar::load(element, &self.bits().to_le_bytes()),
        }
    }
}
