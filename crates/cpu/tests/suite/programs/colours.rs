//! Programs that mix the channels of U8 pixels, which loops can load and store where they lie.

use fastrand::Rng;
use pixgraph_ir::{Element, Extent, Index, PlaneId, Program};

use super::{border, combine, pick};

/// Adds one or two conversions, of the input or of each other, and outputs that may share their channels.
pub fn conversions(rng: &mut Rng, program: &mut Program, input: &[PlaneId]) {
    let mut made = convert(rng, program, input);
    if rng.u8(..3) == 0 {
        if rng.bool() {
            program.add_output(&made);
        }
        let source = pick(rng, &[input, &made]).to_vec();
        made = convert(rng, program, &source);
    }
    program.add_output(&made).planar = rng.u8(..8) == 0;
}

/// Most of the new channels are made, and some are passed on.
fn convert(rng: &mut Rng, program: &mut Program, channels: &[PlaneId]) -> Vec<PlaneId> {
    program.begin_node("convert");
    let source = program.planes[channels[0]].extent;
    // Every pixel or every second one, of the whole image or a part, and seldom beyond its sides.
    let [times, down] = [(); 2].map(|()| pick(rng, &[1, 1, 1, 2]));
    let (left, spread) = (pick(rng, &[0, 0, 0, 1, 2, 7]), pick(rng, &[0, 0, 0, 1]));
    let width = source.width.saturating_sub(left + spread) / times + usize::from(rng.u8(..12) == 0);
    let extent = Extent::new(width.max(1), source.height.div_ceil(down));
    let (dy, border) = (pick(rng, &[0, 0, -1, 1]), border(rng, Element::U8));
    let bits = pick(rng, &[4, 12, 20, 20]);
    let mut made = Vec::new();
    for number in 0..pick(rng, &[1, 2, 3, 3, 3, 4, 4]) {
        let plane = match rng.u8(..12) {
            0 if extent == source => pick(rng, channels),
            1 if number > 0 => made[0],
            _ => program.stage_as(extent, Element::U8, |e| {
                let weights: Vec<_> = channels
                    .iter()
                    .map(|_| rng.i32(-1 << bits..1 << bits))
                    .collect();
                let [first, last] = [left, left + spread].map(|dx| {
                    let x = Index::scaled(times as u32, 1, dx as i32);
                    let y = Index::scaled(down as u32, 1, dy);
                    let terms = channels
                        .iter()
                        .zip(&weights)
                        .map(|(&plane, &w)| e.read_at(plane, x, y, border) * w);
                    terms.reduce(|a, b| a + b).unwrap() >> bits
                });
                match rng.u8(..4) {
                    0 => combine(rng, first, last).convert(Element::U8),
                    1 => (first + last) & 255,
                    _ => (first + last + 99).convert(Element::U8),
                }
            }),
        };
        made.push(plane);
    }
    made
}
