//! A tensor in the memory of a GPU.

use std::{ffi::c_void, fmt, ptr, sync::Arc};

use pixgraph_gpu::{Api, Gpu};
use pixgraph_ir::{AlignedBytes, DeviceBytes, Memory};

use crate::{Device, DeviceBuffer, DeviceQueue, Element, Error, Shape, Tensor, View, backends};

/// An image, or a batch of them, in the memory of a GPU. A clone is another handle to the same samples.
///
/// A call with one as an input runs on its GPU, and leaves its tensor results there, so pipelines chain with no
/// transfer. One comes from [`Pipeline::upload`](crate::Pipeline::upload), from such a call, or from
/// [your own memory](DeviceTensor::from_buffer). It may outlive the pipeline that made it.
///
/// Kernels use it in place if its rows are packed, and each starts at the next multiple of 16 bytes after the one
/// before. Otherwise a call copies it once, on the device, as a batch of unlike items always does.
#[derive(Clone)]
pub struct DeviceTensor {
    bytes: Arc<DeviceBytes>,
    element: Element,
    shape: Shape,
    start: usize,
    strides: [isize; 4],
}

impl DeviceTensor {
    /// Packed samples, from the start of your own memory on.
    pub fn from_buffer(
        buffer: DeviceBuffer,
        element: Element,
        shape: Shape,
    ) -> Result<Self, Error> {
        Self::from_strided_buffer(buffer, element, shape, 0, shape.packed_strides(element))
    }

    /// Samples with any layout in your own memory: see [`View::from_strided_bytes`].
    pub fn from_strided_buffer(
        buffer: DeviceBuffer,
        element: Element,
        shape: Shape,
        start_bytes: usize,
        strides_bytes: [isize; 4],
    ) -> Result<Self, Error> {
        let bytes = Arc::new(backends::adopt(buffer)?);
        Self::within(bytes, element, shape, start_bytes, strides_bytes)
    }

    /// The type of its samples.
    pub fn element(&self) -> Element {
        self.element
    }

    /// Its size.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The device that it is on, with its number.
    pub fn device(&self) -> Device {
        Device::of(Gpu::of(&self.bytes).info())
    }

    /// A packed copy on the host. It waits for the call that writes the tensor.
    pub fn download(&self) -> Result<Tensor, Error> {
        to_host(self.view())
    }

    /// On CUDA, the `CUdeviceptr` of its first sample. The samples of a result are packed.
    pub fn cuda_pointer(&self) -> Option<u64> {
        let (handle, start) = self.place(Api::Cuda)?;
        Some((handle + start) as u64)
    }

    /// On OpenCL, its `cl_mem`, and the byte at which its first sample lies. The samples of a result are packed.
    pub fn opencl_buffer(&self) -> Option<(*mut c_void, usize)> {
        let (handle, start) = self.place(Api::OpenCl)?;
        Some((ptr::with_exposed_provenance_mut(handle), start))
    }

    /// Prepares it for your own work on a queue, and does not wait.
    ///
    /// That work then comes after the call that writes the tensor. And once the tensor is dropped, pixgraph does not
    /// use its memory again before that work has ended.
    pub fn share_with(&self, queue: DeviceQueue) -> Result<(), Error> {
        let handle = queue_handle(queue, Gpu::of(&self.bytes))?;
        Ok(Gpu::hand_over(&self.bytes, handle)?)
    }

    fn place(&self, api: Api) -> Option<(usize, usize)> {
        (Gpu::of(&self.bytes).info().api == api).then(|| (Gpu::handle_of(&self.bytes), self.start))
    }

    /// Packed samples, from a byte of pixgraph's own memory on.
    pub(crate) fn packed(
        bytes: Arc<DeviceBytes>,
        start: usize,
        element: Element,
        shape: Shape,
    ) -> Self {
        let strides = shape.packed_strides(element);
        Self {
            bytes,
            element,
            shape,
            start,
            strides,
        }
    }

    /// One picture of the batch, in the same memory.
    pub(crate) fn picture(&self, picture: usize) -> Self {
        let view = self.view().picture(picture);
        Self {
            start: view.offset([0; 4]),
            shape: view.shape(),
            ..self.clone()
        }
    }
}

/// For pixgraph's own Python package.
#[doc(hidden)]
impl DeviceTensor {
    pub fn within(
        bytes: Arc<DeviceBytes>,
        element: Element,
        shape: Shape,
        start: usize,
        strides: [isize; 4],
    ) -> Result<Self, Error> {
        View::on_device(&bytes, element, shape, start, strides)?;
        Ok(Self {
            bytes,
            element,
            shape,
            start,
            strides,
        })
    }

    pub fn bytes(&self) -> &Arc<DeviceBytes> {
        &self.bytes
    }

    pub fn view(&self) -> View<'_> {
        let view = View::on_device(
            &self.bytes,
            self.element,
            self.shape,
            self.start,
            self.strides,
        );
        view.expect("it was checked when it was made")
    }
}

/// A packed copy of a view, wherever that is.
pub(crate) fn to_host(view: View<'_>) -> Result<Tensor, Error> {
    let (element, shape, span) = (view.element(), view.shape(), view.span());
    let Some(bytes) = view.device().filter(|_| !span.is_empty()) else {
        return Ok(view.to_tensor()?);
    };
    if view.strides() == shape.packed_strides(element) {
        let mut tensor = Tensor::zeros(element, shape)?;
        Gpu::download(bytes, span.start, tensor.bytes_mut())?;
        return Ok(tensor);
    }
    let (mut all, first) = (
        AlignedBytes::zeroed(span.len())?,
        view.offset([0; 4]) - span.start,
    );
    Gpu::download(bytes, span.start, all.bytes_mut())?;
    Ok(
        View::from_strided_bytes(all.bytes(), element, shape, first, view.strides())?
            .to_tensor()?,
    )
}

/// The handle of a queue that is lent for work on this GPU.
pub(crate) fn queue_handle(queue: DeviceQueue, gpu: &Gpu) -> Result<usize, Error> {
    queue.handle(gpu.info().api).ok_or_else(|| {
        let device = Device::of(gpu.info());
        Error::placement(format!(
            "the work is on {device}, but its queue is of another driver"
        ))
    })
}

/// Handles are equal if they are to the very same samples.
impl PartialEq for DeviceTensor {
    fn eq(&self, other: &Self) -> bool {
        let layout = |it: &Self| (it.element, it.shape, it.start, it.strides);
        Arc::ptr_eq(&self.bytes, &other.bytes) && layout(self) == layout(other)
    }
}

impl fmt::Debug for DeviceTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "DeviceTensor({} {} on {})",
            self.shape,
            self.element,
            self.device()
        )
    }
}
