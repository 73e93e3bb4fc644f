//! The vector width of a loop, and how many vectors one iteration does.

use super::encode::Vectors;
use crate::{
    Isa,
    isa::{Level, Loops},
    lanes::{LaneCode, VECTOR_BYTES},
};

/// In AVX2 a loop of up to so many operations is unrolled twice. The two vectors share the counting and the
/// narrowing of a store. A longer loop would only crowd the instruction cache.
const MOST_UNROLLED: usize = 96;
/// A Skylake slows its clock for 64-byte vectors, so a loop that costs no more than this is quicker in AVX2.
const LIGHT_COST: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Unroll {
    pub vectors: Vectors,
    /// Whether it may use VBMI and VNNI.
    pub has_vbmi: bool,
    /// The vectors of one iteration.
    pub factor: usize,
}

impl Unroll {
    /// Gives nothing for 64-bit lanes and for the baseline.
    pub(super) fn of(code: &LaneCode, isa: Isa) -> Option<Self> {
        let vectors = match isa.level {
            _ if code.lane_bytes == 8 => return None,
            Level::Baseline => return None,
            Level::Avx2 if isa.loops == Loops::Avx512Bw && code.cost() > LIGHT_COST => {
                Vectors::Avx512
            }
            Level::Avx2 => Vectors::Avx2,
            Level::Avx512 => Vectors::Avx512,
        };
        Some(Self {
            vectors,
            has_vbmi: isa.level == Level::Avx512,
            factor: match code.cost() <= MOST_UNROLLED * code.lane_bytes {
                true => VECTOR_BYTES / vectors.bytes(),
                false => 1,
            },
        })
    }
}
