//! Builds the values of one block, from its stores back to its loads.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use pixgraph_ir::{Axis, Body, Element, IdVec, Instr, PlaneId, Type, UniformId, ValueId};

use super::{
    Dialect, Group, Signature, Style,
    arithmetic::{Typed, register},
    borders::Extended,
    coords::{At, Coord},
    dag::{Dag, Node, Op, Ty},
    packed::{Sums, weighted_sums},
    signature::Quantity,
};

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
    pub extended: HashMap<Extended, Node>,
    samples: HashMap<(PlaneId, At), Node>,
    sums: HashMap<PlaneId, Rc<Sums>>,
}

impl<'a, 'g> Builder<'a, 'g> {
    pub fn build(
        group: &'g Group<'g>,
        block: [u32; 2],
        path: Path,
        dialect: &Dialect,
        signature: &'a mut Signature<'g>,
    ) -> Dag {
        let packs = dialect.style == Style::Packed;
        let (dag, inside, extended, samples, sums) = Default::default();
        let mut this = Self {
            group,
            signature,
            dag,
            path,
            packs,
            inside,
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

    fn evaluate(&mut self, stage: PlaneId, at: At) -> Node {
        let body = self.group.body(stage);
        let sums = self.packs.then(|| {
            self.sums
                .entry(stage)
                .or_insert_with(|| weighted_sums(body).into())
                .clone()
        });
        let mut values = IdVec::<ValueId, Node>::default();
        for value in body.instrs.ids() {
            let terms = sums.iter().flat_map(|sums| &sums[value]);
            let terms: Vec<_> = terms
                .map(|&(term, weight)| (values[term], weight))
                .collect();
            let node = self
                .dag
                .dot_products(&terms)
                .unwrap_or_else(|| self.instr(stage, at, body, value, &values));
            values.push(node);
        }
        values[body.result()]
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
                let index = self.clamped(at[axis as usize], stage, axis);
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
                self.gather(&gather, place, ty)
            }
            Instr::Unary(op, a) => self.dag.unary(op, typed(a), ty),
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
            Instr::Fma(three) => self.dag.apply("fma($0, $1, $2)", &three.map(|v| values[v])),
        }
    }

    fn uniform(&mut self, uniform: UniformId, ty: Type) -> Node {
        let low = self.word(Quantity::Uniform(uniform, 0));
        match register(ty) {
            Ty::F32 => self.dag.text(Ty::F32, "as_float($0)", &[low]),
            Ty::U64 => {
                let high = self.word(Quantity::Uniform(uniform, 1));
                self.dag.text(Ty::U64, "upsample($0, $1)", &[high, low])
            }
            Ty::U32 | Ty::Bool => low,
        }
    }

    /// A number of a table in the constants.
    pub fn entry(&mut self, table: Quantity, index: Node, is_float: bool) -> Node {
        let operands = [self.word(table), index];
        match is_float {
            true => self
                .dag
                .text(Ty::F32, "as_float(constants[$0 + $1])", &operands),
            false => self.dag.apply("constants[$0 + $1]", &operands),
        }
    }
}
