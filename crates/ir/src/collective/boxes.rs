//! What greedy suppression knows of a box.

/// The last columns of a list that is given to [`Suppress`](super::Collective::Suppress), in their order.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "the edges of a box")]
pub struct Candidate {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
    pub score: f32,
    /// Only boxes of equal classes meet.
    pub class: f32,
    /// A better box suppresses this one if their intersection over their union is above this.
    pub overlap: f32,
}

impl Candidate {
    /// The number of its columns.
    pub const COLUMNS: usize = 7;

    /// Reads the last columns of an item.
    #[inline]
    pub fn of(item: &[f64]) -> Self {
        let fields = item.last_chunk().expect("a candidate has its columns");
        let [left, top, right, bottom, score, class, overlap] = fields.map(|field| field as f32);
        Self {
            left,
            top,
            right,
            bottom,
            score,
            class,
            overlap,
        }
    }

    /// A number that is lower for a better score. The zeros are equal, and NaN is the worst.
    #[inline]
    pub fn rank(&self) -> u32 {
        match self.score.is_nan() {
            true => u32::MAX,
            false => {
                !super::SampleOrder::of(crate::Element::F32).number((self.score + 0.0).to_bits())
            }
        }
    }

    /// Whether a better box with these edges and this class suppresses it. Never if either has a NaN.
    #[inline(always)]
    pub fn yields_to(&self, [left, top, right, bottom, class]: [f32; 5]) -> bool {
        // Unlike `f32::min` and `f32::max`, these are one vector instruction each.
        let least = |a: f32, b: f32| if a < b { a } else { b };
        let greatest = |a: f32, b: f32| if a > b { a } else { b };
        let width = greatest(least(right, self.right) - greatest(left, self.left), 0.0);
        let height = greatest(least(bottom, self.bottom) - greatest(top, self.top), 0.0);
        let areas =
            (right - left) * (bottom - top) + (self.right - self.left) * (self.bottom - self.top);
        (class == self.class) & (width * height / (areas - width * height) > self.overlap)
    }

    /// What [`Candidate::yields_to`] takes.
    #[inline]
    pub fn edges_and_class(&self) -> [f32; 5] {
        [self.left, self.top, self.right, self.bottom, self.class]
    }
}
