//! What calls give back.

use std::future::ready;

use bytes::Bytes;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use surefoot_bridge::core::ErrorKind;
use surefoot_bridge::{self as bridge, Error, Pending};

use crate::failure::{exception, raise};
use crate::runtime::Runtime;
use crate::task::{HasReply, Task};

#[pyclass(frozen, module = "surefoot._native")]
pub struct Reply(pub bridge::Reply);

#[pyclass(frozen, module = "surefoot._native")]
pub struct Intent(pub bridge::Intent);

#[pyclass(frozen, module = "surefoot._native")]
pub struct Operation(pub bridge::Operation);

#[pyclass(frozen, module = "surefoot._native")]
pub struct Sequence {
    sequence: bridge::Sequence,
    /// Where its connection lives, if it keeps one open.
    runtime: Option<Runtime>,
}

/// A page, an event, a piece of a file, or an operation's state.
#[pyclass(frozen, module = "surefoot._native")]
pub struct Item(bridge::Item);

#[pyclass(frozen, module = "surefoot._native")]
pub struct Batch(pub bridge::Batch);

#[pyclass(frozen, get_all, module = "surefoot._native")]
pub struct BatchItem {
    key: String,
    replayed: bool,
    outcome: &'static str,
    data: Option<Bytes>,
    error: Option<Py<PyAny>>,
}

impl HasReply for bridge::Reply {
    fn reply(&self) -> Option<bridge::Reply> {
        Some(self.clone())
    }
}

impl HasReply for bridge::Batch {
    fn reply(&self) -> Option<bridge::Reply> {
        Some(self.reply.clone())
    }
}

impl HasReply for bridge::Operation {
    fn reply(&self) -> Option<bridge::Reply> {
        Some(self.status().reply)
    }
}

impl HasReply for bridge::Sequence {
    fn reply(&self) -> Option<bridge::Reply> {
        self.reply()
    }
}

#[pymethods]
impl Item {
    fn data(&self) -> &[u8] {
        &self.0.data
    }

    fn info(&self) -> &str {
        &self.0.info
    }

    fn reply(&self) -> Reply {
        Reply(self.0.reply.clone())
    }
}

#[pymethods]
impl Batch {
    fn items(&self) -> PyResult<Vec<BatchItem>> {
        let items = self.0.items.iter().map(|item| {
            Ok(BatchItem {
                key: item.key.clone(),
                replayed: item.replayed,
                outcome: item.outcome().name(),
                data: item.result.as_ref().ok().cloned(),
                error: item.result.as_ref().err().map(|e| exception(e, None)).transpose()?,
            })
        });
        items.collect()
    }

    fn intent(&self) -> Option<Intent> {
        self.0.intent.clone().map(Intent)
    }

    fn reply(&self) -> Reply {
        Reply(self.0.reply.clone())
    }
}

#[pymethods]
impl Reply {
    fn status(&self) -> u16 {
        self.0.status()
    }

    fn body(&self) -> &[u8] {
        self.0.body()
    }

    fn text(&self) -> PyResult<&str> {
        self.0.text().map_err(raise)
    }

    fn value(&self) -> PyResult<Bytes> {
        self.0.value().map_err(raise)
    }

    fn headers(&self) -> Vec<(String, String)> {
        self.0.headers()
    }

    fn meta(&self) -> String {
        self.0.meta_json()
    }

    /// Reports each path and message. It never waits, and is a task only to carry its events.
    fn misfits(&self, misfits: Vec<(String, String)>) -> PyResult<Task> {
        let reply = self.0.clone();
        Task::new(Box::pin(async move { reply.misfits(&misfits) }), |()| None::<bool>)
    }

    fn undecodable(&self, message: &str) -> PyResult<Py<PyAny>> {
        exception(&self.0.undecodable(message), None)
    }
}

#[pymethods]
impl Intent {
    #[new]
    fn new(exported: &str) -> PyResult<Self> {
        bridge::Intent::import(exported).map(Self).map_err(raise)
    }

    fn export(&self) -> String {
        self.0.export()
    }

    fn redacted(&self) -> Self {
        Self(self.0.redacted())
    }

    fn summary(&self) -> String {
        bridge::intent_json(&self.0)
    }

    #[pyo3(signature = (message, **changes))]
    fn not_resumed(
        &self,
        message: &str,
        changes: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Py<PyAny>> {
        exception(&Error::not_resumed(&self.0, ErrorKind::InvalidInput, message), changes)
    }
}

#[pymethods]
impl Operation {
    fn id(&self) -> Option<&str> {
        self.0.id()
    }

    fn status(&self) -> Item {
        Item(self.0.status())
    }

    fn export(&self) -> String {
        self.0.export()
    }

    fn poll(&self) -> PyResult<Task> {
        Task::new(self.0.poll(), Item)
    }

    fn cancel(&self) -> PyResult<Task> {
        Task::new(self.0.cancel(), Item)
    }

    fn watch(
        &self,
        timeout_ms: Option<f64>,
        poll_interval_ms: Option<f64>,
        streaming: bool,
    ) -> PyResult<Sequence> {
        let watch = self.0.watch(timeout_ms, poll_interval_ms, streaming).map_err(raise)?;
        Ok(Sequence::new(watch, Some(Runtime::current()?)))
    }

    fn result(&self) -> PyResult<Item> {
        self.0.result().map(Item).map_err(raise)
    }
}

impl Sequence {
    pub fn new(sequence: bridge::Sequence, runtime: Option<Runtime>) -> Self {
        Self { sequence, runtime }
    }

    fn is_inherited(&self) -> bool {
        self.runtime.is_some_and(Runtime::is_inherited)
    }

    fn unless_inherited<T: Send + 'static>(
        &self,
        what: impl FnOnce(&bridge::Sequence) -> Pending<T>,
    ) -> Pending<T> {
        if self.is_inherited() {
            let message = "the parent process opened this stream; open another after the fork";
            return Box::pin(ready(Err(self.sequence.error(ErrorKind::InvalidInput, message))));
        }
        what(&self.sequence)
    }
}

#[pymethods]
impl Sequence {
    fn next(&self) -> PyResult<Task> {
        Task::new(self.unless_inherited(bridge::Sequence::next), |next| next.map(Item))
    }

    fn save(&self, path: String) -> PyResult<Task> {
        Task::new(self.unless_inherited(|download| download.save(path)), |length| length)
    }

    fn read(&self) -> PyResult<Task> {
        Task::new(self.unless_inherited(bridge::Sequence::bytes), |bytes| bytes)
    }

    fn reject(&self, index: u32, delivered: bool, message: &str) -> PyResult<Py<PyAny>> {
        exception(&self.sequence.reject(index, delivered, message), None)
    }

    fn cursor(&self) -> Option<String> {
        self.sequence.cursor()
    }

    fn reply(&self) -> Option<Reply> {
        self.sequence.reply().map(Reply)
    }

    fn close(&self) {
        if !self.is_inherited() {
            self.sequence.close();
        }
    }
}

impl Drop for Sequence {
    fn drop(&mut self) {
        if self.is_inherited() {
            std::mem::forget(self.sequence.clone());
        }
    }
}
