//! Moves frames from the sources through the pipeline to the sinks.
//!
//! One thread reads the sources, the stream's threads decode files, compute and write a file for each
//! frame, and the main thread takes the results in order. Every queue between them is bounded.

use std::{
    collections::VecDeque,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError, atomic::AtomicBool},
    thread,
};

use anyhow::{anyhow, bail};
use crossbeam_channel::{Receiver, bounded, never, select_biased};
use pixgraph::{
    DeviceError, Error, Frame, Outputs,
    internal::{Engine, Index, Task, warn_of_batch},
};
use pixgraph_io::{Limits, Pool, Problem, Reader};

use super::{
    inputs::{Inputs, Origin, Step},
    progress::{Progress, TICK},
    signals::Signals,
    sinks::Sinks,
    stages::{Stage, Stages},
};
use crate::{console, failure::Interrupted};

const ALIVE: &str = "a thread of the stream ends only with a last message";

enum Failure {
    /// Only this frame has failed, so the run may skip it.
    Frame(Error),
    /// Later frames would fail too.
    Run(Error),
}

type Done = Result<Outputs, Failure>;
type Read = anyhow::Result<Option<Step>>;

/// Why no more frames came.
enum End {
    /// The sources ended, well or badly.
    Sources(anyhow::Result<()>),
    Signal(u8),
}

pub struct Flow<'a> {
    engine: &'a Engine,
    sinks: Sinks,
    stages: &'a Arc<Stages>,
    stateless: bool,
    /// The frames in flight, oldest first.
    pending: VecDeque<(Origin, Receiver<Done>)>,
    /// Where the names start from, if the frames are files. Only a file can be skipped.
    folder: Option<PathBuf>,
    done: u64,
    kept: u64,
    failed: u64,
}

impl<'a> Flow<'a> {
    pub fn new(engine: &'a Engine, sinks: Sinks, stages: &'a Arc<Stages>, stateless: bool) -> Self {
        Self {
            engine,
            sinks,
            stages,
            stateless,
            pending: VecDeque::new(),
            folder: None,
            done: 0,
            kept: 0,
            failed: 0,
        }
    }

