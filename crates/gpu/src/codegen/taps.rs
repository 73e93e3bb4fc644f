//! Weighted sums whose weights come from a table.

use pixgraph_ir::{Axis, Border, Element, Map, PlaneId, Taps, Type, Unary};

use super::{
    arithmetic::{Typed, register},
    block::Builder,
    coords::{At, Coord, Located},
    dag::{Node, Op},
    operation::{Operation, Ty},
    signature::Quantity,
};

/// A column of bytes that is one of the four taps of two neighbouring pixels.
#[derive(Clone, Copy)]
pub(super) struct Tapped {
    /// Where the two words that hold all four start.
    pub column: Node,
    /// The order that picks the four out of those words.
    pub order: Node,
    /// Which of the four this is.
    pub byte: i64,
}

impl Builder<'_, '_> {
    pub fn weighted_taps(&mut self, stage: PlaneId, taps: &Taps, at: At, ty: Type) -> Node {
        let n = taps.axis as usize;
        let place = self.locate(stage, &taps.first, at);
        let position = self.confined(at[n], stage, taps.axis);
        if let Some(count) = self.group.program.unrolled_taps(stage) {
            if count == 2 {
                self.pair_up(stage, taps, at[n]);
            }
            return self.unrolled_taps(taps, count as i64, place, position, ty);
        }
        let (count, position) = (
            self.word(Quantity::TapCount(taps.weights)),
            self.position(position),
        );
        let tap = self.dag.push(Ty::U32, Op::Counter, &[count, position]);
        let index = self.dag.apply(Operation::Mul, &[position, count]);
        let index = Coord::lone(self.dag.add(index, tap));
        let along = Coord {
            base: self.dag.add(place[n].at.base, tap),
            ..place[n].at
        };
        let operands = self.tap(taps, place, along, index, ty);
        let term = self.product(operands, taps);
        self.dag.push(register(ty), Op::Sum, &[tap, term])
    }

    fn unrolled_taps(
        &mut self,
        taps: &Taps,
        count: i64,
        place: [Located; 2],
        position: Coord,
        ty: Type,
    ) -> Node {
        let gain = self.group.program.taps[taps.weights].gain;
        let first = place[taps.axis as usize].at;
        let (base, step) = (
            self.dag.times(position.base, count),
            position.step * count as u32,
        );
        let index = Coord {
            base,
            offset: position.offset * count,
            step,
            run: 1,
        };
        let mut sum = self.dag.constant(register(ty), 0);
        for tap in (0..count).step_by(2) {
            let pair = [tap, tap + 1]
                .map(|tap| self.tap(taps, place, first.moved(tap), index.moved(tap), ty));
            sum = match pair.map(|[_, value]| self.dag.as_byte(value)) {
                [Some((word, n @ (0 | 2))), next]
                    if self.packs && next == Some((word, n + 1)) && gain.fits(Element::I16) =>
                {
                    let weights = self.dag.pack(&pair.map(|[weight, _]| weight), true);
                    self.dag.dot_pair(word, n / 2, weights, sum)
                }
                _ => pair.into_iter().fold(sum, |sum, operands| {
                    let term = self.product(operands, taps);
                    self.dag.apply(Operation::Add, &[sum, term])
                }),
            };
        }
        sum
    }

    /// Where two taps advance by at most 3 a pixel, those of two pixels lie within two aligned words.
    fn pair_up(&mut self, stage: PlaneId, taps: &Taps, x: Coord) {
        let (program, Map::Table(table)) = (self.group.program, taps.first.x.map) else {
            return;
        };
        let suits = taps.axis == Axis::X && taps.first.border == Border::Inside;
        if !(self.packs && suits && x.step.is_multiple_of(2) && program.advances_slowly(table)) {
            return;
        }
        let offset = i64::from(taps.first.x.offset);
        let starts = [x.offset & !1, x.offset | 1]
            .map(|at| self.map_alone(Map::Table(table), x.with_offset(at), stage, Axis::X));
        let [first, second] = starts.map(|start| self.position(start.moved(offset)));
        let column = self.dag.apply_to(Operation::And, first, !3);
        // A digit for each tap: where a pixel starts in the two words, and the byte after that.
        let starts_in_words =
            self.dag
                .combine(vec![(first, 0x11), (second, 0x1100), (column, -0x1111)]);
        let order = self.dag.plus(starts_in_words, 0x1010);
        for byte in 0..4 {
            self.tapped.insert(
                (starts[byte as usize / 2].base, offset + byte % 2),
                Tapped {
                    column,
                    order,
                    byte,
                },
            );
        }
    }

    /// The weight at `index` and the element at `along`, both of the sum's kind.
    fn tap(
        &mut self,
        taps: &Taps,
        mut place: [Located; 2],
        along: Coord,
        index: Coord,
        ty: Type,
    ) -> [Node; 2] {
        let read = &taps.first;
        if read.border == Border::Inside {
            self.note_inside(along, read.plane, taps.axis);
        }
        place[taps.axis as usize] = Located::loose(along);
        let read_as = self.group.program.sample_type(read.plane, read.border);
        let mut value = self.read(read, place, read_as);
        if ty == Type::Float && read_as != Type::Float {
            value = self.dag.unary(Unary::ToFloat, Typed(value, read_as), ty);
        }
        [
            self.entry(Quantity::Weights(taps.weights), index, ty == Type::Float),
            value,
        ]
    }

    fn product(&mut self, weight_and_value: [Node; 2], taps: &Taps) -> Node {
        // A float may be infinite, so a tap of weight 0 is left out. Adding +0 does that, since a sum that
        // starts at +0 is never -0.
        let product = self.dag.apply(Operation::Mul, &weight_and_value);
        if self.group.program.planes[taps.first.plane].ty != Type::Float {
            return product;
        }
        let zero = self.dag.constant(Ty::F32, 0);
        let is_left_out = self
            .dag
            .apply(Operation::Equal, &[weight_and_value[0], zero]);
        self.dag.select(is_left_out, zero, product)
    }
}
