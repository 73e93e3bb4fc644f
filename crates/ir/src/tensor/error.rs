//! What can be wrong with a shape, or with the memory under it.

use super::{MAX_CHANNELS, Shape};
use crate::MAX_SIDE;

/// Why some memory cannot serve as a tensor.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TensorError {
    /// The shape is outside what pixgraph handles.
    #[error(
        "a tensor of batch {}, width {}, height {} and {} channels is not supported: it needs 1 to \
         {MAX_CHANNELS} channels, sides from 1 to {MAX_SIDE}, and a batch of at most as many pictures",
        .0.batch(), .0.width(), .0.height(), .0.channels()
    )]
    Shape(Shape),
    /// An array has too few or too many axes.
    #[error("an array has {0} axes, but an image is (H,W), (H,W,C) or (N,H,W,C)")]
    Rank(usize),
    /// The memory does not match the shape.
    #[error("the shape and strides need {needed} bytes, but the buffer has {found}")]
    #[non_exhaustive]
    Length {
        /// The bytes that the shape and strides cover.
        needed: u128,
        /// The bytes that were given.
        found: usize,
    },
    /// The strides or the start do not suit the samples.
    #[error("{0}")]
    Layout(&'static str),
    /// The system refused the memory.
    #[error("there is not enough memory for {0} bytes")]
    Memory(u128),
}
