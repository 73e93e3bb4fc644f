//! Tensors that own their samples.

use std::fmt;

use super::{AlignedBytes, Memory, Shape, TensorError, View, ViewMut};
use crate::{Element, Sample, Scalar};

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

    /// A tensor over memory of any kind.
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

    pub(crate) fn without_batch_axis(self) -> Self {
        assert_eq!(self.shape.batch(), 1);
        Self {
            shape: self.shape.without_batch(),
            ..self
        }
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

impl View<'_> {
    /// A packed copy.
    pub fn to_tensor(&self) -> Result<Tensor, TensorError> {
        let mut tensor = Tensor::zeros(self.element(), self.shape())?;
        tensor.view_mut().copy_from(self);
        Ok(tensor)
    }
}

impl<'a> From<&'a Tensor> for View<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        tensor.view()
    }
}

impl<'a> From<&'a mut Tensor> for ViewMut<'a> {
    fn from(tensor: &'a mut Tensor) -> Self {
        tensor.view_mut()
    }
}
