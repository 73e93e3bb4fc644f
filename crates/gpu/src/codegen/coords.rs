//! Symbolic coordinates, and how a read maps them.

use pixgraph_ir::{Axis, Border, Map, PlaneId, Read};

use super::{
    block::{Builder, Path},
    dag::Node,
    operation::{Operation, Sign, Ty},
    signature::Quantity,
};

/// A run-time base plus a fixed offset. Values are shared between coordinates that are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Coord {
    pub base: Node,
    pub offset: i64,
    /// The base is a multiple of this.
    pub step: u32,
    /// How many consecutive coordinates the block covers from the base.
    pub run: u32,
}

/// A column and a row.
pub(super) type At = [Coord; 2];

impl Coord {
    /// A coordinate of which nothing is known.
    pub fn lone(base: Node) -> Self {
        Self {
            base,
            offset: 0,
            step: 1,
            run: 1,
        }
    }

    pub fn moved(self, by: i64) -> Self {
        self.with_offset(self.offset + by)
    }

    pub fn with_offset(self, offset: i64) -> Self {
        Self { offset, ..self }
    }
}

/// The step of a scaled base, if scaling the base and the offset apart is exact and leaves a dense window.
pub(crate) fn scaled_step(step: u32, times: u32, over: u32) -> Option<u32> {
    let scaled = step
        .checked_mul(times)
        .filter(|&scaled| (1..=16).contains(&times) && scaled <= 1024)?;
    scaled.is_multiple_of(over).then_some(scaled / over)
}

impl Builder<'_, '_> {
    pub fn position(&mut self, at: Coord) -> Node {
        self.dag.plus(at.base, at.offset)
    }

    pub fn length(&mut self, plane: PlaneId, axis: Axis) -> Node {
        self.word(Quantity::Length(self.group.length_owner(plane, axis), axis))
    }

    pub fn note_inside(&mut self, at: Coord, plane: PlaneId, axis: Axis) {
        let length = self.length(plane, axis);
        self.inside.insert((at.base, at.offset, length));
    }

    pub fn is_inside(&mut self, at: Coord, plane: PlaneId, axis: Axis) -> bool {
        let length = self.length(plane, axis);
        self.path == Path::Interior || self.inside.contains(&(at.base, at.offset, length))
    }

    /// A coordinate that is safe to use as an index: `at`, wherever its value matters.
    pub fn confined(&mut self, at: Coord, plane: PlaneId, axis: Axis) -> Coord {
        if self.is_inside(at, plane, axis) {
            return at;
        }
        let operands = [self.position(at), self.length(plane, axis)];
        Coord::lone(self.dag.apply(Operation::Replicate, &operands))
    }

    /// Where a read of `reader` at `at` lands, before any border applies.
    pub fn locate(&mut self, reader: PlaneId, read: &Read, at: At) -> [Located; 2] {
        Axis::BOTH.map(|axis| {
            let (index, from) = (read.along(axis), at[axis as usize]);
            let whole = self.map_whole(index.map, from);
            let mapped = whole.unwrap_or_else(|| self.map_alone(index.map, from, reader, axis));
            let from_inside = whole.is_none() || self.is_inside(from.with_offset(0), reader, axis);
            let anchored = from_inside && self.group.program.keeps_anchor(reader, read, axis);
            if anchored {
                self.note_inside(mapped.with_offset(0), read.plane, axis);
            }
            let at = mapped.moved(index.offset.into());
            if whole.is_none() && read.border == Border::Inside {
                self.note_inside(at, read.plane, axis);
            }
            Located { at, anchored }
        })
    }

    /// Maps the base and the offset apart, so that neighbours still share a base.
    fn map_whole(&mut self, map: Map, from: Coord) -> Option<Coord> {
        match map {
            Map::SAME => Some(from),
            Map::Scaled { times, over } => {
                let step = scaled_step(from.step, times, over)?;
                let mut base = self.dag.times(from.base, times.into());
                if over > 1 {
                    base =
                        (self.dag).apply_to(Operation::Quotient(Sign::Signed), base, over.into());
                }
                let offset = (from.offset * i64::from(times)).div_euclid(over.into());
                Some(Coord {
                    base,
                    offset,
                    step,
                    run: (from.run * times).div_ceil(over).min(1024),
                })
            }
            Map::Shifted { origin, reversed } => {
                let origin = self.word(Quantity::Uniform(origin, 0));
                let (operation, offset) = if reversed {
                    (Operation::Sub, -from.offset)
                } else {
                    (Operation::Add, from.offset)
                };
                Some(Coord {
                    base: self.dag.apply(operation, &[origin, from.base]),
                    offset,
                    step: 1,
                    run: from.run,
                })
            }
            Map::Table(_) => None,
        }
    }

    /// Maps one coordinate to a base of its own.
    pub fn map_alone(&mut self, map: Map, from: Coord, reader: PlaneId, axis: Axis) -> Coord {
        let from = self.confined(from, reader, axis);
        Coord::lone(match map {
            Map::Table(table) => self.entry(Quantity::Table(table), from, false),
            Map::Scaled { times, over } => {
                let (operands, quotient) = (
                    [self.position(from), self.dag.int(times)],
                    Operation::Quotient(Sign::Unsigned),
                );
                if times < 256 {
                    let product = self.dag.apply(Operation::Mul, &operands);
                    self.dag.apply_to(quotient, product, over.into())
                } else {
                    let product = self.dag.apply(Operation::WideProduct, &operands);
                    let over = self.dag.constant(Ty::U64, over.into());
                    let wide = self.dag.apply(quotient, &[product, over]);
                    self.dag.apply(Operation::Narrow, &[wide])
                }
            }
            Map::Shifted { .. } => unreachable!("a shift always maps a whole block"),
        })
    }
}

/// Where a read lands along one axis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Located {
    pub at: Coord,
    /// Whether the base is inside the plane, and a read that matters is outside by at most its reach.
    pub anchored: bool,
}

impl Located {
    pub fn loose(at: Coord) -> Self {
        Self {
            at,
            anchored: false,
        }
    }
}
