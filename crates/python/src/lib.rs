//! The module `pixgraph._native`. What users see, and its documentation, is in `python/pixgraph`.
#![cfg(feature = "extension")]

#[allow(unsafe_code, reason = "arrays are shared with Python, and not copied")]
mod buffers;
mod call;
mod catalogue;
mod choice;
mod chunks;
mod device;
mod errors;
mod files;
mod frames;
mod graph;
mod inputs;
mod lazy;
mod loader;
mod numpy;
mod out;
mod params;
mod pipeline;
mod reports;
mod results;
mod signals;
mod stream;
mod warnings;

use pyo3::prelude::*;

/// Makes the types that PyO3 would make during a first call, which is not safe beside a fork: see [`lazy`].
fn make_lazy_types(py: Python<'_>) -> PyResult<()> {
    py.get_type::<buffers::Exported>();
    py.get_type::<frames::Frame>();
    py.get_type::<errors::DeviceError>();
    py.get_type::<errors::FileError>();
    py.get_type::<errors::GraphError>();
    py.get_type::<errors::InputError>();
    lazy::fill_cells_of_pyo3(py)?;
    numpy::ndarray(py).map(drop)
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    warnings::collect();
    make_lazy_types(module.py())?;
    let folders = module.py().import("sys")?.getattr("path")?.try_iter()?;
    let folders = folders.filter_map(|folder| folder.ok()?.extract().ok());
    pixgraph::internal::look_in_site_packages(folders.collect());
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<device::DeviceArray>()?;
    module.add_class::<device::DeviceList>()?;
    module.add_class::<graph::Graph>()?;
    module.add_class::<loader::Epoch>()?;
    module.add_class::<loader::Loader>()?;
    module.add_class::<reports::Explanation>()?;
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
    module.add_function(wrap_pyfunction!(reports::devices, module)?)
}
