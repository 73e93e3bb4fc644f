//! The module `pixgraph._native`. What users see, and its documentation, is in `python/pixgraph`.
#![cfg(feature = "extension")]

#[allow(unsafe_code, reason = "arrays are shared with Python, and not copied")]
mod buffers;
mod call;
mod catalogue;
mod chunks;
mod device;
mod errors;
mod files;
mod frames;
mod graph;
mod inputs;
mod loader;
mod params;
mod pipeline;
mod results;
mod signals;
mod stream;
mod warnings;

use std::time::Duration;

use pyo3::prelude::*;

/// Fills the cells that PyO3 would fill during a first call. It releases the GIL with such a cell locked, so a
/// child that another thread forked just then would wait for it for ever.
fn fill_lazy_cells(py: Python<'_>) -> PyResult<()> {
    py.get_type::<buffers::Exported>();
    py.get_type::<frames::Frame>();
    py.get_type::<errors::DeviceError>();
    py.get_type::<errors::FileError>();
    py.get_type::<errors::GraphError>();
    py.get_type::<errors::InputError>();
    py.get_type::<pyo3::panic::PanicException>();
    Duration::ZERO.into_pyobject(py)?.extract::<Duration>()?;
    results::ndarray(py).map(drop)
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    warnings::collect();
    fill_lazy_cells(module.py())?;
    let folders = module.py().import("sys")?.getattr("path")?.try_iter()?;
    let folders = folders.filter_map(|folder| folder.ok()?.extract().ok());
    pixgraph::internal::look_in_site_packages(folders.collect());
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<device::DeviceArray>()?;
    module.add_class::<device::DeviceList>()?;
    module.add_class::<graph::Graph>()?;
    module.add_class::<loader::Epoch>()?;
    module.add_class::<loader::Loader>()?;
    module.add_class::<pipeline::Explanation>()?;
    module.add_class::<pipeline::Pipeline>()?;
    module.add_class::<pipeline::State>()?;
    module.add_class::<frames::Frames>()?;
    module.add_class::<stream::Stream>()?;
    module.add_function(wrap_pyfunction!(buffers::arrow::arrow_bytes, module)?)?;
    module.add_function(wrap_pyfunction!(catalogue::operators, module)?)?;
    module.add_function(wrap_pyfunction!(chunks::chunking, module)?)?;
    module.add_function(wrap_pyfunction!(files::read_image, module)?)?;
    module.add_function(wrap_pyfunction!(files::write_image, module)?)?;
    module.add_function(wrap_pyfunction!(graph::check_node, module)?)?;
    module.add_function(wrap_pyfunction!(pipeline::devices, module)?)
}
