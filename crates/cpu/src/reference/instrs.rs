//! The meaning of each instruction. A truth value is the integer 0 or 1.

use pixgraph_ir::{
    Axis, Binary, Body, Compare, IdVec, Instr, Numbers, Range, Read, Scalar, Taps, Unary, ValueId,
    f16,
};

use super::Picture;
use Scalar::{Float, Int};

/// The element of a stage at `[x, y]`.
pub(super) fn evaluate(
    body: &Body,
    at: [usize; 2],
    picture: &Picture<'_>,
    values: &mut IdVec<ValueId, Scalar>,
) -> Scalar {
    let program = picture.program;
    for (id, instr) in body.instrs.iter() {
        values[id] = match *instr {
            Instr::Const(value) => value,
            Instr::Uniform(uniform) => program.uniforms[uniform].value,
            Instr::Position(axis) => Int(at[axis as usize] as i128),
            Instr::Along(axis, table) => program.tables[table].values.get(at[axis as usize]),
            Instr::Read(read) => element(&read, at, [0, 0], picture),
            Instr::Taps(taps) => weighted_sum(&taps, at, picture),
            Instr::Gather(gather) => {
                let [x, y] =
                    [0, 1].map(|i| int(values[gather.at[i]]) + i128::from(gather.offset[i]));
                (picture.plane(gather.plane)).get_or(
                    x as i64,
                    y as i64,
                    gather.border.bound(picture.program),
                )
            }
            Instr::Unary(op, a) => unary(op, values[a]),
            Instr::Binary(op, [a, b]) => match (values[a], values[b]) {
                (Float(a), Float(b)) => Float(float_binary(op, a, b)),
                (a, b) => Int(int_binary(op, int(a), int(b))),
            },
            Instr::Compare(op, [a, b]) => Int(i128::from(match (values[a], values[b]) {
                (Float(a), Float(b)) => compare(op, a, b),
                (a, b) => compare(op, int(a), int(b)),
            })),
            Instr::Select([condition, a, b]) => {
                values[if values[condition] == Int(1) { a } else { b }]
            }
            Instr::Fma(three) => {
                let [a, b, c] = three.map(|v| float(values[v]));
                Float(a.mul_add(b, c))
            }
        };
        if let (Some(range), Int(value)) = (body.types[id].range(), values[id]) {
            debug_assert!(range.contains(Range::point(value)), "{instr} left {range}");
        }
    }
    values[body.result()]
}

fn int(value: Scalar) -> i128 {
    match value {
        Int(value) => value,
        Float(_) => unreachable!("bodies are typed"),
    }
}

fn float(value: Scalar) -> f32 {
    match value {
        Int(value) => value as f32,
        Float(value) => value,
    }
}

fn element(read: &Read, at: [usize; 2], further: [i64; 2], picture: &Picture<'_>) -> Scalar {
    let [x, y] = Axis::BOTH.map(|axis| {
        let i = axis as usize;
        read.along(axis).apply(at[i] as i64, picture.program) + further[i]
    });
    picture
        .plane(read.plane)
        .get_or(x, y, read.border.bound(picture.program))
}

fn weighted_sum(taps: &Taps, at: [usize; 2], picture: &Picture<'_>) -> Scalar {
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
            Int(weight) => Int(int(sum) + weight * int(value)),
            Float(0.0) => sum,
            Float(weight) => Float(float(sum) + weight * float(value)),
        };
    }
    sum
}

fn unary(op: Unary, a: Scalar) -> Scalar {
    match op {
        Unary::Not => Int(1 - int(a)),
        Unary::Negate => Float(-float(a)),
        Unary::Abs => Float(float(a).abs()),
        Unary::Sqrt => Float(float(a).sqrt()),
        Unary::Floor => Float(float(a).floor()),
        Unary::RoundToHalf => Float(f16::from_f32(float(a)).to_f32()),
        Unary::ToFloat => Float(float(a)),
        Unary::ToInt(element) => Scalar::nearest(float(a).into(), element),
        Unary::Bits => Int(float(a).to_bits().into()),
        Unary::FloatOfBits => Float(f32::from_bits(int(a) as u32)),
        Unary::ShiftLeft(bits) => Int(int(a) << bits),
        Unary::ShiftRight(bits) => Int(int(a) >> bits),
    }
}

fn int_binary(op: Binary, a: i128, b: i128) -> i128 {
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => unreachable!("bodies are typed"),
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::AbsDiff => (a - b).abs(),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::AddSaturated(element) => Range::of(element).clamp(a + b),
        Binary::SubSaturated(element) => Range::of(element).clamp(a - b),
        Binary::MulSaturated(element) => Range::of(element).clamp(a.saturating_mul(b)),
    }
}

fn float_binary(op: Binary, a: f32, b: f32) -> f32 {
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        Binary::Min if a < b => a,
        Binary::Max if a > b => a,
        Binary::Min | Binary::Max => b,
        Binary::AbsDiff | Binary::And | Binary::Or | Binary::Xor => {
            unreachable!("bodies are typed")
        }
        Binary::AddSaturated(_) | Binary::SubSaturated(_) | Binary::MulSaturated(_) => {
            unreachable!("bodies are typed")
        }
    }
}

fn compare<T: PartialOrd>(op: Compare, a: T, b: T) -> bool {
    match op {
        Compare::Equal => a == b,
        Compare::Greater => a > b,
        Compare::GreaterOrEqual => a >= b,
    }
}
