//! Which work item computes which block, and by which path.
//!
//! The interior has an item for each block. The edge is a frame around it: bands above and below, and
//! sides between them. Its blocks have rows of items to themselves, so that no warp runs both paths.
//! Edge blocks have only one or two rows. Otherwise their longer code would decide the registers and the build time
//! of the whole kernel.

use pixgraph_ir::{Axis, PlaneId, Rect};
use pixgraph_scheduler::Plan;

use super::{
    Group, Signature,
    block::{Builder, Path},
    frame::{Frame, Measure},
    interior::Interior,
    print,
    signature::Quantity,
};
use crate::Style;

/// How a group is cut into blocks, whatever its size.
pub(super) struct Tiling {
    stored: Vec<PlaneId>,
    /// The columns and rows of pixels of a block in the interior.
    block: [u32; 2],
    /// The rows of a block at the edge, which is as wide.
    edge_height: u32,
    /// With none, every block takes the edge path.
    interior: Option<[Interior; 2]>,
}

impl Tiling {
    pub fn new(group: &Group<'_>, block: [u32; 2], style: Style) -> Self {
        Self {
            stored: group.stored.clone(),
            block,
            // A reflection takes several selects for each element, and so more registers.
            edge_height: block[1].min(if group.reflects() { 1 } else { 2 }),
            interior: (style != Style::Compact)
                .then(|| Axis::BOTH.map(|axis| Interior::new(group, axis))),
        }
    }

    /// The statements of a kernel. They start from the work item's `column` and `row`.
    pub fn body<'g>(
        &self,
        group: &'g Group<'g>,
        style: Style,
        signature: &mut Signature<'g>,
    ) -> String {
        let (width, low) = (self.block[0], self.edge_height);
        let [left, top, columns, bottom] = [
            Measure::Left,
            Measure::Top,
            Measure::Columns,
            Measure::Bottom,
        ]
        .map(|measure| signature.word(Quantity::Frame(measure)));
        let origin = format!("const uint x = {left} + column * {width}, y = {top} + row * {low};");
        let mut text = format!("    if (column >= {columns}) return;\n");
        if self.interior.is_some() {
            let values = Builder::build(group, self.block, Path::Interior, style, signature);
            let interior = format!("        {origin}\n{}", print::statements(&values, 2));
            text += &dispatch(self.block[1] / low, &interior, signature);
        }
        text += &format!("    {origin}\n    if (y >= {bottom}) return;\n");
        let values = Builder::build(group, [width, low], Path::Edge, style, signature);
        text + &print::statements(&values, 1)
    }

    /// Where the blocks lie at the sizes of one plan.
    pub fn frame(&self, plan: &Plan) -> Frame {
        let needed = self.stored.iter().map(|&plane| plan.needed(plane));
        let mut region = needed.fold(Rect::default(), Rect::union);
        region.x.start -= region.x.start % i64::from(self.block[0]);
        region.y.start -= region.y.start % i64::from(self.block[1]);
        let columns = region.x.len().div_ceil(self.block[0] as usize);
        let rows = region.y.len().div_ceil(self.edge_height as usize);
        let mut frame = Frame {
            region,
            all: [columns, rows],
            before: [0; 2],
            inner: [0; 2],
            items: [columns, rows],
        };
        let Some(interior) = &self.interior else {
            return frame;
        };
        // The whole blocks that meet no border.
        let [x, y] = Axis::BOTH.map(|axis| {
            let (region, size) = (region.along(axis), self.block[axis as usize] as usize);
            let inside = interior[axis as usize].span(plan.program());
            let [start, end] =
                [inside.start, inside.end].map(|at| (at - region.start).max(0) as usize);
            start.div_ceil(size)..(end / size).min(region.len().div_ceil(size))
        });
        let tallness = (self.block[1] / self.edge_height) as usize;
        if !x.is_empty() && !y.is_empty() {
            frame.before = [x.start, y.start * tallness];
            frame.inner = [x.len(), y.len() * tallness];
            // The last block of the interior may reach below the region.
            frame.all[1] = rows.max(y.end * tallness);
        }
        frame.items[1] = frame.edge_rows() + frame.inner[1] / tallness;
        frame
    }
}

/// Code that runs `interior`, or leaves the place of an edge block in `column` and `row`.
fn dispatch(tallness: u32, interior: &str, signature: &mut Signature<'_>) -> String {
    let mut word = |measure| signature.word(Quantity::Frame(measure));
    let (edge_rows, band_rows) = (word(Measure::EdgeRows), word(Measure::BandRows));
    let [to_left, above] = Axis::BOTH.map(|axis| word(Measure::Before(axis)));
    let [inner_columns, inner_rows] = Axis::BOTH.map(|axis| word(Measure::Inner(axis)));
    let (sides, in_row) = (word(Measure::Sides), word(Measure::SidesInRow));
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
