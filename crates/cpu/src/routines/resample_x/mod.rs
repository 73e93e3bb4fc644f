//! Fetches or weighs the elements of a row at the columns that a table gives.
//!
//! Neighbouring results take neighbouring elements, so a block of them loads one window of the row
//! and shuffles its bytes into lanes. Only where the elements lie too far apart does it gather.

mod blocks;
mod run;
mod weights;

use pixgraph_ir::{AlignedBytes, Element, Memory as _, TensorError};

use super::{Weighing, dispatch::Geometry};
use crate::Isa;
use blocks::{Block, Cutter, Loading};
use weights::Sum;

/// Where a run of results lies in the row that they are made from.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    /// The pixel at which the taps of each result pixel begin.
    pub firsts: &'a [u32],
    /// The channels that are interleaved in both rows: the elements from one tap to the next.
    pub channels: usize,
    pub element: Element,
}

/// The tables for one run of results.
pub(crate) struct Columns {
    isa: Isa,
    element: Element,
    tap_bytes: usize,
    loading: Loading,
    sum: Sum,
    blocks: Vec<Block>,
    /// For each block, a vector of shuffle controls or byte offsets, and then its weights.
    vectors: AlignedBytes,
    /// The blocks before this one store nothing past the last result.
    whole_blocks: usize,
    result_size: usize,
    results: usize,
}

impl Columns {
    pub(crate) fn new(
        sources: Sources<'_>,
        weighing: Option<Weighing<'_>>,
        isa: Isa,
    ) -> Result<Self, TensorError> {
        let (element, channels) = (sources.element, sources.channels);
        let (size, tap_bytes) = (element.size() as u32, channels * element.size());
        let firsts = for_each_channel(sources.firsts, channels, |&pixel, channel| {
            pixel * tap_bytes as u32 + channel * size
        });
        let cutter = |sum: Sum| Cutter::new(&firsts, sum, element.size(), channels, isa);
        let gathering = cutter(Sum::in_words(weighing, sources));
        let densest = cutter(Sum::densest(weighing, sources));
        let (cutter, (loading, blocks)) = match densest.in_windows(&gathering) {
            Some(found) => (&densest, found),
            None => (&gathering, (Loading::Gather, gathering.anywhere())),
        };
        let (sum, vector_bytes) = (cutter.sum, 4 * Geometry::of(isa).lanes);
        let weights = weighing.map_or(Vec::new(), |weighing| sum.weights(weighing, sources));
        let (row_bytes, weight_bytes) = (firsts.len() * sum.weight_bytes(), sum.weight_bytes());
        let block_bytes = (1 + weights.len() / row_bytes) * vector_bytes;
        let mut vectors = AlignedBytes::zeroed(blocks.len() * block_bytes)?;
        for (own, block) in vectors
            .bytes_mut()
            .chunks_exact_mut(block_bytes)
            .zip(&blocks)
        {
            let (control, rest) = own.split_at_mut(vector_bytes);
            cutter.write_control(control, block, loading);
            let [start, len] =
                [block.first_result, block.results].map(|n| n as usize * weight_bytes);
            for (vector, row) in rest
                .chunks_exact_mut(vector_bytes)
                .zip(weights.chunks_exact(row_bytes))
            {
                vector[..len].copy_from_slice(&row[start..][..len]);
            }
        }
        let is_whole =
            |block: &Block| block.first_result as usize + cutter.per_block <= firsts.len();
        Ok(Self {
            isa,
            element,
            tap_bytes,
            loading,
            sum,
            whole_blocks: blocks.partition_point(is_whole),
            blocks,
            vectors,
            result_size: sum.result_size(element),
            results: firsts.len(),
        })
    }
}

/// A value for each channel of each pixel.
fn for_each_channel<P, T>(pixels: &[P], channels: usize, value: impl Fn(&P, u32) -> T) -> Vec<T> {
    fn of<P, T, const N: usize>(pixels: &[P], value: impl Fn(&P, u32) -> T) -> Vec<T> {
        let each = pixels
            .iter()
            .map(|pixel| std::array::from_fn(|c| value(pixel, c as u32)));
        each.collect::<Vec<[T; N]>>().into_flattened()
    }
    match channels {
        1 => of::<P, T, 1>(pixels, value),
        2 => of::<P, T, 2>(pixels, value),
        3 => of::<P, T, 3>(pixels, value),
        _ => of::<P, T, 4>(pixels, value),
    }
}
