//! The corner responses of Harris, and of Shi and Tomasi.

use pixgraph_ir::{Border, Element, PlaneId};

use super::{
    linear::{gradients, zeroed},
    window::{Reduce, centred},
};
use crate::{
    Problem,
    emit::{Context, Setting},
};

/// The fields that Harris's operators share.
#[derive(Clone, Copy)]
pub(crate) struct Harris {
    pub block: usize,
    pub gradient: usize,
    /// With none, the response is the lesser eigenvalue.
    pub k: Option<Setting>,
}

impl Harris {
    pub fn check(self, cx: &Context) -> Result<Self, Problem> {
        if ![3, 5, 7].contains(&self.gradient) {
            return Err(Problem::wrong("`gradient`", self.gradient, "3, 5 or 7"));
        }
        cx.limits.require_window(self.block).map(|()| self)
    }

    /// The F32 response, on the scale of OpenCV's `cornerHarris` or `cornerMinEigenVal`.
    pub fn response(self, cx: &mut Context, plane: PlaneId, border: Border) -> PlaneId {
        let (extent, element) = (cx.planes[plane].extent, cx.planes[plane].element);
        let white = if element == Element::U8 { 255.0 } else { 1.0 };
        let unit = 1.0 / (white * self.block as f64 * f64::from(1 << (self.gradient - 1)));

        let [dx, dy] = gradients(cx, plane, self.gradient, border);
        let steepest = cx.planes[dx]
            .ty
            .range()
            .map(|range| range.max.max(-range.min));
        let exact = steepest.is_some_and(|most| (most * self.block as i128).pow(2) < 1 << 31);
        // Exact sums are scaled last. Floats are scaled first, so that fourth powers stay finite.
        let scale = cx.float(if exact {
            // `powi` may round otherwise on another system.
            unit * unit * if self.k.is_some() { unit * unit } else { 1.0 }
        } else {
            unit
        });
        let [xx, xy, yy] = [[dx, dx], [dx, dy], [dy, dy]].map(|pair| {
            let product = cx.stage(extent, |e| {
                let [a, b] = pair.map(|gradient| e.read(gradient));
                if exact {
                    a * b
                } else {
                    (a.to_float() * scale) * (b.to_float() * scale)
                }
            });
            let border = zeroed(border, cx.planes[product].element);
            Reduce::Sum.rectangle(
                cx,
                product,
                [centred(self.block), centred(self.block)],
                border,
            )
        });

        cx.stage(extent, |e| {
            let [a, b, c] = [xx, xy, yy].map(|sum| sum.value(e).to_float());
            let trace = a + c;
            // Both products are rounded alike, so that a straight edge has a determinant of exactly 0.
            let response = match self.k {
                Some(k) => (trace * trace).fma(-e.constant(k), a * c - b * b),
                None => trace.fma(0.5, -((a - c) * (a - c)).fma(0.25, b * b).sqrt()),
            };
            if exact { response * scale } else { response }
        })
    }
}
