//! Builds a client from its settings and the host's objects.

use futures_util::TryFutureExt;
use surefoot_bridge as bridge;
use surefoot_bridge::core::log::Level;
use surefoot_bridge::core::trace::{Span, SpanEnd, SpanStart, TraceContext, Tracer, Value};
use surefoot_bridge::core::{ClientBuilder, platform, writes};
use wasm_bindgen::prelude::*;

use crate::client::Client;
use crate::credentials::Credential;
use crate::entropy::HostEntropy;
use crate::journal::HostJournal;
use crate::mock::Mock;
use crate::results::js_error;
use crate::tasks::{HostClock, Wait};
use crate::transport::{HostTransport, OwnedReader};
use crate::{host, in_flight};

#[wasm_bindgen(start)]
fn start() {
    platform::files::provide(|path| OwnedReader(host::open_file(path)).pieces());
    platform::parts::provide(|name| {
        let loading = Some(host::load_part(name)).filter(JsValue::is_truthy)?;
        Some(Box::pin(Wait::on(&loading).map_ok(drop)))
    });
    writes::observe(in_flight::record);
}

/// Each method consumes the handle.
#[wasm_bindgen]
pub struct Setup(ClientBuilder);

#[wasm_bindgen]
impl Setup {
    #[wasm_bindgen(constructor)]
    pub fn new(api: &str, settings: &str, transport: host::Transport) -> Result<Self, JsValue> {
        let builder = bridge::builder(api, settings).map_err(js_error)?;
        Ok(Self(builder.transport(HostTransport(transport)).clock(HostClock).entropy(HostEntropy)))
    }

    pub fn credential(self, scheme: Option<String>, credential: &Credential) -> Self {
        Self(match scheme {
            Some(scheme) => self.0.credential_for(scheme, credential.0.clone()),
            None => self.0.credential(credential.0.clone()),
        })
    }

    pub fn journal(self, store: host::Store) -> Self {
        Self(self.0.journal(HostJournal(store)))
    }

    pub fn mock(self, mock: &Mock) -> Self {
        Self(mock.0.install(self.0))
    }

    pub fn listener(self, function: JsValue) -> Self {
        Self(self.0.on_event(move |event| {
            host::invoke(&function, &bridge::event_json(event), "");
        }))
    }

    pub fn logger(self, level: &str, function: JsValue) -> Self {
        let Some(level) = Level::parse(level) else { return self };
        Self(self.0.logger(level, move |level, line| {
            host::invoke(&function, level.name(), line);
        }))
    }

    pub fn build(self) -> Result<Client, JsValue> {
        self.0.build().map(Client::new).map_err(js_error)
    }
}

/// A JavaScript function that starts a span. It returns another, which reads or ends that span.
pub struct HostTracer(pub JsValue);

impl Tracer for HostTracer {
    fn start(&self, start: &SpanStart) -> Box<dyn Span> {
        Box::new(HostSpan(host::invoke(&self.0, &start.name, &pairs(&start.attributes))))
    }
}

struct HostSpan(JsValue);

impl Span for HostSpan {
    fn context(&self) -> Option<TraceContext> {
        let field = |name| host::invoke(&self.0, name, "").as_string();
        Some(TraceContext { parent: field("traceParent")?, state: field("traceState") })
    }

    fn end(self: Box<Self>, end: &SpanEnd) {
        host::invoke(&self.0, if end.failed { "failed" } else { "ended" }, &pairs(&end.attributes));
    }
}

fn pairs(attributes: &[(&'static str, Value)]) -> String {
    serde_json::to_string(attributes).unwrap_or_default()
}
