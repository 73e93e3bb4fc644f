//! How much one turn of a loop does.

use super::encode::Vectors;
use crate::{
    Isa,
    isa::{Level, Loops},
    lanes::{LaneCode, Room, VECTOR_BYTES},
};

/// A longer loop prefetches more cache lines in each turn.
const OPERATIONS_PER_PREFETCH: usize = 10;
const MOST_PREFETCHES: usize = 4;
/// A stream needs no more than four bytes for each pixel, unless the loop skips some.
const LEAST_PIXELS_PER_PREFETCH: usize = VECTOR_BYTES / 4;
/// In AVX2 a loop of up to so many operations does two vectors in a turn. They share the counting, the
/// prefetches and the narrowing of a store. A longer one would only crowd the cache of instructions.
const MOST_REPEATED: usize = 96;
/// A Skylake slows its clock for 64-byte vectors, so a loop that costs no more than this is quicker in AVX2.
const LIGHT_COST: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub(super) vectors: Vectors,
    /// Whether it may use VBMI and VNNI.
    pub(super) has_vbmi: bool,
    /// How many vectors.
    pub(super) repeats: usize,
    pub(super) pixels: usize,
    /// The cache lines that each stream prefetches.
    pub(super) lines: usize,
}

impl Turn {
    /// Gives nothing for 64-bit lanes and for the baseline. A loop that picks needs no reach for this.
    pub(crate) fn of(code: &LaneCode, isa: Isa) -> Option<Self> {
        // Picking from 64 bytes takes VBMI.
        let suits_bw = code.cost() > LIGHT_COST && !code.picks();
        let vectors = match isa.0 {
            _ if code.lane_bytes == 8 => return None,
            Level::Baseline => return None,
            Level::Avx2 if isa.1 == Loops::Avx512Bw && suits_bw => Vectors::Avx512,
            Level::Avx2 => Vectors::Avx2,
            Level::Avx512 => Vectors::Avx512,
        };
        let is_short = code.cost() <= MOST_REPEATED * code.lane_bytes;
        let repeats = match is_short && !code.picks() {
            true => VECTOR_BYTES / vectors.bytes(),
            false => 1,
        };
        let pixels = repeats * vectors.bytes() / code.lane_bytes;
        let most_lines = match code.picks() {
            true => MOST_PREFETCHES,
            false => pixels.div_ceil(LEAST_PIXELS_PER_PREFETCH),
        };
        let lines = (code.cost() * pixels / VECTOR_BYTES).div_ceil(OPERATIONS_PER_PREFETCH);
        Some(Self {
            vectors,
            has_vbmi: isa.0 == Level::Avx512,
            repeats,
            pixels,
            lines: lines.min(most_lines),
        })
    }

    /// How much a call on so many pixels can prefetch.
    pub(crate) fn room_ahead(self, pixels: usize) -> Room {
        Room {
            turns: pixels / self.pixels,
            bytes: self.lines * VECTOR_BYTES,
        }
    }
}

#[cfg(test)]
mod tests {
    use pixgraph_ir::{Element, Id};

    use super::*;
    use crate::lanes::{Access, Kernels, Op, Reg};

    /// Prefetching is planned before the strips give such a loop its reach, and so its machine code.
    #[test]
    fn a_loop_that_picks_has_room_to_prefetch_before_it_is_compiled() {
        let row = |row| Access {
            row,
            element: Element::U16,
            offset_bytes: 0,
        };
        let ops = [Op::Pick(row(0)), Op::Store(row(1), Reg::from_index(0))];
        let code = LaneCode {
            lane_bytes: 2,
            rows: 2,
            ops: ops.into_iter().collect(),
            reach: None,
        };
        for isa in Isa::available() {
            let room = Kernels::default().get(code.clone(), isa).room_ahead(640);
            assert_eq!(
                room.turns * isa.generated_bytes(),
                if isa.0 == Level::Baseline { 0 } else { 2 * 640 }
            );
        }
    }
}
