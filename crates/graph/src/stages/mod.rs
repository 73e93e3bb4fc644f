//! Builders of stages that several operators share.
//!
//! They emit through a [`Context`](crate::emit::Context), and know no operator.

pub(crate) mod alpha;
pub(crate) mod arg_max;
pub(crate) mod color;
pub(crate) mod columns;
pub(crate) mod crops;
pub(crate) mod drawn;
pub(crate) mod enhance;
pub(crate) mod fast;
pub(crate) mod fixed_point;
pub(crate) mod follow;
pub(crate) mod harris;
pub(crate) mod hsv;
pub(crate) mod interior;
mod interpolation;
pub(crate) mod lab;
pub(crate) mod lens;
pub(crate) mod linear;
pub(crate) mod mean;
pub(crate) mod morphology;
pub(crate) mod noise;
pub(crate) mod objects;
pub(crate) mod optional;
pub(crate) mod orb_pairs;
pub(crate) mod packed_yuv;
pub(crate) mod peaks;
pub(crate) mod picture;
pub(crate) mod pillow_hue;
pub(crate) mod pillow_warp;
pub(crate) mod points;
pub(crate) mod resample;
pub(crate) mod shift;
pub(crate) mod survey;
pub(crate) mod transform;
pub(crate) mod warp;
pub(crate) mod weight;
pub(crate) mod whole;
pub(crate) mod window;

pub use interpolation::Interpolation;
use pixgraph_ir::{Axis, Extent, Index};

/// `index` along `axis`, and the same place along the other, as column and row.
fn oriented(axis: Axis, index: Index) -> (Index, Index) {
    match axis {
        Axis::X => (index, Index::SAME),
        Axis::Y => (Index::SAME, index),
    }
}

/// `extent` with another length along `axis`.
fn resized(extent: Extent, axis: Axis, len: usize) -> Extent {
    match axis {
        Axis::X => Extent::new(len, extent.height),
        Axis::Y => Extent::new(extent.width, len),
    }
}
