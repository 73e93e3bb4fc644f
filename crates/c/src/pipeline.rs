//! Pipelines, and the states of their sequences.

use std::{ffi::c_char, mem::MaybeUninit};

use pixgraph::{Device, Graph, GraphError, Options, Pipeline, State};

use crate::boundary::{
    Failure, Result, free, given, guarded, making, pixgraph_status, pixgraph_text,
};

/// A checked graph on a device.
pub struct pixgraph_pipeline(pub(crate) Pipeline);

/// What a graph remembers of one sequence of frames, such as a camera's.
pub struct pixgraph_state(pub(crate) State);

/// The release, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Reads a pipeline file. `device` is "auto", "cpu", "opencl", "opencl:N", "cuda", "cuda:N" or "reference"; NULL is
/// "auto". With 0 `threads`, a run has one for each core.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_pipeline_load(
    path: pixgraph_text,
    device: pixgraph_text,
    threads: usize,
    pipeline: Option<&mut MaybeUninit<*mut pixgraph_pipeline>>,
) -> pixgraph_status {
    making(pipeline, "pipeline", || {
        open(Graph::load(path.read("path")?), &device, threads)
    })
}

/// `pixgraph_pipeline_load`, for the text of such a file.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_pipeline_parse(
    text: pixgraph_text,
    device: pixgraph_text,
    threads: usize,
    pipeline: Option<&mut MaybeUninit<*mut pixgraph_pipeline>>,
) -> pixgraph_status {
    making(pipeline, "pipeline", || {
        open(Graph::parse(text.read("text")?), &device, threads)
    })
}

fn open(
    graph: std::result::Result<Graph, GraphError>,
    device: &pixgraph_text,
    threads: usize,
) -> Result<pixgraph_pipeline> {
    let graph = graph.and_then(|graph| graph.check().map(|()| graph));
    let graph =
        graph.map_err(|error| Failure(pixgraph_status::PIXGRAPH_ERROR_GRAPH, error.to_string()))?;
    let device = if device.is_null() {
        Device::Auto
    } else {
        device.read("device")?.parse()?
    };
    Ok(pixgraph_pipeline(Pipeline::new(
        graph,
        Options::new().device(device).threads(threads),
    )?))
}

/// Another handle to a pipeline, whose next picture draws its random numbers as the item of this `index` does.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_pipeline_seeded(
    pipeline: Option<&pixgraph_pipeline>,
    seed: u64,
    epoch: u64,
    index: u64,
    seeded: Option<&mut MaybeUninit<*mut pixgraph_pipeline>>,
) -> pixgraph_status {
    making(seeded, "seeded", || {
        Ok(pixgraph_pipeline(
            given(pipeline, "pipeline")?.0.seeded(seed, epoch, index),
        ))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_pipeline_free(pipeline: Option<Box<pixgraph_pipeline>>) {
    free(pipeline);
}

/// The state before a first frame.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_state_new(
    state: Option<&mut MaybeUninit<*mut pixgraph_state>>,
) -> pixgraph_status {
    making(state, "state", || Ok(pixgraph_state(State::new())))
}

/// Forgets the frames so far.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_state_reset(state: Option<&mut pixgraph_state>) -> pixgraph_status {
    guarded(|| given(state, "state").map(|state| state.0.reset()))
}

#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_state_free(state: Option<Box<pixgraph_state>>) {
    free(state);
}
