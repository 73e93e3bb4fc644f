//! The library's warnings as Python's.
//!
//! They arise with the GIL released, often on other threads, so they wait for the end of a call.

use std::{
    fmt, mem,
    sync::atomic::{AtomicBool, Ordering},
};

use pixgraph_ir::ForkSafeMutex;
use pyo3::{exceptions::PyRuntimeWarning, prelude::*};
use tracing::{Event, Level, Metadata, Subscriber, field::Field, level_filters::LevelFilter, span};

static WAITING: ForkSafeMutex<Vec<String>> = ForkSafeMutex::new(Vec::new());
/// Spares most calls the lock.
static ANY_WAITING: AtomicBool = AtomicBool::new(false);

/// Starts collecting. The extension has its own copy of `tracing`, so no other library is affected.
pub fn collect() {
    // It is there already if the module is imported again.
    let _ = tracing::subscriber::set_global_default(Collector);
}

/// Issues the warnings so far.
pub fn issue(py: Python<'_>) -> PyResult<()> {
    if !ANY_WAITING.swap(false, Ordering::AcqRel) {
        return Ok(());
    }
    let messages = mem::take(&mut *WAITING.lock());
    let (warn, category) = (
        py.import("warnings")?.getattr("warn")?,
        py.get_type::<PyRuntimeWarning>(),
    );
    // Level 1 is the package's own method.
    (messages.into_iter()).try_for_each(|message| warn.call1((message, &category, 2)).map(drop))
}

struct Collector;

impl Subscriber for Collector {
    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::WARN)
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                WAITING.lock().push(format!("{value:?}"));
                ANY_WAITING.store(true, Ordering::Release);
            }
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
