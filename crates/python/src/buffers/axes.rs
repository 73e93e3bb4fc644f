//! The error for the axes of an array, on the host or on a GPU.

use std::fmt::Display;

use pyo3::prelude::*;

use crate::errors::InputError;

/// The error for an array of these axes that cannot be an input.
pub fn shape_error(what: &str, dims: &[usize], cause: &dyn Display) -> PyErr {
    let hint = match *dims {
        [.., 1..=4, _, last] if last > 4 => {
            "; if its channels come first, move them last or declare `planar: true`"
        }
        _ => "",
    };
    InputError::new_err(format!("{what} has the shape {dims:?}: {cause}{hint}"))
}
