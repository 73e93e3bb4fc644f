//! numpy's names and objects for the types of samples and of columns.

use once_cell::race::OnceBox;
use pixgraph::{Column, ColumnType, Element};
use pyo3::prelude::*;

use crate::lazy::Attribute;

pub fn dtype_name(element: Element) -> String {
    let kind = match (element.is_float(), element.is_signed()) {
        (true, _) => "float",
        (_, true) => "int",
        _ => "uint",
    };
    format!("{kind}{}", 8 * element.size())
}

/// A column as the name and type of a field of a structured array.
pub fn field(column: &Column) -> (&'static str, &'static str) {
    match column.ty() {
        ColumnType::Int => (column.name(), "int64"),
        ColumnType::F32 => (column.name(), "float32"),
        _ => (column.name(), "float64"),
    }
}

pub fn ndarray(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static NDARRAY: Attribute = Attribute::new("numpy", "ndarray");
    NDARRAY.get(py)
}

/// numpy's object for an element type. Looking one up by its name would take a good part of a small call.
pub fn dtype(py: Python<'_>, element: Element) -> PyResult<&Py<PyAny>> {
    static DTYPES: OnceBox<Vec<Py<PyAny>>> = OnceBox::new();
    let all = DTYPES.get_or_try_init(|| {
        let dtype = py.import("numpy")?.getattr("dtype")?;
        let each = Element::ALL
            .iter()
            .map(|&it| dtype.call1((dtype_name(it),)));
        each.map(|dtype| dtype.map(Bound::unbind))
            .collect::<PyResult<_>>()
            .map(Box::new)
    })?;
    let position = Element::ALL.iter().position(|&known| known == element);
    Ok(&all[position.expect("every type is listed")])
}
