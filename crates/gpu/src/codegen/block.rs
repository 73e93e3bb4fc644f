//! Builds the values of one block, from its stores back to its loads.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use pixgraph_ir::{Axis, Binary, Body, Element, IdVec, Instr, PlaneId, Type, UniformId, ValueId};

use super::{
    Group, Signature,
    arithmetic::{Typed, register},
    borders::Extended,
    coords::{At, Coord},
    dag::{Dag, Node, Op},
    operation::{Operation, Ty},
    packed::Halfwise,
    signature::Quantity,
    sums::{Sums, weighted_sums},
    taps::Tapped,
};
use crate::Style;

/// Which blocks the code is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Path {
    /// Those whose every read is inside its plane.
    Interior,
    /// Any. It also evaluates stages outside their planes, where the values are never used. So every
    /// address is clamped, and no operation may be undefined for any bits.
    Edge,
}

pub(super) struct Builder<'a, 'g> {
    pub group: &'g Group<'g>,
    pub signature: &'a mut Signature<'g>,
    pub dag: Dag,
    pub path: Path,
    pub packs: bool,
    /// Coordinates, as a base and an offset, that are known to be from 0 to below a length.
    pub inside: HashSet<(Node, i64, Node)>,
    /// Columns, as a base and an offset, whose bytes are loaded together with their neighbours'.
    pub tapped: HashMap<(Node, i64), Tapped>,
    pub extended: HashMap<Extended, Node>,
    samples: HashMap<(PlaneId, At), Node>,
    sums: HashMap<PlaneId, Rc<Sums>>,
}

impl<'a, 'g> Builder<'a, 'g> {
    pub fn build(
        group: &'g Group<'g>,
        block: [u32; 2],
        path: Path,
        style: Style,
        signature: &'a mut Signature<'g>,
    ) -> Dag {
        let packs = style == Style::Packed;
        let (dag, inside, tapped, extended, samples, sums) = Default::default();
        let mut this = Self {
            group,
            signature,
            dag,
            path,
            packs,
            inside,
            tapped,
            extended,
            samples,
            sums,
        };
        let origin = Axis::BOTH.map(|axis| {
            let (base, size) = (
                this.dag.push(Ty::U32, Op::Origin(axis), &[]),
                block[axis as usize],
            );
            let origin = Coord {
                base,
                offset: 0,
                step: size,
                run: size,
            };
            this.note_inside(origin, group.stored[0], axis);
            origin
        });
        // Row by row, so that only the rows under the window are live.
        for row in 0..block[1] {
            this.store_row([origin[0], origin[1].moved(row.into())]);
        }
        this.dag
    }

    pub fn word(&mut self, quantity: Quantity) -> Node {
        let word = self.signature.word(quantity);
        self.dag.push(Ty::U32, Op::Word(word), &[])
    }

    /// The element of a plane at a place, with no regard to borders.
    pub fn sample(&mut self, plane: PlaneId, at: At) -> Typed {
        let ty = self.group.program.planes[plane].ty;
        let node = match self.samples.get(&(plane, at)) {
            Some(&node) => node,
            None if self.group.computes(plane) => self.evaluate(plane, at),
            None => self.load(plane, at),
        };
        self.samples.insert((plane, at), node);
        Typed(node, ty)
    }

