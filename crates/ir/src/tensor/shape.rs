//! The size of a tensor, and the order of its axes.

use std::fmt;

use super::TensorError;
use crate::{Element, MAX_SIDE};

/// The most channels of a tensor.
pub const MAX_CHANNELS: usize = 1024;
/// The most channels that kernels load or store as one pixel. Any more are bands, and never colours.
pub const MAX_INTERLEAVED: usize = 4;

/// The size of a tensor: batch, height, width and channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    batch: usize,
    width: usize,
    height: usize,
    channels: usize,
    batched: bool,
    planar: bool,
}

impl Shape {
    /// One picture with interleaved channels.
    pub const fn new(width: usize, height: usize, channels: usize) -> Self {
        Self {
            batch: 1,
            width,
            height,
            channels,
            batched: false,
            planar: false,
        }
    }

    /// The shape of an array with the axes (H,W), (H,W,C) or (N,H,W,C).
    pub fn from_dims(dims: &[usize]) -> Result<Self, TensorError> {
        match *dims {
            [h, w] => Self::new(w, h, 1),
            [h, w, c] => Self::new(w, h, c),
            [n, h, w, c] => Self::new(w, h, c).with_batch(n),
            _ => return Err(TensorError::Rank(dims.len())),
        }
        .checked()
    }

    /// The shape of an array with the axes (H,W), (C,H,W) or (N,C,H,W).
    pub fn from_planar_dims(dims: &[usize]) -> Result<Self, TensorError> {
        match *dims {
            [c, h, w] => Self::new(w, h, c).planar().checked(),
            [n, c, h, w] => Self::new(w, h, c).planar().with_batch(n).checked(),
            _ => Self::from_dims(dims),
        }
    }

    /// So many such pictures, along a batch axis. There may be none.
    pub const fn with_batch(mut self, batch: usize) -> Self {
        (self.batch, self.batched) = (batch, true);
        self
    }

    /// One picture of the batch, with no batch axis.
    pub const fn without_batch(mut self) -> Self {
        (self.batch, self.batched) = (1, false);
        self
    }

    /// The same size, with the channels stored one after another.
    pub const fn planar(mut self) -> Self {
        self.planar = true;
        self
    }

    /// The number of pictures: 1 if there is no batch axis.
    pub const fn batch(&self) -> usize {
        self.batch
    }

    /// Columns.
    pub const fn width(&self) -> usize {
        self.width
    }

    /// Rows.
    pub const fn height(&self) -> usize {
        self.height
    }

    /// Samples in a pixel.
    pub const fn channels(&self) -> usize {
        self.channels
    }

    /// Whether there is a batch axis.
    pub const fn is_batched(&self) -> bool {
        self.batched
    }

    /// Whether the channels are stored one after another.
    pub const fn is_planar(&self) -> bool {
        self.planar
    }

    /// The axes as an array has them: (H,W), (H,W,C), (N,H,W,C), (C,H,W) or (N,C,H,W).
    pub fn dims(&self) -> Vec<usize> {
        let (n, h, w, c) = (self.batch, self.height, self.width, self.channels);
        match (self.batched, self.planar) {
            (false, false) if c == 1 => vec![h, w],
            (false, false) => vec![h, w, c],
            (false, true) => vec![c, h, w],
            (true, false) => vec![n, h, w, c],
            (true, true) => vec![n, c, h, w],
        }
    }

    /// The shape of an array whose channels come last, or first if it is `planar`.
    #[doc(hidden)]
    pub fn of_array(dims: &[usize], planar: bool) -> Result<Self, TensorError> {
        if planar {
            Self::from_planar_dims(dims)
        } else {
            Self::from_dims(dims)
        }
    }

    /// The strides, in samples, of a packed array with these axes. The axes need not have been checked.
    #[doc(hidden)]
    pub fn strides_of_packed(dims: &[i64]) -> Vec<i64> {
        let after = |axis: usize| {
            dims[axis + 1..]
                .iter()
                .fold(1, |all: i64, &len| all.saturating_mul(len))
        };
        (0..dims.len()).map(after).collect()
    }

    /// The strides of the batch, row, column and channel axes, from those of an array of this shape. An axis that the
    /// array lacks gets 0.
    #[doc(hidden)]
    pub fn ordered_strides<T: Copy + From<i8>>(&self, strides: &[T]) -> [T; 4] {
        let none = T::from(0);
        match (self.planar, strides) {
            (_, &[row, column]) => [none, row, column, none],
            (false, &[row, column, channel]) | (true, &[channel, row, column]) => {
                [none, row, column, channel]
            }
            (false, &[picture, row, column, channel])
            | (true, &[picture, channel, row, column]) => [picture, row, column, channel],
            _ => unreachable!("a shape has two to four axes"),
        }
    }

    /// Whether kernels take each channel of such an input by itself, and not whole pixels.
    #[doc(hidden)]
    pub const fn has_channels_apart(&self) -> bool {
        self.channels > if self.planar { 1 } else { MAX_INTERLEAVED }
    }

    pub(super) fn checked(self) -> Result<Self, TensorError> {
        let sides = 1..=MAX_SIDE;
        let supported = sides.contains(&self.width)
            && sides.contains(&self.height)
            && self.batch <= MAX_SIDE
            && (1..=MAX_CHANNELS).contains(&self.channels);
        supported.then_some(self).ok_or(TensorError::Shape(self))
    }

    /// The lengths of the batch, row, column and channel axes.
    #[doc(hidden)]
    pub fn axes(&self) -> [usize; 4] {
        [self.batch, self.height, self.width, self.channels]
    }

    /// The bytes that a packed tensor of a supported shape takes.
    #[doc(hidden)]
    pub fn packed_bytes(&self, element: Element) -> Result<usize, TensorError> {
        let samples: u128 = self.checked()?.axes().iter().map(|&n| n as u128).product();
        let bytes = samples * element.size() as u128;
        let addressable = isize::try_from(bytes).map_err(|_| TensorError::Memory(bytes))?;
        Ok(addressable as usize)
    }

    /// The strides of a packed tensor, in the order of [`View::strides`](super::View::strides).
    #[doc(hidden)]
    pub fn packed_strides(&self, element: Element) -> [isize; 4] {
        self.strides(element, self.row_samples().saturating_mul(element.size()))
    }

    /// The samples in one stored row.
    pub(super) fn row_samples(&self) -> usize {
        self.width * if self.planar { 1 } else { self.channels }
    }

    /// The strides in bytes of the batch, row, column and channel axes, from that of the rows.
    pub(super) fn strides(&self, element: Element, row_bytes: usize) -> [isize; 4] {
        let (size, plane) = (element.size(), row_bytes.saturating_mul(self.height));
        match self.planar {
            true => [plane.saturating_mul(self.channels), row_bytes, size, plane],
            false => [plane, row_bytes, size * self.channels, size],
        }
        .map(|stride| isize::try_from(stride).unwrap_or(isize::MAX))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.batched {
            write!(f, "{} of ", self.batch)?;
        }
        write!(f, "{}x{}x{}", self.width, self.height, self.channels)?;
        f.write_str(if self.planar { " planar" } else { "" })
    }
}
