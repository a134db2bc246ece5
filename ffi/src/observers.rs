//! The host's listeners and tracer. They run on the runtime's thread. Their failures are ignored.

use std::sync::Arc;

use surefoot_bridge::core::log::Level;
use surefoot_bridge::core::trace::{self, SpanEnd, SpanStart, TraceContext};
use surefoot_bridge::core::{Direction, Event, Progress};
use surefoot_bridge::event_json;

use crate::CoreHostFailure;

#[uniffi::export(foreign)]
pub trait CoreListener: Send + Sync {
    /// `level` is `debug`, `info` or `warn`; `line` is for a log; `record` is JSON.
    fn on_event(&self, level: String, line: String, record: String) -> Result<(), CoreHostFailure>;
}

#[uniffi::export(foreign)]
pub trait CoreProgress: Send + Sync {
    fn on_progress(
        &self,
        upload: bool,
        bytes: i64,
        total: Option<i64>,
    ) -> Result<(), CoreHostFailure>;
}

#[uniffi::export(foreign)]
pub trait CoreTracer: Send + Sync {
    /// `attributes` is a JSON list of `[name, value]`.
    fn start(&self, name: String, attributes: String) -> Result<CoreStartedSpan, CoreHostFailure>;
}

#[uniffi::export(foreign)]
pub trait CoreSpan: Send + Sync {
    fn end(&self, attributes: String, failed: bool) -> Result<(), CoreHostFailure>;
}

#[derive(uniffi::Record)]
pub struct CoreStartedSpan {
    pub span: Arc<dyn CoreSpan>,
    pub trace_parent: Option<String>,
    pub trace_state: Option<String>,
}

pub(crate) fn report_events(listener: Arc<dyn CoreListener>, debug: bool) -> impl Fn(&Event) {
    move |event| {
        let level = event.level();
        if debug || level > Level::Debug {
            drop(listener.on_event(level.name().into(), event.to_string(), event_json(event)));
        }
    }
}

pub(crate) fn report_progress(listener: Arc<dyn CoreProgress>) -> impl Fn(&Progress) {
    move |progress| {
        let (bytes, total) = (progress.bytes.cast_signed(), progress.total.map(u64::cast_signed));
        drop(listener.on_progress(progress.direction == Direction::Upload, bytes, total));
    }
}

pub(crate) struct HostTracer(pub Arc<dyn CoreTracer>);

/// `None` if the host failed to start it.
struct Span(Option<CoreStartedSpan>);

impl trace::Tracer for HostTracer {
    fn start(&self, start: &SpanStart) -> Box<dyn trace::Span> {
        let attributes = serde_json::json!(start.attributes).to_string();
        Box::new(Span(self.0.start(start.name.clone(), attributes).ok()))
    }
}

impl trace::Span for Span {
    fn context(&self) -> Option<TraceContext> {
        let started = self.0.as_ref()?;
        let (parent, state) = (started.trace_parent.clone()?, started.trace_state.clone());
        Some(TraceContext { parent, state })
    }

    fn end(self: Box<Self>, end: &SpanEnd) {
        if let Some(started) = self.0 {
            drop(started.span.end(serde_json::json!(end.attributes).to_string(), end.failed));
        }
    }
}
