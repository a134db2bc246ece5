//! Hands the core's spans to Python.

use std::sync::Arc;

use pyo3::prelude::*;
use serde_json::json;
use surefoot_bridge::core::trace::{self, SpanEnd, SpanStart, TraceContext};

use crate::callbacks::{CallbackQueue, Function};

pub struct Tracer {
    /// Takes a span's name and attributes, and returns a [`Started`] or `None`.
    pub start: Py<PyAny>,
    /// `sys.modules`. Nothing is traced until the application has imported OpenTelemetry.
    pub modules: Py<PyAny>,
}

#[derive(Default)]
struct Span {
    end: Option<Function>,
    context: Option<TraceContext>,
}

#[derive(FromPyObject)]
struct Started {
    end: Py<PyAny>,
    parent: Option<String>,
    state: Option<String>,
}

impl Tracer {
    fn begin(&self, py: Python<'_>, start: &SpanStart) -> PyResult<Option<Started>> {
        if !self.modules.bind(py).contains(pyo3::intern!(py, "opentelemetry.trace"))? {
            return Ok(None);
        }
        self.start.call1(py, (&start.name, json!(start.attributes).to_string()))?.extract(py)
    }
}

impl trace::Tracer for Tracer {
    /// The request needs the span's id, so this cannot be queued. It runs within a poll,
    /// on a thread that is attached already.
    fn start(&self, start: &SpanStart) -> Box<dyn trace::Span> {
        let started = CallbackQueue::current().and_then(|callbacks| {
            Python::attach(|py| self.begin(py, start)).map_err(|e| callbacks.interrupt(e)).ok()?
        });
        Box::new(started.map_or_else(Span::default, |Started { end, parent, state }| Span {
            end: Some(Arc::new(end)),
            context: parent.map(|parent| TraceContext { parent, state }),
        }))
    }
}

impl trace::Span for Span {
    fn context(&self) -> Option<TraceContext> {
        self.context.clone()
    }

    fn end(self: Box<Self>, end: &SpanEnd) {
        if let Some(function) = &self.end
            && let Some(callbacks) = CallbackQueue::current()
        {
            callbacks.notify(function, json!([end.attributes, end.failed]).to_string());
        }
    }
}
