//! The library's errors as the package's exceptions, with the same words.

use pixgraph::Error;
use pixgraph_graph::Problem;
use pyo3::{exceptions::PyMemoryError, import_exception, prelude::*};

import_exception!(pixgraph._errors, DeviceError);
import_exception!(pixgraph._errors, FileError);
import_exception!(pixgraph._errors, GraphError);
import_exception!(pixgraph._errors, InputError);

/// An error in reading or checking a graph.
pub fn of_graph(error: impl Into<Error>) -> PyErr {
    match error.into() {
        Error::Graph(error) => match error.faults()[0].problem() {
            Problem::Unreadable { .. } => FileError::new_err(error.to_string()),
            _ => GraphError::new_err(error.to_string()),
        },
        error => of_call(error),
    }
}

/// An error in running a graph that has been checked, so that the fault lies with the call.
pub fn of_call(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = error.to_string();
    let cause = match &error {
        Error::Item { cause, .. } | Error::Loader { cause, .. } => cause,
        other => other,
    };
    match cause {
        Error::File(_) => FileError::new_err(message),
        Error::Device(_) | Error::UnknownDevice { .. } => DeviceError::new_err(message),
        Error::Tensor(pixgraph::TensorError::Memory(_)) => PyMemoryError::new_err(message),
        _ => InputError::new_err(message),
    }
}

/// Says which item of a batch an exception is about. One that is not the package's keeps its type and words.
pub fn of_item(py: Python<'_>, error: PyErr, position: usize) -> PyErr {
    of_place(py, error, &format!("item {position} of the batch"))
}

/// [`of_item`], for any place.
pub fn of_place(py: Python<'_>, error: PyErr, place: &str) -> PyErr {
    if error.is_instance_of::<InputError>(py) {
        return InputError::new_err(format!("{place}: {}", error.value(py)));
    }
    error
        .add_note(py, format!("in {place}"))
        .err()
        .unwrap_or(error)
}
