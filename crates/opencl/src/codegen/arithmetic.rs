//! The IR's operations as OpenCL C. An exact integer lives in 32 bits if its range fits, and else in 64.

use pixgraph_ir::{Binary, Compare, Element, Range, Scalar, Type, Unary};

use super::dag::{Dag, Node, Op, Ty};

/// A node, and the type that the IR gives its value.
#[derive(Clone, Copy)]
pub(super) struct Typed(pub Node, pub Type);

pub(super) fn register(ty: Type) -> Ty {
    match ty {
        Type::Bool => Ty::Bool,
        Type::Float => Ty::F32,
        Type::Int(range) if range.fits(Element::I32) || range.fits(Element::U32) => Ty::U32,
        Type::Int(_) => Ty::U64,
    }
}

fn is_signed(ty: Type) -> bool {
    ty.range().is_some_and(|range| range.min < 0)
}

/// One of the texts for unsigned values or floats, for `int`, and for `long`.
fn by_sign(ty: Type, [plain, int, long]: [&'static str; 3]) -> &'static str {
    match register(ty) {
        _ if !is_signed(ty) => plain,
        Ty::U32 => int,
        _ => long,
    }
}

impl Dag {
    pub fn scalar(&mut self, value: Scalar, ty: Type) -> Node {
        self.constant(register(ty), value.bits(Element::F32))
    }

    /// The value in the register of `to`: extended by its own sign, or cut.
    pub fn resize(&mut self, Typed(node, from): Typed, to: Type) -> Node {
        let text = match (self.ty(node), register(to)) {
            (Ty::U32, Ty::U64) if is_signed(from) => "(long)(int)$0",
            (Ty::U32, Ty::U64) | (Ty::U64, Ty::U32) => "$0",
            _ => return node,
        };
        self.text(register(to), text, &[node])
    }

    pub fn unary(&mut self, op: Unary, a: Typed, ty: Type) -> Node {
        let text = match op {
            Unary::Not => "!$0",
            Unary::Negate => "as_float(as_uint($0) ^ 0x80000000u)",
            Unary::Abs => "fabs($0)",
            Unary::Sqrt => "square_root($0)",
            Unary::Floor => "floor($0)",
            Unary::RoundToHalf => "from_half(to_half($0))",
            Unary::ToFloat => by_sign(
                a.1,
                [
                    "convert_float($0)",
                    "convert_float((int)$0)",
                    "convert_float((long)$0)",
                ],
            ),
            Unary::ToInt(element) => to_int(element),
            Unary::ShiftLeft(bits) => {
                let (a, factor) = (
                    self.resize(a, ty),
                    self.constant(register(ty), 1 << bits.min(63)),
                );
                return self.apply("$0 * $1", &[a, factor]);
            }
            Unary::ShiftRight(bits) => return self.shift_right(a, bits, ty),
        };
        self.text(register(ty), text, &[a.0])
    }

    fn shift_right(&mut self, Typed(a, from): Typed, bits: u32, ty: Type) -> Node {
        let width = if self.ty(a) == Ty::U32 { 32 } else { 64 };
        if bits >= width && !is_signed(from) {
            return self.constant(register(ty), 0);
        }
        // The shift is then free, if the value is only packed or weighed again.
        if width == 32
            && matches!(bits, 8 | 16 | 24)
            && ty.range().is_some_and(|range| range.fits(Element::U8))
        {
            return self.push(Ty::U32, Op::Byte(bits / 8), &[a]);
        }
        let count = self.int(bits.min(width - 1));
        let text = by_sign(from, ["$0 >> $1", "(int)$0 >> $1", "(long)$0 >> $1"]);
        let shifted = self.text(self.ty(a), text, &[a, count]);
        self.resize(Typed(shifted, from), ty)
    }

    pub fn binary(&mut self, op: Binary, [a, b]: [Typed; 2], ty: Type) -> Node {
        let both = a.1.union(b.1);
        // Wrapping arithmetic is right in the result's register. An order needs both operands whole.
        let (text, within) = match op {
            Binary::Add => ("$0 + $1", ty),
            Binary::Sub => ("$0 - $1", ty),
            Binary::Mul => ("$0 * $1", ty),
            Binary::Div => ("divide($0, $1)", ty),
            Binary::And => ("$0 & $1", ty),
            Binary::Or => ("$0 | $1", ty),
            Binary::Xor => ("$0 ^ $1", ty),
            Binary::Min if ty == Type::Float => ("$0 < $1 ? $0 : $1", ty),
            Binary::Max if ty == Type::Float => ("$0 > $1 ? $0 : $1", ty),
            Binary::Min => (
                by_sign(
                    both,
                    [
                        "min($0, $1)",
                        "min((int)$0, (int)$1)",
                        "min((long)$0, (long)$1)",
                    ],
                ),
                both,
            ),
            Binary::Max => (
                by_sign(
                    both,
                    [
                        "max($0, $1)",
                        "max((int)$0, (int)$1)",
                        "max((long)$0, (long)$1)",
                    ],
                ),
                both,
            ),
            Binary::AbsDiff => {
                let texts = [
                    "abs_diff($0, $1)",
                    "abs_diff((int)$0, (int)$1)",
                    "abs_diff((long)$0, (long)$1)",
                ];
                (by_sign(both, texts), both)
            }
            Binary::AddSaturated(element) if element.size() < 4 => {
                return self.clamped(Binary::Add, [a, b], element);
            }
            Binary::SubSaturated(element) if element.size() < 4 => {
                return self.clamped(Binary::Sub, [a, b], element);
            }
            Binary::AddSaturated(element) => {
                let texts = [
                    "add_sat($0, $1)",
                    "add_sat((int)$0, (int)$1)",
                    "saturated_signed_sum($0, $1)",
                ];
                (by_sign(Type::of(element), texts), Type::of(element))
            }
            Binary::SubSaturated(element) => {
                let texts = [
                    "sub_sat($0, $1)",
                    "sub_sat((int)$0, (int)$1)",
                    "saturated_signed_difference($0, $1)",
                ];
                (by_sign(Type::of(element), texts), Type::of(element))
            }
            Binary::MulSaturated(Element::U64) => {
                ("saturated_product($0, $1)", Type::of(Element::U64))
            }
            Binary::MulSaturated(element) => {
                ("saturated_signed_product($0, $1)", Type::of(element))
            }
        };
        let mut operands = [a, b].map(|value| self.resize(value, within));
        if matches!(op, Binary::Min | Binary::Max) {
            operands = operands.map(|operand| self.for_ordering(operand));
        }
        let result = self.apply(text, &operands);
        self.resize(Typed(result, ty), ty)
    }

    /// An operation on two values of a type that is narrower than a register, clamped to that type.
    fn clamped(&mut self, op: Binary, operands: [Typed; 2], element: Element) -> Node {
        let exact = self.binary(op, operands, Type::of(Element::I32));
        let exact = self.for_ordering(exact);
        let Range { min, max } = Range::of(element);
        let [min, max] = [min, max].map(|limit| self.int(limit as i64));
        self.apply("clamp((int)$0, (int)$1, (int)$2)", &[exact, min, max])
    }

    pub fn compare(&mut self, op: Compare, [a, b]: [Typed; 2]) -> Node {
        let both = a.1.union(b.1);
        let text = match op {
            Compare::Equal => "$0 == $1",
            Compare::Greater => by_sign(
                both,
                ["$0 > $1", "(int)$0 > (int)$1", "(long)$0 > (long)$1"],
            ),
            Compare::GreaterOrEqual => by_sign(
                both,
                ["$0 >= $1", "(int)$0 >= (int)$1", "(long)$0 >= (long)$1"],
            ),
        };
        // A compiler makes a minimum out of a comparison and a select.
        let operands = [a, b]
            .map(|value| self.resize(value, both))
            .map(|operand| self.for_ordering(operand));
        self.text(Ty::Bool, text, &operands)
    }
}

/// Some drivers turn NaN into the least value of a signed type, so it is tested for.
#[deny(clippy::wildcard_enum_match_arm)]
fn to_int(element: Element) -> &'static str {
    match element {
        Element::U8 => "convert_uchar_sat_rte($0)",
        Element::U16 => "convert_ushort_sat_rte($0)",
        Element::U32 => "isnan($0) ? 0 : convert_uint_sat_rte($0)",
        Element::U64 => "isnan($0) ? 0 : convert_ulong_sat_rte($0)",
        Element::I8 => "isnan($0) ? 0 : convert_char_sat_rte($0)",
        Element::I16 => "isnan($0) ? 0 : convert_short_sat_rte($0)",
        Element::I32 => "isnan($0) ? 0 : convert_int_sat_rte($0)",
        Element::I64 => "isnan($0) ? 0 : convert_long_sat_rte($0)",
        Element::F16 | Element::F32 => unreachable!("`ToInt` gives an integer"),
        _ => unreachable!("every element type is listed"),
    }
}
