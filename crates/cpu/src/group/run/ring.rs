//! The ring buffer of one task: the few rows of its outputs that readers still need.
//!
//! In each turn the readers first [request](Ring::request) rows. Then each missing row gets the buffer of
//! the oldest one, or a new buffer if that is still in use. So a ring grows to the size that its readers
//! need, in whichever order they read: windows, scaling, flips and borders need no cases of their own.

use std::{collections::VecDeque, ops::Range};

use pixgraph_ir::{AlignedBytes, Memory as _, TensorError};

use crate::lanes::VECTOR_BYTES;

/// Once a ring holds twice the rows of one turn and this many more, it skips an oldest row that is in use
/// and does not grow. Such a row may be the edge that a padding repeats.
const SPARE_ROWS: usize = 64;

/// A thread's working memory. Growing moves it, so its parts are known by their offsets.
#[derive(Default)]
pub(super) struct Arena {
    pub memory: AlignedBytes,
    pub used_bytes: usize,
}

impl Arena {
    pub(super) fn take(&mut self, bytes: usize) -> Result<usize, TensorError> {
        let (offset, end) = (self.used_bytes, self.used_bytes + bytes);
        // Entries count cache lines in 32 bits.
        if end / VECTOR_BYTES > u32::MAX as usize {
            return Err(TensorError::Memory(end as u128));
        }
        if end > self.memory.bytes().len() {
            let mut larger = AlignedBytes::zeroed(end + end / 2)?;
            larger.bytes_mut()[..offset].copy_from_slice(&self.memory.bytes()[..offset]);
            self.memory = larger;
        }
        self.used_bytes = end;
        Ok(offset)
    }
}

/// What a ring knows of one row of the image: the last turn that needed it, and its buffer's offset in
/// cache lines.
pub(super) type Entry = [u32; 2];

/// The offset of the buffer of a row that was requested in this turn.
#[inline(always)]
pub(super) fn offset_of([_, buffer]: Entry) -> usize {
    buffer as usize * VECTOR_BYTES
}

#[derive(Default)]
pub(super) struct Ring {
    /// An entry for every row of the image. It is allocated as zeros, so only those in use take memory.
    pub entries: Box<[Entry]>,
    /// The rows that have a buffer, oldest first.
    held: VecDeque<u32>,
    /// The rows that the task must compute in this turn. A root has only these.
    pub missing: Vec<u32>,
    requested_rows: usize,
    turn: u32,
    /// Entries from before this turn belong to earlier tiles, so they never need clearing.
    first_turn: u32,
}

impl Ring {
    /// Forgets all rows, for a new tile of an image of this height.
    pub(super) fn reset(&mut self, height: usize) -> Result<(), TensorError> {
        if self.entries.len() < height || self.turn > u32::MAX / 2 {
            self.entries = bytemuck::allocation::try_zeroed_slice_box(height)
                .map_err(|()| TensorError::Memory((height * size_of::<Entry>()) as u128))?;
            self.turn = 0;
        }
        self.held.clear();
        self.missing.clear();
        self.turn += 1;
        (self.first_turn, self.requested_rows) = (self.turn, 0);
        Ok(())
    }

    /// Notes that a reader needs these rows in this turn.
    #[inline]
    pub(super) fn request(&mut self, rows: Range<usize>) {
        let (turn, first_turn, mut count) = (self.turn, self.first_turn, self.missing.len());
        self.requested_rows += rows.len();
        self.missing.resize(count + rows.len(), 0);
        let missing = &mut self.missing[..];
        for (row, [last_needed, _]) in (rows.start as u32..).zip(&mut self.entries[rows]) {
            missing[count] = row;
            count += usize::from(*last_needed < first_turn);
            *last_needed = turn;
        }
        self.missing.truncate(count);
    }

    /// Gives each missing row a buffer. This ends the requests of the turn.
    pub(super) fn assign(
        &mut self,
        buffer_bytes: usize,
        arena: &mut Arena,
    ) -> Result<(), TensorError> {
        let (turn, entries, mut rows) = (self.turn, &mut self.entries[..], &self.missing[..]);
        while !rows.is_empty() {
            let mut count = 0;
            for (&oldest, &row) in self.held.as_slices().0.iter().zip(rows) {
                let [last_needed, buffer] = &mut entries[oldest as usize];
                if *last_needed == turn {
                    break;
                }
                *last_needed = 0;
                entries[row as usize][1] = *buffer;
                count += 1;
            }
            if count > 0 {
                self.held.drain(..count);
            } else if self.held.len() >= 2 * self.requested_rows + SPARE_ROWS {
                self.held.rotate_left(1);
            } else {
                // While the oldest row is in use, every missing row needs a new buffer.
                let start = arena.take(buffer_bytes * rows.len())?;
                for (&row, offset) in rows.iter().zip((start..).step_by(buffer_bytes)) {
                    entries[row as usize][1] = (offset / VECTOR_BYTES) as u32;
                }
                count = rows.len();
            }
            self.held.extend(&rows[..count]);
            rows = &rows[count..];
        }
        (self.turn, self.requested_rows) = (turn + 1, 0);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    /// The rows that are computed and the buffers that are taken, if each turn needs `rows_of` it.
    fn computed_and_buffers(turns: usize, rows_of: impl Fn(usize) -> Vec<usize>) -> (usize, usize) {
        let (mut ring, mut arena, mut contents) =
            (Ring::default(), Arena::default(), HashMap::new());
        ring.reset(1000).unwrap();
        let mut computed = 0;
        for turn in 0..turns {
            rows_of(turn)
                .into_iter()
                .for_each(|row| ring.request(row..row + 1));
            ring.assign(VECTOR_BYTES, &mut arena).unwrap();
            for row in ring.missing.drain(..) {
                contents.insert(offset_of(ring.entries[row as usize]), row as usize);
                computed += 1;
            }
            for row in rows_of(turn) {
                assert_eq!(contents[&offset_of(ring.entries[row])], row);
            }
        }
        (computed, arena.used_bytes / VECTOR_BYTES)
    }

    #[test]
    fn a_window_takes_a_buffer_for_each_of_its_rows() {
        assert_eq!(
            computed_and_buffers(500, |y| vec![y, y + 1, y + 2]),
            (502, 3)
        );
    }

    #[test]
    fn rows_that_are_skipped_are_not_computed() {
        assert_eq!(
            computed_and_buffers(100, |y| vec![9 * y, 9 * y + 1]),
            (200, 2)
        );
    }

    #[test]
    fn a_window_that_moves_up_computes_each_row_once() {
        let (computed, buffers) = computed_and_buffers(500, |y| vec![600 - y, 601 - y, 602 - y]);
        assert!(computed == 502 && buffers <= 6, "{computed} {buffers}");
    }

    #[test]
    fn a_row_that_is_always_needed_does_not_make_the_ring_grow_for_ever() {
        let (computed, buffers) = computed_and_buffers(900, |y| vec![999, y]);
        assert!(computed == 901 && buffers <= 4 + SPARE_ROWS, "{buffers}");
    }
}
