//! How a graph runs on a huge image a chunk at a time, for `pixgraph.dask`.

use std::collections::BTreeMap;

use pixgraph::{Column, Element, Shape};
use pixgraph_graph::{ChunkedOutput, InputSpec, Lowered, OutputSlot, Request, lower};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::{
    choice::choice,
    errors,
    graph::Graph,
    numpy::{dtype_name, field},
    params,
};

/// The graph for the chunks, and as JSON the overlap, the alignment and each output. Pairs are y, then x.
///
/// Each of the graph's inputs is given by its element type and its full shape.
#[pyfunction]
pub fn chunking(
    graph: &Graph,
    inputs: Vec<(String, Vec<usize>)>,
    params: BTreeMap<String, Bound<'_, PyAny>>,
    outputs: Vec<String>,
) -> PyResult<(Graph, String)> {
    let spec = |(element, dims): &(String, Vec<usize>)| {
        let shape = Shape::from_dims(dims).map_err(errors::of_call)?;
        Ok(InputSpec::Array(choice(element, Element::ALL)?, shape))
    };
    let inputs = inputs.iter().map(spec).collect::<PyResult<Vec<_>>>()?;
    let named = |(name, value): (String, _)| params::value(&name, &value).map(|it| (name, it));
    let params = params
        .into_iter()
        .map(named)
        .collect::<PyResult<Vec<_>>>()?;
    let request = Request {
        params: &params,
        outputs: Some(&outputs),
        ..Request::new(&inputs)
    };

    // The whole image is never in memory, so no limit on pixels applies to it.
    let (mut unlimited, mut limits) = (graph.0.clone(), graph.0.limits());
    limits.pixels = usize::MAX;
    unlimited.set_limits(limits);
    unlimited.keep_only(&Vec::from_iter(outputs.iter().map(String::as_str)));
    let whole = lower(&unlimited, &request).map_err(errors::of_call)?;
    let chunking = pixgraph_graph::chunking(&graph.0, &request).map_err(errors::of_graph)?;

    let outputs = chunking.outputs.iter().zip(&whole.outputs);
    let ([overlap_x, overlap_y], [align_x, align_y]) = (chunking.overlap, chunking.alignment);
    let plan = json!({
        "overlap": [overlap_y, overlap_x],
        "alignment": [align_y, align_x],
        "outputs": Value::from_iter(outputs.map(|(chunked, lowered)| output(chunked, lowered.slot, &whole))),
    });
    Ok((Graph(chunking.graph_for_chunks(&graph.0)), plan.to_string()))
}

fn output(chunked: &ChunkedOutput, slot: OutputSlot, whole: &Lowered) -> Value {
    let program = &whole.program;
    let (image, columns): (_, &[Column]) = match slot {
        OutputSlot::List { index } => (
            Value::Null,
            program.lists[program.list_outputs[index]].columns,
        ),
        OutputSlot::Tensor { element, shape, .. } => {
            let dims = [shape.height(), shape.width(), shape.channels()];
            let (dtype, planar) = (dtype_name(element), shape.is_planar());
            (
                json!({ "dtype": dtype, "shape": dims, "planar": planar }),
                &[],
            )
        }
        OutputSlot::Stack { .. } => unreachable!("a graph with crops of items cannot be cut"),
    };
    let fields: Vec<_> = columns.iter().map(field).collect();
    let [x, y] = chunked.scale;
    json!({
        "name": chunked.name,
        "scale": [y, x],
        "limit": chunked.limit,
        "image": image,
        "fields": fields,
    })
}
