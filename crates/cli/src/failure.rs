//! Failures as a message and an exit status.

use std::{
    backtrace::{Backtrace, BacktraceStatus},
    panic,
    process::ExitCode,
    sync::{Mutex, PoisonError},
};

use crate::{console, limits};

/// A mistake in the command line that only the graph can show.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

/// A run would write one file twice, or replace a file that it reads.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Clash(pub String);

/// A run that a signal has ended.
#[derive(Debug, thiserror::Error)]
#[error("interrupted after {frames} frames{advice}")]
pub struct Interrupted {
    pub signal: u8,
    pub frames: u64,
    pub advice: &'static str,
}

impl Interrupted {
    /// What a shell shows for a program that this signal has killed.
    fn exit_status(&self) -> u8 {
        128 + self.signal
    }
}

pub fn report(error: &anyhow::Error) -> ExitCode {
    if let Some(interrupted) = error.downcast_ref::<Interrupted>() {
        console::note(interrupted);
        return ExitCode::from(interrupted.exit_status());
    }
    console::note(format_args!("error: {error:#}"));
    if let Some(flag) = limits::flag_for(error) {
        console::note(format_args!(
            "If that is meant, raise the limit with --{flag}."
        ));
    }
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

/// The words of the latest panics. A bug in a worker can be followed by panics of the threads that wait for it.
static PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());
const KEPT_PANICS: usize = 4;

/// Keeps a panic's words for [`report_bug`]. One that a file's decoder recovers from stays quiet.
pub fn hold_panics() {
    panic::set_hook(Box::new(|panic| {
        let backtrace = Backtrace::capture();
        let mut panics = PANICS.lock().unwrap_or_else(PoisonError::into_inner);
        if panics.len() == KEPT_PANICS {
            panics.remove(0);
        }
        panics.push(match backtrace.status() {
            BacktraceStatus::Captured => format!("{panic}\n{backtrace}"),
            _ => panic.to_string(),
        });
    }));
}

pub fn report_bug() -> ExitCode {
    let words = PANICS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .join("\n");
    console::note(format_args!("error: this is a bug in pixgraph: {words}"));
    ExitCode::FAILURE
}
