//! What calls give back.

use std::sync::Arc;

use surefoot_bridge::core::ErrorKind;
use surefoot_bridge::{self as bridge, Error, Intent};

use crate::failure::Result;
use crate::runtime::run_until;
use crate::{Blob, CoreCancel, CoreProblem};

#[derive(Debug, uniffi::Record)]
pub struct CoreHeader {
    pub name: String,
    pub value: String,
}

/// A value that departs from its schema.
#[derive(uniffi::Record)]
pub struct CoreMisfit {
    /// A JSON Pointer.
    pub path: String,
    /// It must not quote the value.
    pub reason: String,
}

/// A whole reply, or one part of a sequence.
#[derive(uniffi::Record)]
pub struct CoreItem {
    /// A page's items as a JSON list, an event's data, a piece of a file, or an operation resource.
    /// For a whole reply it is [`CoreReply::value`], which saves a call, or empty if that fails.
    pub data: Blob,
    /// JSON, as in the bridge's `Item`. Empty for a whole reply and for a file.
    pub info: String,
    pub status: u16,
    pub reply: Arc<CoreReply>,
}

/// A reply. Its parts are copied to the host only when they are asked for.
#[derive(uniffi::Object)]
pub struct CoreReply(pub(crate) bridge::Reply);

#[derive(Debug, uniffi::Object)]
pub struct CoreIntent(pub(crate) Intent);

/// Pages, events, the pieces of a file, or the states of an operation. It reads nothing ahead.
#[derive(uniffi::Object)]
pub struct CoreSequence(pub(crate) bridge::Sequence);

#[derive(uniffi::Object)]
pub struct CoreOperation(pub(crate) bridge::Operation);

#[derive(uniffi::Record)]
pub struct CoreBatch {
    pub items: Vec<CoreBatchItem>,
    /// The items whose outcome is still unknown, to resume.
    pub intent: Option<Arc<CoreIntent>>,
    pub reply: Arc<CoreReply>,
}

/// It has either a value or a problem.
#[derive(uniffi::Record)]
pub struct CoreBatchItem {
    pub key: String,
    pub replayed: bool,
    /// `applied`, `not_applied` or `unknown`.
    pub outcome: String,
    pub value: Option<Blob>,
    pub problem: Option<CoreProblem>,
}

#[uniffi::export]
impl CoreReply {
    pub fn status(&self) -> u16 {
        self.0.status()
    }

    pub fn body(&self) -> Blob {
        Blob(self.0.body().clone())
    }

    /// Names are in lower case, and may repeat.
    pub fn headers(&self) -> Vec<CoreHeader> {
        self.0.headers().into_iter().map(Into::into).collect()
    }

    /// JSON: the parsed envelope.
    pub fn meta(&self) -> String {
        self.0.meta_json()
    }

    /// The body as text, by its declared charset.
    pub fn text(&self) -> Result<String> {
        Ok(self.0.text()?.to_owned())
    }

    /// The JSON text from which a typed result is decoded. No value is `null`.
    pub fn value(&self) -> Result<Blob> {
        Ok(Blob(self.0.value()?))
    }

    /// Reports the values that depart from their schemas: as events, or in strict mode by failing.
    pub fn misfits(&self, misfits: Vec<CoreMisfit>) -> Result<()> {
        let misfits: Vec<_> = misfits.into_iter().map(|one| (one.path, one.reason)).collect();
        Ok(self.0.misfits(&misfits)?)
    }

    /// The error for a body that cannot be decoded at all. A write was still applied.
    pub fn undecodable(&self, reason: &str) -> CoreProblem {
        (&self.0.undecodable(reason)).into()
    }

    /// The error for a bad argument to this reply's download or stream. A write was still applied.
    pub fn refusal(&self, reason: &str) -> CoreProblem {
        (&self.0.response().error(ErrorKind::InvalidInput, reason)).into()
    }
}

#[uniffi::export]
impl CoreIntent {
    #[uniffi::constructor]
    pub fn new(exported: &str) -> Result<Self> {
        Ok(Self(Intent::import(exported)?))
    }

    pub fn export(&self) -> String {
        self.0.export()
    }

    pub fn redacted(&self) -> Self {
        Self(self.0.redacted())
    }

    /// The error of a resume that the host will not make. The write is still in doubt.
    pub fn not_resumed(&self, reason: &str) -> CoreProblem {
        (&Error::not_resumed(&self.0, ErrorKind::InvalidInput, reason)).into()
    }

