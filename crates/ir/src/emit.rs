//! Builds the body of one stage.

use std::cell::{Cell, RefCell};

use foldhash::HashMap;

use crate::{
    Axis, Body, Border, Gather, Id, IdVec, Index, Instr, Operand, PlaneId, Program, Range, Read,
    ReadBorder, Scalar, TableId, Taps, TapsId, Type, UniformId, Value, ValueId, typing::type_of,
};

/// Collects the instructions of a stage. Equal instructions are emitted once.
///
/// Arithmetic is on [`Value`]. A misuse, such as adding a float to an integer, is a bug and panics.
pub struct Emit {
    program: RefCell<Program>,
    scratch: RefCell<Box<Scratch>>,
}

/// The memory in which a body is built. Lowering runs for every new size, so each thread reuses its own.
#[derive(Default)]
struct Scratch {
    body: Body,
    known: HashMap<Instr, ValueId>,
    /// For each value that the result needs, its id in the finished body.
    names: Vec<Option<ValueId>>,
}

thread_local!(static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });

/// After a longer body the scratch is dropped, since clearing it would slow every short one.
const MOST_KEPT_INSTRS: usize = 256;

impl Emit {
    pub(crate) fn new(program: Program) -> Self {
        Self {
            program: RefCell::new(program),
            scratch: RefCell::new(SCRATCH.take().unwrap_or_default()),
        }
    }

    pub(crate) fn push(&self, instr: Instr) -> Value<'_> {
        let Scratch { body, known, .. } = &mut **self.scratch.borrow_mut();
        let id = *known.entry(instr).or_insert_with(|| {
            let ty = type_of(&instr, &body.types, &self.program.borrow());
            body.types.push(ty);
            body.instrs.push(instr)
        });
        Value { emit: self, id }
    }

    fn border_of(&self, plane: PlaneId, border: Border) -> ReadBorder {
        border.map(|value| self.program.borrow_mut().fill_uniform(plane, value))
    }

    #[inline]
    pub(crate) fn type_of(&self, id: ValueId) -> Type {
        self.scratch.borrow().body.types[id]
    }

    pub(crate) fn narrow(&self, id: ValueId, range: Range) {
        let ty = &mut self.scratch.borrow_mut().body.types[id];
        let own = ty.range().expect("only integers have a range");
        *ty = Type::Int(Range::new(range.clamp(own.min), range.clamp(own.max)));
    }

    /// The instructions that `results` need, and the program that was lent. They get their ids in that body.
    pub(crate) fn finish(self, results: &mut [ValueId]) -> (Program, Body) {
        let mut scratch = self.scratch.into_inner();
        let Scratch {
            body: all,
            known,
            names,
        } = &mut *scratch;
        names.resize(all.instrs.len(), None);
        results
            .iter()
            .for_each(|&result| names[result.index()] = Some(result));
        for (id, instr) in all.instrs.iter().rev() {
            if names[id.index()].is_some() {
                (instr.operands().iter()).for_each(|&v| names[v.index()] = Some(v));
            }
        }
        let len = names.iter().flatten().count();
        let mut body = Body {
            instrs: IdVec::with_capacity(len),
            types: IdVec::with_capacity(len),
        };
        for (id, &(mut instr)) in all.instrs.iter() {
            if names[id.index()].is_some() {
                for operand in instr.operands_mut() {
                    *operand = names[operand.index()].expect("an operand is needed");
                }
                names[id.index()] = Some(body.instrs.push(instr));
                body.types.push(all.types[id]);
            }
        }
        for result in results {
            *result = names[result.index()].expect("a result is needed");
        }
        if names.len() <= MOST_KEPT_INSTRS {
            all.instrs.clear();
            all.types.clear();
            known.clear();
            names.clear();
            SCRATCH.set(Some(scratch));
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
