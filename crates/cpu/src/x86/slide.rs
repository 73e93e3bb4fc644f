//! Finds values that a loop computes at several neighbouring columns.
//!
//! Such a value is computed at the last of them alone. The others are that vector, with lanes shifted in
//! from the one before it. So the two passes of a separable filter are one loop, with no buffer between.

use std::collections::BTreeMap;

use foldhash::HashMap;
use pixgraph_ir::{Id, IdVec};

use crate::lanes::{Access, Bin, LaneCode, MOST_CARRIED, Op, Reg};

/// The fewest operations that are worth a shift and a register.
const LEAST_OPERATIONS: usize = 3;

/// A value that is kept from one vector to the next.
pub(super) struct Carried {
    /// At the first of its columns. It is computed only for the first vector.
    pub first: Reg,
    /// At the last of them.
    pub last: Reg,
    pub columns_apart: usize,
}

pub(super) struct Slides {
    pub carried: Vec<Carried>,
    /// For each value that is slid and not computed: the position in `carried` of the value that it is taken
    /// from, and how many columns it lies to the left of that one's `last`.
    pub of: IdVec<Reg, Option<(usize, usize)>>,
}

/// What a value is, apart from its column.
#[derive(Clone, Copy)]
struct Form {
    kind: usize,
    /// None if it is the same in every column.
    column: Option<usize>,
    operations: usize,
}

fn forms(code: &LaneCode) -> IdVec<Reg, Form> {
    let (mut forms, mut kinds) = (IdVec::<Reg, Form>::default(), HashMap::default());
    for &op in code.ops.values() {
        let operands = op.operands().iter().map(|&reg| forms[reg]);
        let moved_back = |access: Access| Access {
            offset_bytes: access.offset_bytes % access.element.size(),
            ..access
        };
        let column_of = |access: Access| Some(access.offset_bytes / access.element.size());
        let (bare, column) = match op {
            Op::Load(access) => (Op::Load(moved_back(access)), column_of(access)),
            Op::LoadChannel(access, channel) => (
                Op::LoadChannel(moved_back(access), channel),
                column_of(access),
            ),
            _ => (
                op.renamed(|_| Reg::from_index(0)),
                operands.clone().filter_map(|form| form.column).min(),
            ),
        };
        let relative = operands.clone().map(|form| {
            (
                form.kind,
                form.column.zip(column).map(|(own, least)| own - least),
            )
        });
        let (key, fresh) = ((bare, relative.collect::<Vec<_>>()), kinds.len());
        let operations = column.map_or(0, |_| {
            operands.fold(1, |sum: usize, form| sum.saturating_add(form.operations))
        });
        let kind = *kinds.entry(key).or_insert(fresh);
        forms.push(Form {
            kind,
            column,
            operations,
        });
    }
    forms
}

/// A value slides by at most one vector, which has so many `lanes`.
pub(super) fn find(code: &LaneCode, lanes: usize) -> Slides {
    let mut slides = Slides {
        carried: Vec::new(),
        of: code.ops.map(|_| None),
    };
    let forms = forms(code);
    let mut kinds = BTreeMap::<usize, Vec<Reg>>::new();
    forms
        .iter()
        .for_each(|(reg, form)| kinds.entry(form.kind).or_default().push(reg));
    let mut needed = code.ops.map(Op::is_store);
    // A kind is numbered after its operands' kinds, so the largest values that repeat are found first.
    for mut regs in kinds.into_values().rev() {
        regs.retain(|&reg| needed[reg]);
        regs.sort_by_key(|&reg| forms[reg].column);
        if let [first, .., last] = regs[..] {
            let before_last =
                |reg: Reg| forms[last].column.unwrap_or(0) - forms[reg].column.unwrap_or(0);
            // A comparison may never be in a vector register.
            let is_vector = !code.ops[last].is_store()
                && !matches!(code.ops[last], Op::Binary(Bin::Compare(..), _));
            let pays = forms[last].operations >= LEAST_OPERATIONS
                && (1..=lanes).contains(&before_last(first));
            if is_vector && pays && slides.carried.len() < MOST_CARRIED {
                for reg in regs.drain(..regs.len() - 1) {
                    slides.of[reg] = Some((slides.carried.len(), before_last(reg)));
                }
                slides.carried.push(Carried {
                    first,
                    last,
                    columns_apart: before_last(first),
                });
            }
        }
        regs.iter()
            .flat_map(|&reg| code.ops[reg].operands())
            .for_each(|&operand| needed[operand] = true);
    }
    slides
}
