//! Where the library's events go: warnings to stderr, and spans to a trace if one is asked for.

mod fields;
mod trace;

use std::{io::Write, path::Path};

use anyhow::Context as _;
use pixgraph_io::WholeFile;
use tracing::{Event, Level, Subscriber, level_filters::LevelFilter};
use tracing_subscriber::{Layer, layer::Context, prelude::*};

use self::{fields::Fields, trace::Trace};
use crate::{console, failure::Clash};

/// Does the program's work under its subscriber, and writes the trace even if the work fails.
pub fn during(
    path: Option<&Path>,
    work: impl FnOnce() -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let Some(path) = path else {
        install(None);
        return work();
    };
    let cannot = || format!("cannot write the trace {}", path.display());
    let (mut file, trace) = (WholeFile::create(path).with_context(cannot)?, Trace::new());
    install(Some(trace.clone()));
    let worked = work();
    // The trace itself may be what would have replaced a file.
    if worked.as_ref().is_err_and(|error| error.is::<Clash>()) {
        return worked;
    }
    let written = (file.write_all(trace.to_json().as_bytes())).and_then(|()| file.commit());
    worked.and(written.with_context(cannot))
}

/// Spans are recorded only if there is a trace to hold them.
fn install(trace: Option<Trace>) {
    let level = match trace {
        Some(_) => LevelFilter::DEBUG,
        None => LevelFilter::WARN,
    };
    let subscriber = (tracing_subscriber::registry().with(level))
        .with(Warnings)
        .with(trace);
    tracing::subscriber::set_global_default(subscriber).expect("only `main` installs one");
}

struct Warnings;

impl<S: Subscriber> Layer<S> for Warnings {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if *event.metadata().level() <= Level::WARN {
            let message = Fields::of(event).take_text("message").unwrap_or_default();
            console::note(format_args!("warning: {message}"));
        }
    }
}
