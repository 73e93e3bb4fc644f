//! The module `pixgraph._native`. What users see, and its documentation, is in `python/pixgraph`.
#![cfg(feature = "extension")]

#[allow(unsafe_code, reason = "arrays are shared with Python, and not copied")]
mod buffers;
mod call;
mod catalogue;
mod chunks;
mod errors;
mod files;
mod graph;
mod pipeline;
mod results;
mod stream;
mod warnings;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    warnings::collect();
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<graph::Graph>()?;
    module.add_class::<pipeline::Explanation>()?;
    module.add_class::<pipeline::Pipeline>()?;
    module.add_class::<pipeline::State>()?;
    module.add_class::<stream::Frames>()?;
    module.add_class::<stream::Stream>()?;
    module.add_function(wrap_pyfunction!(buffers::arrow::arrow_bytes, module)?)?;
    module.add_function(wrap_pyfunction!(catalogue::operators, module)?)?;
    module.add_function(wrap_pyfunction!(chunks::chunking, module)?)?;
    module.add_function(wrap_pyfunction!(files::read_image, module)?)?;
    module.add_function(wrap_pyfunction!(files::write_image, module)?)?;
    module.add_function(wrap_pyfunction!(graph::check_node, module)?)?;
    module.add_function(wrap_pyfunction!(pipeline::devices, module)?)
}
