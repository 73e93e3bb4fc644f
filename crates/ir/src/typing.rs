//! The type of each instruction's result, and so the range of each integer.

use crate::{
    Binary, Border, Element, IdVec, Instr, MAX_SIDE, Numbers, PlaneId, Program, Range, ReadBorder,
    Scalar, Type, Unary, ValueId,
};

/// Panics on an instruction that breaks the rules in [`Instr`]: that is a bug in an operator.
pub(crate) fn type_of(instr: &Instr, types: &IdVec<ValueId, Type>, program: &Program) -> Type {
    let ty = match *instr {
        Instr::Const(value) => Type::of_scalar(value),
        Instr::Uniform(uniform) => program.uniforms[uniform].ty,
        Instr::Position(_) => Type::Int(Range::new(0, MAX_SIDE as i128)),
        Instr::Along(_, table) => program.tables[table].ty,
        Instr::Read(read) => program.sample_type(read.plane, read.border),
        Instr::Gather(gather) => {
            let reach = Range::new(-1 << 30, 1 << 30);
            assert!(gather.at.iter().all(|&at| reach.contains(int(types[at]))));
            program.sample_type(gather.plane, gather.border)
        }
        Instr::Taps(taps) => match &program.taps[taps.weights] {
            table if matches!(table.weights, Numbers::Floats(_)) => Type::Float,
            table => {
                assert_eq!(program.planes[taps.first.plane].element, Element::U8);
                let sum = Range::new(table.gain.min * 255, table.gain.max * 255);
                assert!(sum.fits(Element::I32), "integer taps sum within I32");
                Type::Int(sum)
            }
        },
        Instr::Unary(op, a) => unary(op, types[a]),
        Instr::Binary(op, [a, b]) => binary(op, types[a], types[b]),
        Instr::Compare(_, [a, b]) => {
            types[a].union(types[b]).narrowest();
            Type::Bool
        }
        Instr::Select([condition, a, b]) => {
            assert!(types[condition] == Type::Bool && types[a] != Type::Bool);
            types[a].union(types[b])
        }
        Instr::Fma(three) => three.iter().fold(Type::Float, |ty, &v| ty.union(types[v])),
    };
    if let Type::Int(range) = ty {
        assert!(range.narrowest().is_some(), "{instr:?} exceeds 64 bits");
    }
    ty
}

fn int(ty: Type) -> Range {
    ty.range().expect("this instruction takes integers")
}

impl Program {
    /// The type of what a read of a plane gives.
    pub fn sample_type(&self, plane: PlaneId, border: ReadBorder) -> Type {
        let plane = &self.planes[plane];
        match border {
            Border::Constant(fill) => self.uniforms[fill].ty.union(plane.ty),
            Border::Undefined => {
                (plane.ty).union(Type::of_scalar(Scalar::nearest(0.0, plane.element)))
            }
            _ => plane.ty,
        }
    }
}

fn unary(op: Unary, a: Type) -> Type {
    match op {
        Unary::Not => a.union(Type::Bool),
        Unary::Negate | Unary::Abs | Unary::Sqrt | Unary::Floor | Unary::RoundToHalf => {
            a.union(Type::Float)
        }
        Unary::ToFloat => {
            int(a);
            Type::Float
        }
        Unary::ToInt(element) => {
            a.union(Type::Float);
            Type::Int(Range::of(element))
        }
        Unary::Bits => {
            a.union(Type::Float);
            Type::of(Element::U32)
        }
        Unary::FloatOfBits => {
            assert!(int(a).fits(Element::U32), "a float has 32 bits");
            Type::Float
        }
        Unary::ShiftLeft(n) => Type::Int(Range::new(int(a).min << n, int(a).max << n)),
        Unary::ShiftRight(n) => Type::Int(Range::new(int(a).min >> n, int(a).max >> n)),
    }
}

fn binary(op: Binary, a: Type, b: Type) -> Type {
    use Binary::*;
    match a.union(b) {
        Type::Int(_) => Type::Int(binary_range(op, int(a), int(b))),
        Type::Float if matches!(op, Add | Sub | Mul | Div | Min | Max) => Type::Float,
        Type::Bool if matches!(op, And | Or | Xor) => Type::Bool,
        ty => panic!("{op:?} does not take {ty:?}"),
    }
}

fn binary_range(op: Binary, a: Range, b: Range) -> Range {
    let saturated = |op, element| {
        let (exact, limits) = (binary_range(op, a, b), Range::of(element));
        assert!(limits.contains(a.union(b)), "saturation keeps the type");
        Range::new(limits.clamp(exact.min), limits.clamp(exact.max))
    };
    if matches!(op, Binary::Min | Binary::Max | Binary::AbsDiff) {
        Type::Int(a.union(b)).narrowest();
    }
    match op {
        Binary::Add => Range::new(a.min + b.min, a.max + b.max),
        Binary::Sub => Range::new(a.min - b.max, a.max - b.min),
        Binary::Mul => [
            (a.min, b.min),
            (a.min, b.max),
            (a.max, b.min),
            (a.max, b.max),
        ]
        .map(|(x, y)| Range::point(x.saturating_mul(y)))
        .into_iter()
        .fold(Range::point(a.min.saturating_mul(b.min)), Range::union),
        Binary::Div => panic!("`Div` takes floats"),
        Binary::Min => Range::new(a.min.min(b.min), a.max.min(b.max)),
        Binary::Max => Range::new(a.min.max(b.min), a.max.max(b.max)),
        Binary::AbsDiff => Range::new(0, (a.max - b.min).max(b.max - a.min)),
        Binary::And if a.min >= 0 || b.min >= 0 => {
            let bounds = [a, b].into_iter().filter(|range| range.min >= 0);
            Range::new(0, bounds.fold(i128::MAX, |least, r| least.min(r.max)))
        }
        Binary::And | Binary::Or | Binary::Xor => {
            let both = a.union(b);
            let top = (both.max.max(-both.min - 1) as u128 + 1).next_power_of_two() as i128;
            Range::new(if both.min < 0 { -top } else { 0 }, top - 1)
        }
        Binary::AddSaturated(element) => saturated(Binary::Add, element),
        Binary::SubSaturated(element) => saturated(Binary::Sub, element),
        Binary::MulSaturated(element) => saturated(Binary::Mul, element),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_hold_every_result() {
        type Exact = fn(i128, i128) -> i128;
        let ops: [(Binary, Exact); 9] = [
            (Binary::Add, |a, b| a + b),
            (Binary::Sub, |a, b| a - b),
            (Binary::Mul, |a, b| a * b),
            (Binary::Min, i128::min),
            (Binary::Max, i128::max),
            (Binary::AbsDiff, |a, b| (a - b).abs()),
            (Binary::And, |a, b| a & b),
            (Binary::Or, |a, b| a | b),
            (Binary::Xor, |a, b| a ^ b),
        ];
        let ranges = [(-9, -3), (-8, 7), (-1, 16), (0, 0), (0, 15), (5, 17)];
        for (op, exact) in ops {
            for (a, b) in ranges.iter().flat_map(|a| ranges.map(|b| (*a, b))) {
                let range = binary_range(op, Range::new(a.0, a.1), Range::new(b.0, b.1));
                for (x, y) in (a.0..=a.1).flat_map(|x| (b.0..=b.1).map(move |y| (x, y))) {
                    assert!(range.contains(Range::point(exact(x, y))), "{op:?} {x} {y}");
                }
            }
        }
    }
}
