//! Python objects that are looked up on first use, and then kept.
//!
//! PyO3's own cells for this release the GIL while they are locked, so a child that another thread forked just then
//! would wait for them for ever. These never block.

use std::time::Duration;

use once_cell::race::OnceBox;
use pyo3::{
    prelude::*,
    types::{PySequence, PyString},
};

/// An attribute of a module.
pub struct Attribute {
    module: &'static str,
    name: &'static str,
    found: OnceBox<Py<PyAny>>,
}

impl Attribute {
    pub const fn new(module: &'static str, name: &'static str) -> Self {
        Self {
            module,
            name,
            found: OnceBox::new(),
        }
    }

    pub fn get<'py>(&self, py: Python<'py>) -> PyResult<&Bound<'py, PyAny>> {
        let find = || {
            PyResult::Ok(Box::new(
                py.import(self.module)?.getattr(self.name)?.unbind(),
            ))
        };
        Ok(self.found.get_or_try_init(find)?.bind(py))
    }
}

/// An interned string.
pub struct Name(&'static str, OnceBox<Py<PyString>>);

impl Name {
    pub const fn new(text: &'static str) -> Self {
        Self(text, OnceBox::new())
    }

    pub fn get<'py>(&self, py: Python<'py>) -> &Bound<'py, PyString> {
        self.1
            .get_or_init(|| Box::new(PyString::intern(py, self.0).unbind()))
            .bind(py)
    }
}

/// Fills the cells that PyO3 keeps for its own types, so that no call has to.
pub fn fill_cells_of_pyo3(py: Python<'_>) -> PyResult<()> {
    py.get_type::<pyo3::panic::PanicException>();
    py.get_type::<PySequence>();
    Duration::ZERO
        .into_pyobject(py)?
        .extract::<Duration>()
        .map(drop)
}
