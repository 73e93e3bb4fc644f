//! Moves the work of a routine along a row into the loop that reads its result.
//!
//! That saves a pass through a buffer, and the rows that a loop reads share one load of each table. It
//! serves two U8 taps in 16-bit lanes: those of a filter, and the pairs of pixels in an interleaved row.

use pixgraph_ir::{Element, Extent, Index, Map, Numbers, TapsId};

use super::{Builder, Input, Line, LineId, Store, Work, leaves::Pace, lines::Recipe};
use crate::{
    Isa,
    elements::table_bytes,
    lanes::{Finish, NEAR_PICK_BYTES, PICK_BYTES, VECTOR_BYTES},
    routines::Weighing,
};

/// The tables along the row of a [`Pick`](crate::lanes::Pick), and what the loop does with its two taps.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Picks {
    pub starts: LineId,
    pub offsets: LineId,
    pub is_near: bool,
    pub then: Then,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Then {
    Take {
        second: bool,
    },
    /// The lines have the upper and the lower parts of each lane's two weights.
    Weigh {
        weights: [LineId; 2],
        shift: u32,
    },
}

/// One of the tables, and what it follows from besides its width.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PickTable {
    Starts(Map),
    Offsets(Map),
    Weights(TapsId, u32, usize),
}

/// Only AVX-512 shuffles bytes across a whole window.
pub(in crate::group) fn loops_can_pick(isa: Isa) -> bool {
    isa.generated_bytes() == VECTOR_BYTES
}

impl Builder<'_> {
    /// In place of a row that a routine would make, for a loop in 16-bit lanes: that routine's source.
    pub(super) fn picked(&mut self, read: Input, extent: Extent) -> Option<(Input, Pace)> {
        let task = &self.flow.tasks[self.flow.maker(read.line)?];
        let (&Work::ResampleX(taps), &[source]) = (&task.work, &task.inputs[..]) else {
            return None;
        };
        let line = &self.flow.lines[source.line];
        let rows_read = read
            .y
            .footprint(extent.rect().y, self.setting.plan.program());
        // A constant border would stand for the routine's result, and not for its source.
        let same_rows = (source.y, line.extent.height) == (Index::SAME, task.extent.height)
            && (task.extent.rect().y.contains(rows_read)
                || read.border.fill(line.element).is_none());
        let same_columns = (read.x, task.extent.width) == (Index::SAME, extent.width);
        // Below this rate, picking some rows twice costs more than the routine's pass over all of them.
        let skips_rows = 4 * rows_read.len() >= 5 * extent.height;
        if !(loops_can_pick(self.setting.isa)
            && line.element == Element::U8
            && same_rows
            && same_columns
            && skips_rows)
        {
            return None;
        }
        let (mut input, map) = (source, source.x.map);
        let then = match taps {
            Some((taps, finish)) if matches!(map, Map::Table(_)) => {
                self.weights(taps, finish, extent.width)?
            }
            None if map == (Map::Scaled { times: 2, over: 1 }) => {
                (input.x.offset, input.columns) = (source.x.offset & !1, 2);
                input = self.bordered(input, extent);
                Then::Take {
                    second: source.x.offset & 1 == 1,
                }
            }
            _ => return None,
        };
        let picks = self.picks(map, then, extent.width)?;
        Some((
            Input {
                y: read.y,
                border: read.border,
                is_picked: true,
                ..input
            },
            Pace::Picked(picks),
        ))
    }

    /// Nothing if the weights are too large for bytes.
    fn weights(&mut self, taps: TapsId, finish: Finish, width: usize) -> Option<Then> {
        let (table, channels, shift) = (
            &self.setting.plan.program().taps[taps],
            self.channels,
            finish.shift,
        );
        let weighing = Some(Weighing {
            table,
            first: 0,
            finish,
        })
        .filter(|weighing| weighing.fits_bytes(width))?;
        let weights = [0, 1].map(|part| {
            let entry = |lane| pair(|tap| weighing.in_bytes(lane / channels, tap)[part]);
            self.pick_table(
                PickTable::Weights(taps, shift, part),
                Element::U16,
                width,
                entry,
            )
        });
        Some(Then::Weigh { weights, shift })
    }

    /// Nothing if the taps of some vector lie too far apart.
    fn picks(&mut self, map: Map, then: Then, width: usize) -> Option<Picks> {
        let (program, channels) = (self.setting.plan.program(), self.channels);
        let start = |x| i32::try_from(Index::from(map).apply(x, program) * channels as i64).ok();
        let starts: Vec<i32> = (0..width as i64).map(start).collect::<Option<_>>()?;
        let pixels_in_a_vector = (VECTOR_BYTES / 2 - 1).div_ceil(channels) + 1;
        let spreads = starts
            .windows(width.min(pixels_in_a_vector))
            .map(|xs| xs[xs.len() - 1].abs_diff(xs[0]));
        let reach =
            Some(spreads.max()? as usize + 2 * channels).filter(|&reach| reach <= PICK_BYTES)?;
        let start = |lane: usize| starts[lane / channels];
        let offsets =
            |lane| pair(|tap| start(lane).wrapping_add((lane % channels + tap * channels) as i32));
        Some(Picks {
            starts: self.pick_table(PickTable::Starts(map), Element::I32, width, start),
            offsets: self.pick_table(PickTable::Offsets(map), Element::U16, width, offsets),
            is_near: reach <= NEAR_PICK_BYTES,
            then,
        })
    }

    fn pick_table(
        &mut self,
        table: PickTable,
        element: Element,
        width: usize,
        entry: impl Fn(usize) -> i32,
    ) -> LineId {
        self.once(Recipe::Pick(table, width), |builder| {
            let (extent, channels) = (Extent::new(width, 1), builder.channels);
            let values = Numbers::Ints((0..width * channels).map(entry).collect());
            let store = Store::Table(table_bytes(&values, element, 1));
            builder.flow.lines.push(Line {
                extent,
                element,
                channels,
                store,
            })
        })
    }
}

/// A byte for each of the two taps.
fn pair(byte: impl Fn(usize) -> i32) -> i32 {
    byte(0) & 0xff | (byte(1) & 0xff) << 8
}