    /// A stage at one place. Its neighbour is evaluated beside it, if they can share instructions.
    fn evaluate(&mut self, stage: PlaneId, [x, y]: At) -> Node {
        let body = self.group.body(stage);
        let places = match x.run > 1 && self.group.is_paired(stage) {
            true => vec![
                [x.with_offset(x.offset & !1), y],
                [x.with_offset(x.offset | 1), y],
            ],
            false => vec![[x, y]],
        };
        let sums = self.packs.then(|| {
            self.sums
                .entry(stage)
                .or_insert_with(|| weighted_sums(body).into())
                .clone()
        });
        let mut pixels = vec![IdVec::<ValueId, Node>::default(); places.len()];
        for value in body.instrs.ids() {
            if let ([even, odd], Some(step)) = (&mut pixels[..], Halfwise::of(body, value)) {
                let [low, high] = self
                    .dag
                    .halfwise(step, step.operands.map(|v| [even[v], odd[v]]));
                even.push(low);
                odd.push(high);
                continue;
            }
            for (values, &at) in pixels.iter_mut().zip(&places) {
                let packed = sums.as_ref().and_then(|sums| {
                    (self.dag.packed_sum(body, &sums[value], values))
                        .or_else(|| self.dag.uniform_sum(body, sums, value, values))
                });
                values.push(packed.unwrap_or_else(|| self.instr(stage, at, body, value, values)));
            }
        }
        let results = places
            .iter()
            .zip(&pixels)
            .map(|(&at, values)| ((stage, at), values[body.result()]));
        self.samples.extend(results);
        self.samples[&(stage, [x, y])]
    }

    fn instr(
        &mut self,
        stage: PlaneId,
        at: At,
        body: &Body,
        value: ValueId,
        values: &IdVec<ValueId, Node>,
    ) -> Node {
        let (ty, typed) = (body.types[value], |v: ValueId| {
            Typed(values[v], body.types[v])
        });
        match body.instrs[value] {
            Instr::Const(value) => self.dag.scalar(value, ty),
            Instr::Uniform(uniform) => self.uniform(uniform, ty),
            Instr::Position(axis) => self.position(at[axis as usize]),
            Instr::Along(axis, table) => {
                let index = self.confined(at[axis as usize], stage, axis);
                let entry = self.entry(Quantity::Table(table), index, ty == Type::Float);
                self.dag.resize(Typed(entry, Type::of(Element::I32)), ty)
            }
            Instr::Read(read) => {
                let place = self.locate(stage, &read, at);
                self.read(&read, place, ty)
            }
            Instr::Taps(taps) => self.weighted_taps(stage, &taps, at, ty),
            Instr::Gather(gather) => {
                let place = gather
                    .at
                    .map(|v| self.dag.resize(typed(v), Type::of(Element::I32)));
                let place = place.map(|at| self.dag.for_ordering(at));
                self.gather(&gather, place, ty)
            }
            Instr::Unary(op, a) => self.dag.unary(op, typed(a), ty),
            // Other stages may use this product in many sums, and it should still be computed once.
            Instr::Binary(Binary::Mul, both)
                if self.packs && value == body.result() && register(ty) == Ty::U32 =>
            {
                let [a, b] = both.map(|v| self.dag.resize(typed(v), ty));
                let zero = self.word(Quantity::Zero);
                self.dag.apply(Operation::SharedProduct, &[a, b, zero])
            }
            Instr::Binary(op, both) => {
                let packed = self
                    .packs
                    .then(|| self.dag.bytewise(op, both.map(|v| values[v])));
                packed
                    .flatten()
                    .unwrap_or_else(|| self.dag.binary(op, both.map(typed), ty))
            }
            Instr::Compare(op, both) => self.dag.compare(op, both.map(typed)),
            Instr::Select([condition, yes, no]) => {
                let [yes, no] = [yes, no].map(|v| self.dag.resize(typed(v), ty));
                self.dag.select(values[condition], yes, no)
            }
            Instr::Fma(three) => self.dag.apply(Operation::Fma, &three.map(|v| values[v])),
        }
    }

    pub fn uniform(&mut self, uniform: UniformId, ty: Type) -> Node {
        let low = self.word(Quantity::Uniform(uniform, 0));
        match register(ty) {
            Ty::F32 => self.dag.apply(Operation::FloatOfBits, &[low]),
            Ty::U64 => {
                let high = self.word(Quantity::Uniform(uniform, 1));
                self.dag.apply(Operation::Concatenate, &[high, low])
            }
            Ty::U32 | Ty::Bool => low,
        }
    }
}
