//! Tensors in the caller's memory, as DLPack describes them.

use std::{ffi::c_void, ops::Range, ptr, slice};

use pixgraph::{Device, DeviceBuffer, DeviceTensor, Element, Shape, Tensor, View, ViewMut};

use crate::boundary::{Failure, Result, array, given};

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
    /// That of a result's GPU. For your own memory, the driver is asked.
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
    /// In samples. They may be negative, and for an input 0. With NULL, the samples are packed.
    pub strides: *const i64,
    /// From `data` to the first sample.
    pub byte_offset: u64,
}

fn dtype_of(element: Element) -> pixgraph_dtype {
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

/// The strides of packed axes, in samples.
fn packed_strides(dims: &[i64]) -> Vec<i64> {
    let after = |axis: usize| {
        dims[axis + 1..]
            .iter()
            .fold(1, |all: i64, &len| all.saturating_mul(len))
    };
    (0..dims.len()).map(after).collect()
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
            strides: packed_strides(&dims),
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

/// A copy of a caller's description, whose samples stay the caller's.
#[derive(Clone)]
pub(crate) struct Described {
    data: *mut c_void,
    byte_offset: u64,
    place: Place,
    pub element: Element,
    pub dims: Vec<usize>,
    strides: Vec<i64>,
}

impl Described {
    pub fn new(tensor: Option<&pixgraph_tensor>) -> Result<Self> {
        let tensor = given(tensor, "tensor")?;
        let pixgraph_dtype { code, bits, lanes } = tensor.dtype;
        let element = Element::ALL.iter().copied().find(|&it| dtype_of(it) == tensor.dtype).ok_or_else(|| {
            Failure::input(format!("its type has the code {code}, {bits} bits and {lanes} lanes, but must be an integer, or a float of 16 or 32 bits, in 1 lane"))
        })?;
        let ndim @ 2..=4 = tensor.ndim else {
            return Err(Failure::input(format!(
                "it has {} axes, but must have 2 to 4",
                tensor.ndim
            )));
        };
        // SAFETY: each of its arrays has `ndim` entries.
        let axes = |values, name| unsafe { array(values, [ndim as usize, 1], name) };
        let shape = axes(tensor.shape, "shape")?;
        let dims = shape
            .iter()
            .map(|&len| usize::try_from(len))
            .collect::<std::result::Result<Vec<_>, _>>();
        let dims =
            dims.map_err(|_| Failure::input(format!("its shape {shape:?} has a negative length")))?;
        given(
            (!tensor.data.is_null() || dims.contains(&0)).then_some(()),
            "data",
        )?;
        let strides = if tensor.strides.is_null() {
            packed_strides(shape)
        } else {
            axes(tensor.strides, "strides")?.to_vec()
        };
        Ok(Self {
            data: tensor.data,
            byte_offset: tensor.byte_offset,
            place: Place::of(tensor.device.device_type)?,
            element,
            dims,
            strides,
        })
    }

    /// Its samples. With `is_reversed`, the last channel comes first.
    pub fn lend(&self, is_planar: bool, is_reversed: bool) -> Result<Lent> {
        let shape = if is_planar {
            Shape::from_planar_dims(&self.dims)
        } else {
            Shape::from_dims(&self.dims)
        };
        let shape = shape.map_err(|cause| {
            Failure::input(format!("it has the shape {:?}: {cause}", self.dims))
        })?;
        if is_reversed && ![1, 3].contains(&shape.channels()) {
            return Err(Failure::input(format!(
                "it has {} channels, but BGR has 3; of BGRA, describe only the first 3",
                shape.channels()
            )));
        }
        let strides = match (shape.is_planar(), &self.strides[..]) {
            (_, &[row, column]) => [0, row, column, 0],
            (false, &[row, column, channel]) | (true, &[channel, row, column]) => {
                [0, row, column, channel]
            }
            (false, &[picture, row, column, channel])
            | (true, &[picture, channel, row, column]) => [picture, row, column, channel],
            _ => unreachable!("it has two to four axes"),
        };

        // Offsets from `data`, in numbers so wide that none overflows.
        let (size, lens) = (
            self.element.size() as i128,
            [
                shape.batch(),
                shape.height(),
                shape.width(),
                shape.channels(),
            ],
        );
        let mut strides = [0, 1, 2, 3].map(|axis| {
            if lens[axis] > 1 {
                i128::from(strides[axis]) * size
            } else {
                0
            }
        });
        let too_far = || {
            Failure::input(format!(
                "its strides {:?} and its offset reach outside any memory",
                self.strides
            ))
        };
        let reaches = [0, 1, 2, 3].map(|axis| {
            strides[axis]
                .saturating_mul(lens[axis] as i128 - 1)
                .clamp(-1 << 80, 1 << 80)
        });
        let mut first = i128::from(self.byte_offset);
        let (low, high) = (
            first + reaches.iter().map(|&it| it.min(0)).sum::<i128>(),
            first + reaches.iter().map(|&it| it.max(0)).sum::<i128>() + size,
        );
        if is_reversed {
            (first, strides[3]) = (first + reaches[3], -strides[3]);
        }
        let (base, is_empty) = (
            if self.place == Place::OpenCl {
                0
            } else {
                self.data.addr() as i128
            },
            shape.batch() == 0,
        );
        if !is_empty
            && (base + low < i128::from(self.place != Place::OpenCl)
                || base + high > isize::MAX as i128)
        {
            return Err(too_far());
        }
        // An axis of one entry has the stride that it would have if it were packed, so that rows count as packed.
        let packed = shape.packed_strides(self.element);
        let strides = [0, 1, 2, 3].map(|axis| {
            if lens[axis] > 1 {
                strides[axis] as isize
            } else {
                packed[axis]
            }
        });
        let (element, start, len) = (self.element, (first - low) as usize, (high - low) as usize);
        let lowest = self.data.wrapping_byte_offset(low as isize);
        let (buffer, start) = match self.place {
            _ if is_empty => {
                return Ok(Lent::Host(HostSamples {
                    lowest: ptr::dangling_mut::<u64>().cast(),
                    len: 0,
                    element,
                    shape,
                    start: 0,
                    strides: packed,
                }));
            }
            Place::Host => {
                return HostSamples {
                    lowest: lowest.cast(),
                    len,
                    element,
                    shape,
                    start,
                    strides,
                }
                .checked()
                .map(Lent::Host);
            }
            // SAFETY: the caller keeps the samples alive while a call has them, and until its work has ended.
            Place::Cuda => (
                unsafe { DeviceBuffer::cuda(lowest.addr() as u64, len, ()) },
                start,
            ),
            // SAFETY: likewise.
            Place::OpenCl => (unsafe { DeviceBuffer::opencl(self.data) }, first as usize),
        };
        Ok(Lent::Device(DeviceTensor::from_strided_buffer(
            buffer, element, shape, start, strides,
        )?))
    }
}

/// A caller's samples.
pub(crate) enum Lent {
    Host(HostSamples),
    Device(DeviceTensor),
}

/// They lie within `len` bytes from `lowest` on, which the caller keeps alive and leaves alone during a run.
pub(crate) struct HostSamples {
    lowest: *mut u8,
    len: usize,
    element: Element,
    shape: Shape,
    start: usize,
    strides: [isize; 4],
}

impl HostSamples {
    fn checked(self) -> Result<Self> {
        self.try_view()?;
        Ok(self)
    }

    fn try_view(&self) -> Result<View<'_>> {
        // SAFETY: see the type.
        let bytes = unsafe { slice::from_raw_parts(self.lowest, self.len) };
        Ok(View::from_strided_bytes(
            bytes,
            self.element,
            self.shape,
            self.start,
            self.strides,
        )?)
    }

    pub fn view(&self) -> View<'_> {
        self.try_view()
            .ok()
            .expect("it was checked when it was made")
    }

    pub fn addresses(&self) -> Range<usize> {
        self.lowest.addr()..self.lowest.addr() + self.len
    }

    /// Them, for a run to write, if all that differs from a packed tensor is padding after its rows.
    ///
    /// # Safety
    /// No other view may have any of its addresses while this one is alive.
    pub unsafe fn rows(&mut self) -> Option<ViewMut<'_>> {
        // SAFETY: the caller vouches for it.
        let bytes = unsafe { slice::from_raw_parts_mut(self.lowest, self.len) };
        let rows = ViewMut::from_padded_bytes(
            bytes,
            self.element,
            self.shape,
            self.strides[1].try_into().ok()?,
        )
        .ok()?;
        let lens = [
            self.shape.batch(),
            self.shape.height(),
            self.shape.width(),
            self.shape.channels(),
        ];
        (0..4)
            .all(|axis| lens[axis] == 1 || rows.strides()[axis] == self.strides[axis])
            .then_some(rows)
    }

    /// Writes them one by one, from a tensor of their type and shape.
    pub fn copy_from(&mut self, source: &Tensor) {
        let (from, shape, size) = (source.view(), self.shape, self.element.size());
        for n in 0..shape.batch() * shape.height() * shape.width() * shape.channels() {
            let (pixel, row) = (n / shape.channels(), n / shape.channels() / shape.width());
            let at = [
                row / shape.height(),
                row % shape.height(),
                pixel % shape.width(),
                n % shape.channels(),
            ];
            let offset = (0..4)
                .map(|axis| at[axis] as isize * self.strides[axis])
                .sum::<isize>();
            // SAFETY: each sample lies within its bytes, and the source is ours.
            unsafe {
                self.lowest
                    .add(self.start)
                    .offset(offset)
                    .copy_from_nonoverlapping(
                        from.bytes()[from.offset(at)..][..size].as_ptr(),
                        size,
                    )
            }
        }
    }
}