    pub fn run(mut self, inputs: Inputs) -> anyhow::Result<()> {
        let (stoppers, live) = (inputs.stoppers(), inputs.lead().is_live());
        self.folder = inputs.lead().files().map(|(base, _)| base.into());
        let end = self.pump(inputs);
        stoppers.iter().for_each(|decoder| decoder.stop());
        match end {
            Ok(End::Sources(ended)) => {
                self.sinks.finish(ended.is_ok() && self.failed == 0)?;
                ended?;
                summarise(self.done, self.kept, self.failed)
            }
            Ok(End::Signal(signal)) => {
                // A signal is the only way to end a live source, so its outputs are completed. From a file, they would
                // be partial, and are dropped.
                let advice = if live {
                    self.sinks.finish(false).map(|()| "")?
                } else {
                    "; --resume goes on from there"
                };
                Err(Interrupted {
                    signal,
                    frames: self.done + self.kept,
                    advice,
                }
                .into())
            }
            // A reader that has left, as `head` does, has all that it wanted.
            Err(error) if self.sinks.only_stdout && is_closed_pipe(&error) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn pump(&mut self, inputs: Inputs) -> anyhow::Result<End> {
        let (signals, mut progress) = (Signals::catch()?, Progress::new(inputs.lead().frames()));
        let (limits, pool) = (
            inputs.reader.limits,
            Arc::new(Mutex::new(self.engine.pool())),
        );
        let steps = read_ahead(inputs, pool.clone(), self.stages.clone())?;
        let (no_step, no_result, mut end) = (never(), never(), None);
        loop {
            // Ctrl-C also ends ffmpeg, so the signal is tested before a source's error can be reported.
            if let Some(signal) = signals.caught() {
                return Ok(End::Signal(signal));
            }
            if let Some(end) = end.take_if(|_| self.pending.is_empty()) {
                return Ok(End::Sources(end));
            }
            let has_room = end.is_none() && self.pending.len() < self.engine.window();
            select_biased! {
                recv(if has_room { &steps } else { &no_step }) -> read => match read.expect(ALIVE) {
                    Ok(Some(step)) => self.submit(step, limits),
                    ended => end = Some(ended.map(drop)),
                },
                recv(self.pending.front().map_or(&no_result, |(_, result)| result)) -> done => {
                    self.collect(done.expect(ALIVE))?;
                    // `auto` may have chosen a device with memory of its own.
                    *pool.lock().unwrap_or_else(PoisonError::into_inner) = self.engine.pool();
                }
                default(TICK) => {}
            }
            progress.show(self.done + self.kept + self.failed, self.done + self.failed);
        }
    }

    fn submit(&mut self, Step { origin, frames }: Step, limits: Limits) {
        // A state must see every frame, whether or not its results are written again.
        if self.stateless && self.sinks.has(&origin) {
            self.kept += 1;
            return;
        }
        let (number, stages) = (origin.number, self.stages.clone());
        let stateless = self.stateless;
        let load = move |pool: &Pool| {
            let reader = Reader {
                pool: pool.clone(),
                ..Reader::new(limits)
            };
            let load = |frame: pixgraph_io::Frame| {
                let name = frame.name.clone();
                let frame = Frame::from_pixels(frame.load(&reader)?);
                if !stateless {
                    static WARNED: AtomicBool = AtomicBool::new(false);
                    warn_of_batch(&name, &frame, &WARNED);
                }
                Ok(frame)
            };
            stages.time(Stage::Decode, number, || {
                frames.into_iter().map(load).collect()
            })
        };
        let (files, stages, (done, result)) =
            (self.sinks.files.clone(), self.stages.clone(), bounded(1));
        self.pending.push_back((origin.clone(), result));
        let finish = move |outputs: Result<Outputs, Error>| {
            let written = outputs.map_err(Failure::of_run).and_then(|outputs| {
                let written = stages.time(Stage::Encode, number, || files.write(&origin, &outputs));
                written.map(|()| outputs).map_err(Failure::of_write)
            });
            // Nobody waits for it if the run has ended early.
            let _ = done.send(written);
        };
        self.engine.submit(Task {
            load: Box::new(load),
            finish: Box::new(finish),
            index: Index::OfFrame(number),
        });
    }

    /// Takes the result of the oldest frame.
    fn collect(&mut self, done: Done) -> anyhow::Result<()> {
        let (origin, _) = self.pending.pop_front().expect("a result has a frame");
        match (done, &self.folder) {
            (Ok(outputs), _) => {
                self.stages
                    .time(Stage::Write, origin.number, || {
                        self.sinks.collect(&origin, &outputs)
                    })
                    .map_err(Error::from)?;
                self.done += 1;
            }
            (Err(Failure::Frame(error)), Some(folder)) => {
                let path = folder.join(&origin.name);
                match &error {
                    Error::File(error) if error.path() == path => {
                        console::note(format_args!("skipped {error}"))
                    }
                    error => console::note(format_args!("skipped {}: {error}", path.display())),
                }
                self.failed += 1;
            }
            (Err(Failure::Frame(error) | Failure::Run(error)), _) if origin.number == 0 => {
                bail!(error)
            }
            (Err(Failure::Frame(error) | Failure::Run(error)), _) => {
                return Err(anyhow!(error).context(format!("at frame {}", origin.number)));
            }
        }
        Ok(())
    }
}

impl Failure {
    fn of_run(error: Error) -> Self {
        match error {
            Error::Device(DeviceError::OutOfMemory { .. }) => Self::Frame(error),
            Error::Device(_) => Self::Run(error),
            _ => Self::Frame(error),
        }
    }

    /// In a folder of mixed files, a format may hold most results and not all.
    fn of_write(error: pixgraph_io::Error) -> Self {
        match error.problem() {
            Problem::Element { .. } | Problem::Shape { .. } => Self::Frame(error.into()),
            _ => Self::Run(error.into()),
        }
    }
}

/// Reads the sources on a thread that is never waited for, since a pipe may stay silent for ever.
fn read_ahead(
    mut inputs: Inputs,
    pool: Arc<Mutex<Pool>>,
    stages: Arc<Stages>,
) -> std::io::Result<Receiver<Read>> {
    let (sender, steps) = bounded(1);
    thread::Builder::new()
        .name("read".to_owned())
        .spawn(move || {
            for number in 0.. {
                let pool = pool.lock().unwrap_or_else(PoisonError::into_inner).clone();
                let read = stages.time(Stage::Read, number, || inputs.next(pool));
                let is_last = !matches!(read, Ok(Some(_)));
                if sender.send(read).is_err() || is_last {
                    break;
                }
            }
        })?;
    Ok(steps)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::File(error)) if error.is_closed_pipe())
}

fn summarise(done: u64, kept: u64, failed: u64) -> anyhow::Result<()> {
    if kept > 0 {
        console::note(format_args!("{kept} frames were finished already"));
    }
    match failed {
        0 => Ok(()),
        _ => bail!("{failed} of {} files failed", done + kept + failed),
    }
}
