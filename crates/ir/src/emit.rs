//! Builds the body of one stage.

use std::cell::RefCell;

use foldhash::HashMap;

use crate::{
    Axis, Body, Border, Gather, IdVec, Index, Instr, Operand, PlaneId, Program, Read, ReadBorder,
    Scalar, TableId, Taps, TapsId, Type, UniformId, Value, ValueId, typing::type_of,
};

/// Collects the instructions of a stage. Equal instructions are emitted once.
///
/// Arithmetic is on [`Value`]. A misuse, such as adding a float to an integer, is a bug and panics.
pub struct Emit {
    pub(crate) program: RefCell<Program>,
    body: RefCell<Body>,
    known: RefCell<HashMap<Instr, ValueId>>,
}

impl Emit {
    pub(crate) fn new(program: Program) -> Self {
        let (body, known) = Default::default();
        Self {
            program: RefCell::new(program),
            body,
            known,
        }
    }

    pub(crate) fn push(&self, instr: Instr) -> Value<'_> {
        let mut body = self.body.borrow_mut();
        let id = *self.known.borrow_mut().entry(instr).or_insert_with(|| {
            let ty = type_of(&instr, &body.types, &self.program.borrow());
            body.types.push(ty);
            body.instrs.push(instr)
        });
        Value { emit: self, id }
    }

    fn border_of(&self, plane: PlaneId, border: Border) -> ReadBorder {
        border.map(|value| self.program.borrow_mut().fill_uniform(plane, value))
    }

    pub(crate) fn type_of(&self, id: ValueId) -> Type {
        self.body.borrow().types[id]
    }

    /// The instructions that `result` needs, and the program that was lent.
    pub(crate) fn finish(self, result: ValueId) -> (Program, Body) {
        let all = self.body.into_inner();
        let mut used = all.instrs.map(|_| false);
        used[result] = true;
        for (id, instr) in all.instrs.iter().rev() {
            if used[id] {
                instr.operands().iter().for_each(|&v| used[v] = true);
            }
        }
        let mut renamed: IdVec<ValueId, ValueId> = all.instrs.ids().collect();
        let mut body = Body::default();
        for id in all.instrs.ids().filter(|&id| used[id]) {
            let mut instr = all.instrs[id];
            for operand in instr.operands_mut() {
                *operand = renamed[*operand];
            }
            renamed[id] = body.instrs.push(instr);
            body.types.push(all.types[id]);
        }
        (self.program.into_inner(), body)
    }

    /// A number that is part of the kernel. Sizes and parameters are [uniforms](Self::uniform).
    pub fn constant<'e>(&'e self, value: impl Operand<'e>) -> Value<'e> {
        value.into_value(self)
    }

    pub(crate) fn scalar(&self, value: Scalar) -> Value<'_> {
        self.push(Instr::Const(value))
    }

    /// A number that is given at run time.
    pub fn uniform(&self, uniform: UniformId) -> Value<'_> {
        self.push(Instr::Uniform(uniform))
    }

    /// The pixel's column or row. It needs 32-bit lanes; a mask from [`Emit::along`] does not.
    pub fn position(&self, axis: Axis) -> Value<'_> {
        self.push(Instr::Position(axis))
    }

    /// The entry of `table` at the pixel's column or row.
    pub fn along(&self, axis: Axis, table: TableId) -> Value<'_> {
        self.push(Instr::Along(axis, table))
    }

    /// The element at the same place in a plane of at least this size.
    pub fn read(&self, plane: PlaneId) -> Value<'_> {
        self.read_at(plane, Index::SAME, Index::SAME, Border::Inside)
    }

    /// The element at a fixed offset in a plane of this size.
    pub fn read_near(&self, plane: PlaneId, dx: i32, dy: i32, border: Border) -> Value<'_> {
        self.read_at(plane, Index::near(dx), Index::near(dy), border)
    }

    /// The element at mapped coordinates.
    pub fn read_at(&self, plane: PlaneId, x: Index, y: Index, border: Border) -> Value<'_> {
        self.push(Instr::Read(Read {
            plane,
            x,
            y,
            border: self.border_of(plane, border),
        }))
    }

    /// The weighted sum of the elements from `starts[p]` onwards, along `axis`. See [`Taps`].
    pub fn taps(
        &self,
        plane: PlaneId,
        axis: Axis,
        (starts, weights): (TableId, TapsId),
        border: Border,
    ) -> Value<'_> {
        let start = crate::Map::Table(starts).into();
        let (x, y) = match axis {
            Axis::X => (start, Index::SAME),
            Axis::Y => (Index::SAME, start),
        };
        let first = Read {
            plane,
            x,
            y,
            border: self.border_of(plane, border),
        };
        self.push(Instr::Taps(Taps {
            first,
            axis,
            weights,
        }))
    }

    /// The element at the column and row `at`, moved by `offset`.
    pub fn gather<'e>(
        &'e self,
        plane: PlaneId,
        at: [Value<'e>; 2],
        offset: [i32; 2],
        border: Border,
    ) -> Value<'e> {
        self.push(Instr::Gather(Gather {
            plane,
            at: at.map(|value| value.id),
            offset,
            border: self.border_of(plane, border),
        }))
    }

    /// The entry at `index` of a plane that has one row, and is known to be long enough.
    pub fn look_up<'e>(&'e self, plane: PlaneId, index: Value<'e>) -> Value<'e> {
        self.gather(plane, [index, self.constant(0)], [0, 0], Border::Inside)
    }
}
