//! The meaning of the instructions that read something. [`Instr::evaluate`] has that of the rest.

use pixgraph_ir::{Axis, Body, IdVec, Instr, Numbers, Range, Read, Scalar, Taps, ValueId};

use super::round::RoundPicture;
use Scalar::{Float, Int};

/// The element of a stage at `[x, y]`.
pub(super) fn evaluate(
    body: &Body,
    at: [usize; 2],
    picture: &RoundPicture<'_>,
    values: &mut IdVec<ValueId, Scalar>,
) -> Scalar {
    let program = picture.program;
    for (id, instr) in body.instrs.iter() {
        values[id] = match *instr {
            Instr::Uniform(uniform) => program.uniforms[uniform].value,
            Instr::Position(axis) => Int(at[axis as usize] as i128),
            Instr::Along(axis, table) => program.tables[table].values.get(at[axis as usize]),
            Instr::Read(read) => element(&read, at, [0, 0], picture),
            Instr::Taps(taps) => weighted_sum(&taps, at, picture),
            Instr::Gather(gather) => {
                let [x, y] =
                    [0, 1].map(|i| values[gather.at[i]].int() + i128::from(gather.offset[i]));
                (picture.plane(gather.plane)).get_or(
                    x as i64,
                    y as i64,
                    gather.border.bound(picture.program),
                )
            }
            _ => instr.evaluate(values).expect("the rest is arithmetic"),
        };
        if let (Some(range), Int(value)) = (body.types[id].range(), values[id]) {
            debug_assert!(range.contains(Range::point(value)), "{instr} left {range}");
        }
    }
    values[body.result()]
}

fn element(read: &Read, at: [usize; 2], further: [i64; 2], picture: &RoundPicture<'_>) -> Scalar {
    let [x, y] = Axis::BOTH.map(|axis| {
        let i = axis as usize;
        read.along(axis).apply(at[i] as i64, picture.program) + further[i]
    });
    picture
        .plane(read.plane)
        .get_or(x, y, read.border.bound(picture.program))
}

fn weighted_sum(taps: &Taps, at: [usize; 2], picture: &RoundPicture<'_>) -> Scalar {
    let table = &picture.program.taps[taps.weights];
    let mut sum = match table.weights {
        Numbers::Ints(_) => Int(0),
        Numbers::Floats(_) => Float(0.0),
    };
    for tap in 0..table.count {
        let mut further = [0, 0];
        further[taps.axis as usize] = tap as i64;
        let value = element(&taps.first, at, further, picture);
        sum = match table
            .weights
            .get(at[taps.axis as usize] * table.count + tap)
        {
            Int(weight) => Int(sum.int() + weight * value.int()),
            Float(0.0) => sum,
            Float(weight) => Float(sum.float() + weight * value.float()),
        };
    }
    sum
}
