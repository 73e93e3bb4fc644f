//! Ctrl-C, and any other signal whose handler raises, during work that has released the GIL.
//!
//! Python runs its handlers only on the main thread, and only when asked. So the thread that made a call takes
//! the GIL back now and then to ask. A call that ends before the first such time pays only for reading a clock.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use pyo3::prelude::*;

/// Getting the GIL from a busy thread takes 5 ms, which should be a small part of this.
pub const PERIOD: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
enum Watch {
    /// This is a worker, or a thread of Python's that gets no signals.
    Off,
    NextAt(Instant),
    Raised,
}

thread_local! {
    static WATCH: Cell<Watch> = const { Cell::new(Watch::Off) };
    static EXCEPTION: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// Does `work` without the GIL. If it asks [`is_raised`] and a handler has raised, that exception is the result.
pub fn detach<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    // A handler may itself run a pipeline.
    let outer = WATCH.replace(Watch::NextAt(Instant::now() + PERIOD));
    let result = py.detach(work);
    match WATCH.replace(outer) {
        Watch::Raised => Err(EXCEPTION.take().expect("it was kept when it was raised")),
        Watch::Off | Watch::NextAt(_) => Ok(result),
    }
}

/// Whether a handler has raised an exception during this thread's [`detach`].
pub fn is_raised() -> bool {
    if matches!(WATCH.get(), Watch::NextAt(time) if Instant::now() >= time) {
        // Python refuses only while it shuts down.
        WATCH.set(
            match Python::try_attach(run_handlers).unwrap_or(Ok(false)) {
                Ok(true) => Watch::NextAt(Instant::now() + PERIOD),
                Ok(false) => Watch::Off,
                Err(exception) => {
                    EXCEPTION.set(Some(exception));
                    Watch::Raised
                }
            },
        );
    }
    matches!(WATCH.get(), Watch::Raised)
}

/// Runs the handlers of the signals that have come, and says whether this thread is the one that gets them.
fn run_handlers(py: Python<'_>) -> PyResult<bool> {
    py.check_signals()?;
    let threading = py.import("threading")?;
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    main.eq(threading.call_method0("get_ident")?)
}
