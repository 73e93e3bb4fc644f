//! Finds the part of each plane that the results depend on. A dead plane is left with an empty part,
//! and a crop shrinks the parts of all that comes before it.

use pixgraph_ir::{Collective, Extent, IdVec, Instr, ListId, PlaneId, Program, Rect, Source};

use super::{Definition, Target, last_to_first, sinks};
use crate::Plan;

pub(super) fn run(plan: &mut Plan, _: &Target<'_>) {
    let program = &plan.program;
    let mut needs = Needs {
        program,
        planes: program.planes.map(|_| Rect::default()),
        lists: program.lists.map(|_| false),
    };
    sinks(program).flatten().for_each(|&p| needs.whole(p));
    (program.list_outputs.iter()).for_each(|&list| needs.lists[list] = true);
    for definition in last_to_first(program) {
        match definition {
            Definition::List(id) if needs.lists[id] => needs.collective(&program.lists[id].source),
            Definition::Plane(id) if !needs.planes[id].is_empty() => needs.plane(id),
            _ => {}
        }
    }
    (plan.needed, plan.lists_needed) = (needs.planes, needs.lists);
}

struct Needs<'a> {
    program: &'a Program,
    planes: IdVec<PlaneId, Rect>,
    lists: IdVec<ListId, bool>,
}

impl Needs<'_> {
    fn whole(&mut self, plane: PlaneId) {
        self.planes[plane] = self.program.planes[plane].extent.rect();
    }

    fn collective(&mut self, collective: &Collective) {
        collective.planes().iter().for_each(|&p| self.whole(p));
        (collective.lists().into_iter()).for_each(|list| self.lists[list] = true);
    }

    fn plane(&mut self, id: PlaneId) {
        match &self.program.planes[id].source {
            Source::Input { .. } | Source::Table(_) | Source::State(_) => {}
            Source::Stage(body) => body.instrs.values().iter().for_each(|i| self.read(id, i)),
            Source::Collective(collective) => {
                self.whole(id);
                self.collective(collective);
            }
        }
    }

    fn read(&mut self, stage: PlaneId, instr: &Instr) {
        if let Some((source, part)) = part_read(instr, self.planes[stage], self.program) {
            self.planes[source] = self.planes[source].union(part);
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
    // Where it lands wholly on a constant border, its kernel still names the plane.
    Some((
        source,
        if part.is_empty() {
            Extent::new(1, 1).rect()
        } else {
            part
        },
    ))
}
