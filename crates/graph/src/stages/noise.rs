//! A normal random number at each pixel, which follows from its place and a key.

use std::f32::consts::TAU;

use pixgraph_ir::{Axis, Element, Extent, PlaneId, Range};

use crate::{Generator, emit::Context, formula::math};

const ROUNDS: usize = 8;
/// Odd, with about half of its bits set in no pattern.
const MULTIPLIER: i32 = 0xd2e7;
const HALF: i32 = 0xffff;

/// An F32 plane with a mean of 0 and a deviation of 1. No sample lies beyond 4.9.
///
/// The bits come from the rounds of Philox (Salmon and others), on halves of 16 bits so that products fit 32-bit lanes.
pub(crate) fn normal(cx: &mut Context, extent: Extent, generator: &mut Generator) -> PlaneId {
    let keys = [(); ROUNDS]
        .map(|()| cx.int_uniform((generator.word() >> 48).into(), Range::of(Element::U16)));
    cx.stage(extent, |e| {
        let place = Axis::BOTH.map(|axis| e.position(axis));
        let [mut left, mut right] = place.map(|at| at & HALF);
        for (round, key) in keys.into_iter().enumerate() {
            let product = left * MULTIPLIER;
            (left, right) = ((product >> 16) ^ right ^ key, product & HALF);
            if let Some(&at) = place.get(round) {
                left = left ^ (at >> 16);
            }
        }
        // Box and Muller's transform.
        let radius = (math::log(e, (left.to_float() + 0.5) * (1.0 / 65536.0)) * -2.0).sqrt();
        radius * math::sine(e, right.to_float() * (TAU / 65536.0), 0.0)
    })
}
