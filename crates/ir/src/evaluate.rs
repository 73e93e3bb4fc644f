//! The meaning of the instructions that only do arithmetic. A truth value is the integer 0 or 1.

use Scalar::{Float, Int};

use crate::{Binary, Compare, IdVec, Instr, Range, Scalar, Unary, ValueId, f16};

/// `a * b + c`, rounded once.
#[inline(always)]
pub fn fused_multiply_add(a: f32, b: f32, c: f32) -> f32 {
    // With no such instruction, `mul_add` calls the C library, and MinGW's gives other results.
    #[cfg(all(windows, target_env = "gnu"))]
    return libm::fmaf(a, b, c);
    #[cfg(not(all(windows, target_env = "gnu")))]
    a.mul_add(b, c)
}

impl Instr {
    /// Its result from the `values` before it, unless it needs something from outside its body.
    #[inline]
    pub fn evaluate(&self, values: &IdVec<ValueId, Scalar>) -> Option<Scalar> {
        Some(match *self {
            Instr::Const(value) => value,
            Instr::Unary(op, a) => unary(op, values[a]),
            Instr::Binary(op, [a, b]) => match (values[a], values[b]) {
                (Float(a), Float(b)) => Float(float_binary(op, a, b)),
                (a, b) => Int(int_binary(op, a.int(), b.int())),
            },
            Instr::Compare(op, [a, b]) => Int(i128::from(match (values[a], values[b]) {
                (Float(a), Float(b)) => compare(op, a, b),
                (a, b) => compare(op, a.int(), b.int()),
            })),
            Instr::Select([condition, a, b]) => {
                values[if values[condition] == Int(1) { a } else { b }]
            }
            Instr::Fma(three) => {
                let [a, b, c] = three.map(|v| values[v].float());
                Float(fused_multiply_add(a, b, c))
            }
            Instr::Uniform(_) | Instr::Position(_) | Instr::Along(..) => return None,
            Instr::Read(_) | Instr::Taps(_) | Instr::Gather(_) => return None,
        })
    }
}

fn unary(op: Unary, a: Scalar) -> Scalar {
    match op {
        Unary::Not => Int(1 - a.int()),
        Unary::Negate => Float(-a.float()),
        Unary::Abs => Float(a.float().abs()),
        Unary::Sqrt => Float(a.float().sqrt()),
        Unary::Floor => Float(a.float().floor()),
        Unary::RoundToHalf => Float(f16::from_f32(a.float()).to_f32()),
        Unary::ToFloat => Float(a.float()),
        Unary::ToInt(element) => Scalar::nearest(a.float().into(), element),
        Unary::Bits => Int(a.float().to_bits().into()),
        Unary::FloatOfBits => Float(f32::from_bits(a.int() as u32)),
        Unary::ShiftLeft(bits) => Int(a.int() << bits),
        Unary::ShiftRight(bits) => Int(a.int() >> bits),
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
