//! DLPack's types, and our own tensors in their terms.

use std::{ffi::c_void, ptr};

use pixgraph::{Device, DeviceTensor, Element, Shape, Tensor};

use crate::boundary::{Failure, Result};

/// DLPack's numbers for where samples lie.
#[repr(C)]
pub enum pixgraph_device_type {
    PIXGRAPH_CPU = 1,
    PIXGRAPH_CUDA = 2,
    PIXGRAPH_CUDA_HOST = 3,
    PIXGRAPH_OPENCL = 4,
    PIXGRAPH_CUDA_MANAGED = 13,
}
use pixgraph_device_type::*;

/// DLPack's numbers for kinds of sample. Integers have 8 to 64 bits, and floats 16 or 32.
#[repr(C)]
pub enum pixgraph_type_code {
    PIXGRAPH_INT = 0,
    PIXGRAPH_UINT = 1,
    PIXGRAPH_FLOAT = 2,
}
use pixgraph_type_code::*;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct pixgraph_device {
    /// A `pixgraph_device_type`.
    pub device_type: i32,
    /// In a result, the number of its GPU. It is ignored in your own tensors, whose GPU the driver knows.
    pub device_id: i32,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct pixgraph_dtype {
    /// A `pixgraph_type_code`.
    pub code: u8,
    pub bits: u8,
    /// It must be 1.
    pub lanes: u16,
}

/// It has the fields and the layout of DLPack's `DLTensor`, so a pointer to one of those can be cast to it.
#[repr(C)]
pub struct pixgraph_tensor {
    /// An address, or on OpenCL a `cl_mem`.
    pub data: *mut c_void,
    pub device: pixgraph_device,
    pub ndim: i32,
    pub dtype: pixgraph_dtype,
    /// (H, W), (H, W, C) or (N, H, W, C). Where the graph says planar, C comes before H.
    pub shape: *const i64,
    /// In samples, not bytes. A stride may be negative, and that of an input may be 0. With NULL, the samples are packed.
    pub strides: *const i64,
    /// From `data` to the first sample.
    pub byte_offset: u64,
}

pub(super) fn dtype_of(element: Element) -> pixgraph_dtype {
    let code = match (element.is_float(), element.is_signed()) {
        (true, _) => PIXGRAPH_FLOAT,
        (_, true) => PIXGRAPH_INT,
        _ => PIXGRAPH_UINT,
    };
    pixgraph_dtype {
        code: code as u8,
        bits: 8 * element.size() as u8,
        lanes: 1,
    }
}

/// The axes of one of our own tensors, for C to point to.
pub(crate) struct Axes {
    dims: Vec<i64>,
    strides: Vec<i64>,
}

impl Axes {
    pub fn of(shape: Shape) -> Self {
        let dims = Vec::from_iter(shape.dims().into_iter().map(|len| len as i64));
        Self {
            strides: Shape::strides_of_packed(&dims),
            dims,
        }
    }

    pub fn on_host(&self, tensor: &Tensor) -> pixgraph_tensor {
        self.tensor(
            tensor.element(),
            tensor.bytes().as_ptr().cast_mut().cast(),
            0,
            PIXGRAPH_CPU,
            0,
        )
    }

    pub fn on_device(&self, tensor: &DeviceTensor) -> pixgraph_tensor {
        let number = match tensor.device() {
            Device::CudaAt(number) | Device::OpenClAt(number) => number,
            _ => 0,
        };
        match (tensor.opencl_buffer(), tensor.cuda_pointer().unwrap_or(0)) {
            (Some((buffer, start)), _) => {
                self.tensor(tensor.element(), buffer, start, PIXGRAPH_OPENCL, number)
            }
            (None, address) => self.tensor(
                tensor.element(),
                ptr::without_provenance_mut(address as usize),
                0,
                PIXGRAPH_CUDA,
                number,
            ),
        }
    }

    fn tensor(
        &self,
        element: Element,
        data: *mut c_void,
        start: usize,
        place: pixgraph_device_type,
        number: usize,
    ) -> pixgraph_tensor {
        pixgraph_tensor {
            data,
            device: pixgraph_device {
                device_type: place as i32,
                device_id: number as i32,
            },
            ndim: self.dims.len() as i32,
            dtype: dtype_of(element),
            shape: self.dims.as_ptr(),
            strides: self.strides.as_ptr(),
            byte_offset: start as u64,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Host,
    Cuda,
    OpenCl,
}

impl Place {
    pub fn of(device_type: i32) -> Result<Self> {
        let known = [
            (PIXGRAPH_CPU, Self::Host),
            (PIXGRAPH_CUDA_HOST, Self::Host),
            (PIXGRAPH_CUDA, Self::Cuda),
            (PIXGRAPH_CUDA_MANAGED, Self::Cuda),
            (PIXGRAPH_OPENCL, Self::OpenCl),
        ];
        let found = known
            .map(|(number, place)| (number as i32, place))
            .into_iter()
            .find(|&(number, _)| number == device_type);
        found.map(|(_, place)| place).ok_or_else(|| {
            Failure::argument(format!(
                "the device type {device_type} is not the CPU, CUDA or OpenCL"
            ))
        })
    }
}
