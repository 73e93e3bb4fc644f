//! Cuts a row of results into blocks, each of which is made in one vector.

use super::weights::Sum;
use crate::{Isa, routines::dispatch::Geometry};

/// A control byte that gives 0.
const ZERO: u8 = 0x80;
/// A gather takes as long as this many blocks with windows.
const GATHER_COST: usize = 4;

/// How a block loads its taps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Loading {
    /// A window of the row, which it shuffles.
    Narrow,
    /// A window that is twice as long.
    Wide,
    /// A load for each result.
    Gather,
}

/// The results of one vector. If they do not fill it, the next block overwrites the rest.
#[derive(Clone, Copy)]
pub(super) struct Block {
    /// The bytes of the source at which its windows start. AVX2 has one for each half of the vector.
    pub windows: [u32; 2],
    pub first_result: u32,
    pub results: u32,
}

pub(super) struct Cutter<'a> {
    pub sum: Sum,
    /// The byte at which each result's taps start.
    firsts: &'a [u32],
    /// For each byte of a result's place in the vector, the byte that it takes from there on, or `ZERO`.
    pattern: [u8; 8],
    /// The bytes of that place.
    place_bytes: usize,
    /// The results that a vector has room for.
    pub per_block: usize,
    per_window: usize,
    window_bytes: usize,
}

impl<'a> Cutter<'a> {
    pub(super) fn new(firsts: &'a [u32], sum: Sum, size: usize, channels: usize, isa: Isa) -> Self {
        let Geometry {
            lanes,
            window_lanes,
            window_bytes,
        } = Geometry::of(isa);
        let element = std::array::from_fn(|byte| if byte < size { byte as u8 } else { ZERO });
        let next = channels as u8;
        let (pattern, place_bytes) = match sum {
            Sum::Copy => (element, size),
            Sum::CopyByLane | Sum::Floats { .. } => (element, size.max(4)),
            Sum::Words { .. } => ([0, 1, 2, 3, 0, 0, 0, 0], 4),
            Sum::Bytes { .. } => ([0, next, 0, 0, 0, 0, 0, 0], 2),
            Sum::Pairs { .. } => ([0, ZERO, next, ZERO, 0, 0, 0, 0], 4),
        };
        Self {
            sum,
            firsts,
            pattern,
            place_bytes,
            per_block: 4 * lanes / place_bytes,
            per_window: 4 * window_lanes / place_bytes,
            window_bytes,
        }
    }

    /// Full blocks, whose taps may lie any distance apart.
    pub(super) fn anywhere(&self) -> Vec<Block> {
        let count = self.firsts.len();
        let block = |first: usize| Block {
            windows: [0; 2],
            first_result: first as u32,
            results: self.per_block.min(count - first) as u32,
        };
        (0..count).step_by(self.per_block).map(block).collect()
    }

    /// Blocks whose taps lie in windows, unless `gathering` would be quicker.
    pub(super) fn in_windows(&self, gathering: &Self) -> Option<(Loading, Vec<Block>)> {
        if self.window_bytes == 0 {
            return None;
        }
        let count = self.firsts.len();
        if let Some(narrow) = self.cut(self.window_bytes, 0) {
            return Some((Loading::Narrow, narrow));
        }
        let most_blocks = GATHER_COST * count.div_ceil(gathering.per_block);
        let wide = self.cut(2 * self.window_bytes, most_blocks)?;
        Some((Loading::Wide, wide))
    }

    /// Each block takes results for as long as their taps fit windows of this size. It gives up at the first
    /// block past `most_blocks` that is not full.
    fn cut(&self, window_bytes: usize, most_blocks: usize) -> Option<Vec<Block>> {
        let taken = self.pattern[..self.place_bytes]
            .iter()
            .filter(|&&byte| byte != ZERO);
        let most_spread = window_bytes as u32 - 1 - u32::from(*taken.max().unwrap_or(&0));
        let (count, mut end) = (self.firsts.len(), 0);
        let mut blocks = Vec::with_capacity(count.div_ceil(self.per_block));
        while end < count {
            let (start, mut windows) = (end, [0; 2]);
            for window in &mut windows[..self.per_block / self.per_window] {
                let wanted = &self.firsts[end..count.min(end + self.per_window)];
                let (mut low, mut high, mut fitting) = (u32::MAX, 0, 0);
                for &first in wanted {
                    (low, high) = (low.min(first), high.max(first));
                    if high - low > most_spread {
                        break;
                    }
                    (*window, fitting) = (low, fitting + 1);
                }
                end += fitting;
                if fitting < wanted.len() {
                    (blocks.len() < most_blocks).then_some(())?;
                    break;
                }
            }
            blocks.push(Block {
                windows,
                first_result: start as u32,
                results: (end - start) as u32,
            });
        }
        Some(blocks)
    }

    /// Writes the vector that says where each lane's bytes come from.
    pub(super) fn write_control(&self, vector: &mut [u8], block: &Block, loading: Loading) {
        let firsts = &self.firsts[block.first_result as usize..][..block.results as usize];
        if loading == Loading::Gather {
            let offsets = bytemuck::cast_slice_mut::<u8, u32>(vector);
            for (words, &first) in offsets.chunks_exact_mut(self.place_bytes / 4).zip(firsts) {
                (words.iter_mut().zip([0, 4])).for_each(|(word, more)| *word = first + more);
            }
            return;
        }
        let halves = vector.chunks_exact_mut(self.per_window * self.place_bytes);
        for ((half, firsts), start) in halves
            .zip(firsts.chunks(self.per_window))
            .zip(block.windows)
        {
            match self.place_bytes {
                1 => self.write_places::<1>(half, firsts, start),
                2 => self.write_places::<2>(half, firsts, start),
                4 => self.write_places::<4>(half, firsts, start),
                _ => self.write_places::<8>(half, firsts, start),
            }
        }
    }

    /// A window is shorter than 128 bytes, so `ZERO` keeps its top bit when an offset is added.
    fn write_places<const BYTES: usize>(&self, control: &mut [u8], firsts: &[u32], start: u32) {
        let pattern = u64::from_le_bytes(self.pattern);
        for (place, first) in control.as_chunks_mut::<BYTES>().0.iter_mut().zip(firsts) {
            let bytes = pattern.wrapping_add(u64::from(first - start) * 0x0101_0101_0101_0101);
            place.copy_from_slice(&bytes.to_le_bytes()[..BYTES]);
        }
    }
}
