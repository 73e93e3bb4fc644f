//! How a graph runs on a huge image a chunk at a time, for `pixgraph.dask`.

use pixgraph::{Element, Shape};
use pixgraph_graph::{ChunkedOutput, InputSpec, OutputSlot, Request, lower};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::{
    call::{Named, choice, numbers},
    errors,
    graph::Graph,
    results::dtype_name,
};

/// The graph for the chunks, and as JSON the overlap, the alignment and each output. Pairs are y, then x.
///
/// Each of the graph's inputs is given by its element type and its full shape.
#[pyfunction]
pub fn chunking(
    graph: &Graph,
    inputs: Vec<(String, Vec<usize>)>,
    params: Named<'_>,
    outputs: Vec<String>,
) -> PyResult<(Graph, String)> {
    let spec = |(element, dims): &(String, Vec<usize>)| {
        let shape = Shape::from_dims(dims).map_err(errors::of_call)?;
        Ok(InputSpec::Array(choice(element, Element::ALL)?, shape))
    };
    let (inputs, params) = (
        inputs.iter().map(spec).collect::<PyResult<Vec<_>>>()?,
        numbers(params)?,
    );
    let request = Request {
        params: &params,
        outputs: Some(&outputs),
        ..Request::new(&inputs)
    };

    // The whole image is never in memory, so no limit on pixels applies to it.
    let (mut unlimited, mut limits) = (graph.0.clone(), graph.0.limits());
    limits.pixels = usize::MAX;
    unlimited.set_limits(limits);
    let whole = lower(&unlimited, &request).map_err(errors::of_call)?;
    let chunking = pixgraph_graph::chunking(&graph.0, &request).map_err(errors::of_graph)?;

    let outputs = chunking.outputs.iter().zip(whole.outputs);
    let ([overlap_x, overlap_y], [align_x, align_y]) = (chunking.overlap, chunking.alignment);
    let plan = json!({
        "overlap": [overlap_y, overlap_x],
        "alignment": [align_y, align_x],
        "outputs": Value::from_iter(outputs.map(|(chunked, whole)| output(chunked, whole.slot))),
    });
    Ok((Graph(chunking.graph_for_chunks(&graph.0)), plan.to_string()))
}

fn output(chunked: &ChunkedOutput, slot: OutputSlot) -> Value {
    let image = match slot {
        OutputSlot::List { .. } => Value::Null,
        OutputSlot::Tensor { element, shape, .. } => json!({
            "dtype": dtype_name(element),
            "shape": [shape.height(), shape.width(), shape.channels()],
            "planar": shape.is_planar(),
        }),
    };
    let [x, y] = chunked.scale;
    json!({ "name": chunked.name, "scale": [y, x], "limit": chunked.limit, "image": image })
}
