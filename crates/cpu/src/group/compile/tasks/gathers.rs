//! Chooses the routine for a gather: a look-up table, a transposition, or a fetch from any coordinates.

use std::collections::BTreeMap;

use pixgraph_ir::{Axis, Binary, Body, Element, Gather, Index, Instr, Map, Source, ValueId};

use super::{Builder, leaves::Load, lines::Recipe};
use crate::{
    group::{
        flow::{Input, LineId, Size, Work},
        fusion::is_look_up,
    },
    place::channels_with,
    routines::{Gatherer, Tap},
};

impl Builder<'_> {
    /// The line that has a gather's values, and how a loop takes them from it.
    pub(super) fn gather(&mut self, gather: Gather, body: &Body, size: Size) -> (LineId, Load) {
        let recipe = Recipe::Gather(std::ptr::from_ref(body).addr(), gather);
        if !self.made.contains_key(&recipe) {
            let special = self.look_up(gather, body, size);
            match special.or_else(|| self.transpose(gather, body, size)) {
                Some(line) => _ = self.made.insert(recipe, line),
                None => self.gather_anywhere(gather, body, size),
            }
        }
        let load = self.fields.get(&recipe).copied();
        (self.made[&recipe], load.unwrap_or(Load::Each))
    }

    /// Adds one task that fetches every neighbour and channel that the body takes at these coordinates.
    fn gather_anywhere(&mut self, gather: Gather, body: &Body, size: Size) {
        let owner = std::ptr::from_ref(body).addr();
        let coordinates = gather.at.map(|value| Recipe::Coordinate(owner, value));
        if !coordinates.iter().all(|own| self.made.contains_key(own)) {
            let lines = self.in_rings(body, size, &gather.at.map(|value| (value, Element::I32)));
            self.made.extend(coordinates.into_iter().zip(lines));
        }
        let inputs = coordinates.map(|recipe| Input::pointwise(self.made[&recipe]));

        let program = self.cx.program;
        let planes: Vec<_> = channels_with(gather.plane, program).collect();
        let related = body
            .instrs
            .values()
            .iter()
            .filter_map(|instr| match *instr {
                Instr::Gather(other) if (other.at, other.border) == (gather.at, gather.border) => {
                    let [dx, dy] = other.offset;
                    let channel = planes.iter().position(|&plane| plane == other.plane)?;
                    Some((Tap { dy, dx, channel }, Recipe::Gather(owner, other)))
                }
                _ => None,
            });
        let related: BTreeMap<_, _> = related.collect();
        let taps: Vec<_> = related.keys().copied().collect();
        // Only the layout of its results is used here, which does not depend on sizes or values.
        let gatherer = Gatherer::new(planes[0], gather.border, &taps, program, self.cx.isa);
        let elements = vec![gatherer.stored; gatherer.rows()];
        let work = Work::Gather(planes[0], gather.border, taps);
        let lines = self.add_task(work, size, inputs.to_vec(), &elements);
        let element = program.planes[gather.plane].element;
        for (recipe, (row, byte)) in related.into_values().zip(gatherer.places()) {
            self.made.insert(recipe, lines[row]);
            if gatherer.stored != element {
                self.fields.insert(recipe, Load::Field { byte, element });
            }
        }
    }

    /// The line, if the gather looks up a byte in a table that has an entry for each.
    fn look_up(&mut self, gather: Gather, body: &Body, size: Size) -> Option<LineId> {
        let (cx, table) = (self.cx, &self.cx.program.planes[gather.plane]);
        let suits = is_look_up(&gather, body)
            && body.types[gather.at[0]].range()?.fits(Element::U8)
            && !matches!(table.source, Source::Input { .. })
            && (cx.guards).ask(cx.program, gather.plane, |program, plane| {
                program.planes[plane].extent.width >= 256
            });
        suits.then(|| {
            let bytes = self.in_rings(body, size, &[(gather.at[0], Element::U8)])[0];
            let inputs = vec![Input::pointwise(bytes)];
            self.add_task(Work::LookUp(gather.plane), size, inputs, &[table.element])[0]
        })
    }

    /// The line, if the gather's column depends only on the pixel's row, and its row only on the column.
    fn transpose(&mut self, gather: Gather, body: &Body, size: Size) -> Option<LineId> {
        let (cx, source) = (self.cx, self.cx.size(gather.plane));
        if !cx.packed_inputs || self.channels > 1 {
            return None;
        }
        let index = |of_source: Axis, of_result: Axis| {
            let index = Index {
                map: as_map(body, gather.at[of_source as usize], of_result)?,
                offset: gather.offset[of_source as usize],
            };
            (cx.stays_inside(index, size.along(of_result), source.along(of_source)))
                .then_some(index)
        };
        let indices = [index(Axis::X, Axis::Y)?, index(Axis::Y, Axis::X)?];
        let recipe = |plane| Recipe::Transposed(plane, indices, size);
        if !self.made.contains_key(&recipe(gather.plane)) {
            let planes = channels_with(gather.plane, cx.program);
            let elements = vec![cx.program.planes[gather.plane].element; planes.clone().count()];
            let work = Work::Transpose(planes.clone().next()?, indices);
            let lines = self.add_task(work, size, Vec::new(), &elements);
            self.made.extend(planes.map(recipe).zip(lines));
        }
        Some(self.made[&recipe(gather.plane)])
    }
}

/// A value as a map, if it is the position along an axis, or a uniform less that position.
fn as_map(body: &Body, value: ValueId, axis: Axis) -> Option<Map> {
    let is_position = |value: ValueId| body.instrs[value] == Instr::Position(axis);
    if let Instr::Binary(Binary::Sub, [first, second]) = body.instrs[value]
        && let Instr::Uniform(origin) = body.instrs[first]
        && is_position(second)
    {
        let reversed = true;
        return Some(Map::Shifted { origin, reversed });
    }
    is_position(value).then_some(Map::SAME)
}
