//! A rectangle of a stage's pixels, as a mask. Its tables are data, so one kernel serves every rectangle.

use std::ops::Range;

use pixgraph_ir::{Axis, Emit, Extent, TableId, Value};

use crate::emit::Context;

/// A table for the columns, and one for the rows.
#[derive(Clone, Copy)]
pub(crate) struct Interior([TableId; 2]);

impl Interior {
    /// The pixels that are at least `margin` from every edge.
    pub fn new(cx: &mut Context, extent: Extent, margin: usize) -> Self {
        let spans = [extent.width, extent.height].map(|len| margin..len.saturating_sub(margin));
        Self::of_spans(cx, extent, spans)
    }

    /// The pixels in these columns and rows.
    pub fn of_spans(cx: &mut Context, extent: Extent, [columns, rows]: [Range<usize>; 2]) -> Self {
        Self([
            cx.mask(extent.width, |at| columns.contains(&at)),
            cx.mask(extent.height, |at| rows.contains(&at)),
        ])
    }

    /// 255 there, and 0 elsewhere.
    pub fn mask(self, e: &Emit) -> Value<'_> {
        e.along(Axis::X, self.0[0]) & e.along(Axis::Y, self.0[1])
    }
}
