//! Finds or makes the line that has a plane's rows in the form that a reader needs.

use pixgraph_ir::{
    Axis, Body, Element, Gather, Index, Instr, PlaneId, ReadBorder, Source, TableId, Taps, TapsId,
    Type, Unary, ValueId,
};

use super::Builder;
use crate::{
    group::{
        compile::alike::IN_ORDER,
        flow::{Input, Length, Line, LineId, Size, Store, Work},
    },
    lanes::Finish,
    place::channels_with,
    routines::{Reorderer, Shuffle},
};

/// What a line is made from. Readers who ask for the same recipe share the line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Recipe {
    Copy(LineId, Option<ReadBorder>),
    Floats(LineId),
    Columns(LineId, Index, Length, ReadBorder),
    Taps(Taps, Finish, Size),
    Table(Axis, Option<TableId>, Size),
    /// A `ValueId` means something only within its body, so this and `Gather` also hold the address of that.
    Coordinate(usize, ValueId),
    Gather(usize, Gather),
    Transposed(PlaneId, [Index; 2], Size),
}

impl Builder<'_> {
    /// The line of a recipe. Only the first call makes it.
    pub(super) fn once(
        &mut self,
        recipe: Recipe,
        make: impl FnOnce(&mut Self) -> LineId,
    ) -> LineId {
        let line = (self.made.get(&recipe).copied()).unwrap_or_else(|| make(self));
        self.made.insert(recipe, line);
        line
    }

    /// A new line for so many interleaved channels of an input, an output or a scratch buffer.
    pub(super) fn plane_line(&mut self, plane: PlaneId, channels: usize) -> LineId {
        self.flow.lines.push(Line {
            size: self.cx.size(plane),
            element: self.cx.program.planes[plane].element,
            channels,
            store: Store::Plane(plane),
        })
    }

    /// A line for a plane, with no gaps between the pixels of a row.
    pub(super) fn line_of(&mut self, plane: PlaneId) -> LineId {
        if let Some(&line) = self.planes.get(&plane) {
            return line;
        }
        let program = self.cx.program;
        let line = match program.planes[plane].source {
            Source::Input { .. } if self.channels > 1 => self.interleaved(plane),
            Source::Input { .. } if !self.cx.packed_inputs => {
                let strided = self.plane_line(plane, 1);
                self.pointwise(Work::Copy, strided)
            }
            Source::Input { input, .. } if program.inputs[input].interleaved() > 1 => {
                self.split(plane);
                self.planes[&plane]
            }
            _ => self.plane_line(plane, 1),
        };
        self.planes.insert(plane, line);
        line
    }

    /// All channels of an input, in the order in which the group's channels read them.
    fn interleaved(&mut self, plane: PlaneId) -> LineId {
        let first = channels_with(plane, self.cx.program)
            .next()
            .unwrap_or(plane);
        let line = self.plane_line(first, self.channels);
        match self.orders[&plane] {
            IN_ORDER => line,
            order => {
                let size = self.flow.lines[line].element.size();
                let reorderer = Reorderer::new(&order[..self.channels], size, self.cx.isa);
                self.pointwise(Work::Reorder(reorderer), line)
            }
        }
    }

    /// Gives each channel of this plane's input a line of its own.
    fn split(&mut self, plane: PlaneId) {
        let planes: Vec<_> = channels_with(plane, self.cx.program).collect();
        let (element, channels) = (self.cx.program.planes[plane].element, planes.len());
        let work = Work::Split(Shuffle::new(channels, element.size(), false, self.cx.isa));
        let inputs = vec![Input::pointwise(self.plane_line(planes[0], channels))];
        let lines = self.add_task(work, self.cx.size(plane), inputs, &vec![element; channels]);
        self.planes.extend(planes.into_iter().zip(lines));
    }

    /// The result of a routine that keeps the size and the type of a line.
    fn pointwise(&mut self, work: Work, line: LineId) -> LineId {
        let Line { size, element, .. } = self.flow.lines[line];
        self.add_task(work, size, vec![Input::pointwise(line)], &[element])[0]
    }

    /// The same rows in a ring buffer, with the `wanted` border beside them.
    fn with_border(&mut self, line: LineId, wanted: ReadBorder) -> LineId {
        if let Store::Ring { border, .. } = &mut self.flow.lines[line].store
            && *border.get_or_insert(wanted) == wanted
        {
            return line;
        }
        // A plane gets one copy, which takes the first border. Each further border needs a copy of that.
        let recipe = Recipe::Copy(line, self.flow.maker(line).map(|_| wanted));
        let copy = self.once(recipe, |builder| builder.pointwise(Work::Copy, line));
        self.with_border(copy, wanted)
    }

    /// The input, from a line with a border if a task of this width reads past the line's sides.
    pub(super) fn bordered(&mut self, input: Input, taps: Option<TapsId>, width: Length) -> Input {
        let source = self.flow.lines[input.line].size.width;
        if (self.cx).window_stays_inside(input.x, (input.columns, taps), width, source) {
            return input;
        }
        let line = self.with_border(input.line, input.border);
        Input { line, ..input }
    }

    /// A table, or else the coordinates themselves, for a loop of this size.
    pub(super) fn table_line(&mut self, axis: Axis, table: Option<TableId>, size: Size) -> LineId {
        self.once(Recipe::Table(axis, table, size), |builder| {
            let tables = &builder.cx.program.tables;
            builder.flow.lines.push(Line {
                size,
                element: table.map_or(Element::I32, |table| tables[table].ty.narrowest()),
                channels: if axis == Axis::X { builder.channels } else { 1 },
                store: Store::Table(axis, table),
            })
        })
    }

    /// A line for a plane, in a type that the resampling routines take.
    pub(super) fn resampling_source(&mut self, plane: PlaneId) -> LineId {
        use Element::{F16, F32, I64, U32, U64};
        let line = self.line_of(plane);
        let Line { size, element, .. } = self.flow.lines[line];
        if !matches!(element, U32 | U64 | I64 | F16) {
            return line;
        }
        self.once(Recipe::Floats(line), |builder| {
            let mut body = Body::copy_of(plane, Type::of(element));
            if !element.is_float() {
                body.instrs
                    .push(Instr::Unary(Unary::ToFloat, body.result()));
                body.types.push(Type::Float);
            }
            builder.in_rings(&body, size, &[(body.result(), F32)])[0]
        })
    }
}
