//! One call. The host passes it as a single record, because each call into this library is costly.

use std::sync::Arc;

use surefoot_bridge::core::Options;
use surefoot_bridge::{self as bridge, Cancel};

use crate::delivery::Delivery;
use crate::failure::Result;
use crate::observers::{HostTracer, report_progress};
use crate::{CoreBody, CoreProblem, CoreProgress, CoreTracer};

/// An operation's descriptor. Parse it on first use, and keep it.
#[derive(uniffi::Object)]
pub struct CoreDescriptor(bridge::Descriptor);

/// A handle on one call. Cancelling makes the call fail with its outcome.
#[derive(Default, uniffi::Object)]
pub struct CoreCancel {
    pub(crate) signal: Cancel,
    pub(crate) delivery: Arc<Delivery>,
}

#[derive(uniffi::Record)]
pub struct CoreCall {
    pub target: CoreTarget,
    /// JSON: the bridge's options record, or empty.
    pub options: String,
    pub body: CoreBody,
    #[uniffi(default)]
    pub cancel: Option<Arc<CoreCancel>>,
    #[uniffi(default)]
    pub progress: Option<Arc<dyn CoreProgress>>,
    /// It runs on the runtime's thread, so it must already hold the caller's span.
    #[uniffi(default)]
    pub tracer: Option<Arc<dyn CoreTracer>>,
    /// Why the host will not make this call. Nothing is sent, and the core decides the outcome.
    #[uniffi(default)]
    pub refusal: Option<String>,
}

#[derive(uniffi::Enum)]
pub enum CoreTarget {
    /// `arguments` is a JSON object by the document's names, or empty.
    Described {
        descriptor: Arc<CoreDescriptor>,
        arguments: String,
    },
    Plain {
        method: String,
        path: String,
    },
}

/// Refuses an SDK of another descriptor format, saying which side to upgrade.
#[uniffi::export]
pub fn check_format(format: u32) -> Result<()> {
    Ok(bridge::check_format(format)?)
}

#[uniffi::export]
impl CoreDescriptor {
    #[uniffi::constructor]
    pub fn new(json: &str) -> Result<Self> {
        Ok(Self(bridge::Descriptor::parse(json)?))
    }
}

#[uniffi::export]
impl CoreCancel {
    #[uniffi::constructor]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn cancel(&self) {
        self.signal.cancel();
    }

    /// Says that the call's result may never reach its caller. A write is then pending again.
    pub fn keep_pending(&self) {
        self.delivery.keep_pending();
    }

    /// The error for a result that the host failed to convert, if the call itself succeeded.
    pub fn undecodable(&self, reason: &str) -> Option<CoreProblem> {
        self.delivery.reply().map(|reply| (&reply.undecodable(reason)).into())
    }
}

impl CoreCall {
    pub(crate) fn into_bridge(self, client: &bridge::Client) -> Result<bridge::Call> {
        let mut call = match &self.target {
            CoreTarget::Described { descriptor, arguments } => {
                client.call(&descriptor.0, arguments, &self.options)?
            }
            CoreTarget::Plain { method, path } => client.request(method, path, &self.options)?,
        };
        if let Some(cancel) = self.cancel {
            call = call.host_options(Options::new().cancel(cancel.signal.clone()));
        }
        if let Some(progress) = self.progress {
            call = call.host_options(Options::new().on_progress(report_progress(progress)));
        }
        if let Some(tracer) = self.tracer {
            call = call.host_options(Options::new().tracer(HostTracer(tracer)));
        }
        if let Some(refusal) = self.refusal {
            call = call.refuse(refusal);
        }
        Ok(call.body(self.body.into()))
    }
}
