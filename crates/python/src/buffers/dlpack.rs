//! DLPack's capsules, for tensors on a CUDA device. The layouts are those of `dlpack.h`.

use std::{
    ffi::{CStr, c_void},
    ptr::{self, NonNull},
    slice,
    sync::Arc,
};

use pixgraph::DeviceQueue;
use pixgraph_gpu::Gpu;
use pixgraph_ir::DeviceBytes;
use pyo3::{ffi, prelude::*, types::PyCapsule};

/// The name of a capsule that no consumer has taken. Its destructor then frees the tensor.
const NAME: &CStr = c"dltensor";
pub const CUDA: i32 = 2;
const CUDA_MANAGED: i32 = 13;

#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    ndim: i32,
    dtype: DataType,
    shape: *const i64,
    /// In samples. With none, they are packed.
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct DataType {
    pub code: u8,
    pub bits: u8,
    lanes: u16,
}

#[repr(C)]
struct ManagedTensor {
    tensor: Tensor,
    manager: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut ManagedTensor)>,
}

impl DataType {
    pub fn new(is_float: bool, is_signed: bool, size: usize) -> Self {
        let code = if is_float { 2 } else { u8::from(!is_signed) };
        Self {
            code,
            bits: 8 * size as u8,
            lanes: 1,
        }
    }

    pub fn size(self) -> usize {
        usize::from(self.bits / 8)
    }

    /// As numpy and PyTorch call it.
    pub fn name(self) -> String {
        match (self.code, self.lanes) {
            (code @ 0..=2, 1) => format!(
                "{}{}",
                ["int", "uint", "float"][usize::from(code)],
                self.bits
            ),
            (4, 1) => format!("bfloat{}", self.bits),
            (6, 1) => "bool".to_owned(),
            (code, _) => format!("of DLPack's type {code}"),
        }
    }
}

/// The type and the axes of some samples. Strides are in samples.
#[derive(Clone)]
pub struct Axes {
    pub dtype: DataType,
    pub dims: Vec<i64>,
    pub strides: Vec<i64>,
}

impl Axes {
    pub fn packed(dtype: DataType, dims: Vec<i64>) -> Self {
        let strides = pixgraph::Shape::strides_of_packed(&dims);
        Self {
            dtype,
            dims,
            strides,
        }
    }
}

/// Another library's tensor, which stays alive as long as its capsule.
pub struct Imported {
    pub device: usize,
    /// Of its first sample.
    pub address: usize,
    pub axes: Axes,
}

/// What a capsule holds, if that is on a CUDA device. It is left untaken, so it frees the tensor itself.
pub fn read(capsule: &Bound<'_, PyAny>) -> PyResult<Option<Imported>> {
    let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(NAME))?;
    // SAFETY: a capsule of this name holds a `DLManagedTensor`, whose arrays have `ndim` entries. The GIL keeps
    // any consumer from taking it meanwhile.
    unsafe {
        let tensor = &pointer.cast::<ManagedTensor>().as_ref().tensor;
        let numbers = |start: *const i64| {
            (!start.is_null())
                .then(|| slice::from_raw_parts(start, tensor.ndim.max(0) as usize).to_vec())
        };
        let (dtype, dims) = (tensor.dtype, numbers(tensor.shape).unwrap_or_default());
        Ok(
            matches!(tensor.device_type, CUDA | CUDA_MANAGED).then(|| Imported {
                device: tensor.device_id as usize,
                address: tensor.data.addr().wrapping_add(tensor.byte_offset as usize),
                axes: match numbers(tensor.strides) {
                    Some(strides) => Axes {
                        dtype,
                        dims,
                        strides,
                    },
                    None => Axes::packed(dtype, dims),
                },
            }),
        )
    }
}

/// A tensor of ours, and all that it points to.
#[repr(C)]
struct Export {
    managed: ManagedTensor,
    _axes: Axes,
    _bytes: Arc<DeviceBytes>,
}

/// A capsule for the samples from the byte `start` on.
pub fn write<'py>(
    py: Python<'py>,
    bytes: Arc<DeviceBytes>,
    start: usize,
    axes: Axes,
) -> PyResult<Bound<'py, PyCapsule>> {
    // The vectors' items stay where they are when their owner moves.
    let tensor = Tensor {
        data: ptr::without_provenance_mut(bytes.address + start),
        device_type: CUDA,
        device_id: Gpu::of(&bytes).info().number as i32,
        ndim: axes.dims.len() as i32,
        dtype: axes.dtype,
        shape: axes.dims.as_ptr(),
        strides: axes.strides.as_ptr(),
        byte_offset: 0,
    };
    let managed = ManagedTensor {
        tensor,
        manager: ptr::null_mut(),
        deleter: Some(delete),
    };
    let export = NonNull::from(Box::leak(Box::new(Export {
        managed,
        _axes: axes,
        _bytes: bytes,
    })));
    // SAFETY: the pointer is to a `DLManagedTensor`, which `delete_untaken` or else the consumer frees.
    unsafe {
        PyCapsule::new_with_pointer_and_destructor(py, export.cast(), NAME, Some(delete_untaken))
            .inspect_err(|_| delete(export.as_ptr().cast()))
    }
}

/// A consumer calls it once, on any thread, with or without the GIL.
unsafe extern "C" fn delete(managed: *mut ManagedTensor) {
    // SAFETY: it is the first field of an `Export` that `write` leaked.
    drop(unsafe { Box::from_raw(managed.cast::<Export>()) });
}

unsafe extern "C" fn delete_untaken(capsule: *mut ffi::PyObject) {
    // SAFETY: Python gives a live capsule. One that a consumer has taken has another name.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, NAME.as_ptr()) == 1 {
            delete(ffi::PyCapsule_GetPointer(capsule, NAME.as_ptr()).cast());
        }
    }
}

/// The stream that a library has named by its number, as DLPack has them do.
pub fn stream(number: usize) -> DeviceQueue {
    // SAFETY: it is the current stream of the caller's library, or a consumer's, and is used only within that call.
    unsafe { DeviceQueue::cuda(ptr::with_exposed_provenance_mut(number)) }
}
