//! Weighted sums whose weights come from a table.

use pixgraph_ir::{Border, PlaneId, Program, Taps, Type, Unary};

use super::{
    arithmetic::{Typed, register},
    block::Builder,
    coords::{At, Coord, Located},
    dag::{Node, Op, Ty},
    signature::Quantity,
};

/// Whether the count is that of a bilinear or bicubic filter, and so worth a kernel of its own. Any
/// other count is an argument, and its plane must be in memory.
pub(crate) fn is_unrolled(taps: &Taps, program: &Program) -> bool {
    matches!(program.taps[taps.weights].count, 2 | 4)
}

impl Builder<'_, '_> {
    pub fn weighted_taps(&mut self, stage: PlaneId, taps: &Taps, at: At, ty: Type) -> Node {
        let n = taps.axis as usize;
        let place = self.locate(stage, &taps.first, at);
        let position = self.clamped(at[n], stage, taps.axis);
        if is_unrolled(taps, self.group.program) {
            let count = self.group.program.taps[taps.weights].count as i64;
            let first = self.dag.times(position, count);
            let zero = self.dag.constant(register(ty), 0);
            return (0..count).fold(zero, |sum, tap| {
                let index = self.dag.plus(first, tap);
                let term = self.term(taps, place, place[n].at.moved(tap), index, ty);
                self.dag.apply("$0 + $1", &[sum, term])
            });
        }
        let count = self.word(Quantity::TapCount(taps.weights));
        let tap = self.dag.push(Ty::U32, Op::Counter, &[count, position]);
        let index = self.dag.apply("$0 * $1 + $2", &[position, count, tap]);
        let along = Coord {
            base: self.dag.add(place[n].at.base, tap),
            ..place[n].at
        };
        let term = self.term(taps, place, along, index, ty);
        self.dag.push(register(ty), Op::Sum, &[tap, term])
    }

    /// The element at `along`, times the weight at `index`.
    fn term(
        &mut self,
        taps: &Taps,
        mut place: [Located; 2],
        along: Coord,
        index: Node,
        ty: Type,
    ) -> Node {
        let (read, plane) = (&taps.first, &self.group.program.planes[taps.first.plane]);
        if read.border == Border::Inside {
            self.note_inside(along, read.plane, taps.axis);
        }
        place[taps.axis as usize] = Located::loose(along);
        let fill = read.border.fill(plane.element).map(Type::of_scalar);
        let read_as = fill.map_or(plane.ty, |fill| plane.ty.union(fill));
        let mut value = self.read(read, place, read_as);
        let weight = self.entry(Quantity::Weights(taps.weights), index, ty == Type::Float);
        if ty != Type::Float {
            return self.dag.apply("$0 * $1", &[weight, value]);
        }
        if read_as == Type::Float {
            // A sum that starts at +0 is never -0, so adding +0 is the same as leaving the tap out.
            return self.dag.apply("$0 == 0 ? 0 : $0 * $1", &[weight, value]);
        }
        value = self.dag.unary(Unary::ToFloat, Typed(value, read_as), ty);
        self.dag.apply("$0 * $1", &[weight, value])
    }
}
