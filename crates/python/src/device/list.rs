//! The list of one picture, on a CUDA device.

use std::sync::Arc;

use pixgraph::{ColumnType, List};
use pixgraph_gpu::Gpu;
use pyo3::{
    exceptions::PyKeyError,
    prelude::*,
    types::{PyList, PyTuple},
};

use super::DeviceArray;
use crate::{
    buffers::dlpack::{Axes, DataType},
    errors,
    numpy::{field, ndarray},
};

/// A list on a CUDA device. `items["x"]` is a column, as a `DeviceArray`, and `len(items)` counts its items.
#[pyclass(frozen, mapping, module = "pixgraph")]
pub struct DeviceList {
    /// That of the whole batch. One that the host has worked out is uploaded only if it is asked for.
    list: Arc<List>,
    picture: usize,
    gpu: Arc<Gpu>,
}

impl DeviceList {
    /// One for each picture.
    pub fn each(list: List, gpu: &Arc<Gpu>) -> impl ExactSizeIterator<Item = Self> {
        let list = Arc::new(list);
        (0..list.batch()).map(move |picture| Self {
            list: list.clone(),
            picture,
            gpu: gpu.clone(),
        })
    }

    fn upload(&self, column: usize) -> Result<pixgraph_ir::DeviceBytes, pixgraph::DeviceError> {
        let mut bytes = Vec::new();
        for item in self.list.items_of(self.picture) {
            match self.list.columns()[column].ty() {
                ColumnType::Int => bytes.extend((item[column] as i64).to_le_bytes()),
                ColumnType::F32 => bytes.extend((item[column] as f32).to_le_bytes()),
                _ => bytes.extend(item[column].to_le_bytes()),
            }
        }
        self.gpu.upload(&bytes)
    }

    fn names(&self) -> Vec<&'static str> {
        self.list
            .columns()
            .iter()
            .map(|column| column.name())
            .collect()
    }
}

#[pymethods]
impl DeviceList {
    /// The names of its columns.
    #[getter]
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.names())
    }

    /// A copy on the host, as a structured array.
    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let fields = PyList::new(py, self.list.columns().iter().map(field))?;
        let records = ndarray(py)?.call1((self.__len__(), fields))?;
        for name in self.names() {
            records.set_item(name, self.__getitem__(py, name)?.numpy(py)?)?;
        }
        Ok(records)
    }

    fn __len__(&self) -> usize {
        let found = self.list.on_device().get(self.picture);
        found.map_or(self.list.items_of(self.picture).len(), |found| {
            found.items.len()
        })
    }

    fn __getitem__(&self, py: Python<'_>, name: &str) -> PyResult<DeviceArray> {
        let unknown = || {
            PyKeyError::new_err(format!(
                "there is no column `{name}`; there are {:?}",
                self.names()
            ))
        };
        let column = self.list.column_index(name).ok_or_else(unknown)?;
        let dtype = match self.list.columns()[column].ty() {
            ColumnType::Int => DataType::new(false, true, 8),
            ColumnType::F32 => DataType::new(true, true, 4),
            _ => DataType::new(true, true, 8),
        };
        let (bytes, start) = match self.list.on_device().get(self.picture) {
            Some(found) => (
                found.bytes.clone(),
                column * found.column_bytes + found.items.start * dtype.size(),
            ),
            None => (
                Arc::new(py.detach(|| self.upload(column)).map_err(errors::of_call)?),
                0,
            ),
        };
        let axes = Axes::packed(dtype, vec![self.__len__() as i64]);
        Ok(DeviceArray { bytes, start, axes })
    }

    fn __repr__(&self) -> String {
        let (len, number) = (self.__len__(), self.gpu.info().number);
        format!(
            "<pixgraph.DeviceList of {len} items {:?} on cuda:{number}>",
            self.names()
        )
    }
}
