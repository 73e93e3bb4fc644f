//! A plan as JSON.

use pixgraph_graph::{NodeReport, ResultType};
use serde_json::{Value, json};

use super::{Explanation, Fill, Group};

pub(super) fn of(explanation: &Explanation) -> Value {
    json!({
        "device": explanation.device().to_string(),
        "nodes": Value::from_iter(explanation.nodes.iter().map(node)),
        "groups": Value::from_iter(explanation.groups().iter().map(group)),
        "border_fills": Value::from_iter(explanation.fills().iter().map(fill)),
        "scratch_bytes": explanation.plan.scratch_bytes(),
        "scratch_bytes_unshared": explanation.plan.scratch_bytes_unshared(),
    })
}

fn node(node: &NodeReport) -> Value {
    let mut object = json!({ "name": node.name, "operator": node.operator });
    match &node.result {
        ResultType::Image(element, shape) => {
            object["dtype"] = element.to_string().into();
            object["shape"] = shape.dims().into();
            object["valid"] = node.valid.to_string().into();
        }
        ResultType::Pyramid(element, levels) => {
            object["dtype"] = element.to_string().into();
            object["levels"] = levels.iter().map(|level| level.dims()).collect();
        }
        ResultType::List(columns) => {
            object["columns"] = columns.iter().map(|column| column.name()).collect();
        }
    }
    object
}

fn group(group: &Group<'_>) -> Value {
    json!({ "nodes": group.nodes, "kind": group.kind, "traffic_bytes": group.traffic_bytes })
}

fn fill(fill: &Fill<'_>) -> Value {
    json!({ "of": fill.of, "reader": fill.reader, "mode": fill.mode, "fused": fill.fused })
}
