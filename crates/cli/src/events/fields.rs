//! The fields of a span or an event, as JSON values.

use std::{fmt, time::Duration};

use serde_json::{Map, Value};
use tracing::{Event, field::Field};

#[derive(Default)]
pub struct Fields(pub Map<String, Value>);

impl Fields {
    pub fn take_text(&mut self, field: &str) -> Option<String> {
        Some(self.0.shift_remove(field)?.as_str()?.to_owned())
    }

    pub fn take_duration(&mut self, field: &str) -> Duration {
        let nanoseconds = self.0.shift_remove(field).and_then(|n| n.as_u64());
        Duration::from_nanos(nanoseconds.unwrap_or(0))
    }

    pub fn of(event: &Event<'_>) -> Self {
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
