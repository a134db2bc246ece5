//! What calls give back.

use std::future::ready;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use surefoot_bridge::core::ErrorKind;
use surefoot_bridge::{self as bridge, Error, Pending};

use crate::failure::{self, Parts, raise};
use crate::runtime::Runtime;
use crate::task::{Replied, Task};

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

/// The core's bytes, on their way to Python's.
pub struct Data(bytes::Bytes);

/// Its data, its details as JSON, and its reply.
type Item = (Data, String, Reply);

/// Its key, whether it was replayed, its outcome, and its value or its error.
type BatchItem = (String, bool, &'static str, Option<Data>, Option<Parts>);

impl<'py> IntoPyObject<'py> for Data {
    type Target = PyBytes;
    type Output = Bound<'py, PyBytes>;
    type Error = std::convert::Infallible;

    fn into_pyobject(self, py: Python<'py>) -> Result<Self::Output, Self::Error> {
        Ok(PyBytes::new(py, &self.0))
    }
}

impl Replied for bridge::Reply {
    fn reply(&self) -> Option<bridge::Reply> {
        Some(self.clone())
    }
}

impl Replied for bridge::Batch {
    fn reply(&self) -> Option<bridge::Reply> {
        Some(self.reply.clone())
    }
}

impl Replied for bridge::Operation {
    fn reply(&self) -> Option<bridge::Reply> {
        Some(self.status().reply)
    }
}

impl Replied for bridge::Sequence {
    fn reply(&self) -> Option<bridge::Reply> {
        self.reply()
    }
}

fn item(item: bridge::Item) -> Item {
    (Data(item.data), item.info, Reply(item.reply))
}

pub fn batch(batch: bridge::Batch) -> (Vec<BatchItem>, Option<Intent>, Reply) {
    let items = batch.items.into_iter().map(|item| {
        let outcome = item.outcome().name();
        let error = item.result.as_ref().err().map(failure::parts);
        (item.key, item.replayed, outcome, item.result.ok().map(Data), error)
    });
    (items.collect(), batch.intent.map(Intent), Reply(batch.reply))
}

#[pymethods]
impl Reply {
    fn status(&self) -> u16 {
        self.0.status()
    }

    fn body(&self) -> &[u8] {
        self.0.body()
    }

    fn headers(&self) -> Vec<(String, String)> {
        self.0.headers()
    }

    fn meta(&self) -> String {
        self.0.meta_json()
    }

    /// Reports each path and message. The task never waits.
    fn misfits(&self, misfits: Vec<(String, String)>) -> PyResult<Task> {
        let reply = self.0.clone();
        Task::immediate(move || reply.misfits(&misfits))
    }

    fn undecodable(&self, message: &str) -> Parts {
        failure::parts(&self.0.undecodable(message))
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

    fn not_resumed(&self, message: &str) -> Parts {
        failure::parts(&Error::not_resumed(&self.0, ErrorKind::InvalidInput, message))
    }
}

#[pymethods]
impl Operation {
    fn id(&self) -> Option<&str> {
        self.0.id()
    }

    fn status(&self) -> Item {
        item(self.0.status())
    }

    fn export(&self) -> String {
        self.0.export()
    }

    fn poll(&self) -> PyResult<Task> {
        Task::new(self.0.poll(), item)
    }

    fn cancel(&self) -> PyResult<Task> {
        Task::new(self.0.cancel(), item)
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
        self.0.result().map(item).map_err(raise)
    }
}

impl Sequence {
    pub fn new(sequence: bridge::Sequence, runtime: Option<Runtime>) -> Self {
        Self { sequence, runtime }
    }

    fn is_inherited(&self) -> bool {
        self.runtime.is_some_and(Runtime::is_inherited)
    }

    fn ask<T: Send + 'static>(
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
        Task::new(self.ask(bridge::Sequence::next), |next| next.map(item))
    }

    fn save(&self, path: String) -> PyResult<Task> {
        Task::new(self.ask(|download| download.save(path)), |length| length)
    }

    fn read(&self) -> PyResult<Task> {
        Task::new(self.ask(bridge::Sequence::bytes), Data)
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
