//! Checks a caller's description of a tensor, and lends its samples to a run.

mod dlpack;
mod host;

use std::{ffi::c_void, ptr};

use pixgraph::{DeviceBuffer, DeviceTensor, Element, Shape};

pub(crate) use self::dlpack::{Axes, Place, pixgraph_tensor};
use self::{
    dlpack::{dtype_of, pixgraph_dtype},
    host::HostSamples,
};
use crate::boundary::{Failure, Result, array, given};

/// A copy of a caller's description, whose samples stay the caller's.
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
            Shape::strides_of_packed(shape)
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
        let shape = Shape::of_array(&self.dims, is_planar).map_err(|cause| {
            Failure::input(format!("it has the shape {:?}: {cause}", self.dims))
        })?;
        if is_reversed && ![1, 3].contains(&shape.channels()) {
            return Err(Failure::input(format!(
                "it has {} channels, but BGR has 3; of BGRA, describe only the first 3",
                shape.channels()
            )));
        }
        let strides = shape.ordered_strides(&self.strides);

        // Offsets from `data`, in numbers so wide that none overflows.
        let (size, lens) = (self.element.size() as i128, shape.axes());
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
