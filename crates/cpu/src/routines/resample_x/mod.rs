//! Fetches or weighs the elements of a row at the columns that a table gives.
//!
//! Neighbouring results take neighbouring elements, so a block of them loads one window of the row
//! and shuffles its bytes into lanes. Only where the elements lie too far apart does it gather.

mod blocks;
mod run;
mod weights;

use pixgraph_ir::{AlignedBytes, Element, Memory as _, TapTable};

use crate::{Isa, lanes::Finish};
use blocks::{Block, Cutter, Reach};
use weights::Sum;

/// How far past its last element a row may be read.
pub(crate) const OVERREAD_BYTES: usize = 128;

/// The weights of the pixels from `first` on.
#[derive(Clone, Copy)]
pub(crate) struct Weighing<'a> {
    pub table: &'a TapTable,
    pub first: usize,
    pub finish: Finish,
}

/// Where a run of results lies in the row that they are made from.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    /// The element at which each result's taps begin.
    pub firsts: &'a [usize],
    /// The channels that are interleaved in both rows: the elements from one tap to the next.
    pub channels: usize,
    pub element: Element,
}

/// The tables for one run of results.
pub(crate) struct Columns {
    isa: Isa,
    element: Element,
    tap_bytes: usize,
    reach: Reach,
    sum: Sum,
    blocks: Vec<Block>,
    /// For each block, a vector of shuffle controls or byte offsets, and then its weights.
    vectors: AlignedBytes,
    /// The blocks before this one store nothing past the last result.
    whole_blocks: usize,
    result_bytes: usize,
}

impl Columns {
    pub(crate) fn new(sources: Sources<'_>, weighing: Option<Weighing<'_>>, isa: Isa) -> Self {
        let (element, count) = (sources.element, sources.firsts.len());
        let cutter = |sum: Sum| Cutter::new(sources, sum, isa);
        let gathering = cutter(Sum::in_words(weighing, sources));
        let picking = cutter(Sum::densest(weighing, sources));
        let (cutter, reach, runs) = match picking.in_windows(&gathering) {
            Some((reach, runs)) => (picking, reach, runs),
            None => {
                let runs = gathering.anywhere();
                (gathering, Reach::Gather, runs)
            }
        };
        let (sum, size) = (cutter.sum, cutter.sum.result_size(element));
        let mut vectors = Vec::new();
        for run in &runs {
            cutter.push_control(&mut vectors, run, reach);
            if let Some(weighing) = weighing {
                let results = run.results.start..run.results.start + cutter.per_block();
                let pixels = results.map(|result| result.min(count - 1) / sources.channels);
                sum.push_weights(&mut vectors, weighing, &pixels.collect::<Vec<_>>());
            }
        }
        let mut aligned = AlignedBytes::zeroed(vectors.len()).expect("out of memory");
        aligned.bytes_mut().copy_from_slice(&vectors);
        Self {
            isa,
            element,
            tap_bytes: sources.channels * element.size(),
            reach,
            sum,
            blocks: runs.iter().map(|run| run.block(size)).collect(),
            vectors: aligned,
            whole_blocks: runs
                .partition_point(|run| run.results.start + cutter.per_block() <= count),
            result_bytes: count * size,
        }
    }
}