    /// JSON: the members that hold no secret.
    pub fn summary(&self) -> String {
        bridge::intent_json(&self.0)
    }
}

#[uniffi::export]
impl CoreSequence {
    /// Nothing at the end, and once stopped. It may be asked again after an error.
    pub async fn next(&self, cancel: Option<Arc<CoreCancel>>) -> Result<Option<CoreItem>> {
        Ok(run_until(self.0.next(), cancel).await?.map(Into::into))
    }

    /// Writes a download to a file, which appears only when it is whole. Returns its length.
    pub async fn save(&self, path: String, cancel: Option<Arc<CoreCancel>>) -> Result<i64> {
        run_until(self.0.save(path), cancel).await.map(u64::cast_signed)
    }

    /// The rest of a download, up to the limit on a buffered reply.
    pub async fn bytes(&self, cancel: Option<Arc<CoreCancel>>) -> Result<Blob> {
        run_until(self.0.bytes(), cancel).await.map(Blob)
    }

    /// The error for the latest event, or for the item at `index` of the latest page, which would
    /// not decode. `delivered` says whether the application has had the items before it.
    pub fn reject(&self, index: i32, delivered: bool, reason: &str) -> CoreProblem {
        (&self.0.reject(index.cast_unsigned(), delivered, reason)).into()
    }

    /// Where pages or events would continue, as text to store.
    pub fn cursor(&self) -> Option<String> {
        self.0.cursor()
    }

    /// The reply that began it. Pages have one each.
    pub fn reply(&self) -> Option<Arc<CoreReply>> {
        self.0.reply().map(CoreReply::shared)
    }

    /// Releases the connection, and ends whatever is waiting on it.
    pub fn stop(&self) {
        self.0.close();
    }
}

#[uniffi::export]
impl CoreOperation {
    pub fn id(&self) -> Option<String> {
        self.0.id().map(str::to_owned)
    }

    /// The last known status.
    pub fn status(&self) -> CoreItem {
        self.0.status().into()
    }

    pub fn export(&self) -> String {
        self.0.export()
    }

    pub async fn poll(&self, cancel: Option<Arc<CoreCancel>>) -> Result<CoreItem> {
        run_until(self.0.poll(), cancel).await.map(Into::into)
    }

    /// Asks the server to stop the operation.
    pub async fn request_stop(&self, cancel: Option<Arc<CoreCancel>>) -> Result<CoreItem> {
        run_until(self.0.cancel(), cancel).await.map(Into::into)
    }

    /// The current status and then each change. To wait, drain it and then ask for `result`.
    pub fn watch(
        &self,
        timeout_ms: Option<f64>,
        poll_interval_ms: Option<f64>,
        streaming: bool,
    ) -> Result<CoreSequence> {
        Ok(CoreSequence(self.0.watch(timeout_ms, poll_interval_ms, streaming)?))
    }

    /// The last known status, or an error if the operation settled without success.
    pub fn result(&self) -> Result<CoreItem> {
        Ok(self.0.result()?.into())
    }
}

impl CoreReply {
    fn shared(reply: bridge::Reply) -> Arc<Self> {
        Arc::new(Self(reply))
    }
}

impl CoreIntent {
    pub(crate) fn shared(intent: Intent) -> Arc<Self> {
        Arc::new(Self(intent))
    }
}

impl From<(String, String)> for CoreHeader {
    fn from((name, value): (String, String)) -> Self {
        Self { name, value }
    }
}

impl From<bridge::Item> for CoreItem {
    fn from(bridge::Item { data, info, reply }: bridge::Item) -> Self {
        Self { data: Blob(data), info, status: reply.status(), reply: CoreReply::shared(reply) }
    }
}

impl From<bridge::Reply> for CoreItem {
    fn from(reply: bridge::Reply) -> Self {
        bridge::Item { data: reply.value().unwrap_or_default(), info: String::new(), reply }.into()
    }
}

impl From<bridge::Batch> for CoreBatch {
    fn from(batch: bridge::Batch) -> Self {
        let items = batch.items.into_iter().map(|item| CoreBatchItem {
            outcome: item.outcome().name().into(),
            problem: item.result.as_ref().err().map(Into::into),
            value: item.result.ok().map(Blob),
            key: item.key,
            replayed: item.replayed,
        });
        let (intent, reply) =
            (batch.intent.map(CoreIntent::shared), CoreReply::shared(batch.reply));
        Self { items: items.collect(), intent, reply }
    }
}
