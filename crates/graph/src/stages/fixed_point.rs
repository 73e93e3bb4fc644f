//! Floats as integers, for collectives whose sums must not depend on their order.

use pixgraph_ir::{Element, Extent, PlaneId, Value};

use super::{weight::is_finite, whole};
use crate::emit::{Context, Setting, read_value};

/// The greatest finite magnitude in any of these planes, as a value.
pub(crate) fn peak(cx: &mut Context, planes: &[PlaneId]) -> Setting {
    let of_plane = |&plane: &PlaneId| {
        let extent = cx.planes[plane].extent;
        let magnitudes = cx.stage_as(extent, Element::F32, |e| finite(e.read(plane)).abs());
        let magnitudes = cx.image_of(magnitudes);
        whole::measures(cx, &magnitudes).port("max", cx).planes[0]
    };
    let peaks = Vec::from_iter(planes.iter().map(of_plane));
    Setting::Plane(cx.stage(Extent::new(1, 1), |e| {
        peaks
            .iter()
            .fold(e.constant(0.0), |all, &peak| all.max(read_value(e, peak)))
    }))
}

/// The greatest factor that keeps every finite sample of these planes under 2^`bits` and is a power of two, so that
/// multiplying by it rounds nothing.
pub(crate) fn scale(cx: &mut Context, planes: &[PlaneId], bits: u32) -> Setting {
    let (peak, bits) = (peak(cx, planes), cx.sample(bits.into(), Element::U8));
    Setting::Plane(cx.stage(Extent::new(1, 1), |e| {
        let exponent = e.uniform(bits) + 253 - (e.constant(peak).bits() >> 23);
        (exponent.max(1).min(253) << 23).float_of_bits()
    }))
}

/// A plane times a value, rounded to `element`. NaN and infinity give 0.
pub(crate) fn scaled(
    cx: &mut Context,
    plane: PlaneId,
    scale: Setting,
    element: Element,
) -> PlaneId {
    let extent = cx.planes[plane].extent;
    cx.stage_as(extent, element, |e| finite(e.read(plane)) * scale)
}

fn finite(sample: Value<'_>) -> Value<'_> {
    is_finite(sample.to_float()).select(sample.to_float(), 0.0)
}
