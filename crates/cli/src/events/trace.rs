//! Spans as a Chrome trace.

use std::{
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tracing::{Event, Subscriber, span};
use tracing_subscriber::{Layer, layer::Context, registry::LookupSpan};

use super::fields::Fields;
use crate::console;

/// The target of the events in which the library reports a device's own times.
const TIMING_TARGET: &str = "pixgraph::timing";
/// Hours of a stream would otherwise fill memory. Perfetto struggles with more.
const MAX_EVENTS: usize = 2_000_000;
const HOST: u32 = 1;
const DEVICE: u32 = 2;

/// The spans of one run of the program, each as the JSON text of its event.
#[derive(Clone)]
pub struct Trace {
    began: Instant,
    events: Arc<Mutex<Vec<String>>>,
}

/// When a span was last entered.
struct Entered(Instant);

impl Trace {
    pub fn new() -> Self {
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
    pub fn to_json(&self) -> String {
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
