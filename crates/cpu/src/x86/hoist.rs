//! Finds arithmetic whose result is the same along a whole row, so that it is done once, before the loop.

use pixgraph_ir::IdVec;

use crate::lanes::{Bin, LaneCode, Op, Reg};

/// The last steps of such arithmetic, as many as there are `registers` to keep them in.
pub(super) fn find(code: &LaneCode, registers: usize) -> Vec<Reg> {
    let (mut is_fixed, mut hoisted) = (IdVec::<Reg, bool>::default(), Vec::new());
    for op in code.ops.values() {
        let fixed = match op {
            // A comparison may never be in a vector register.
            Op::Load(_)
            | Op::LoadChannel(..)
            | Op::StoreChannels(..)
            | Op::Store(..)
            | Op::Binary(Bin::Compare(..), _) => false,
            _ => op.operands().iter().all(|&reg| is_fixed[reg]),
        };
        for &reg in op.operands().iter().filter(|_| !fixed) {
            let is_work = is_fixed[reg] && !code.ops[reg].is_invariant();
            if is_work && hoisted.len() < registers && !hoisted.contains(&reg) {
                hoisted.push(reg);
            }
        }
        is_fixed.push(fixed);
    }
    hoisted
}
