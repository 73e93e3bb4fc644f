//! Which work item computes which block, and by which path.
//!
//! The interior has an item for each block. The edge is a frame around it: bands above and below, and
//! sides between them. Its blocks have rows of items to themselves, so that no warp runs both paths.
//! They are low, or the edge path would set the registers and the build time of the whole kernel.

use pixgraph_ir::{Axis, Instr, PlaneId, Rect, Span};
use rustc_hash::FxHashMap as HashMap;

use super::{
    Group, Signature, Style,
    block::{Builder, Path},
    print,
};

/// The most rows of work items that a warp covers.
const WARP_ROWS: usize = 4;

/// The statements of a kernel, and the columns and rows of its work items.
pub(super) fn body<'g>(
    group: &'g Group<'g>,
    block: [u32; 2],
    style: Style,
    signature: &mut Signature<'g>,
) -> (String, [usize; 2]) {
    let ([width, height], region) = (block, region(group, block));
    let columns = region.x.len().div_ceil(width as usize);
    // A reflection takes several selects for each element, and so more registers.
    let low = height.min(if group.reflects() { 1 } else { 2 });
    let numbers = [
        ("left", region.x.start as u32),
        ("top", region.y.start as u32),
        ("columns", columns as u32),
    ];
    let [left, top, all_columns] = numbers.map(|(label, value)| signature.fresh(label, value));
    let bottom = signature.fresh("bottom", region.y.end as u32);
    let mut text = format!(
        "    uint column = get_global_id(0), row = get_global_id(1);\n    if (column >= {all_columns}) return;\n"
    );
    let mut rows = region.y.len().div_ceil(low as usize);
    if style != Style::Compact {
        let frame = Frame::new(
            region,
            interior(group, block, region),
            [width, low],
            [columns, rows],
        );
        let statements = print::statements(
            &Builder::build(group, block, Path::Interior, style, signature),
            2,
        );
        let origin =
            format!("        const uint x = {left} + column * {width}, y = {top} + row * {low};\n");
        text += &frame.dispatch(height / low, &(origin + &statements), signature);
        rows = frame.edge_rows() + frame.inner[1] / (height / low) as usize;
    }
    text += &format!("    const uint x = {left} + column * {width}, y = {top} + row * {low};\n");
    text += &format!("    if (y >= {bottom}) return;\n");
    text += &print::statements(
        &Builder::build(group, [width, low], Path::Edge, style, signature),
        1,
    );
    (text, [columns, rows])
}

/// Where the interior lies, counted in the columns and rows of edge blocks.
struct Frame {
    all: [usize; 2],
    before: [usize; 2],
    inner: [usize; 2],
}

impl Frame {
    fn new(region: Rect, interior: Rect, block: [u32; 2], all: [usize; 2]) -> Self {
        if interior.is_empty() {
            return Self {
                all,
                before: [0; 2],
                inner: [0; 2],
            };
        }
        let count = |axis: Axis, len: i64| len as usize / block[axis as usize] as usize;
        let before = Axis::BOTH
            .map(|axis| count(axis, interior.along(axis).start - region.along(axis).start));
        let inner = Axis::BOTH.map(|axis| count(axis, interior.along(axis).len() as i64));
        // The last block of the interior may reach below the region.
        Self {
            all: [all[0], all[1].max(before[1] + inner[1])],
            before,
            inner,
        }
    }

    fn band_rows(&self) -> usize {
        self.all[1] - self.inner[1]
    }

    fn side_columns(&self) -> usize {
        self.all[0] - self.inner[0]
    }

    /// How many rows of the sides one row of work items takes.
    fn sides_in_row(&self) -> usize {
        self.all[0].checked_div(self.side_columns()).unwrap_or(0)
    }

    /// The rows of work items that are for the edge. They come first, since they are the slowest.
    fn edge_rows(&self) -> usize {
        let sides = if self.side_columns() == 0 {
            0
        } else {
            self.inner[1].div_ceil(self.sides_in_row())
        };
        (self.band_rows() + sides).next_multiple_of(WARP_ROWS)
    }

    /// Code that runs `interior`, or leaves the place of an edge block in `column` and `row`.
    fn dispatch(&self, tallness: u32, interior: &str, signature: &mut Signature<'_>) -> String {
        let mut word = |label, value: usize| signature.fresh(label, value as u32);
        let (edge_rows, band_rows) = (
            word("edge_rows", self.edge_rows()),
            word("band_rows", self.band_rows()),
        );
        let [to_left, above] = self.before.map(|count| word("before", count));
        let [inner_columns, inner_rows] = self.inner.map(|count| word("inner", count));
        let (sides, in_row) = (
            word("sides", self.side_columns().max(1)),
            word("in_row", self.sides_in_row()),
        );
        format!(
            "    if (row >= {edge_rows}) {{
        row = (row - {edge_rows}) * {tallness};
        if (row >= {inner_rows} || column - {to_left} >= {inner_columns}) return;
        row += {above};
{interior}        return;
    }}
    if (row < {band_rows}) {{
        row += row < {above} ? 0 : {inner_rows};
    }} else {{
        const uint nth = column / {sides};
        row = (row - {band_rows}) * {in_row} + nth;
        if (nth >= {in_row} || row >= {inner_rows}) return;
        row += {above};
        column -= nth * {sides};
        column += column < {to_left} ? 0 : {inner_columns};
    }}
"
        )
    }
}

/// What the group must compute, widened at its start to whole blocks.
fn region(group: &Group<'_>, block: [u32; 2]) -> Rect {
    let needed = group.stored.iter().map(|&plane| group.plan.needed(plane));
    let mut region = needed.fold(Rect::default(), Rect::union);
    region.x.start -= region.x.start % i64::from(block[0]);
    region.y.start -= region.y.start % i64::from(block[1]);
    region
}

/// The blocks of `region` that meet no border. Every map is monotone, so they form a rectangle.
fn interior(group: &Group<'_>, block: [u32; 2], region: Rect) -> Rect {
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
