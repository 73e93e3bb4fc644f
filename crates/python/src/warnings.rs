//! The library's warnings as Python's.
//!
//! They arise with the GIL released, often on other threads, so they wait for the end of a call.

use std::{
    mem,
    sync::atomic::{AtomicBool, Ordering},
};

use pixgraph_ir::ForkSafeMutex;
use pyo3::{exceptions::PyRuntimeWarning, prelude::*};

static WAITING: ForkSafeMutex<Vec<String>> = ForkSafeMutex::new(Vec::new());
/// Spares most calls the lock.
static ANY_WAITING: AtomicBool = AtomicBool::new(false);

/// Starts collecting. The extension has its own copy of `tracing`, so no other library is affected.
pub fn collect() {
    pixgraph::internal::send_warnings_to(|message| {
        WAITING.lock().push(message);
        ANY_WAITING.store(true, Ordering::Release);
    });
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
