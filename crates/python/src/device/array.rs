//! An array on a CUDA device.

use std::sync::Arc;

use pixgraph::{DeviceTensor, Element, Shape};
use pixgraph_gpu::Gpu;
use pixgraph_ir::DeviceBytes;
use pyo3::{
    exceptions::{PyBufferError, PyIndexError, PyMemoryError, PyTypeError},
    prelude::*,
    types::{PyCapsule, PyTuple},
};

use crate::{
    buffers::{
        Exported,
        dlpack::{self, Axes, DataType},
        shape_error,
    },
    errors::{self, InputError},
    numpy::ndarray,
};

/// DLPack's numbers for the legacy default stream, and for a consumer that orders its work itself.
const LEGACY_STREAM: isize = 1;
const NO_STREAM: isize = -1;

/// A result on a CUDA device. `torch.from_dlpack`, and its like in CuPy and JAX, take it with no copy.
///
/// It may be an input of another call, and may outlive its pipeline. `array[k]` is item `k` of a batch.
#[pyclass(frozen, module = "pixgraph")]
#[derive(Clone)]
pub struct DeviceArray {
    pub(super) bytes: Arc<DeviceBytes>,
    /// The byte at which its first sample lies.
    pub(super) start: usize,
    pub(super) axes: Axes,
}

fn data_type(element: Element) -> DataType {
    DataType::new(element.is_float(), element.is_signed(), element.size())
}

impl DeviceArray {
    pub fn of_result(tensor: &DeviceTensor) -> Self {
        let dims = tensor
            .shape()
            .dims()
            .into_iter()
            .map(|len| len as i64)
            .collect();
        Self {
            bytes: tensor.bytes().clone(),
            start: tensor.view().offset([0; 4]),
            axes: Axes::packed(data_type(tensor.element()), dims),
        }
    }

    fn dims(&self) -> Vec<usize> {
        self.axes.dims.iter().map(|&len| len as usize).collect()
    }

    /// As an input, whose axes are those of [`Shape::of_array`]. Messages call it `what`.
    pub fn as_input(&self, planar: bool, what: &dyn Fn() -> String) -> PyResult<DeviceTensor> {
        let element = (Element::ALL.iter().copied()).find(|&it| data_type(it) == self.axes.dtype);
        let element = element.ok_or_else(|| {
            InputError::new_err(format!(
                "{} is {}, but must be an integer type, float16 or float32",
                what(),
                self.axes.dtype.name()
            ))
        })?;
        let dims = self.dims();
        let tensor = (Shape::of_array(&dims, planar).map_err(Into::into))
            .and_then(|shape| self.as_tensor(element, shape));
        tensor.map_err(|cause| shape_error(&what(), &dims, &cause))
    }

    /// As the target of the output `name`, which has this type and shape.
    pub fn as_output(
        &self,
        name: &str,
        (element, shape): (Element, Shape),
    ) -> PyResult<DeviceTensor> {
        let (found, wanted) = (
            (self.axes.dtype, self.dims()),
            (data_type(element), shape.dims()),
        );
        if found != wanted {
            let [found, wanted] =
                [found, wanted].map(|(dtype, dims)| format!("{} {dims:?}", dtype.name()));
            let message =
                format!("the array for the output `{name}` is {found}, but must be {wanted}");
            return Err(InputError::new_err(message));
        }
        self.as_tensor(element, shape).map_err(errors::of_call)
    }

    /// Its axes are those of [`Shape::dims`].
    fn as_tensor(&self, element: Element, shape: Shape) -> Result<DeviceTensor, pixgraph::Error> {
        let strides = shape.ordered_strides(&self.axes.strides);
        let strides =
            strides.map(|stride| (stride as isize).saturating_mul(element.size() as isize));
        DeviceTensor::within(self.bytes.clone(), element, shape, self.start, strides)
    }
}

#[pymethods]
impl DeviceArray {
    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.axes.dims)
    }

    /// The numpy type of its samples.
    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("numpy")?
            .call_method1("dtype", (self.axes.dtype.name(),))
    }

    /// Its device, such as `cuda:0`.
    #[getter]
    fn device(&self) -> String {
        format!("cuda:{}", Gpu::of(&self.bytes).info().number)
    }

    /// A copy on the host. It waits for the call that writes the array.
    pub fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (len, mut numbers) = (
            self.dims().iter().product::<usize>() * self.axes.dtype.size(),
            Vec::new(),
        );
        (numbers.try_reserve_exact(len.div_ceil(8)))
            .map_err(|cause| PyMemoryError::new_err(cause.to_string()))?;
        numbers.resize(len.div_ceil(8), 0.0);
        let host = &mut bytemuck::cast_slice_mut::<f64, u8>(&mut numbers)[..len];
        py.detach(|| Gpu::download(&self.bytes, self.start, host))
            .map_err(errors::of_call)?;
        ndarray(py)?.call1((
            self.shape(py)?,
            self.dtype(py)?,
            Exported::of_numbers(numbers, len),
        ))
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, usize)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // A consumer of any version takes the first form of the capsule.
        let _ = max_version;
        if copy == Some(true) || dl_device.is_some_and(|device| device != self.__dlpack_device__())
        {
            let message = format!(
                "the array is on {}, and makes no copies but with `.numpy()`",
                self.device()
            );
            return Err(PyBufferError::new_err(message));
        }
        match stream.unwrap_or(LEGACY_STREAM) {
            NO_STREAM => {}
            stream => Gpu::hand_over(&self.bytes, stream.max(LEGACY_STREAM) as usize)
                .map_err(errors::of_call)?,
        }
        dlpack::write(py, self.bytes.clone(), self.start, self.axes.clone())
    }

    fn __dlpack_device__(&self) -> (i32, usize) {
        (dlpack::CUDA, Gpu::of(&self.bytes).info().number)
    }

    #[pyo3(signature = (*_args, **_named))]
    fn __array__(
        &self,
        _args: &Bound<'_, PyAny>,
        _named: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let message = format!(
            "the array is on {}; copy it to the host with `.numpy()`",
            self.device()
        );
        Err(PyTypeError::new_err(message))
    }

    fn __len__(&self) -> PyResult<usize> {
        let len = self.axes.dims.first().map(|&len| len as usize);
        len.ok_or_else(|| PyTypeError::new_err("the array has no axes"))
    }

    fn __getitem__(&self, index: i64) -> PyResult<Self> {
        let (
            len,
            Axes {
                dtype,
                dims,
                strides,
            },
        ) = (self.__len__()? as i64, &self.axes);
        if !(-len..len).contains(&index) {
            return Err(PyIndexError::new_err(format!(
                "there is no item {index} among {len}"
            )));
        }
        Ok(Self {
            bytes: self.bytes.clone(),
            start: self.start + (index.rem_euclid(len) * strides[0]) as usize * dtype.size(),
            axes: Axes::packed(*dtype, dims[1..].to_vec()),
        })
    }

    fn __repr__(&self) -> String {
        format!(
            "<pixgraph.DeviceArray {} {:?} on {}>",
            self.axes.dtype.name(),
            self.axes.dims,
            self.device()
        )
    }
}
