//! Tensors that own their samples.

use std::fmt;

use crate::{Element, MAX_SIDE, Sample, Scalar, View, ViewMut};

/// Why some memory cannot serve as a tensor.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TensorError {
    /// The shape is outside what pixgraph handles.
    #[error(
        "a tensor of batch {}, width {}, height {} and {} channels is not supported: it needs 1 to 4 \
         channels, sides from 1 to {MAX_SIDE}, and a batch of at least 1",
        .0.batch, .0.width, .0.height, .0.channels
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

    /// So many such pictures, along a batch axis.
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

    pub(crate) fn checked(self) -> Result<Self, TensorError> {
        let sides = 1..=MAX_SIDE;
        let supported = sides.contains(&self.width)
            && sides.contains(&self.height)
            && sides.contains(&self.batch)
            && (1..=4).contains(&self.channels);
        supported.then_some(self).ok_or(TensorError::Shape(self))
    }

    /// The lengths of the batch, row, column and channel axes.
    pub(crate) fn axes(&self) -> [usize; 4] {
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

    /// The samples in one stored row.
    pub(crate) fn row_samples(&self) -> usize {
        self.width * if self.planar { 1 } else { self.channels }
    }

    /// The strides in bytes of the batch, row, column and channel axes, from that of the rows.
    pub(crate) fn strides(&self, element: Element, row_bytes: usize) -> [isize; 4] {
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

/// Bytes that a tensor can own: a vector, or memory that a device has pinned.
pub trait Memory: Send + Sync {
    /// The bytes.
    fn bytes(&self) -> &[u8];
    /// The same bytes.
    fn bytes_mut(&mut self) -> &mut [u8];
}

impl<T: Sample> Memory for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self)
    }
}

/// Zeroed bytes that start on a cache line, so that no vector store straddles two.
#[derive(Default)]
pub struct AlignedBytes {
    storage: Box<[u8]>,
    start: usize,
    len: usize,
}

impl AlignedBytes {
    const ALIGNMENT: usize = 64;

    /// Allocates `len` bytes, or says that the system will not give them.
    pub fn zeroed(len: usize) -> Result<Self, TensorError> {
        let padded = len.saturating_add(Self::ALIGNMENT);
        let storage: Box<[u8]> = bytemuck::allocation::try_zeroed_slice_box(padded)
            .map_err(|()| TensorError::Memory(len as u128))?;
        let start = storage.as_ptr().addr().wrapping_neg() % Self::ALIGNMENT;
        Ok(Self {
            storage,
            start,
            len,
        })
    }
}

impl Memory for AlignedBytes {
    fn bytes(&self) -> &[u8] {
        &self.storage[self.start..][..self.len]
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..][..self.len]
    }
}

/// An image, or a batch of them, with its samples packed row by row.
pub struct Tensor {
    memory: Box<dyn Memory>,
    element: Element,
    shape: Shape,
}

impl Tensor {
    /// A tensor of zeros.
    pub fn zeros(element: Element, shape: Shape) -> Result<Self, TensorError> {
        let memory = AlignedBytes::zeroed(shape.packed_bytes(element)?)?;
        Self::from_memory(Box::new(memory), element, shape)
    }

    /// A tensor that takes over these samples, with no copy.
    pub fn from_vec<T: Sample>(samples: Vec<T>, shape: Shape) -> Result<Self, TensorError> {
        Self::from_memory(Box::new(samples), T::ELEMENT, shape)
    }

    #[doc(hidden)]
    pub fn from_memory(
        memory: Box<dyn Memory>,
        element: Element,
        shape: Shape,
    ) -> Result<Self, TensorError> {
        View::from_bytes(memory.bytes(), element, shape)?;
        Ok(Self {
            memory,
            element,
            shape,
        })
    }

    /// The type of its samples.
    pub fn element(&self) -> Element {
        self.element
    }

    /// Its size.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Its samples, if they are of type `T`.
    pub fn samples<T: Sample>(&self) -> Option<&[T]> {
        (T::ELEMENT == self.element).then(|| bytemuck::cast_slice(self.bytes()))
    }

    /// Its samples, if they are of type `T`.
    pub fn samples_mut<T: Sample>(&mut self) -> Option<&mut [T]> {
        (T::ELEMENT == self.element).then(|| bytemuck::cast_slice_mut(self.bytes_mut()))
    }

    /// Its samples as little-endian bytes.
    pub fn bytes(&self) -> &[u8] {
        self.memory.bytes()
    }

    /// Its samples as little-endian bytes.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.memory.bytes_mut()
    }

    /// Lends it as an input.
    pub fn view(&self) -> View<'_> {
        View::from_bytes(self.bytes(), self.element, self.shape).expect("checked when it was made")
    }

    /// Lends it as an output.
    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let (element, shape) = (self.element, self.shape);
        ViewMut::from_bytes(self.bytes_mut(), element, shape).expect("checked when it was made")
    }
}

impl Clone for Tensor {
    fn clone(&self) -> Self {
        self.view().to_tensor().expect("out of memory")
    }
}

/// Tensors are equal when their types, shapes and bytes are. Any NaN equals any NaN.
impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        let (element, size) = (self.element, self.element.size());
        let is_nan = |bytes| Scalar::load(element, bytes).to_f64().is_nan();
        let mut pairs = (self.bytes().chunks(size)).zip(other.bytes().chunks(size));
        (element, self.shape) == (other.element, other.shape)
            && (self.bytes() == other.bytes()
                || pairs.all(|(a, b)| a == b || is_nan(a) && is_nan(b)))
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 32;
        write!(f, "Tensor({} {}:", self.shape, self.element)?;
        let mut samples = self.bytes().chunks(self.element.size());
        for sample in samples.by_ref().take(SHOWN) {
            write!(f, " {}", Scalar::load(self.element, sample))?;
        }
        f.write_str(if samples.len() > 0 { " ...)" } else { ")" })
    }
}
