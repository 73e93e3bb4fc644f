//! Moves the work of a routine along a row into the loop that reads its result.
//!
//! That saves a pass through a buffer, and the rows that a loop reads share one load of each table. It
//! serves two U8 taps in 16-bit lanes: those of a filter, and the pairs of pixels in an interleaved row.

use pixgraph_ir::{Element, Extent, Index, Map};

use super::{Builder, Input, Work, leaves::Pace};
use crate::{Isa, group::flow::Picking, lanes::Reach, routines::Weighing};

/// Only machine code shuffles a window.
pub(in crate::group) fn loops_can_pick(isa: Isa) -> bool {
    isa.generated_bytes() > 0
}

impl Builder<'_> {
    /// In place of a row that a routine would make, for a loop in 16-bit lanes: that routine's source.
    pub(super) fn picked(&mut self, read: Input, extent: Extent) -> Option<(Input, Pace, Picking)> {
        let program = self.setting.plan.program();
        let task = &self.flow.tasks[self.flow.maker(read.line)?];
        let (&Work::ResampleX(taps), &[source]) = (&task.work, &task.inputs[..]) else {
            return None;
        };
        let line = &self.flow.lines[source.line];
        let rows_read = read.y.footprint(extent.rect().y, program);
        // A constant border would stand for the routine's result, and not for its source.
        let same_rows = (source.y, line.extent.height) == (Index::SAME, task.extent.height)
            && (task.extent.rect().y.contains(rows_read)
                || read.border.fill(line.element).is_none());
        let same_columns = (read.x, task.extent.width) == (Index::SAME, extent.width);
        // Below this rate, picking some rows twice costs more than the routine's pass over all of them.
        let skips_rows = 4 * rows_read.len() >= 5 * extent.height;
        let (mut input, map) = (source, source.x.map);
        if !(loops_can_pick(self.setting.isa)
            && line.element == Element::U8
            && same_rows
            && same_columns
            && skips_rows
            && self.fits_windows(map, extent.width))
        {
            return None;
        }
        let pace = match taps {
            Some((taps, finish)) if matches!(map, Map::Table(_)) => {
                let weighing = Weighing {
                    table: &program.taps[taps],
                    first: 0,
                    finish,
                };
                let has_lower = (0..extent.width).any(|x| weighing.byte_pairs(x)[1] != [0; 2]);
                let shift = has_lower.then_some(finish.shift);
                (weighing.fits_bytes(extent.width)).then_some(Pace::Weighed { shift })?
            }
            None if map == (Map::Scaled { times: 2, over: 1 }) => {
                (input.x.offset, input.columns) = (source.x.offset & !1, 2);
                input = self.bordered(input, extent);
                let second = source.x.offset & 1 == 1;
                Pace::Picked { second }
            }
            _ => return None,
        };
        let input = Input {
            y: read.y,
            border: read.border,
            is_picked: true,
            ..input
        };
        Some((input, pace, Picking { map, taps }))
    }

    /// Whether the taps of every vector lie near enough to each other.
    fn fits_windows(&self, map: Map, width: usize) -> bool {
        let (program, channels) = (self.setting.plan.program(), self.channels);
        let vector_bytes = self.setting.isa.generated_bytes();
        let pixels = (vector_bytes / 2 - 1).div_ceil(channels).min(width - 1) as i64;
        let column = |x| Index::from(map).apply(x, program);
        (0..width as i64 - pixels).all(|x| {
            let spread = (column(x + pixels).abs_diff(column(x)) as usize + 2) * channels;
            spread <= Reach::most_spread(vector_bytes)
        })
    }
}
