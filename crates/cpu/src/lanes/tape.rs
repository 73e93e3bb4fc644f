//! Runs a [`LaneCode`] on any processor: one plain loop for each operation, over a short run of pixels.
//! The compiler turns those loops into NEON or SSE2.
#![allow(unsafe_code)] // rows are raw pointers, as they are for machine code

use bytemuck::{cast_slice, cast_slice_mut};
use pixgraph_ir::{Compare, Element, IdVec, f16, fused_multiply_add};

use super::{Access, Bin, Call, Kind, LaneCode, Op, Reg, Un};

/// The bytes of one register: long enough to hide the dispatch, and short enough to stay in cache.
const RUN_BYTES: usize = 1024;

pub(crate) struct Tape {
    /// Where in the frame each result lies. No result shares its place with its own operands.
    places: IdVec<Reg, usize>,
    pub frame_bytes: usize,
}

impl Tape {
    pub(crate) fn new(code: &LaneCode) -> Self {
        let mut last_use: IdVec<Reg, Reg> = code.ops.ids().collect();
        for (reg, op) in code.ops.iter() {
            op.operands().iter().for_each(|&r| last_use[r] = reg);
        }
        let (mut places, mut free, mut frame_bytes) = (IdVec::default(), Vec::new(), 0);
        for (reg, op) in code.ops.iter() {
            // What is the same for the whole row is filled once, so its place is its own.
            let reused = if op.is_invariant() { None } else { free.pop() };
            places.push(reused.unwrap_or(frame_bytes));
            frame_bytes += if reused.is_some() { 0 } else { RUN_BYTES };
            for &done in op.operands().iter().chain([&reg]) {
                let ends = last_use[done] == reg && !code.ops[done].is_invariant();
                if ends && !free.contains(&places[done]) {
                    free.push(places[done]);
                }
            }
        }
        Self {
            places,
            frame_bytes,
        }
    }

    /// # Safety
    /// As for [`Kernel::run`](crate::kernel::Kernel::run).
    pub(crate) unsafe fn run(&self, code: &LaneCode, call: Call<'_>, pixels: usize) {
        // SAFETY: the caller's promises are passed on.
        unsafe {
            match code.lane_bytes {
                1 => self.run_as::<u8>(code, call, pixels),
                2 => self.run_as::<u16>(code, call, pixels),
                4 => self.run_as::<u32>(code, call, pixels),
                _ => self.run_as::<u64>(code, call, pixels),
            }
        }
    }

    unsafe fn run_as<L: Lane>(&self, code: &LaneCode, call: Call<'_>, pixels: usize) {
        let most = RUN_BYTES / size_of::<L>();
        for first in (0..pixels).step_by(most) {
            let len = most.min(pixels - first);
            let place = |reg: Reg| call.frame.wrapping_add(self.places[reg]).cast::<L>();
            // SAFETY: places lie in the frame, and an operand's is never the result's.
            let get = |reg| unsafe { std::slice::from_raw_parts(place(reg), len) };
            let at = |a: Access, pixel: usize| {
                call.rows[a.row].wrapping_add(a.offset_bytes + pixel * a.element.size())
            };
            for (reg, op) in code
                .ops
                .iter()
                .filter(|(_, op)| first == 0 || !op.is_invariant())
            {
                // SAFETY: as for `get`. The caller vouches for `pixels` elements behind each access.
                unsafe {
                    let out = std::slice::from_raw_parts_mut(place(reg), len);
                    match *op {
                        Op::Load(access) => load(out, access.element, at(access, first)),
                        Op::LoadChannel(access, channel) => {
                            let (size, apart) = (access.element.size(), usize::from(channel.of));
                            let row = call.rows[access.row].add(channel.number.into());
                            for (pixel, out) in (first..).zip(out) {
                                let byte = |n| {
                                    row.add((access.offset_bytes + pixel * size + n) * apart)
                                        .read()
                                };
                                *out =
                                    L::of((0..size).map(|n| u64::from(byte(n)) << (8 * n)).sum());
                            }
                        }
                        Op::StoreChannels(access, _, channels) => {
                            for (channel, &reg) in op.operands().iter().enumerate() {
                                for (pixel, value) in (first..).zip(get(reg)) {
                                    let to = call.rows[access.row]
                                        .add(pixel * usize::from(channels) + channel);
                                    to.write(value.int().clamp(0, 255) as u8);
                                }
                            }
                        }
                        Op::Broadcast(access) => {
                            load(&mut out[..1], access.element, at(access, 0));
                            let value = out[0];
                            out.fill(value);
                        }
                        Op::Scalar(n) => out.fill(call.scalars[n].0.as_ptr().cast::<L>().read()),
                        Op::Store(access, a) => store(get(a), access.element, at(access, first)),
                        Op::Unary(op, a) => unary(op, out, get(a)),
                        Op::Binary(op, both) => binary(op, out, both.map(get)),
                        Op::Bytewise(op, both) => {
                            binary::<u8>(op, cast_slice_mut(out), both.map(|r| cast_slice(get(r))))
                        }
                        Op::Select(three) => each3(out, three.map(get), |m, a, b| a & m | b & !m),
                        Op::Fma(three) => each3(out, three.map(get), |a, b, c| {
                            L::of_float(fused_multiply_add(a.float(), b.float(), c.float()))
                        }),
                    }
                }
            }
        }
    }
}

