//! How a group reads a plane: with a margin, only to move it, whole, or in rows that lie far apart.

use foldhash::HashMap;
use pixgraph_ir::{Axis, Border, Instr, PlaneId, Program, Rect, Span};

/// Above and below together. A band is a few hundred rows high.
pub(super) const MOST_REPEATED_ROWS: i32 = 32;

pub(super) fn instrs_of(program: &Program, plane: PlaneId) -> &[Instr] {
    (program.planes[plane].body()).map_or(&[], |body| body.instrs.values())
}

/// For each plane that the group reads, how many rows of it a band needs beyond its share.
pub(super) fn extra_rows(program: &Program, group: &[PlaneId]) -> HashMap<PlaneId, i32> {
    let height = |plane: PlaneId| program.planes[plane].extent.height;
    let mut extra_rows = HashMap::<PlaneId, i32>::default();
    for &member in group {
        let own = extra_rows.get(&member).copied().unwrap_or(0);
        for instr in instrs_of(program, member) {
            let Some(read) = instr.read() else { continue };
            let rows = match instr {
                // Each row takes in so many new ones, and shares the rest of its taps with the row before.
                Instr::Taps(taps) if taps.axis == Axis::Y => {
                    let count = program.taps[taps.weights].count;
                    let new = height(read.plane).div_ceil(height(member)).min(count);
                    (own as usize * new + count - new).min(height(read.plane)) as i32
                }
                _ => own + 2 * read.y.offset.abs(),
            };
            let extra = extra_rows.entry(read.plane).or_default();
            *extra = (*extra).max(rows);
        }
    }
    extra_rows
}

/// Whether all that the group does with a stage is to crop, flip or shift it. If the stage is stored anyway,
/// a trip through a row buffer would only add a copy.
pub(super) fn is_only_moved(program: &Program, group: &[PlaneId], stage: PlaneId) -> bool {
    let bodies = group
        .iter()
        .filter_map(|&member| program.planes[member].body());
    let mut readers = bodies
        .filter(|body| body.sources().any(|source| source == stage))
        .peekable();
    readers.peek().is_some()
        && readers.all(|body| body.sole_read().is_some_and(|read| !read.is_pointwise()))
}

/// Whether the group gathers from a plane, or wraps round it. A tile would need the far side of the image.
pub(super) fn is_needed_whole(program: &Program, group: &[PlaneId], plane: PlaneId) -> bool {
    let mut instrs = group.iter().flat_map(|&member| instrs_of(program, member));
    instrs.any(|instr| match instr {
        Instr::Gather(gather) => gather.plane == plane,
        _ => instr.source() == Some((plane, Border::Wrap)),
    })
}

/// Whether a band needs rows of a plane that lie far apart, and many more than its share, as beside a flip
/// or where planes are stacked. Other bands would compute the same rows again.
pub(super) fn is_needed_twice(
    program: &Program,
    group: &[PlaneId],
    plane: PlaneId,
    stored: bool,
) -> bool {
    // It is off centre, so that a flip moves it.
    let share = |plane: PlaneId| {
        let height = program.planes[plane].extent.height as i64;
        Runs([Span::new(height / 8, height / 4), Span::default()])
    };
    let mut needs = HashMap::<PlaneId, Runs>::default();
    needs.extend(stored.then(|| (plane, share(plane))));
    for &member in group {
        let own = needs.get(&member).copied().unwrap_or_else(|| share(member));
        for y in own.0.into_iter().filter(|rows| !rows.is_empty()) {
            let region = Rect { x: Span::of(1), y };
            for instr in instrs_of(program, member) {
                if let Some((read, part)) = instr.read().zip(instr.footprint(region, program)) {
                    let all = program.planes[read.plane].extent.rect();
                    (needs.entry(read.plane).or_default()).add(part.y.intersect(all.y));
                }
            }
        }
    }
    needs.get(&plane).is_some_and(|Runs([first, second])| {
        !second.is_empty() && 2 * (first.len() + second.len()) > 3 * share(plane).0[0].len()
    })
}

/// The rows that a band needs of a plane: one run, and all that lie far from it.
#[derive(Clone, Copy, Default)]
struct Runs([Span; 2]);

impl Runs {
    fn add(&mut self, rows: Span) {
        let [first, _] = self.0;
        let is_far =
            first.union(rows).len() > first.len() + rows.len() + MOST_REPEATED_ROWS as usize;
        let run = &mut self.0[usize::from(is_far)];
        *run = run.union(rows);
    }
}
