//! Python's numbers, sequences and arrays as the values of parameters, and back.

use pixgraph::{Call, Graph, Number, ParamValue};
use pyo3::{
    IntoPyObjectExt,
    prelude::*,
    types::{PyByteArray, PyBytes, PyFloat, PyInt, PyList, PySequence, PyString},
};

use crate::{errors::InputError, lazy::Name};

/// A matrix for each item of a batch has three. The bound stops at a list that holds itself.
const MOST_AXES: usize = 5;

fn distribution_class(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    py.import("pixgraph._distributions")?
        .getattr("Distribution")
}

/// A number, nested sequences of them, or a distribution.
pub fn value(name: &str, given: &Bound<'_, PyAny>) -> PyResult<ParamValue> {
    nested(given, MOST_AXES).or_else(|Stray { object, place }| {
        if given.is_instance(&distribution_class(given.py())?)? {
            let parsed = given.str()?.to_str()?.parse();
            return parsed.map_err(|error| InputError::new_err(format!("the parameter `{name}`: {error}")));
        }
        let mut found = format!("{object:?}");
        if let Some((cut, _)) = found.char_indices().nth(60) {
            found.replace_range(cut.., "...");
        }
        Err(InputError::new_err(match place.is_empty() {
            true => format!(
                "the parameter `{name}` is {found}, but must be a number, or a sequence or an array \
                 of numbers"
            ),
            false => format!("the parameter `{name}` has {found} at {place}, but must hold only numbers"),
        }))
    })
}

/// Something that is no number, and its indices, as in `[3][0]`.
struct Stray<'py> {
    object: Bound<'py, PyAny>,
    place: String,
}

fn nested<'py>(given: &Bound<'py, PyAny>, axes: usize) -> Result<ParamValue, Stray<'py>> {
    let is_plain = given.is_exact_instance_of::<PyInt>() || given.is_exact_instance_of::<PyFloat>();
    let Some(entries) = (axes > 0 && !is_plain).then(|| entries(given)).flatten() else {
        return number(given).map(ParamValue::from).ok_or_else(|| Stray {
            object: given.clone(),
            place: String::new(),
        });
    };
    let each = entries.iter().enumerate().map(|(index, entry)| {
        nested(&entry, axes - 1).map_err(|stray| Stray {
            place: format!("[{index}]{}", stray.place),
            ..stray
        })
    });
    each.collect()
}

/// What a sequence, an array or a tensor holds.
fn entries<'py>(given: &Bound<'py, PyAny>) -> Option<Bound<'py, PyList>> {
    static TO_LIST: Name = Name::new("tolist");

    if let Ok(list) = given.cast::<PyList>() {
        return Some(list.clone());
    }
    if let Ok(to_list) = given.getattr(TO_LIST.get(given.py())) {
        return to_list.call0().ok()?.cast_into().ok();
    }
    let is_text = given.is_instance_of::<PyString>()
        || given.is_instance_of::<PyBytes>()
        || given.is_instance_of::<PyByteArray>();
    given
        .cast::<PySequence>()
        .ok()
        .filter(|_| !is_text)?
        .to_list()
        .ok()
}

/// Integers stay exact. The commonest types come first, since each failed attempt makes an exception.
fn number(given: &Bound<'_, PyAny>) -> Option<Number> {
    if let Ok(float) = given.cast::<PyFloat>() {
        return Some(float.value().into());
    }
    (given.extract::<i64>().map(Number::from))
        .or_else(|_| given.extract::<i128>().map(Number::from))
        .or_else(|_| given.extract::<f64>().map(Number::from))
        .ok()
}

/// Gives a call a parameter. A value with one more axis than the default has an entry for each item of a batch.
///
/// It returns whether that is so.
pub fn set(call: &mut Call<'_>, graph: &Graph, name: &str, value: ParamValue) -> PyResult<bool> {
    let default = || graph.param_values().find(|(known, _)| *known == name);
    // The call reports an unknown name.
    let Some((entries, (_, default))) = value.as_list().and_then(|it| Some((it, default()?)))
    else {
        call.param(name, value);
        return Ok(false);
    };
    let drawn = default.draw(Default::default(), name);
    let (found, of_one) = (axes(&value), axes(drawn.as_ref().unwrap_or(default)));
    if found > of_one + 1 {
        let one = ["a number", "a list of numbers", "a matrix"][of_one];
        return Err(InputError::new_err(format!(
            "the parameter `{name}` has {found} axes, but must be {one} like its default, or a \
             sequence with one for each item"
        )));
    }
    let is_for_each = found > of_one || entries.is_empty();
    match is_for_each {
        true => call.param_each(name, entries.iter().cloned()),
        false => call.param(name, value),
    };
    Ok(is_for_each)
}

fn axes(value: &ParamValue) -> usize {
    (value.as_list()).map_or(0, |entries| 1 + entries.first().map_or(0, axes))
}

/// An int, a float, nested lists of them, or a distribution.
pub fn object(py: Python<'_>, value: &ParamValue) -> PyResult<Py<PyAny>> {
    if value.is_drawn() {
        return Ok(distribution_class(py)?
            .call1((value.to_string(),))?
            .unbind());
    }
    let Some(number) = value.as_number() else {
        let entries = value.as_list().into_iter().flatten();
        let entries = entries.map(|entry| object(py, entry));
        return entries.collect::<PyResult<Vec<_>>>()?.into_py_any(py);
    };
    match number.to_i128() {
        Some(whole) => whole.into_py_any(py),
        None => number.to_f64().into_py_any(py),
    }
}
