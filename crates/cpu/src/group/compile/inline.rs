//! Computes a stage inside the loop that reads it, at each place where the loop needs it.
//!
//! Past the edge, the reader must see the border of the stage's own image. Repeating or mirroring pixels
//! commutes with a stage that is pointwise along that axis, so such a border can move to the stage's sources.
//! A constant border cannot, since the stage would change the constant. It stops inlining.

use foldhash::{HashMap, HashSet};
use pixgraph_ir::{
    Axis, Body, Border, IdVec, Index, Instr, Map, PlaneId, Program, Read, ReadBorder, ValueId,
};

use super::Compiler;
use crate::{group::flow::Size, lanes::is_paired};

pub(super) fn body_of(stage: PlaneId, program: &Program) -> &Body {
    program.planes[stage].body().expect("groups hold stages")
}

/// A place in a plane, relative to the pixel that a loop is at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct At {
    pub x: Index,
    pub y: Index,
    /// `Inside`, unless the place may lie outside the plane.
    border: ReadBorder,
}

impl At {
    pub(super) const HERE: Self = Self {
        x: Index::SAME,
        y: Index::SAME,
        border: Border::Inside,
    };

    /// Where a read lands when its stage is computed here, in a loop of this size.
    pub(super) fn then(self, read: &Read, size: Size, cx: &Compiler<'_>) -> Self {
        let either = |outer: Index, inner| if outer == Index::SAME { inner } else { outer };
        let (x, y) = (either(self.x, read.x), either(self.y, read.y));
        let source = cx.size(read.plane);
        let is_inside = || {
            cx.stays_inside(x, size.width, source.width)
                && cx.stays_inside(y, size.height, source.height)
        };
        // Dropping a border that is never reached lets equal reads be merged.
        let border = match self.border {
            Border::Inside if read.border == Border::Inside => Border::Inside,
            _ if (x, y) == (Index::SAME, Index::SAME) && is_inside() => Border::Inside,
            Border::Inside if x.map != Map::SAME && is_inside() => Border::Inside,
            Border::Inside => read.border,
            outer => outer,
        };
        Self { x, y, border }
    }

    /// Whether [`At::then`] gives the right reads for this stage here, in a loop of this size.
    pub(super) fn can_compute(self, stage: PlaneId, size: Size, cx: &Compiler<'_>) -> bool {
        let (program, plane, own) = (cx.program, &cx.program.planes[stage], cx.size(stage));
        let is_moved = |axis| {
            [self.x, self.y][axis as usize] != Index::SAME
                || !cx.stays_inside(Index::SAME, size.along(axis), own.along(axis))
        };
        let follows = |read: &Read| {
            let paired = program.planes[read.plane].element == plane.element
                && is_paired(&Read { x: self.x, ..*read }, program);
            cx.size(read.plane) == own
                && (self.x.map == Map::SAME || paired)
                && (Axis::BOTH.into_iter())
                    .all(|axis| read.along(axis) == Index::SAME || !is_moved(axis))
                && (read.is_pointwise() || [Border::Inside, read.border].contains(&self.border))
        };
        let is_movable = |instr: &Instr| match instr {
            Instr::Read(read) => follows(read),
            Instr::Position(_) | Instr::Along(..) | Instr::Taps(_) | Instr::Gather(_) => false,
            _ => true,
        };
        !self.border.is_filled()
            && self.pixels_covered() > 0
            && body_of(stage, program)
                .instrs
                .values()
                .iter()
                .all(is_movable)
    }

    /// How many pixels of the plane there are for each of the loop's, or 0 if that is no whole number.
    pub(super) fn pixels_covered(self) -> usize {
        let along = |index: Index| match index.map {
            Map::Scaled { times, over: 1 } => times as usize,
            _ => 0,
        };
        along(self.x) * along(self.y)
    }
}

/// Builds one body from the stages of a loop.
pub(super) struct Inliner<'a> {
    cx: &'a Compiler<'a>,
    members: &'a HashSet<PlaneId>,
    size: Size,
    body: Body,
    known: HashMap<Instr, ValueId>,
    values: HashMap<(PlaneId, At), ValueId>,
}

impl<'a> Inliner<'a> {
    pub(super) fn new(cx: &'a Compiler<'a>, members: &'a HashSet<PlaneId>, size: Size) -> Self {
        let (body, known, values) = Default::default();
        Self {
            cx,
            members,
            size,
            body,
            known,
            values,
        }
    }

    pub(super) fn finish(self) -> Body {
        self.body
    }

    /// The depth of the recursion is at most the number of members.
    pub(super) fn value(&mut self, stage: PlaneId, at: At) -> ValueId {
        if let Some(&value) = self.values.get(&(stage, at)) {
            return value;
        }
        let own = body_of(stage, self.cx.program);
        let mut names = IdVec::<ValueId, ValueId>::default();
        for (id, &(mut instr)) in own.instrs.iter() {
            instr.operands_mut().iter_mut().for_each(|v| *v = names[*v]);
            if let Instr::Read(read) = &mut instr {
                let landing = at.then(read, self.size, self.cx);
                if self.members.contains(&read.plane) {
                    names.push(self.value(read.plane, landing));
                    continue;
                }
                (read.x, read.y, read.border) = (landing.x, landing.y, landing.border);
            }
            names.push(*self.known.entry(instr).or_insert_with(|| {
                self.body.types.push(own.types[id]);
                self.body.instrs.push(instr)
            }));
        }
        self.values.insert((stage, at), names[own.result()]);
        names[own.result()]
    }
}
