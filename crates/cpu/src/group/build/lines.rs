//! Finds or makes the line that has a plane's rows in the form that a reader needs.

use std::borrow::Cow;

use pixgraph_ir::{
    Axis, Body, Border, Element, Extent, Gather, Index, Instr, PlaneId, Read, Scalar, Source,
    Table, TableId, Taps, Type, Unary, ValueId,
};

use super::{Builder, Input, Line, LineId, Store, Work};
use crate::{
    elements::table_bytes,
    group::alike::IN_ORDER,
    lanes::Finish,
    routines::{Course, Reorderer, Shuffle},
};

/// What a line is made from. The `usize` of a gather is the address of its body, which its values
/// belong to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Recipe {
    Copy(LineId, Option<Border>),
    Floats(LineId),
    Columns(LineId, Index, usize, Border),
    Taps(Taps, Finish, Extent),
    Table(Axis, Option<TableId>, usize),
    Coordinate(usize, ValueId),
    Gather(usize, Gather),
    Turned(PlaneId, [Course; 2], Extent),
}

impl Builder<'_> {
    pub(super) fn once(
        &mut self,
        recipe: Recipe,
        make: impl FnOnce(&mut Self) -> LineId,
    ) -> LineId {
        let line = (self.made.get(&recipe).copied()).unwrap_or_else(|| make(self));
        self.made.insert(recipe, line);
        line
    }

    pub(super) fn in_memory(&mut self, plane: PlaneId, channels: usize) -> LineId {
        let definition = &self.setting.plan.program().planes[plane];
        self.flow.lines.push(Line {
            extent: definition.extent,
            element: definition.element,
            channels,
            store: Store::Plane(plane),
        })
    }

    /// A line whose rows are runs of the plane's elements.
    pub(super) fn line_of(&mut self, plane: PlaneId) -> LineId {
        if let Some(&line) = self.planes.get(&plane) {
            return line;
        }
        let program = self.setting.plan.program();
        let line = match program.planes[plane].source {
            Source::Input { .. } if self.channels > 1 => self.interleaved(plane),
            Source::Input { .. } if !self.setting.packed_inputs => {
                let strided = self.in_memory(plane, 1);
                self.copy(strided)
            }
            Source::Input { input, .. } if program.inputs[input].channels > 1 => {
                self.split(plane, program.inputs[input]);
                self.planes[&plane]
            }
            _ => self.in_memory(plane, 1),
        };
        self.planes.insert(plane, line);
        line
    }

    /// The channels of an input that this plane stands for.
    fn interleaved(&mut self, plane: PlaneId) -> LineId {
        let program = self.setting.plan.program();
        let first = super::channels_with(plane, program).next().unwrap_or(plane);
        let line = self.in_memory(first, self.channels);
        let pixgraph_ir::Plane {
            extent, element, ..
        } = program.planes[plane];
        match self.orders[&plane] {
            IN_ORDER => line,
            order => self.add(
                Work::Reorder(Reorderer::new(
                    &order[..self.channels],
                    element.size(),
                    self.setting.isa,
                )),
                extent,
                vec![Input::pointwise(line)],
                &[element],
            )[0],
        }
    }

    fn split(&mut self, plane: PlaneId, input: pixgraph_ir::Input) {
        let pixgraph_ir::Input {
            extent,
            element,
            channels,
        } = input;
        let planes: Vec<_> = super::channels_with(plane, self.setting.plan.program()).collect();
        let shuffle = Shuffle::new(channels, element.size(), false, self.setting.isa);
        let interleaved = vec![Input::pointwise(self.in_memory(planes[0], channels))];
        let lines = self.add(
            Work::Split(shuffle),
            extent,
            interleaved,
            &vec![element; channels],
        );
        self.planes.extend(planes.into_iter().zip(lines));
    }

    fn copy(&mut self, line: LineId) -> LineId {
        let Line {
            extent, element, ..
        } = self.flow.lines[line];
        self.add(Work::Copy, extent, vec![Input::pointwise(line)], &[element])[0]
    }

    /// The same rows in buffers, with `wanted` beside them.
    fn buffered(&mut self, line: LineId, wanted: Border) -> LineId {
        if let Store::Buffered { border, .. } = &mut self.flow.lines[line].store
            && *border.get_or_insert(wanted) == wanted
        {
            return line;
        }
        // The first copy is shared for as long as its readers agree on the border.
        let key = self.flow.maker(line).map(|_| wanted);
        let copy = self.once(Recipe::Copy(line, key), |builder| builder.copy(line));
        self.buffered(copy, wanted)
    }

    /// The input, from a line that has its border beside it if a task of this size reads that far.
    pub(super) fn bordered(&mut self, input: Input, extent: Extent) -> Input {
        let footprint = input.footprint(extent.rect().x, self.setting.plan.program());
        if self.flow.lines[input.line]
            .extent
            .rect()
            .x
            .contains(footprint)
        {
            return input;
        }
        let line = self.buffered(input.line, input.border);
        Input { line, ..input }
    }

    /// A table, or else the coordinates themselves, as one row or one column.
    pub(super) fn table(&mut self, axis: Axis, table: Option<TableId>, len: usize) -> LineId {
        self.once(Recipe::Table(axis, table, len), |builder| {
            let counting = || Table::indices((0..len as i32).collect());
            let program = builder.setting.plan.program();
            let table = table.map_or_else(
                || Cow::Owned(counting()),
                |t| Cow::Borrowed(&program.tables[t]),
            );
            let (element, len) = (table.ty.narrowest(), table.values.len());
            let (extent, channels) = match axis {
                Axis::X => (Extent::new(len, 1), builder.channels),
                Axis::Y => (Extent::new(1, len), 1),
            };
            let store = Store::Table(table_bytes(&table.values, element, channels));
            builder.flow.lines.push(Line {
                extent,
                element,
                channels,
                store,
            })
        })
    }

    /// The plane's rows in a type that the resampling routines can turn into floats.
    pub(super) fn weighable(&mut self, plane: PlaneId, border: Border) -> (LineId, Border) {
        let line = self.line_of(plane);
        let Line {
            extent, element, ..
        } = self.flow.lines[line];
        if !matches!(
            element,
            Element::U32 | Element::U64 | Element::I64 | Element::F16
        ) {
            return (line, border);
        }
        let floats = self.once(Recipe::Floats(line), |builder| {
            let (mut body, ty) = (Body::default(), Type::of(element));
            let (x, y, border) = (Index::SAME, Index::SAME, Border::Inside);
            let read = body.instrs.push(Instr::Read(Read {
                plane,
                x,
                y,
                border,
            }));
            body.types.push(ty);
            if !element.is_float() {
                body.instrs.push(Instr::Unary(Unary::ToFloat, read));
                body.types.push(Type::Float);
            }
            builder.buffer(&body, extent, &[(body.result(), Element::F32)])[0]
        });
        match border {
            Border::Constant(Scalar::Int(value)) => {
                (floats, Border::Constant(Scalar::Float(value as f32)))
            }
            _ => (floats, border),
        }
    }
}
