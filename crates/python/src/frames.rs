//! The frames of a video, a folder or a glob.
//!
//! A camera or a pipe can block for any length of time, in a read that no signal ends. So a thread of their own
//! opens and reads them, and the caller waits in a way that Ctrl-C can interrupt.

use std::{
    panic,
    path::PathBuf,
    sync::{Arc, OnceLock},
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use pixgraph::{Error, internal::Stopper};
use pixgraph_ir::ProcessBound;
use pyo3::prelude::*;

use crate::{
    errors::{self, DeviceError},
    pipeline::Pipeline,
    signals,
};

/// A forked child must neither wait for the reader, nor end its parent's decoder.
#[pyclass(module = "pixgraph._native")]
pub struct Frames(ProcessBound<Reader>);

/// A decoded frame, which one push takes.
#[pyclass(module = "pixgraph._native")]
pub struct Frame(pub Option<pixgraph::Frame>);

type Answer = Result<Option<pixgraph::Frame>, Error>;

struct Reader {
    /// Each message asks for one frame. Closing it ends the thread.
    requests: Option<Sender<()>>,
    /// The first answer has no frame, and says whether the source has opened.
    answers: Receiver<Answer>,
    /// Whether the thread owes an answer.
    is_busy: bool,
    thread: Option<JoinHandle<()>>,
    /// It is set once the source has opened.
    stopper: Arc<OnceLock<Stopper>>,
}

impl Reader {
    fn start(pipeline: pixgraph::Pipeline, input: String, path: PathBuf) -> PyResult<Self> {
        let ((requests, asked), (answer, answers)) = (bounded(1), bounded(1));
        let stopper = Arc::new(OnceLock::new());
        let opened = stopper.clone();
        let serve = move || match pipeline.open_frames(&input, &path) {
            Ok(mut frames) => {
                opened.get_or_init(|| frames.stopper());
                let later = asked.iter().map(|()| frames.next().transpose());
                _ = [Ok(None)]
                    .into_iter()
                    .chain(later)
                    .try_for_each(|next| answer.send(next).ok());
            }
            Err(error) => _ = answer.send(Err(error)),
        };
        let thread = thread::Builder::new()
            .name("pixgraph-reader".to_owned())
            .spawn(serve)?;
        Ok(Self {
            requests: Some(requests),
            answers,
            is_busy: true,
            thread: Some(thread),
            stopper,
        })
    }

    fn next(&mut self, py: Python<'_>) -> PyResult<Option<pixgraph::Frame>> {
        if let Some(requests) = self.requests.as_ref().filter(|_| !self.is_busy) {
            // If the thread has ended, the wait below finds out why.
            _ = requests.send(());
        }
        self.is_busy = true;
        let answer = signals::detach(py, || {
            loop {
                match self.answers.recv_timeout(signals::PERIOD / 4) {
                    Err(RecvTimeoutError::Timeout) if !signals::is_raised() => {}
                    received => break received,
                }
            }
        })?;
        self.is_busy = false;
        answer.map_or_else(
            |_| self.resume_panic(),
            |answer| answer.map_err(errors::of_call),
        )
    }

    fn resume_panic(&mut self) -> PyResult<Option<pixgraph::Frame>> {
        match self.thread.take().map(JoinHandle::join) {
            Some(Err(cause)) => panic::resume_unwind(cause),
            _ => Ok(None),
        }
    }
}

/// An idle thread closes its source at once. A blocked one does so when its read returns, which ending its
/// decoder brings about.
impl Drop for Reader {
    fn drop(&mut self) {
        self.requests = None;
        if let Some(decoder) = self.stopper.get() {
            decoder.stop();
        }
        if let Some(thread) = self.thread.take().filter(|_| !self.is_busy) {
            _ = thread.join();
        }
    }
}

#[pymethods]
impl Frames {
    #[new]
    fn new(py: Python<'_>, pipeline: &Pipeline, input: String, path: PathBuf) -> PyResult<Self> {
        let mut reader = Reader::start(pipeline.0.clone(), input, path)?;
        reader.next(py)?;
        Ok(Self(ProcessBound::new(reader)))
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Frame>> {
        let forked = || DeviceError::new_err("these frames were opened before the process forked");
        let frame = self.0.get_mut().ok_or_else(forked)?.next(py)?;
        Ok(frame.map(|frame| Frame(Some(frame))))
    }
}
