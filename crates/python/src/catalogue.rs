//! The operator catalogue, from which `pixgraph.ops` makes its functions.

use pixgraph_graph::catalogue::{self, Field, Operator};
use pyo3::prelude::*;
use serde_json::{Value, json};

/// Every operator, as JSON.
#[pyfunction]
pub fn operators() -> String {
    Value::from_iter(catalogue::operators().iter().copied().map(operator)).to_string()
}

fn operator(operator: &Operator) -> Value {
    json!({
        "name": operator.name,
        "doc": operator.doc(),
        "ports": operator.ports,
        "fields": Value::from_iter(operator.fields.iter().map(field)),
    })
}

fn field(field: &Field) -> Value {
    json!({
        "name": field.name,
        "doc": field.doc(),
        "kind": format!("{:?}", field.ty.kind),
        "type": field.ty.name,
        "variants": field.ty.variants,
        "required": field.required,
        "default": field.default,
    })
}
