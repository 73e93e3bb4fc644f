//! Single pictures and arrays in files.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::{buffers::Lent, errors, results};

#[pyfunction]
pub fn read_image(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    let frame = py
        .detach(|| pixgraph::read_image(path))
        .map_err(errors::of_call)?;
    results::array(py, frame.into_tensor())
}

#[pyfunction]
pub fn write_image(py: Python<'_>, path: PathBuf, image: Bound<'_, PyAny>) -> PyResult<()> {
    let image = Lent::new(&image, &|| "the image".to_owned())?;
    py.detach(|| pixgraph::write_image(path, image.view()))
        .map_err(errors::of_call)
}
