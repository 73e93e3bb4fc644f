//! Sequences of frames that run on the library's threads.

use std::{
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use pixgraph::{Error, Outputs};
use pyo3::{prelude::*, types::PyDict};

use crate::{
    call::{Arguments, Data, Named, Request},
    errors,
    pipeline::Pipeline,
    results, warnings,
};

/// The frames of a video, a folder or a glob.
#[pyclass(module = "pixgraph._native")]
pub struct Frames(Mutex<pixgraph::Frames>);

/// A decoded frame, which one push takes.
#[pyclass(module = "pixgraph._native")]
pub struct Frame(Option<pixgraph::Frame>);

#[pymethods]
impl Frames {
    #[new]
    fn new(py: Python<'_>, pipeline: &Pipeline, input: &str, path: PathBuf) -> PyResult<Self> {
        let frames = py
            .detach(|| pipeline.0.read_frames(input, path))
            .map_err(errors::of_call)?;
        Ok(Self(Mutex::new(frames)))
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Frame>> {
        let frames = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        let frame = py
            .detach(|| frames.next())
            .transpose()
            .map_err(errors::of_call)?;
        Ok(frame.map(|frame| Frame(Some(frame))))
    }
}

#[pyclass(module = "pixgraph._native")]
pub struct Stream {
    pipeline: pixgraph::Pipeline,
    stream: Mutex<pixgraph::Stream>,
    is_batched: bool,
}

/// A frame's results, or its exception. That is not raised, since results follow it.
type Finished = Vec<Py<PyAny>>;

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python<'_>, pipeline: &Pipeline, request: Request<'_>) -> PyResult<Self> {
        let arguments = Arguments::new(&pipeline.0, request)?;
        let call = arguments.call(&pipeline.0)?;
        Ok(Self {
            pipeline: pipeline.0.clone(),
            stream: py
                .detach(move || call.stream())
                .map_err(errors::of_call)?
                .into(),
            is_batched: arguments.is_batched(),
        })
    }

    fn push(&mut self, py: Python<'_>, inputs: Named<'_>) -> PyResult<Finished> {
        let frame = |(name, value): &(String, Bound<'_, PyAny>)| match value.cast::<Frame>() {
            Ok(decoded) => Ok(decoded
                .borrow_mut()
                .0
                .take()
                .expect("a frame is pushed once")),
            Err(_) => Data::new(&self.pipeline, name, value)?.into_frame(),
        };
        let frames = inputs.iter().map(frame).collect::<PyResult<Vec<_>>>()?;
        self.is_batched |= frames.iter().any(|frame| frame.view().shape().is_batched());
        self.advance(py, |stream| stream.push(frames))
    }

    fn flush(&mut self, py: Python<'_>) -> PyResult<Finished> {
        self.advance(py, pixgraph::Stream::flush)
    }
}

impl Stream {
    fn advance(
        &mut self,
        py: Python<'_>,
        step: impl FnOnce(&mut pixgraph::Stream) -> Vec<Result<Outputs, Error>> + Send,
    ) -> PyResult<Finished> {
        let stream = self
            .stream
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        let finished = py.detach(|| step(stream));
        warnings::issue(py)?;
        let object = |result| match result {
            Ok(outputs) => results::dict(py, outputs, self.is_batched)
                .map(Bound::<PyDict>::unbind)
                .map(Py::into_any),
            Err(error) => Ok(errors::of_call(error).into_value(py).into_any()),
        };
        finished.into_iter().map(object).collect()
    }
}