/// The bits of a lane. Operations widen it to 64 bits, and the compiler narrows them again.
trait Lane:
    bytemuck::Pod
    + Ord
    + std::ops::BitAnd<Output = Self>
    + std::ops::BitOr<Output = Self>
    + std::ops::BitXor<Output = Self>
    + std::ops::Not<Output = Self>
{
    const BITS: u32 = 8 * size_of::<Self>() as u32;
    type Signed: Copy + Ord + Into<i64>;
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
    fn signed(self) -> Self::Signed;
    fn shift_left(self, bits: u32) -> Self;
    fn shift_right<const SIGNED: bool>(self, bits: u32) -> Self;
    fn add_saturated<const SIGNED: bool>(self, other: Self) -> Self;
    fn sub_saturated<const SIGNED: bool>(self, other: Self) -> Self;
    fn mul_saturated<const SIGNED: bool>(self, other: Self) -> Self;

    fn int(self) -> i64 {
        self.signed().into()
    }
    fn float(self) -> f32 {
        f32::from_bits(self.bits() as u32)
    }
    fn of_float(value: f32) -> Self {
        Self::of(value.to_bits().into())
    }
    fn mask(set: bool) -> Self {
        Self::of(if set { u64::MAX } else { 0 })
    }
}

macro_rules! lanes {
    ($($lane:ty, $signed:ty;)*) => {$(
        impl Lane for $lane {
            type Signed = $signed;
            fn of(bits: u64) -> Self { bits as Self }
            fn bits(self) -> u64 { self.into() }
            fn signed(self) -> $signed { self as $signed }
            fn shift_left(self, bits: u32) -> Self { self.unbounded_shl(bits) }
            fn shift_right<const SIGNED: bool>(self, bits: u32) -> Self {
                if SIGNED { self.signed().unbounded_shr(bits) as Self } else { self.unbounded_shr(bits) }
            }
            lanes!(@saturated add_saturated saturating_add, sub_saturated saturating_sub,
                mul_saturated saturating_mul);
        }
    )*};
    (@saturated $($name:ident $method:ident),*) => {$(
        fn $name<const SIGNED: bool>(self, other: Self) -> Self {
            if SIGNED { self.signed().$method(other.signed()) as Self } else { self.$method(other) }
        }
    )*};
}

lanes!(u8, i8; u16, i16; u32, i32; u64, i64;);

fn each<L: Lane>(out: &mut [L], a: &[L], f: impl Fn(L) -> L) {
    out.iter_mut().zip(a).for_each(|(out, &a)| *out = f(a));
}

fn each2<L: Lane>(out: &mut [L], [a, b]: [&[L]; 2], f: impl Fn(L, L) -> L) {
    (out.iter_mut().zip(a).zip(b)).for_each(|((out, &a), &b)| *out = f(a, b));
}

fn each3<L: Lane>(out: &mut [L], [a, b, c]: [&[L]; 3], f: impl Fn(L, L, L) -> L) {
    (out.iter_mut().zip(a).zip(b).zip(c)).for_each(|(((out, &a), &b), &c)| *out = f(a, b, c));
}

