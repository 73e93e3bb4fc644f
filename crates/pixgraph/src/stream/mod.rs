//! Many frames through one pipeline: several at once, with their results in order.

mod batch;
mod engine;
mod inputs;
mod loaded;
mod order;
mod pace;
mod runner;

use std::{collections::VecDeque, fmt, iter, time::Duration};

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use pixgraph_ir::ProcessBound;

pub use engine::{Engine, Task, Workload};
pub use inputs::StreamInputs;
pub use loaded::Index;
pub(crate) use runner::Fixed;

use crate::{DeviceError, Element, Error, Outputs, Shape, Tensor};

/// How often a caller that waits for a frame looks for an interrupt.
const INTERRUPT_PERIOD: Duration = Duration::from_millis(20);

/// A sequence of frames on their way through a pipeline. [`Call::stream`](crate::Call::stream) starts one.
///
/// Frames run on the stream's own threads, so the caller's decoding and encoding overlap with them, as
/// do a GPU's transfers and kernels. Results come in the order of their frames, with the same bytes as
/// single runs that share a [`State`](crate::State). A frame that is refused has an error for its result,
/// and leaves the state alone. A forked child has none of those threads, so there every result is an error.
///
/// ```
/// use pixgraph::{Graph, Options, Pipeline, Shape, Tensor};
///
/// let graph = Graph::parse(r#"Pipeline(
///     inputs: { "frame": Image(), "empty": Image() },
///     nodes: { "change": AbsDiff(a: "frame", b: "empty") },
///     outputs: ["change"],
/// )"#)?;
/// let pipeline = Pipeline::new(graph, Options::new())?;
/// let pixel = |value: u8| Tensor::from_vec(vec![value], Shape::new(1, 1, 1)).unwrap();
///
/// let mut stream = pipeline.call().input("empty", &pixel(10)).stream()?;
/// let mut results = Vec::new();
/// for value in [10, 13, 4] {
///     results.extend(stream.push(pixel(value)));
/// }
/// results.extend(stream.flush());
/// for (outputs, change) in results.into_iter().zip([0, 3, 6]) {
///     assert_eq!(outputs?.tensor("change")?.bytes(), [change]);
/// }
/// # Ok::<(), pixgraph::Error>(())
/// ```
pub struct Stream {
    in_flight: ProcessBound<InFlight>,
}

struct InFlight {
    engine: Engine,
    /// Where the result of each frame in flight will arrive, oldest first.
    pending: VecDeque<Receiver<Result<Outputs, Error>>>,
}

impl Stream {
    pub(crate) fn new(engine: Engine) -> Self {
        let pending = VecDeque::new();
        let in_flight = ProcessBound::new(InFlight { engine, pending });
        Self { in_flight }
    }

    /// Adds the next frame, and gives the results that have become ready.
    ///
    /// This waits only if the stream is full.
    #[must_use = "these results are not given again"]
    pub fn push(&mut self, inputs: impl StreamInputs) -> Vec<Result<Outputs, Error>> {
        match self.in_flight.get_mut() {
            Some(frames) => frames.push(inputs),
            None => vec![Err(forked())],
        }
    }

    /// Waits for the results of every frame so far. The stream can go on afterwards.
    #[must_use = "these results are not given again"]
    pub fn flush(&mut self) -> Vec<Result<Outputs, Error>> {
        match self.in_flight.get_mut() {
            Some(frames) => iter::from_fn(|| frames.oldest()).collect(),
            None => vec![Err(forked())],
        }
    }

    /// The results of these frames. It reads only as far ahead as the stream holds.
    pub fn run(
        mut self,
        frames: impl IntoIterator<Item: StreamInputs>,
    ) -> impl Iterator<Item = Result<Outputs, Error>> {
        let frames = frames.into_iter().map(Some).chain([None]);
        frames.flat_map(move |inputs| match inputs {
            Some(inputs) => self.push(inputs),
            None => self.flush(),
        })
    }

    /// A tensor to decode a frame into, in the memory that the device reads fastest.
    ///
    /// The memory goes back to the stream after its run, so the samples are those of an earlier frame.
    pub fn buffer(&self, element: Element, shape: Shape) -> Result<Tensor, Error> {
        let frames = self.in_flight.get().ok_or_else(forked)?;
        Ok(frames.engine.pool().tensor(element, shape)?)
    }

    /// For pixgraph's own tests, which batch frames on any device.
    #[doc(hidden)]
    pub fn with_batch(self, frames: usize) -> Self {
        self.in_flight
            .get()
            .inspect(|own| own.engine.fix_batch(frames));
        self
    }

    /// For pixgraph's own program, which decodes and encodes on the stream's threads.
    #[doc(hidden)]
    pub fn into_engine(self) -> Engine {
        self.in_flight
            .into_inner()
            .expect("the program does not fork")
            .engine
    }
}

fn forked() -> Error {
    let message = "this stream was started before the process forked, and its threads stayed in the parent; \
        start another in the child";
    DeviceError::Unavailable(message.to_owned()).into()
}

impl InFlight {
    fn push(&mut self, inputs: impl StreamInputs) -> Vec<Result<Outputs, Error>> {
        let (inputs, (done, result)) = (inputs.into_frames(), bounded(1));
        self.engine.submit(Task {
            index: self
                .engine
                .next_index(inputs.as_deref().unwrap_or_default()),
            load: Box::new(|_| inputs),
            // Nobody waits for it if the stream has been dropped.
            finish: Box::new(move |outputs| _ = done.send(outputs)),
        });
        self.pending.push_back(result);
        let ready = iter::from_fn(|| {
            let full = self.pending.len() >= self.engine.window();
            (full || !self.pending.front()?.is_empty()).then(|| self.oldest())?
        });
        ready.collect()
    }

    fn oldest(&mut self) -> Option<Result<Outputs, Error>> {
        let result = self.pending.pop_front()?;
        loop {
            match result.recv_timeout(INTERRUPT_PERIOD) {
                // Only this thread may be able to see an interrupt. Once it has, the frames end early.
                Err(RecvTimeoutError::Timeout) => {
                    _ = self.engine.interrupt().map(|interrupt| interrupt())
                }
                done => {
                    return Some(
                        done.expect("a stream's thread finishes each frame that it takes"),
                    );
                }
            }
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let in_flight = self
            .in_flight
            .get()
            .map_or(0, |frames| frames.pending.len());
        write!(f, "Stream({in_flight} in flight)")
    }
}
