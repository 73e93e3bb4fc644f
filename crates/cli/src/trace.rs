//! Sends the library's warnings to stderr, and records its spans as a Chrome trace.

use std::{
    fmt,
    io::Write,
    path::Path,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::Context as _;
use pixgraph_io::WholeFile;
use serde_json::{Map, Value, json};
use tracing::{Event, Level, Subscriber, field::Field, level_filters::LevelFilter, span};
use tracing_subscriber::{Layer, layer::Context, prelude::*, registry::LookupSpan};

use crate::{commands::run::Clash, console};

/// The target of the events in which the library reports a device's own times.
const TIMING_TARGET: &str = "pixgraph::timing";
/// Hours of a stream would otherwise fill memory. Perfetto struggles with more.
const MAX_EVENTS: usize = 2_000_000;
const HOST: u32 = 1;
const DEVICE: u32 = 2;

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

#[derive(Default)]
struct Fields(Map<String, Value>);

impl Fields {
    fn take_text(&mut self, field: &str) -> Option<String> {
        Some(self.0.shift_remove(field)?.as_str()?.to_owned())
    }

    fn take_duration(&mut self, field: &str) -> Duration {
        let nanoseconds = self.0.shift_remove(field).and_then(|n| n.as_u64());
        Duration::from_nanos(nanoseconds.unwrap_or(0))
    }

    fn of(event: &Event<'_>) -> Self {
        let mut fields = Self::default();
        event.record(&mut fields);
        fields
    }
}

impl tracing::field::Visit for Fields {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.insert(field.name().to_owned(), value.into());
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().to_owned(), value.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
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

/// The spans of one run of the program, each as the JSON text of its event.
#[derive(Clone)]
struct Trace {
    began: Instant,
    events: Arc<Mutex<Vec<String>>>,
}

/// When a span was last entered.
struct Entered(Instant);

impl Trace {
    fn new() -> Self {
        let trace = Self {
            began: Instant::now(),
            events: Arc::default(),
        };
        for (pid, name) in [(HOST, "host"), (DEVICE, "device")] {
            let args = json!({ "name": name });
            trace.push(json!({ "ph": "M", "name": "process_name", "pid": pid, "args": args }));
        }
        trace
    }

    /// The whole file.
    fn to_json(&self) -> String {
        let events = self.events.lock().unwrap_or_else(PoisonError::into_inner);
        if events.len() == MAX_EVENTS {
            console::note(format_args!(
                "warning: the trace holds only the first {MAX_EVENTS} events"
            ));
        }
        format!("{{\"traceEvents\": [\n{}\n]}}\n", events.join(",\n"))
    }

    fn push(&self, event: Value) {
        let mut events = self.events.lock().unwrap_or_else(PoisonError::into_inner);
        if events.len() < MAX_EVENTS {
            events.push(event.to_string());
        }
    }

    /// A small number for this thread. Its first use names the thread's track.
    fn track(&self) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        thread_local!(static TRACK: std::cell::OnceCell<u64> = const { std::cell::OnceCell::new() });
        let announce = || {
            let tid = NEXT.fetch_add(1, Ordering::Relaxed);
            let args = json!({ "name": thread::current().name().unwrap_or("worker") });
            self.push(
                json!({ "ph": "M", "name": "thread_name", "pid": HOST, "tid": tid, "args": args }),
            );
            tid
        };
        TRACK.with(|track| *track.get_or_init(announce))
    }

    fn slice(&self, pid: u32, name: &str, start: Duration, length: Duration, fields: &Fields) {
        let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
        self.push(json!({
            "ph": "X", "name": name, "pid": pid, "tid": self.track(),
            "ts": microseconds(start), "dur": microseconds(length), "args": fields.0,
        }));
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Trace {
    fn on_new_span(&self, attributes: &span::Attributes<'_>, id: &span::Id, cx: Context<'_, S>) {
        let Some(span) = cx.span(id) else { return };
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        span.extensions_mut().insert(fields);
    }

    fn on_enter(&self, id: &span::Id, cx: Context<'_, S>) {
        if let Some(span) = cx.span(id) {
            span.extensions_mut().replace(Entered(Instant::now()));
        }
    }

    fn on_exit(&self, id: &span::Id, cx: Context<'_, S>) {
        let Some(span) = cx.span(id) else { return };
        let extensions = span.extensions();
        if let (Some(Entered(start)), Some(fields)) = (extensions.get(), extensions.get::<Fields>())
        {
            let name = match fields.0.get("name").and_then(Value::as_str) {
                Some(name) => format!("{} {name}", span.name()),
                None => span.name().to_owned(),
            };
            self.slice(HOST, &name, *start - self.began, start.elapsed(), fields);
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if event.metadata().target() == TIMING_TARGET {
            let (now, mut fields) = (self.began.elapsed(), Fields::of(event));
            let start = now.saturating_sub(fields.take_duration("age_ns"));
            let length = fields.take_duration("duration_ns");
            let name = fields.take_text("name").unwrap_or_default();
            self.slice(DEVICE, &name, start, length, &fields);
        }
    }
}
