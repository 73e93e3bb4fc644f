//! Resampling of whole images. Each method is a module that makes tables and emits stages.

mod antialias;
mod area;
mod filter;
mod interpolate;
mod linear_u8;
mod nearest;
mod recent;

use pixgraph_ir::{Border, Element, Extent};

use super::alpha::premultiplied_if;
use crate::{
    Problem,
    emit::{Context, Image, Mapping},
    stages::Interpolation,
};

impl Mapping {
    /// The position of output `at` as an exact fraction, for lengths `from` and `to`.
    fn position(self, at: usize, [from, to]: [usize; 2]) -> (i64, i64) {
        let (at, from, to) = (at as i64, from as i64, to as i64);
        match self {
            Self::Center => ((2 * at + 1) * from - to, 2 * to),
            Self::TopLeft => (at * from, to),
            Self::Corners => (at * (from - 1), (to - 1).max(1)),
        }
    }

    /// The pixel at or before that position, and the fraction of a pixel that is left.
    fn split(self, at: usize, lens: [usize; 2]) -> (i32, f64) {
        let (above, below) = self.position(at, lens);
        (
            above.div_euclid(below) as i32,
            above.rem_euclid(below) as f64 / below as f64,
        )
    }
}

/// A way to resample.
#[derive(Clone, Copy)]
pub(crate) struct Resample {
    pub interpolation: Interpolation,
    pub mapping: Mapping,
    pub antialias: bool,
    pub border: Border,
    pub premultiply: bool,
}

impl Resample {
    /// OpenCV's `resize`, or with `antialias` Pillow's.
    pub fn standard(interpolation: Interpolation, antialias: bool, premultiply: bool) -> Self {
        Self {
            interpolation,
            mapping: Mapping::Center,
            antialias,
            border: Border::Replicate,
            premultiply,
        }
    }

    pub fn apply(self, cx: &mut Context, image: &Image, to: Extent) -> Result<Image, Problem> {
        use Interpolation::Nearest;
        if self.interpolation == Nearest && self.antialias {
            return Err(Problem::conflict(
                "`antialias` cannot go with `Nearest`; choose a filter",
            ));
        }
        if self.interpolation != Nearest {
            image.require_element(Image::EXACT_IN_F32)?;
        }
        if image.extent == to {
            return Ok(image.clone());
        }
        cx.reserve(4 * (to.width + to.height))?;
        let premultiply = self.premultiply && self.interpolation != Nearest;
        premultiplied_if(premultiply, cx, image, self.border, |cx, image, border| {
            Self { border, ..self }.each_channel(cx, image, to)
        })
    }

    fn each_channel(self, cx: &mut Context, image: &Image, to: Extent) -> Result<Image, Problem> {
        use Interpolation::{Area, Bilinear, Nearest};
        match self.interpolation {
            Nearest => Ok(nearest::apply(cx, image, to, self.mapping)),
            filter if self.antialias => antialias::apply(cx, image, to, filter),
            Area => area::apply(cx, image, to, self.border),
            Bilinear if image.element == Element::U8 => Ok(linear_u8::apply(cx, image, to, self)),
            _ => interpolate::apply(cx, image, to, self),
        }
    }
}

/// The ratio, if both sides of `large` are the same small multiple of those of `small`.
///
/// Such a ratio is part of a kernel, so there are few of them.
fn whole_ratio(large: Extent, small: Extent) -> Option<u32> {
    (2..=4)
        .find(|&k| large == Extent::new(small.width * k, small.height * k))
        .map(|k| k as u32)
}

/// The input's and the output's length along x, and along y.
fn lengths(from: Extent, to: Extent) -> [[usize; 2]; 2] {
    [[from.width, to.width], [from.height, to.height]]
}

/// The step from one output pixel to the next, rounded as OpenCV rounds it.
fn opencv_step([from, to]: [usize; 2]) -> f64 {
    1.0 / (to as f64 / from as f64)
}
