//! Random numbers that depend only on a seed, an epoch, an item's index and a name.
//!
//! They are drawn on the host, with `libm`, so no device and no system changes them. Users' training runs depend on
//! every step here, and `tests/promises` records some results.

/// Which item draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DrawKey {
    /// That of the whole training run.
    pub seed: u64,
    /// The pass over the data.
    pub epoch: u64,
    /// The item's position in the data.
    pub index: u64,
}

/// What draws. A parameter and a node of one name are independent.
#[derive(Clone, Copy)]
pub enum Drawer<'a> {
    /// The parameter of this name.
    Param(&'a str),
    /// The node of this name.
    Node(&'a str),
    /// The order of an epoch.
    Shuffle,
}

/// The generator SplitMix64, of Steele, Lea and Flood.
pub struct Generator(u64);

impl Generator {
    /// The numbers of one item for one purpose.
    pub fn new(key: DrawKey, drawer: Drawer<'_>) -> Self {
        let (kind, name) = match drawer {
            Drawer::Param(name) => (0, name),
            Drawer::Node(name) => (1, name),
            Drawer::Shuffle => (2, ""),
        };
        let words = [key.seed, key.epoch, key.index, kind].into_iter();
        let absorb = |mut so_far: Self, word: u64| Self(so_far.word() ^ word);
        let mut absorbed = words
            .chain(name.bytes().map(u64::from))
            .fold(Self(0), absorb);
        Self(absorbed.word())
    }

    pub(crate) fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    }

    /// From `low` up to `high`. Equal ends give that very number.
    pub(crate) fn uniform(&mut self, [low, high]: [f64; 2]) -> f64 {
        let fraction = (self.word() >> 11) as f64 / (1u64 << 53) as f64;
        (low + (high - low) * fraction).min(high)
    }

    /// Likewise, with a logarithm that is uniform.
    pub(crate) fn log_uniform(&mut self, ends: [f64; 2]) -> f64 {
        libm::exp(self.uniform(ends.map(libm::log)))
    }

    /// With a mean of 0 and a deviation of 1, by Box and Muller.
    pub(crate) fn normal(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(1.0 - self.uniform([0.0, 1.0]))).sqrt();
        radius * libm::cos(self.uniform([0.0, std::f64::consts::TAU]))
    }

    /// A whole number below `count`.
    pub(crate) fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.word()) * count as u128) >> 64) as usize
    }

    /// Puts items in any order with the same chance.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_those_of_the_published_generator() {
        let mut generator = Generator(1_234_567);
        let expected = [
            6457827717110365317,
            3203168211198807973,
            9817491932198370423,
        ];
        assert_eq!([(); 3].map(|()| generator.word()), expected);
    }
}
