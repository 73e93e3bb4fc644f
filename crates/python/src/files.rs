//! Single pictures and arrays in files.

use std::path::PathBuf;

use pyo3::{prelude::*, types::PyBytes};

use crate::{buffers::Lent, errors, results, warnings};

/// Reads the file that a path names, or that `bytes` are.
#[pyfunction]
pub fn read_image<'py>(py: Python<'py>, file: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let frame = match file.cast::<PyBytes>().map(|bytes| bytes.as_bytes()) {
        Ok(bytes) => py.detach(|| pixgraph::decode_image(bytes)),
        Err(_) => {
            let path: PathBuf = file.extract()?;
            py.detach(|| pixgraph::read_image(path))
        }
    };
    let frame = frame.map_err(errors::of_call)?;
    warnings::issue(py)?;
    results::array(py, frame.into_tensor())
}

#[pyfunction]
pub fn write_image(py: Python<'_>, path: PathBuf, image: Bound<'_, PyAny>) -> PyResult<()> {
    let image = Lent::new(&image, false, &|| "the image".to_owned())?;
    py.detach(|| pixgraph::write_image(path, image.view()))
        .map_err(errors::of_call)
}
