//! Finds the part of each plane that the results depend on. A dead plane is left with an empty part,
//! and a crop shrinks the parts of all that comes before it.

use pixgraph_ir::{
    BatchAxis, Collective, Extent, IdVec, Instr, ListId, PlaneId, Program, Rect, Source,
};

use super::{
    Context,
    walk::{Definition, last_to_first, sinks},
};
use crate::Plan;

pub(super) fn run(plan: &mut Plan, _: &Context<'_>) {
    let needs = Needs::of(&plan.program);
    plan.needed = needs.planes;
    plan.schedule_mut().lists_needed = needs.lists;
}

/// What the results of a program depend on.
pub struct Needs {
    /// The part of each plane.
    pub planes: IdVec<PlaneId, Rect>,
    /// For each list, whether they depend on it.
    pub lists: IdVec<ListId, bool>,
}

impl Needs {
    /// Follows the reads back from the outputs and the states.
    pub fn of(program: &Program) -> Self {
        let mut needs = Self {
            planes: program.planes.map(|_| Rect::default()),
            lists: program.lists.map(|_| false),
        };
        (sinks(program).flatten()).for_each(|&plane| needs.whole(program, plane));
        (program.list_outputs.iter().chain(&program.list_states))
            .for_each(|&list| needs.lists[list] = true);
        for definition in last_to_first(program) {
            match definition {
                Definition::List(id) if needs.lists[id] => {
                    needs.axis(program.lists[id].batch_axis);
                    needs.collective(program, &program.lists[id].source);
                }
                Definition::Plane(id) if !needs.planes[id].is_empty() => needs.plane(program, id),
                _ => {}
            }
        }
        needs
    }

    fn whole(&mut self, program: &Program, plane: PlaneId) {
        self.planes[plane] = program.planes[plane].extent.rect();
    }

    fn collective(&mut self, program: &Program, collective: &Collective) {
        (collective.planes().iter()).for_each(|&plane| self.whole(program, plane));
        (collective.lists().into_iter()).for_each(|list| self.lists[list] = true);
    }

    /// The length of a list is the number of pictures on its axis.
    fn axis(&mut self, axis: BatchAxis) {
        if let BatchAxis::Items(list) = axis {
            self.lists[list] = true;
        }
    }

    fn plane(&mut self, program: &Program, id: PlaneId) {
        self.axis(program.planes[id].batch_axis);
        match &program.planes[id].source {
            Source::Input { .. } | Source::Table(_) | Source::State(_) => {}
            Source::Stage(body) => {
                let (region, instrs) = (self.planes[id], body.instrs.values().iter());
                for (source, part) in instrs.filter_map(|i| part_read(i, region, program)) {
                    self.planes[source] = self.planes[source].union(part);
                }
            }
            Source::Collective(collective) => {
                self.whole(program, id);
                self.collective(program, collective);
            }
        }
    }
}

/// The plane that an instruction reads, and the part of it that the pixels of `region` take.
pub(super) fn part_read(instr: &Instr, region: Rect, program: &Program) -> Option<(PlaneId, Rect)> {
    let (source, border) = instr.source()?;
    let extent = program.planes[source].extent;
    let part = instr
        .footprint(region, program)
        .map_or(extent.rect(), |footprint| Rect {
            x: border.resolve_span(footprint.x, extent.width),
            y: border.resolve_span(footprint.y, extent.height),
        });
    // A read that sees only a constant border still has the plane as a kernel argument, so one pixel keeps it alive.
    Some((
        source,
        if part.is_empty() {
            Extent::new(1, 1).rect()
        } else {
            part
        },
    ))
}
