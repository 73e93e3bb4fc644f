//! Which rows of a plane a band of a group would need, beyond its own share.

use foldhash::HashMap;
use pixgraph_ir::{Axis, Index, Instr, Map, PlaneId, Program, TapsId};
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

/// Whether bands need a plane in distant places that overlap, as where an image meets its own flip. Most rows
/// would then be computed twice. A plane that is `stored` is also needed at each band's own rows.
pub(super) fn is_needed_twice(
    program: &Program,
    group: &[PlaneId],
    plane: PlaneId,
    stored: bool,
    guards: &Guards,
) -> bool {
    let is_twice = |quarters_read: &dyn Fn(Map, [PlaneId; 2]) -> Option<usize>| {
        let routes = routes_to(plane, stored, program, group, quarters_read);
        routes.iter().map(|route| route.share).sum::<f32>() > 1.5
    };
    // Most planes are reached in one way whatever the sizes are, and need no guard.
    let may_move = |map, both: [PlaneId; 2]| {
        let [a, b] = both.map(|plane| program.planes[plane].extent.height);
        (map != Map::SAME || a != b).then_some(4)
    };
    is_twice(&may_move) && is_twice(&|map, both| guards.ask(program, (map, both), quarters_read))
}

/// One way in which the results of a group read a plane.
#[derive(Clone)]
struct Route {
    /// The maps on the way that take a band far from its own rows.
    moves: Vec<Map>,
    /// The part of the plane's rows that it covers.
    share: f32,
}

fn routes_to(
    plane: PlaneId,
    stored: bool,
    program: &Program,
    group: &[PlaneId],
    quarters_read: &dyn Fn(Map, [PlaneId; 2]) -> Option<usize>,
) -> Vec<Route> {
    const MOST_ROUTES: usize = 4;
    let direct = || {
        vec![Route {
            moves: Vec::new(),
            share: 1.0,
        }]
    };
    let mut routes = HashMap::<PlaneId, Vec<Route>>::default();
    routes.extend(stored.then(|| (plane, direct())));
    for &member in group {
        for route in routes.get(&member).cloned().unwrap_or_else(direct) {
            for read in instrs_of(program, member).iter().filter_map(Instr::read) {
                let mut further = route.clone();
                if let Some(quarters) = quarters_read(read.y.map, [member, read.plane]) {
                    further.moves.push(read.y.map);
                    further.share *= quarters as f32 / 4.0;
                }
                let known = routes.entry(read.plane).or_default();
                if known.len() < MOST_ROUTES
                    && known.iter().all(|other| other.moves != further.moves)
                {
                    known.push(further);
                }
            }
        }
    }
    routes.remove(&plane).unwrap_or_default()
}

/// The quarters of a source's rows that a reader covers through a map, unless each band of the reader stays
/// near the same band of the source.
fn quarters_read(program: &Program, (map, both): (Map, [PlaneId; 2])) -> Option<usize> {
    let [own, source] = both.map(|plane| program.planes[plane].extent.height);
    let [first, last] = [0, own - 1].map(|y| Index::from(map).apply(y as i64, program));
    let distance = first.unsigned_abs().max(last.abs_diff(source as i64 - 1)) as usize;
    let rows = (first.abs_diff(last) as usize + 1).min(source);
    (distance > MOST_HALO_ROWS).then_some((4 * rows + source / 2) / source)
}
