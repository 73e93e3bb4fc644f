//! Weighs the columns of a row inside the loop that reads them, where few rows would be weighed twice.
//!
//! That saves a pass through a buffer, and the rows that a loop reads share one load of each table.

use pixgraph_ir::{Element, Extent, Index, Map, Numbers, TapsId};

use super::{Builder, Input, Line, LineId, Store, Work, leaves::Pace, lines::Recipe};
use crate::{
    lanes::{Finish, NEAR_PICK_BYTES, PICK_BYTES, VECTOR_BYTES},
    memory::table_bytes,
    routines::Weighing,
};

/// The tables along the row that a loop needs for it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Picks {
    /// See [`Pick`](crate::lanes::Pick).
    pub starts: LineId,
    pub offsets: LineId,
    /// The upper and the lower parts of each lane's two weights.
    pub weights: [LineId; 2],
    pub shift: u32,
    pub is_near: bool,
}

impl Builder<'_> {
    /// In place of a row that a routine would weigh, for a loop in 16-bit lanes: that routine's source.
    pub(super) fn picked(&mut self, read: Input, extent: Extent) -> Option<(Input, Pace)> {
        let (task, program) = (
            &self.flow.tasks[self.flow.maker(read.line)?],
            self.setting.plan.program(),
        );
        let (Work::ResampleX(Some((taps, finish))), &[source]) = (&task.work, &task.inputs[..])
        else {
            return None;
        };
        let (taps, finish) = (*taps, *finish);
        let rows_read = read.y.footprint(extent.rect().y, program);
        let suits = self.setting.isa.generated_bytes() == VECTOR_BYTES
            && matches!(source.x.map, Map::Table(_))
            && (source.y, read.x, task.extent.width) == (Index::SAME, Index::SAME, extent.width)
            && self.flow.lines[source.line].extent.height >= task.extent.height
            && (task.extent.rect().y.contains(rows_read)
                || read.border.fill(finish.element).is_none()
                    && self.flow.lines[source.line].extent.height == task.extent.height);
        // At this rate a row that is read twice is as dear as the routine's pass over all of them.
        let skips_rows = 4 * rows_read.len() >= 5 * extent.height;
        let picks = (suits && skips_rows)
            .then(|| self.picks(source.x.map, taps, finish, extent.width))??;
        Some((
            Input {
                y: read.y,
                border: read.border,
                ..source
            },
            Pace::Picked(picks),
        ))
    }

    /// Nothing if the weights are too large, or the taps of some vector lie too far apart.
    fn picks(&mut self, map: Map, taps: TapsId, finish: Finish, width: usize) -> Option<Picks> {
        let (program, channels) = (self.setting.plan.program(), self.channels);
        let weighing = Weighing {
            table: &program.taps[taps],
            first: 0,
            finish,
        };
        let start = |lane: usize| {
            Index::from(map).apply((lane / channels) as i64, program) * channels as i64
        };
        let starts = (0..width * channels).map(|lane| start(lane).try_into().ok());
        let starts: Vec<i32> = starts.collect::<Option<_>>()?;
        let vectors = starts.windows(starts.len().min(VECTOR_BYTES / 2));
        let reach = vectors
            .map(|lanes| lanes[lanes.len() - 1].abs_diff(lanes[0]))
            .max()? as usize
            + 2 * channels;
        if reach > PICK_BYTES || !weighing.fits_bytes(width) {
            return None;
        }
        let mut table = |part, element, entry: &dyn Fn(usize) -> i32| {
            self.once(Recipe::Picks(map, taps, finish, width, part), |builder| {
                let values = Numbers::Ints((0..width * channels).map(entry).collect());
                let (extent, store) = (
                    Extent::new(width, 1),
                    Store::Table(table_bytes(&values, element, 1)),
                );
                builder.flow.lines.push(Line {
                    extent,
                    element,
                    channels,
                    store,
                })
            })
        };
        // A byte for each of the two taps.
        let pair = |byte: &dyn Fn(usize) -> i32| byte(0) & 0xff | (byte(1) & 0xff) << 8;
        let offsets = |lane: usize| {
            pair(&|tap| starts[lane].wrapping_add((lane % channels + tap * channels) as i32))
        };
        let weights =
            |part: usize, lane: usize| pair(&|tap| weighing.in_bytes(lane / channels, tap)[part]);
        Some(Picks {
            weights: [0, 1].map(|part| table(part, Element::U16, &|lane| weights(part, lane))),
            starts: table(2, Element::I32, &|lane| starts[lane]),
            offsets: table(3, Element::U16, &offsets),
            shift: finish.shift,
            is_near: reach <= NEAR_PICK_BYTES,
        })
    }
}
