//! The part of a kernel that depends on sizes: its arguments, its grid, and where its interior lies.

use rustc_hash::FxHashMap as HashMap;

use pixgraph_ir::{Axis, Instr, PlaneId, Rect, Span};

use super::{Group, Style};

pub(crate) struct Launch {
    /// A plane of each buffer that the kernel takes.
    pub planes: Vec<PlaneId>,
    /// The arguments that follow the buffers.
    pub words: Vec<u32>,
    /// The columns and rows of blocks.
    pub(super) blocks: [usize; 2],
    pub(super) group_items: [usize; 2],
}

impl Launch {
    /// The number of work groups along each axis, and the size of one.
    pub fn grid(&self, max_group_items: usize, pictures: usize) -> ([usize; 3], [usize; 3]) {
        let width = self.group_items[0].min(max_group_items);
        let height = self.group_items[1].min(max_group_items / width);
        let groups = [
            self.blocks[0].div_ceil(width),
            self.blocks[1].div_ceil(height),
            pictures,
        ];
        (groups, [width, height, 1])
    }
}

/// The columns and rows of a work group.
pub(super) fn group_items(
    group: &Group<'_>,
    style: Style,
    block: [u32; 2],
    blocks: [usize; 2],
) -> [usize; 2] {
    match style {
        // Drivers for processors build a kernel again for each new size of group.
        Style::Compact => [8, 2],
        // A square of pixels reads a square, however it is turned.
        _ if group.warps() => [8, 16],
        // Whole rows of a warp suit the memory best, unless they put much of the image on the edge path.
        _ if block[0] < 16 && blocks[0] >= 128 => [32, 4],
        _ => [16, 8],
    }
}

/// What the group must compute, widened at its start to whole blocks.
pub(super) fn region(group: &Group<'_>, block: [u32; 2]) -> Rect {
    let needed = group.stored.iter().map(|&plane| group.plan.needed(plane));
    let mut region = needed.fold(Rect::default(), Rect::union);
    region.x.start -= region.x.start % i64::from(block[0]);
    region.y.start -= region.y.start % i64::from(block[1]);
    region
}

/// The blocks of `region` that meet no border. Every map is monotone, so they form a rectangle.
pub(super) fn interior(group: &Group<'_>, block: [u32; 2], region: Rect) -> Rect {
    let [x, y] = Axis::BOTH.map(|axis| {
        let (span, size) = (region.along(axis), block[axis as usize] as usize);
        let block_at = |n: usize| {
            Span::new(
                span.start + (n * size) as i64,
                span.start + ((n + 1) * size) as i64,
            )
        };
        let blocks = (0..span.len().div_ceil(size)).map(block_at);
        let mut inner = blocks.filter(|&block| stays_inside(group, axis, block));
        let first = inner.next().unwrap_or_default();
        inner.next_back().map_or(first, |last| first.union(last))
    });
    Rect { x, y }
}

/// Whether every plane is evaluated only within its bounds, for the pixels of `block`.
fn stays_inside(group: &Group<'_>, axis: Axis, block: Span) -> bool {
    let is_inside = |plane, span| Span::of(group.length(plane, axis)).contains(span);
    let mut spans: HashMap<PlaneId, Span> =
        group.stored.iter().map(|&plane| (plane, block)).collect();
    group.stages.iter().rev().all(|&stage| {
        let mut span = spans.get(&stage).copied().unwrap_or_default();
        if axis == Axis::X && group.is_paired(stage) {
            span = Span::new(span.start - 1, span.end + 1);
        }
        is_inside(stage, span)
            && group.body(stage).instrs.values().iter().all(|instr| {
                let Some(read) = instr.read() else {
                    return true;
                };
                let mut footprint = read.along(axis).footprint(span, group.program);
                if let Instr::Taps(taps) = instr
                    && taps.axis == axis
                {
                    footprint.end += group.program.taps[taps.weights].count as i64 - 1;
                }
                let known = spans.entry(read.plane).or_default();
                *known = known.union(footprint);
                is_inside(read.plane, footprint)
            })
    })
}