/// # Safety
/// `from` points at `out.len()` elements. They need no alignment.
unsafe fn load<L: Lane>(out: &mut [L], element: Element, from: *const u8) {
    unsafe fn widen<T, L: Lane>(out: &mut [L], from: *const u8, f: impl Fn(T) -> u64) {
        assert!(
            size_of::<T>() <= size_of::<L>(),
            "lanes hold what they load"
        );
        for (i, out) in out.iter_mut().enumerate() {
            // SAFETY: the caller vouches for this many elements.
            *out = L::of(f(unsafe { from.cast::<T>().add(i).read_unaligned() }));
        }
    }
    // SAFETY: each arm reads elements of the size that the caller vouches for.
    unsafe {
        #[deny(clippy::wildcard_enum_match_arm)]
        match element {
            Element::U8 => widen(out, from, |v: u8| v.into()),
            Element::I8 => widen(out, from, |v: i8| v as u64),
            Element::U16 => widen(out, from, |v: u16| v.into()),
            Element::I16 => widen(out, from, |v: i16| v as u64),
            Element::U32 | Element::F32 => widen(out, from, |v: u32| v.into()),
            Element::I32 => widen(out, from, |v: i32| v as u64),
            Element::U64 | Element::I64 => widen(out, from, |v: u64| v),
            Element::F16 => widen(out, from, |v: f16| v.to_f32().to_bits().into()),
            _ => unreachable!("every element type is listed"),
        }
    }
}

/// # Safety
/// `to` points at room for `values.len()` elements.
unsafe fn store<L: Lane>(values: &[L], element: Element, to: *mut u8) {
    unsafe fn narrow<T, L: Lane>(values: &[L], to: *mut u8, f: impl Fn(L) -> T) {
        assert!(
            size_of::<T>() <= size_of::<L>(),
            "lanes hold what they store"
        );
        for (i, &value) in values.iter().enumerate() {
            // SAFETY: the caller vouches for this many elements.
            unsafe { to.cast::<T>().add(i).write_unaligned(f(value)) };
        }
    }
    // SAFETY: each arm writes elements of the size that the caller vouches for.
    unsafe {
        match element.size() {
            _ if element == Element::F16 => narrow(values, to, |v| f16::from_f32(v.float())),
            1 => narrow(values, to, |v| v.bits() as u8),
            2 => narrow(values, to, |v| v.bits() as u16),
            4 => narrow(values, to, |v| v.bits() as u32),
            _ => narrow(values, to, L::bits),
        }
    }
}

/// Like [`each`], and empty in lanes too narrow for a float, so that no code is made for those.
fn each_float<L: Lane>(out: &mut [L], a: &[L], f: impl Fn(L) -> f32) {
    assert!(L::BITS >= 32);
    each(out, a, |a| L::of_float(f(a)));
}

fn unary<L: Lane>(op: Un, out: &mut [L], a: &[L]) {
    let rounded = |a: L| a.float().round_ties_even();
    match op {
        Un::ShiftLeft(bits) => each(out, a, |a| a.shift_left(bits)),
        Un::ShiftRight(Kind::Signed, bits) => each(out, a, |a| a.shift_right::<true>(bits)),
        Un::ShiftRight(_, bits) => each(out, a, |a| a.shift_right::<false>(bits)),
        Un::Abs => each(out, a, |a| L::of(a.int().unsigned_abs())),
        Un::AddBytes => each(out, a, |a| L::of((a.bits() & 0xff) + (a.bits() >> 8))),
        Un::ToByte { .. } => each(out, a, |a| L::of(a.int().clamp(0, 255) as u64)),
        Un::Sqrt => each_float(out, a, |a| a.float().sqrt()),
        Un::Floor => each_float(out, a, |a| a.float().floor()),
        Un::RoundToHalf => each_float(out, a, |a| f16::from_f32(a.float()).to_f32()),
        Un::ToFloat(Kind::Signed) => each_float(out, a, |a| a.int() as f32),
        Un::ToFloat(_) => each_float(out, a, |a| a.bits() as f32),
        Un::ToInt(_) if L::BITS < 64 => each(out, a, |a| L::of(rounded(a) as i32 as u64)),
        Un::ToInt(Kind::Signed) => each(out, a, |a| L::of(rounded(a) as i64 as u64)),
        Un::ToInt(_) => each(out, a, |a| L::of(rounded(a) as u64)),
    }
}

