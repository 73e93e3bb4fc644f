//! Cuts a run of results into blocks, each of which is made in one vector.

use std::ops::Range;

use super::{Sources, weights::Sum};
use crate::{Isa, routines::simd::geometry};

/// A control byte that gives 0.
const ZERO: u8 = 0x80;
/// A gather takes as long as this many blocks with windows.
const GATHER_COST: usize = 4;

/// How a block gets its taps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Narrow,
    Wide,
    Gather,
}

/// Where a block's windows start in the source, and where its vector goes in the result, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub windows: [u32; 2],
    pub target: u32,
}

/// The results of one block. Where they do not fill its vector, the next block overwrites the rest.
pub(super) struct Run {
    pub results: Range<usize>,
    windows: [usize; 2],
}

impl Run {
    pub(super) fn block(&self, result_size: usize) -> Block {
        Block {
            windows: self.windows.map(|start| start as u32),
            target: (self.results.start * result_size) as u32,
        }
    }
}

pub(super) struct Cutter<'a> {
    pub sum: Sum,
    sources: Sources<'a>,
    /// For each byte of a result's place in the vector, the byte that it takes, from the first tap on.
    pattern: Vec<Option<usize>>,
    vector_bytes: usize,
    per_window: usize,
    window_bytes: usize,
}

impl<'a> Cutter<'a> {
    pub(super) fn new(sources: Sources<'a>, sum: Sum, isa: Isa) -> Self {
        let [lanes, window_lanes, window_bytes] = geometry(isa);
        let pattern = sum.pattern(sources.element.size(), sources.channels);
        Self {
            sum,
            sources,
            vector_bytes: 4 * lanes,
            per_window: 4 * window_lanes / pattern.len(),
            window_bytes,
            pattern,
        }
    }

    /// The results that a vector has room for.
    pub(super) fn per_block(&self) -> usize {
        self.vector_bytes / self.pattern.len()
    }

    fn first_byte(&self, result: usize) -> usize {
        self.sources.firsts[result] * self.sources.element.size()
    }

    /// Full blocks, whose taps may lie any distance apart.
    pub(super) fn anywhere(&self) -> Vec<Run> {
        let count = self.sources.firsts.len();
        let run = |start| Run {
            results: start..count.min(start + self.per_block()),
            windows: [0; 2],
        };
        (0..count).step_by(self.per_block()).map(run).collect()
    }

    /// Blocks whose taps lie in windows, unless `gathering` would be quicker.
    pub(super) fn in_windows(&self, gathering: &Self) -> Option<(Reach, Vec<Run>)> {
        if self.window_bytes == 0 {
            return None;
        }
        let count = self.sources.firsts.len();
        let narrow = self.cut(self.window_bytes);
        if narrow.len() == count.div_ceil(self.per_block()) {
            return Some((Reach::Narrow, narrow));
        }
        let wide = self.cut(2 * self.window_bytes);
        (wide.len() <= GATHER_COST * count.div_ceil(gathering.per_block()))
            .then_some((Reach::Wide, wide))
    }

    /// Each block takes results for as long as their taps fit windows of this size.
    fn cut(&self, window_bytes: usize) -> Vec<Run> {
        let last_taken = self.pattern.iter().flatten().max().copied().unwrap_or(0);
        let (count, mut runs, mut end) = (self.sources.firsts.len(), Vec::new(), 0);
        while end < count {
            let (start, mut windows) = (end, [0; 2]);
            for window in &mut windows[..self.per_block() / self.per_window] {
                let (full, mut low, mut high) = (end + self.per_window, usize::MAX, 0);
                while end < full.min(count) {
                    (low, high) = (
                        low.min(self.first_byte(end)),
                        high.max(self.first_byte(end)),
                    );
                    if high + last_taken - low >= window_bytes {
                        break;
                    }
                    (*window, end) = (low, end + 1);
                }
                if end < full {
                    break;
                }
            }
            let results = start..end;
            runs.push(Run { results, windows });
        }
        runs
    }

    /// Appends the vector that says where each lane's bytes come from.
    pub(super) fn push_control(&self, vectors: &mut Vec<u8>, run: &Run, reach: Reach) {
        let end = vectors.len() + self.vector_bytes;
        for (place, result) in run.results.clone().enumerate() {
            let first = self.first_byte(result) - run.windows[place / self.per_window];
            if reach == Reach::Gather {
                let words = (first..first + self.pattern.len()).step_by(4);
                vectors.extend(words.flat_map(|word| (word as u32).to_le_bytes()));
            } else {
                let control = |byte: &Option<usize>| byte.map_or(ZERO, |byte| (first + byte) as u8);
                vectors.extend(self.pattern.iter().map(control));
            }
        }
        vectors.resize(end, 0);
    }
}
