//! Results as numpy arrays.

use pixgraph::{Column, ColumnType, Element, List, Output, Outputs, Tensor};
use pyo3::{
    prelude::*,
    sync::PyOnceLock,
    types::{PyByteArray, PyDict, PyList},
};

use crate::buffers::Exported;

pub fn dtype_name(element: Element) -> String {
    let kind = match (element.is_float(), element.is_signed()) {
        (true, _) => "float",
        (_, true) => "int",
        _ => "uint",
    };
    format!("{kind}{}", 8 * element.size())
}

/// A column as the name and type of a field of a structured array.
pub fn field(column: &Column) -> (&'static str, &'static str) {
    match column.ty() {
        ColumnType::Int => (column.name(), "int64"),
        ColumnType::F32 => (column.name(), "float32"),
        _ => (column.name(), "float64"),
    }
}

fn ndarray(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static NDARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    NDARRAY.import(py, "numpy", "ndarray")
}

/// An array over the tensor's own memory.
pub fn array(py: Python<'_>, tensor: Tensor) -> PyResult<Bound<'_, PyAny>> {
    let (dims, dtype) = (tensor.shape().dims(), dtype_name(tensor.element()));
    ndarray(py)?.call1((dims, dtype, Exported::of_tensor(tensor)))
}

/// The items of one picture, as a structured array.
fn records<'py>(py: Python<'py>, list: &List, picture: usize) -> PyResult<Bound<'py, PyAny>> {
    let mut bytes = Vec::new();
    for item in list.items_of(picture) {
        for (column, &value) in list.columns().iter().zip(item) {
            match column.ty() {
                ColumnType::Int => bytes.extend((value as i64).to_le_bytes()),
                ColumnType::F32 => bytes.extend((value as f32).to_le_bytes()),
                _ => bytes.extend(value.to_le_bytes()),
            }
        }
    }
    let fields = list.columns().iter().map(field);
    let (length, fields) = (list.items_of(picture).len(), PyList::new(py, fields)?);
    ndarray(py)?.call1((length, fields, PyByteArray::new(py, &bytes)))
}

/// Each result by name. The list of a batch is a Python list, with an array for each picture.
#[deny(clippy::wildcard_enum_match_arm)]
pub fn dict(py: Python<'_>, outputs: Outputs, is_batched: bool) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    for (name, output) in outputs {
        match output {
            Output::Tensor(tensor) => dict.set_item(name, array(py, tensor)?),
            Output::List(list) if is_batched || list.batch() > 1 => {
                let pictures = (0..list.batch()).map(|picture| records(py, &list, picture));
                dict.set_item(name, pictures.collect::<PyResult<Vec<_>>>()?)
            }
            Output::List(list) => dict.set_item(name, records(py, &list, 0)?),
            _ => unreachable!("every kind of output is listed"),
        }?;
    }
    Ok(dict)
}
