//! The variants of an enum, by the names that Python gives.

use pyo3::prelude::*;

use crate::errors::InputError;

/// The variant of this name, in any letter case.
pub fn choice<T: Copy + std::fmt::Debug>(name: &str, all: &[T]) -> PyResult<T> {
    let found = all
        .iter()
        .find(|variant| format!("{variant:?}").eq_ignore_ascii_case(name));
    found
        .copied()
        .ok_or_else(|| InputError::new_err(format!("`{name}` is not one of {all:?}")))
}
