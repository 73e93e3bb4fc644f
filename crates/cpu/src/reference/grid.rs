//! One picture of one plane, stored whole, and the ways to go through it.

use std::sync::Arc;

use pixgraph_ir::{
    Border, Budget, Element, Extent, Plane, Scalar, Stop, Temporary, collective::Samples,
};

/// A pixel of the interpreter takes about as long as so many simple operations, if its stage is a long one.
pub(super) const PIXEL_WORK: usize = 1 << 13;
/// The same for one iteration of a collective's loop.
pub(super) const ITERATION_WORK: usize = 64;

/// One plane of one picture.
pub(super) struct Grid {
    pub extent: Extent,
    pub element: Element,
    bytes: Temporary<u8>,
}

impl Grid {
    pub fn from_fn(
        plane: &Plane,
        budget: &Arc<Budget>,
        mut value: impl FnMut(usize, usize) -> Scalar,
    ) -> Result<Self, Stop> {
        let (extent, element) = (plane.extent, plane.element);
        let mut bytes = Temporary::filled(extent.area() * element.size(), 0, budget)?;
        for (i, sample) in bytes.chunks_exact_mut(element.size()).enumerate() {
            budget.check_at(i, PIXEL_WORK)?;
            value(i % extent.width, i / extent.width).store(element, sample);
        }
        Ok(Self {
            extent,
            element,
            bytes,
        })
    }

    pub fn get(&self, x: usize, y: usize) -> Scalar {
        let start = (y * self.extent.width + x) * self.element.size();
        Scalar::load(self.element, &self.bytes[start..])
    }

    pub fn get_or(&self, x: i64, y: i64, border: Border) -> Scalar {
        let x = border.resolve(x, self.extent.width);
        match (x, border.resolve(y, self.extent.height)) {
            (Some(x), Some(y)) => self.get(x, y),
            _ => border.fill(self.element).expect("this border is constant"),
        }
    }
}

impl Samples for &Grid {
    fn extent(&self) -> Extent {
        self.extent
    }

    fn copy(&self, x: usize, y: usize, to: &mut [f32]) {
        (x..)
            .zip(to)
            .for_each(|(x, sample)| *sample = self.get(x, y).to_f64() as f32);
    }
}

/// Each `[x, y]`, row by row.
pub(super) fn places(extent: Extent) -> impl Iterator<Item = [usize; 2]> {
    (0..extent.area()).map(move |i| [i % extent.width, i / extent.width])
}

pub(super) fn numbers(grid: &Grid) -> impl Iterator<Item = f64> {
    places(grid.extent).map(|[x, y]| grid.get(x, y).to_f64())
}
