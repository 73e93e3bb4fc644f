//! Sums, minima and maxima over windows, in few reads whatever the window's size.

use std::ops::Range;

use pixgraph_ir::{Axis, Border, Emit, Index, PlaneId, Scalar, Type, Value};

use super::{oriented, resized};
use crate::emit::Context;

/// Up to this many reads cost less than a further stage.
const DIRECT_READS: usize = 9;

/// How the elements of a window are combined.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reduce {
    /// Exact on integers.
    Sum,
    /// NaN if any element is.
    Min,
    /// NaN if any element is.
    Max,
}

impl Reduce {
    pub fn combine<'e>(self, a: Value<'e>, b: Value<'e>) -> Value<'e> {
        let combined = match self {
            Self::Sum => return a + b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        };
        // `min` and `max` already give a NaN that is their second operand.
        if a.ty() == Type::Float {
            a.equal(a).select(combined, a)
        } else {
            combined
        }
    }

    /// Combines the elements at `offsets` along one axis.
    pub fn line(
        self,
        cx: &mut Context,
        plane: PlaneId,
        axis: Axis,
        offsets: Range<i32>,
        border: Border,
    ) -> Window {
        let direct = |offsets: Range<i32>| offsets.map(move |offset| (plane, offset, border));
        let window = |reads| Window {
            reduce: self,
            axis,
            reads,
        };
        if offsets.len() <= DIRECT_READS {
            return window(direct(offsets).collect());
        }
        // Runs of about the square root of the length are combined once, and shared by neighbouring
        // windows. Their plane is longer than the image, so the border applies to the image alone.
        let (len, run) = (offsets.len() as i32, offsets.len().isqrt() as i32);
        let extent = cx.planes[plane].extent;
        let longer = resized(extent, axis, extent.along(axis) + (len - run) as usize);
        let first = window(direct(offsets.start..offsets.start + run).collect());
        let runs = cx.stage(longer, |e| first.value(e));
        let mut reads: Vec<_> = (0..len / run)
            .map(|n| (runs, n * run, Border::Inside))
            .collect();
        match len % run {
            0 => {}
            rest if self == Self::Sum => reads.extend(direct(offsets.end - rest..offsets.end)),
            _ => reads.push((runs, len - run, Border::Inside)),
        }
        window(reads)
    }

    /// Combines the elements of a rectangle of offsets.
    pub fn rectangle(
        self,
        cx: &mut Context,
        plane: PlaneId,
        [x, y]: [Range<i32>; 2],
        border: Border,
    ) -> Window {
        if y == (0..1) {
            return self.line(cx, plane, Axis::X, x, border);
        }
        let (extent, height) = (cx.planes[plane].extent, y.len());
        let down = self.line(cx, plane, Axis::Y, y, border);
        let columns = match self {
            Self::Sum => cx.stage(extent, |e| down.value(e)),
            _ => {
                let element = cx.planes[plane].element;
                cx.stage_as(extent, element, |e| down.value(e))
            }
        };
        let border = match (self, border) {
            (Self::Sum, Border::Constant(Scalar::Int(value))) => {
                Border::Constant(Scalar::Int(value * height as i128))
            }
            (Self::Sum, Border::Constant(Scalar::Float(value))) => {
                Border::Constant(Scalar::Float(value * height as f32))
            }
            _ => border,
        };
        self.line(cx, columns, Axis::X, x, border)
    }
}

/// The offsets of a window of `size`. An even one reaches further back, as in OpenCV.
pub(crate) fn centred(size: usize) -> Range<i32> {
    let size = size as i32;
    -(size / 2)..size - size / 2
}

/// A window whose earlier passes have been emitted.
pub(crate) struct Window {
    reduce: Reduce,
    axis: Axis,
    reads: Vec<(PlaneId, i32, Border)>,
}

impl Window {
    /// The combined value, in the stage that uses it.
    pub fn value<'e>(&self, e: &'e Emit) -> Value<'e> {
        let values = self.reads.iter().map(|&(plane, offset, border)| {
            let (x, y) = oriented(self.axis, Index::near(offset));
            e.read_at(plane, x, y, border)
        });
        // With the running value second, a NaN test of the first can be shared between windows.
        values
            .reduce(|all, next| self.reduce.combine(next, all))
            .expect("a window is not empty")
    }
}
