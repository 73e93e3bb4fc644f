//! What a stream takes for one frame.

use crate::{Error, Frame, Tensor};

/// The data of one frame of a [`Stream`](crate::Stream), for each input that its call left open.
///
/// It is a [`Frame`] or a [`Tensor`] for one input, and an array or a vector of them, in the graph's
/// order, for several. It may also be a `Result` of those, as from [`read_frames`](crate::read_frames):
/// an error is then that frame's result. Only pixgraph implements it.
pub trait StreamInputs: sealed::Sealed {}

mod sealed {
    use super::{Error, Frame};

    pub trait Sealed {
        fn into_frames(self) -> Result<Vec<Frame>, Error>;
    }
}

use sealed::Sealed;

impl StreamInputs for Frame {}

impl Sealed for Frame {
    fn into_frames(self) -> Result<Vec<Frame>, Error> {
        Ok(vec![self])
    }
}

impl StreamInputs for Tensor {}

impl Sealed for Tensor {
    fn into_frames(self) -> Result<Vec<Frame>, Error> {
        Ok(vec![self.into()])
    }
}

impl<F: Into<Frame>, const N: usize> StreamInputs for [F; N] {}

impl<F: Into<Frame>, const N: usize> Sealed for [F; N] {
    fn into_frames(self) -> Result<Vec<Frame>, Error> {
        Ok(self.map(F::into).into())
    }
}

impl<F: Into<Frame>> StreamInputs for Vec<F> {}

impl<F: Into<Frame>> Sealed for Vec<F> {
    fn into_frames(self) -> Result<Vec<Frame>, Error> {
        Ok(self.into_iter().map(F::into).collect())
    }
}

impl<T: StreamInputs> StreamInputs for Result<T, Error> {}

impl<T: StreamInputs> Sealed for Result<T, Error> {
    fn into_frames(self) -> Result<Vec<Frame>, Error> {
        self?.into_frames()
    }
}
