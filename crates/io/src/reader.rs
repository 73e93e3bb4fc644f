//! What every decoder is given: limits, memory for its samples, and what is expected of the file.

use pixgraph_ir::{Element, Shape, Tensor};

use crate::{Limits, Pool, Problem};

/// Reads files within some limits, into the memory of a pool.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    /// What a file may claim.
    pub limits: Limits,
    /// Where the samples go.
    pub pool: Pool,
    /// Whether an array has its channels first.
    pub planar: bool,
    /// How many channels are expected. It settles whether the pages of some TIFF files are bands or frames.
    pub channels: Option<usize>,
    /// The shortest side that is needed. A JPEG file is decoded at 1/8, 1/4 or 1/2 of its size, whichever is the
    /// smallest that keeps both sides at least this long.
    pub draft: Option<usize>,
}

impl Reader {
    /// A reader into ordinary memory.
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            ..Self::default()
        }
    }

    /// Room for a decoder that writes every sample or fails.
    pub(crate) fn room(&self, element: Element, shape: Shape) -> Result<Tensor, Problem> {
        self.limits.check(element, shape)?;
        Ok(self.pool.tensor(element, shape)?)
    }

    /// Room for a decoder that may leave gaps, which must not show an earlier picture.
    pub(crate) fn zeros(&self, element: Element, shape: Shape) -> Result<Tensor, Problem> {
        self.limits.check(element, shape)?;
        Ok(Tensor::zeros(element, shape)?)
    }
}
