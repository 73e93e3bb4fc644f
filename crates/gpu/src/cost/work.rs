//! What the instructions of the IR cost on a GPU.

use pixgraph_ir::{Binary, Body, Instr, Program, Type, Unary};

use crate::codegen::suits_pairs;

/// The part of a stage's work that is left when bytes are handled a word at a time.
pub(super) fn packing(program: &Program, body: &Body) -> f32 {
    let suits = |instr: &Instr| match instr {
        Instr::Read(_) | Instr::Taps(_) => instr
            .read()
            .is_some_and(|read| program.planes[read.plane].element.size() <= 2),
        Instr::Const(_) | Instr::Unary(Unary::ShiftLeft(_) | Unary::ShiftRight(_), _) => true,
        Instr::Uniform(id) => program.uniforms[*id].ty != Type::Float,
        Instr::Binary(op, _) => matches!(
            op,
            Binary::Add | Binary::Sub | Binary::Mul | Binary::AbsDiff
        ),
        _ => false,
    };
    if suits_pairs(body) {
        // Two pixels share an instruction, and the assembler merges two minima into one.
        0.25
    } else if body.instrs.values().iter().all(suits) {
        0.5
    } else {
        1.0
    }
}

/// About how many of the device's instructions one of the IR's takes.
pub(super) fn work(instr: &Instr, ty: Type) -> f32 {
    let is_wide = ty
        .range()
        .is_some_and(|range| range.max - range.min >= 1 << 32);
    let work = match instr {
        Instr::Const(_) | Instr::Uniform(_) | Instr::Position(_) | Instr::Read(_) => 0.0,
        Instr::Along(..) | Instr::Unary(Unary::ShiftLeft(_), _) => 0.5,
        Instr::Binary(Binary::Add | Binary::Sub, _) if ty != Type::Float => 0.6,
        Instr::Binary(Binary::Min | Binary::Max, _) if ty != Type::Float => 1.2,
        Instr::Taps(_) => 2.0,
        Instr::Gather(_) => 8.0,
        Instr::Binary(Binary::Div, _) | Instr::Unary(Unary::Sqrt, _) => 10.0,
        Instr::Unary(Unary::ToInt(_) | Unary::Floor | Unary::RoundToHalf, _) => 3.0,
        Instr::Unary(..)
        | Instr::Binary(..)
        | Instr::Compare(..)
        | Instr::Select(_)
        | Instr::Fma(_) => 1.0,
    };
    if is_wide { 2.0 * work } else { work }
}
