//! What the library says of a plan, and of the machine's devices.

use pyo3::prelude::*;

#[pyclass(frozen, module = "pixgraph._native")]
pub struct Explanation(pub pixgraph::Explanation);

#[pymethods]
impl Explanation {
    fn text(&self) -> String {
        self.0.to_string()
    }

    fn json(&self) -> String {
        self.0.to_json()
    }

    fn dot(&self) -> String {
        self.0.to_dot()
    }

    fn source(&self) -> String {
        self.0.source()
    }
}

/// The fields of `pixgraph.DeviceInfo`, in order.
type DeviceFields = (String, String, String, bool, usize, Option<u64>, bool);

#[pyfunction]
pub fn devices(py: Python<'_>) -> Vec<DeviceFields> {
    let fields = |info: pixgraph::DeviceInfo| {
        (
            info.device.to_string(),
            info.name,
            info.driver,
            info.is_gpu,
            info.compute_units,
            info.memory_bytes,
            info.keeps_denormals,
        )
    };
    py.detach(pixgraph::devices)
        .into_iter()
        .map(fields)
        .collect()
}
