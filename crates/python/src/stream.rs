//! Sequences of frames that run on the library's threads.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use pixgraph::{Error, Outputs};
use pyo3::{prelude::*, types::PyDict};

use crate::{
    call::{Arguments, Named, Request},
    device::Lender,
    errors,
    frames::Frame,
    inputs::{Data, on_gpu_in_map},
    pipeline::Pipeline,
    results, signals, warnings,
};

#[pyclass(module = "pixgraph._native")]
pub struct Stream {
    pipeline: pixgraph::Pipeline,
    /// There is none once it is closed.
    stream: Option<pixgraph::Stream>,
    /// Ends the runs of the frames in flight.
    stopped: Arc<AtomicBool>,
    /// Whether a fixed input has a batch axis.
    is_batched: bool,
    /// For each frame whose results are still to come, whether they have one.
    in_flight: VecDeque<bool>,
}

/// A frame's results, or its exception. That is not raised, since results follow it.
type Finished = Vec<Py<PyAny>>;

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python<'_>, pipeline: &Pipeline, request: Request<'_>) -> PyResult<Self> {
        let arguments = Arguments::new(&pipeline.0, request)?;
        if arguments.gpu().is_some() {
            return Err(on_gpu_in_map());
        }
        let mut call = pipeline.0.call();
        let is_batched = arguments.give(&mut call, pipeline.0.graph())?;
        let stopped = Arc::new(AtomicBool::new(false));
        let seen_by_all = stopped.clone();
        call.interrupt_when(Arc::new(move || {
            if signals::is_raised() {
                seen_by_all.store(true, Relaxed);
            }
            seen_by_all.load(Relaxed)
        }));
        Ok(Self {
            pipeline: pipeline.0.clone(),
            stream: py
                .detach(move || call.stream())
                .map_err(errors::of_call)?
                .into(),
            stopped,
            is_batched,
            in_flight: VecDeque::new(),
        })
    }

    fn push(&mut self, py: Python<'_>, inputs: Named<'_>) -> PyResult<Finished> {
        let frame = |(name, value): &(String, Bound<'_, PyAny>)| match value.cast::<Frame>() {
            Ok(decoded) => Ok(decoded
                .borrow_mut()
                .0
                .take()
                .expect("a frame is pushed once")),
            Err(_) => Data::new(&self.pipeline, name, value, &mut Lender::default())?.into_frame(),
        };
        let frames = inputs.iter().map(frame).collect::<PyResult<Vec<_>>>()?;
        let has_batch = frames.iter().any(|frame| frame.view().shape().is_batched());
        self.in_flight.push_back(self.is_batched || has_batch);
        self.advance(py, |stream| stream.push(frames))
    }

    fn flush(&mut self, py: Python<'_>) -> PyResult<Finished> {
        self.advance(py, pixgraph::Stream::flush)
    }

    /// Abandons the frames in flight. It gives no more results.
    fn close(&mut self, py: Python<'_>) {
        self.stopped.store(true, Relaxed);
        py.detach(|| self.stream = None);
    }
}

/// The stream's own destructor waits for its threads, so their runs are ended first.
impl Drop for Stream {
    fn drop(&mut self) {
        self.stopped.store(true, Relaxed);
    }
}

impl Stream {
    fn advance(
        &mut self,
        py: Python<'_>,
        step: impl FnOnce(&mut pixgraph::Stream) -> Vec<Result<Outputs, Error>> + Send,
    ) -> PyResult<Finished> {
        let finished = signals::detach(py, || self.stream.as_mut().map(step));
        let finished = finished
            .inspect_err(|_| self.close(py))?
            .unwrap_or_default();
        warnings::issue(py)?;
        let object = |result| match (result, self.in_flight.pop_front()) {
            (Ok(outputs), is_batched) => results::dict(py, outputs, is_batched == Some(true), None)
                .map(Bound::<PyDict>::unbind)
                .map(Py::into_any),
            (Err(error), _) => Ok(errors::of_call(error).into_value(py).into_any()),
        };
        finished.into_iter().map(object).collect()
    }
}
