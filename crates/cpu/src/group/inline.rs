//! Computes a stage inside its reader, at the places that the reader asks for.
//!
//! The reader must see the border of the stage's own image. Where the stage reads its sources at its own
//! column, the value beside the image is the same as its value on sources with that border, unless the
//! border is a constant. The same holds for rows.

use foldhash::{HashMap, HashSet};
use pixgraph_ir::{
    Axis, Body, Border, Extent, IdVec, Index, Instr, Map, PlaneId, Program, Read, ValueId,
};

use crate::lanes::is_paired;

pub(super) fn body_of(stage: PlaneId, program: &Program) -> &Body {
    program.planes[stage].body().expect("groups hold stages")
}

/// A place in a plane, from the pixel that a loop is at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct At {
    pub x: Index,
    pub y: Index,
    /// `Inside` unless it is needed.
    border: pixgraph_ir::ReadBorder,
}

impl At {
    pub(super) const HERE: Self = Self {
        x: Index::SAME,
        y: Index::SAME,
        border: Border::Inside,
    };

    /// Where a read lands when its stage is computed here, in a loop of this extent.
    pub(super) fn then(self, read: &Read, extent: Extent, program: &Program) -> Self {
        let either = |outer: Index, inner| if outer == Index::SAME { inner } else { outer };
        let (x, y) = (either(self.x, read.x), either(self.y, read.y));
        let whole = program.planes[read.plane].extent.rect();
        let footprint = Read { x, y, ..*read }.footprint(extent.rect(), program);
        let border = match self.border {
            _ if whole.union(footprint) == whole && (x, y) == (Index::SAME, Index::SAME) => {
                Border::Inside
            }
            Border::Inside if whole.union(footprint) == whole && x.map != Map::SAME => {
                Border::Inside
            }
            Border::Inside => read.border,
            outer => outer,
        };
        Self { x, y, border }
    }

    /// Whether the stage's value here follows from its sources by [`At::then`].
    pub(super) fn can_compute(self, stage: PlaneId, extent: Extent, program: &Program) -> bool {
        let plane = &program.planes[stage];
        let moves = |axis| {
            [self.x, self.y][axis as usize] != Index::SAME
                || extent.along(axis) > plane.extent.along(axis)
        };
        let follows = |read: &Read| {
            let source = &program.planes[read.plane];
            let paired =
                source.element == plane.element && is_paired(&Read { x: self.x, ..*read }, program);
            source.extent == plane.extent
                && (self.x.map == Map::SAME || paired)
                && Axis::BOTH
                    .into_iter()
                    .all(|axis| !moves(axis) || read.along(axis) == Index::SAME)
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
    program: &'a Program,
    members: &'a HashSet<PlaneId>,
    extent: Extent,
    body: Body,
    known: HashMap<Instr, ValueId>,
    values: HashMap<(PlaneId, At), ValueId>,
}

impl<'a> Inliner<'a> {
    pub(super) fn new(program: &'a Program, members: &'a HashSet<PlaneId>, extent: Extent) -> Self {
        let (body, known, values) = Default::default();
        Self {
            program,
            members,
            extent,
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
        let own = body_of(stage, self.program);
        let mut names = IdVec::<ValueId, ValueId>::default();
        for (id, &(mut instr)) in own.instrs.iter() {
            instr.operands_mut().iter_mut().for_each(|v| *v = names[*v]);
            if let Instr::Read(read) = &mut instr {
                let landing = at.then(read, self.extent, self.program);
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
