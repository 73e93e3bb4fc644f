//! Results as numpy arrays, or as arrays on the GPU.

use pixgraph::{ColumnType, List, Output, Outputs, Tensor};
use pixgraph_gpu::Gpu;
use pixgraph_ir::BatchAxis;
use pyo3::{
    prelude::*,
    types::{PyDict, PyList, PySlice, PyTuple},
};

use crate::{
    buffers::Exported,
    device::{DeviceArray, DeviceList},
    numpy::{dtype, field, ndarray},
};

/// An array over the tensor's own memory.
pub fn array(py: Python<'_>, tensor: Tensor) -> PyResult<Bound<'_, PyAny>> {
    let (dims, dtype) = (
        PyTuple::new(py, tensor.shape().dims())?,
        dtype(py, tensor.element())?,
    );
    ndarray(py)?.call1((dims, dtype, Exported::of_tensor(tensor)))
}

/// The items of every picture as one structured array, and the item at which each picture starts.
///
/// No field is wider than the `f64` that holds it, so the records are packed over the list's own memory, from
/// the front, and a long list needs no second copy.
fn records(
    py: Python<'_>,
    list: List,
) -> PyResult<(Bound<'_, PyAny>, impl Iterator<Item = usize>)> {
    let length = list.items().len();
    let (columns, mut numbers, starts) = list.into_parts();
    let (bytes, mut packed) = (bytemuck::cast_slice_mut::<f64, u8>(&mut numbers), 0);
    for (index, column) in (0..length * columns.len()).zip(columns.iter().cycle()) {
        if index % (1 << 20) == 0 {
            py.check_signals()?;
        }
        let value: f64 = bytemuck::pod_read_unaligned(&bytes[8 * index..][..8]);
        // The spare bytes after an F32 land on numbers that have been read.
        let (bits, size) = match column.ty() {
            ColumnType::Int => (value as i64 as u64, 8),
            ColumnType::F32 => ((value as f32).to_bits().into(), 4),
            _ => (value.to_bits(), 8),
        };
        bytes[packed..][..8].copy_from_slice(&bits.to_le_bytes());
        packed += size;
    }
    let fields = PyList::new(py, columns.iter().map(field))?;
    let all = ndarray(py)?.call1((length, fields, Exported::of_numbers(numbers, packed)))?;
    Ok((all, starts.into_iter().map(|start| start / columns.len())))
}

/// A structured array for each picture.
fn records_by_picture(py: Python<'_>, list: List) -> PyResult<Bound<'_, PyList>> {
    let ((all, starts), pictures) = (records(py, list)?, PyList::empty(py));
    let (mut starts, length) = (starts.peekable(), all.len()?);
    while let Some(start) = starts.next() {
        py.check_signals()?;
        let end = starts.peek().copied().unwrap_or(length);
        pictures.append(all.get_item(PySlice::new(py, start as isize, end as isize, 1))?)?;
    }
    Ok(pictures)
}

/// Whether a list comes as one for each picture.
fn has_many(list: &List, is_batched: bool) -> bool {
    match list.batch_axis() {
        BatchAxis::Given => is_batched || list.batch() != 1,
        BatchAxis::Joined => list.batch() != 1,
        BatchAxis::Items(_) => true,
    }
}

/// Each result by name. The list of a batch is a Python list, with an array for each picture.
///
/// With a `gpu`, the call has kept its lists there.
#[deny(clippy::wildcard_enum_match_arm)]
pub fn dict<'py>(
    py: Python<'py>,
    outputs: Outputs,
    is_batched: bool,
    gpu: Option<&Gpu>,
) -> PyResult<Bound<'py, PyDict>> {
    let (dict, gpu) = (PyDict::new(py), gpu.map(Gpu::shared));
    for (name, output) in outputs {
        match output {
            Output::Tensor(tensor) => dict.set_item(name, array(py, tensor)?),
            Output::Tensors(each) => {
                let arrays = each.into_iter().map(|tensor| array(py, tensor));
                dict.set_item(name, arrays.collect::<PyResult<Vec<_>>>()?)
            }
            Output::DeviceTensor(tensor) => dict.set_item(name, DeviceArray::of_result(&tensor)),
            Output::DeviceTensors(each) => dict.set_item(
                name,
                PyList::new(py, each.iter().map(DeviceArray::of_result))?,
            ),
            Output::List(list) => match (&gpu, has_many(&list, is_batched)) {
                (Some(gpu), true) => {
                    dict.set_item(name, PyList::new(py, DeviceList::each(list, gpu))?)
                }
                (Some(gpu), false) => dict.set_item(name, DeviceList::each(list, gpu).next()),
                (None, true) => dict.set_item(name, records_by_picture(py, list)?),
                (None, false) => dict.set_item(name, records(py, list)?.0),
            },
            _ => unreachable!("every kind of output is listed"),
        }?;
    }
    Ok(dict)
}