fn binary<L: Lane>(op: Bin, out: &mut [L], both: [&[L]; 2]) {
    macro_rules! by_kind {
        ($kind:expr, |$a:ident, $b:ident| $test:expr, |$x:pat_param, $y:pat_param, $holds:ident| $result:expr) => {
            match $kind {
                Kind::Unsigned => by_kind!(@ std::convert::identity, $a, $b, $test, $x, $y, $holds, $result),
                Kind::Signed => by_kind!(@ L::signed, $a, $b, $test, $x, $y, $holds, $result),
                Kind::Float => by_kind!(@ L::float, $a, $b, $test, $x, $y, $holds, $result),
            }
        };
        (@ $view:expr, $a:ident, $b:ident, $test:expr, $x:pat, $y:pat, $holds:ident, $result:expr) => {
            each2(out, both, |a, b| {
                let ($a, $b, $x, $y) = ($view(a), $view(b), a, b);
                let $holds = $test;
                $result
            })
        };
    }
    fn floats<L: Lane>(out: &mut [L], both: [&[L]; 2], f: impl Fn(f32, f32) -> f32) {
        assert!(L::BITS >= 32);
        each2(out, both, |a, b| L::of_float(f(a.float(), b.float())));
    }
    match op {
        Bin::Add => each2(out, both, |a, b| L::of(a.bits().wrapping_add(b.bits()))),
        Bin::Sub => each2(out, both, |a, b| L::of(a.bits().wrapping_sub(b.bits()))),
        Bin::Mul => each2(out, both, |a, b| L::of(a.bits().wrapping_mul(b.bits()))),
        Bin::MulShort => each2(out, both, |a, b| {
            L::of((i32::from(a.bits() as i16) * i32::from(b.bits() as i16)) as u64)
        }),
        Bin::MulRounded => each2(out, both, |a, b| {
            L::of(
                ((i32::from(a.bits() as i16) * i32::from(b.bits() as i16) + (1 << 14)) >> 15)
                    as u64,
            )
        }),
        Bin::MulHigh(Kind::Signed) => {
            each2(out, both, |a, b| {
                L::of((a.int().wrapping_mul(b.int()) >> 16) as u64)
            });
        }
        Bin::MulHigh(_) => each2(out, both, |a, b| {
            L::of(a.bits().wrapping_mul(b.bits()) >> 16)
        }),
        Bin::AddSaturated(Kind::Signed) => each2(out, both, L::add_saturated::<true>),
        Bin::AddSaturated(_) => each2(out, both, L::add_saturated::<false>),
        Bin::SubSaturated(Kind::Signed) => each2(out, both, L::sub_saturated::<true>),
        Bin::SubSaturated(_) => each2(out, both, L::sub_saturated::<false>),
        Bin::MulSaturated(Kind::Signed) => each2(out, both, L::mul_saturated::<true>),
        Bin::MulSaturated(_) => each2(out, both, L::mul_saturated::<false>),
        Bin::Min(kind) => by_kind!(kind, |a, b| a < b, |x, y, less| if less { x } else { y }),
        Bin::Max(kind) => by_kind!(kind, |a, b| a > b, |x, y, more| if more { x } else { y }),
        Bin::And => each2(out, both, |a, b| a & b),
        Bin::Or => each2(out, both, |a, b| a | b),
        Bin::Xor => each2(out, both, |a, b| a ^ b),
        Bin::Compare(Compare::Equal, kind) => by_kind!(kind, |a, b| a == b, |_, _, t| L::mask(t)),
        Bin::Compare(Compare::Greater, kind) => by_kind!(kind, |a, b| a > b, |_, _, t| L::mask(t)),
        Bin::Compare(Compare::GreaterOrEqual, kind) => {
            by_kind!(kind, |a, b| a >= b, |_, _, t| L::mask(t));
        }
        Bin::FloatAdd => floats(out, both, |a, b| a + b),
        Bin::FloatSub => floats(out, both, |a, b| a - b),
        Bin::FloatMul => floats(out, both, |a, b| a * b),
        Bin::FloatDiv => floats(out, both, |a, b| a / b),
    }
}
