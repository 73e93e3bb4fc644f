//! Picks the routine for a gather: a table of bytes, a transposition, or any coordinates.

use std::collections::BTreeMap;

use pixgraph_ir::{
    Axis, Binary, Body, Element, Extent, Gather, Instr, PlaneId, Program, Range, Scalar, Source,
    Type, ValueId,
};

use super::{Builder, Input, LineId, Work, leaves::Pace, lines::Recipe};
use crate::routines::{Course, Gatherer, Tap, Transposer};

/// The planes that lie interleaved with this one, itself included.
pub(in crate::group) fn channels_with(
    plane: PlaneId,
    program: &Program,
) -> impl Iterator<Item = PlaneId> + Clone + use<> {
    use pixgraph_ir::Id;
    let (channel, count) = match program.planes[plane].source {
        Source::Input { input, channel } => (channel, program.inputs[input].channels),
        _ => (0, 1),
    };
    (0..count).map(move |other| PlaneId::from_index(plane.index() - channel + other))
}

impl Builder<'_> {
    /// The line that has a gather's values, and how a loop takes them from it.
    pub(super) fn gather(&mut self, gather: Gather, body: &Body, extent: Extent) -> (LineId, Pace) {
        let recipe = Recipe::Gather(std::ptr::from_ref(body).addr(), gather);
        if !self.made.contains_key(&recipe) {
            let special = self.look_up(gather, body, extent);
            match special.or_else(|| self.transpose(gather, body, extent)) {
                Some(line) => _ = self.made.insert(recipe, line),
                None => self.gather_anywhere(gather, body, extent),
            }
        }
        (
            self.made[&recipe],
            self.fields.get(&recipe).copied().unwrap_or(Pace::Each),
        )
    }

    fn gather_anywhere(&mut self, gather: Gather, body: &Body, extent: Extent) {
        let owner = std::ptr::from_ref(body).addr();
        let recipes = gather.at.map(|value| Recipe::Coordinate(owner, value));
        if !recipes.iter().all(|recipe| self.made.contains_key(recipe)) {
            let lines = self.buffer(body, extent, &gather.at.map(|value| (value, Element::I32)));
            self.made.extend(recipes.into_iter().zip(lines));
        }
        let inputs = recipes
            .map(|recipe| Input::pointwise(self.made[&recipe]))
            .to_vec();

        // One task fetches every neighbour and channel that the body takes at these coordinates.
        let program = self.setting.plan.program();
        let planes: Vec<_> = channels_with(gather.plane, program).collect();
        let related = body
            .instrs
            .values()
            .iter()
            .filter_map(|instr| match *instr {
                Instr::Gather(other) if (other.at, other.border) == (gather.at, gather.border) => {
                    let ([dx, dy], channel) =
                        (other.offset, planes.iter().position(|&p| p == other.plane)?);
                    Some((Tap { dy, dx, channel }, Recipe::Gather(owner, other)))
                }
                _ => None,
            });
        let related: BTreeMap<_, _> = related.collect();
        let source = pixgraph_ir::Input {
            extent: program.planes[gather.plane].extent,
            element: program.planes[gather.plane].element,
            channels: planes.len(),
        };
        let taps: Vec<_> = related.keys().copied().collect();
        let gatherer = Gatherer::new(
            source,
            gather.border.bound(program),
            &taps,
            self.setting.isa,
        );
        let places: Vec<_> = gatherer.places().collect();
        let elements = vec![gatherer.stored; gatherer.rows()];
        let work = Work::Gather([planes[0], planes[1 % planes.len()]], gatherer);
        let lines = self.add(work, extent, inputs, &elements);
        for (recipe, (row, byte)) in related.into_values().zip(places) {
            self.made.insert(recipe, lines[row]);
            if elements[row] != source.element {
                let element = source.element;
                self.fields.insert(recipe, Pace::Field { byte, element });
            }
        }
    }

    fn look_up(&mut self, gather: Gather, body: &Body, extent: Extent) -> Option<LineId> {
        let plane = &self.setting.plan.program().planes[gather.plane];
        let in_first_row =
            body.types[gather.at[1]] == Type::Int(Range::point(0)) && gather.offset == [0, 0];
        let by_byte = body.types[gather.at[0]].range()?.fits(Element::U8);
        let packed = !matches!(plane.source, Source::Input { .. });
        (in_first_row && by_byte && packed && plane.extent.width >= 256).then(|| {
            let index =
                Input::pointwise(self.buffer(body, extent, &[(gather.at[0], Element::U8)])[0]);
            self.add(
                Work::LookUp(gather.plane),
                extent,
                vec![index],
                &[plane.element],
            )[0]
        })
    }

    fn transpose(&mut self, gather: Gather, body: &Body, extent: Extent) -> Option<LineId> {
        let program = self.setting.plan.program();
        let plane = &program.planes[gather.plane];
        let inside = |n: usize, along: Axis| {
            let mut course = course(body, gather.at[n], along, program)?;
            course.origin += i64::from(gather.offset[n]);
            let ends = [0, extent.along(along) as i64 - 1].map(|p| course.at(p));
            let allowed = plane.extent.rect().along(Axis::BOTH[n]).iter();
            ends.iter()
                .all(|end| allowed.contains(end))
                .then_some(course)
        };
        let courses = [inside(0, Axis::Y)?, inside(1, Axis::X)?];
        if !self.setting.packed_inputs || self.channels > 1 {
            return None;
        }
        let planes = channels_with(gather.plane, program);
        let recipe = |plane| Recipe::Turned(plane, courses, extent);
        if !self.made.contains_key(&recipe(gather.plane)) {
            let transposer = Transposer {
                courses,
                source_width: plane.extent.width,
                size: plane.element.size(),
                channels: planes.clone().count(),
            };
            let elements = vec![plane.element; transposer.channels];
            let work = Work::Transpose(planes.clone().next()?, transposer);
            let lines = self.add(work, extent, Vec::new(), &elements);
            self.made.extend(planes.map(recipe).zip(lines));
        }
        Some(self.made[&recipe(gather.plane)])
    }
}

/// The value as a course, if it is the position along an axis, or a number less that position.
fn course(body: &Body, value: ValueId, axis: Axis, program: &Program) -> Option<Course> {
    let is_position = |value: ValueId| body.instrs[value] == Instr::Position(axis);
    let origin = match body.instrs[value] {
        _ if is_position(value) => {
            return Some(Course {
                origin: 0,
                reversed: false,
            });
        }
        Instr::Binary(Binary::Sub, [origin, p]) if is_position(p) => body.instrs[origin],
        _ => return None,
    };
    let origin = match origin {
        Instr::Const(origin) => origin,
        Instr::Uniform(uniform) => program.uniforms[uniform].value,
        _ => return None,
    };
    Some(Course {
        origin: Scalar::to_f64(origin) as i64,
        reversed: true,
    })
}
