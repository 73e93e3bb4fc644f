//! Which rows of a plane a band of a group would need, beyond its own share.

use foldhash::HashMap;
use pixgraph_ir::{Axis, Instr, Map, PlaneId, Program, Read, TapsId};
use pixgraph_scheduler::Guards;

/// The most rows that a band may compute again, above and below together. A band has a few hundred.
pub(super) const MOST_HALO_ROWS: usize = 32;

pub(super) fn instrs_of(program: &Program, plane: PlaneId) -> &[Instr] {
    (program.planes[plane].body()).map_or(&[], |body| body.instrs.values())
}

/// The length of a filter, rounded up to one of a few numbers so that few templates are needed.
pub(super) fn tap_class(taps: TapsId, program: &Program, guards: &Guards) -> usize {
    guards.ask(program, taps, |program, taps| {
        program.taps[taps].count.clamp(8, 256).next_power_of_two()
    })
}

/// The halo of each plane that the group reads: the rows that neighbouring bands both need.
pub(super) fn halos(
    program: &Program,
    group: &[PlaneId],
    guards: &Guards,
) -> HashMap<PlaneId, usize> {
    let mut halos = HashMap::<PlaneId, usize>::default();
    for &member in group {
        let own = halos.get(&member).copied().unwrap_or(0);
        for instr in instrs_of(program, member) {
            let Some(read) = instr.read() else { continue };
            let rows = match instr {
                Instr::Taps(taps) if taps.axis == Axis::Y => {
                    let subject = (own, taps.weights, member, read.plane);
                    guards.ask(program, subject, halo_through_filter)
                }
                _ => own + 2 * read.y.offset.unsigned_abs() as usize,
            };
            let halo = halos.entry(read.plane).or_default();
            *halo = (*halo).max(rows);
        }
    }
    halos
}

/// The halo of a filter's source, if its result has `own`. It is rounded up to one of a few numbers.
fn halo_through_filter(
    program: &Program,
    (own, taps, result, source): (usize, TapsId, PlaneId, PlaneId),
) -> usize {
    let [from, to] = [source, result].map(|plane| program.planes[plane].extent.height);
    // Each row takes in so many new rows, and shares the rest of its taps with the row before.
    let count = program.taps[taps].count;
    let new = from.div_ceil(to).min(count);
    let rows = (own * new + count - new).min(from);
    rows.clamp(4, 2 * MOST_HALO_ROWS).next_power_of_two()
}

/// Whether a band needs a plane in two distant places, as where an image meets its own flip. Every row
/// would then be computed twice. A plane that is `stored` is also needed at the band's own rows.
pub(super) fn is_needed_twice(
    program: &Program,
    group: &[PlaneId],
    plane: PlaneId,
    stored: bool,
    guards: &Guards,
) -> bool {
    // For each plane, up to two different sequences of distant moves that lead to it from a result.
    let mut routes = HashMap::<PlaneId, Vec<Vec<Map>>>::default();
    routes.extend(stored.then(|| (plane, vec![Vec::new()])));
    for &member in group {
        let own = routes.get(&member).cloned();
        for route in own.unwrap_or_else(|| vec![Vec::new()]) {
            for read in instrs_of(program, member).iter().filter_map(Instr::read) {
                let mut further = route.clone();
                further.extend(moves_far(read, member, program, guards).then_some(read.y.map));
                let known = routes.entry(read.plane).or_default();
                if known.len() < 2 && !known.contains(&further) {
                    known.push(further);
                }
            }
        }
    }
    routes.get(&plane).is_some_and(|routes| routes.len() > 1)
}

/// Whether a band of `reader` reads rows that lie far from the same band of the source.
fn moves_far(read: &Read, reader: PlaneId, program: &Program, guards: &Guards) -> bool {
    match read.y.map {
        Map::Scaled { times: 2.., .. } | Map::Scaled { over: 2.., .. } | Map::Table(_) => false,
        Map::Shifted { reversed: true, .. } => true,
        map => guards.ask(
            program,
            (map, reader, read.plane),
            |program, (map, a, b)| {
                let [own, source] = [a, b].map(|plane| program.planes[plane].extent.height);
                let first = pixgraph_ir::Index::from(map).apply(0, program);
                (first.unsigned_abs() as usize).max(own.abs_diff(source)) > MOST_HALO_ROWS
            },
        ),
    }
}
