//! One call, and the ways to make it.

use std::sync::Arc;

use futures_util::FutureExt;
use pyo3::exceptions::{PyImportError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;
use surefoot_bridge::core::{Direction, Options};
use surefoot_bridge::{self as bridge, Pending};

use crate::body::{self, Body, FirstPiece};
use crate::callbacks::CallbackQueue;
use crate::failure::{exception, raise};
use crate::handles::{Batch, Operation, Reply, Sequence};
use crate::runtime::Runtime;
use crate::task::{HasReply, Task};

#[pyclass(frozen, module = "surefoot._native")]
pub struct Descriptor(pub bridge::Descriptor);

#[pyclass(frozen, module = "surefoot._native")]
pub struct Cancel(pub bridge::Cancel);

#[pyclass(module = "surefoot._native")]
pub struct Call {
    /// `None` once it has been made.
    call: Option<bridge::Call>,
    client: bridge::Client,
    callbacks: Arc<CallbackQueue>,
    first_pieces: Vec<FirstPiece>,
}

/// Refuses an SDK of another descriptor format, saying which side to upgrade.
#[pyfunction]
pub fn check_format(format: u32) -> PyResult<()> {
    bridge::check_format(format).map_err(|error| PyImportError::new_err(error.to_string()))
}

#[pymethods]
impl Descriptor {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        bridge::Descriptor::parse(json).map(Self).map_err(raise)
    }
}

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Self {
        Self(bridge::Cancel::new())
    }

    fn cancel(&self) {
        self.0.cancel();
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

impl Call {
    pub fn new(client: &bridge::Client, call: bridge::Call) -> Self {
        let client = client.clone();
        Self { call: Some(call), client, callbacks: Arc::default(), first_pieces: Vec::new() }
    }

    fn take(&mut self) -> PyResult<bridge::Call> {
        let made = || PyRuntimeError::new_err("a call is made only once");
        self.call.take().ok_or_else(made)
    }

    fn make<T: HasReply + 'static, P: for<'py> IntoPyObject<'py>>(
        &mut self,
        how: impl FnOnce(bridge::Call) -> Pending<T> + Send + 'static,
        convert: impl Fn(T) -> P + Send + 'static,
    ) -> PyResult<Task> {
        let (call, first_pieces) = (self.take()?, std::mem::take(&mut self.first_pieces));
        let future = match first_pieces.is_empty() {
            true => how(call),
            false => Box::pin(async move {
                let call = match body::check(first_pieces).await {
                    Ok(()) => call,
                    Err(why) => call.refuse(why),
                };
                how(call).await
            }),
        };
        Task::of_call(self.callbacks.clone(), self.client.clone(), future, convert)
    }

    fn open(&mut self, how: fn(bridge::Call) -> Pending<bridge::Sequence>) -> PyResult<Task> {
        let runtime = Runtime::current()?;
        self.make(how, move |sequence| Sequence::new(sequence, Some(runtime)))
    }
}

#[pymethods]
impl Call {
    fn set_json(&mut self, json: String) {
        self.call = self.call.take().map(|call| call.body(bridge::Body::json(json)));
    }

    fn set_body(&mut self, body: &Body) {
        let body = body.read_by(&self.callbacks, &mut self.first_pieces);
        self.call = self.call.take().map(|call| call.body(body));
    }

    fn set_progress(&mut self, function: Py<PyAny>) {
        let (function, own) = (Arc::new(function), self.callbacks.clone());
        let options = Options::new().on_progress(move |progress| {
            let is_upload = progress.direction == Direction::Upload;
            let direction = if is_upload { "upload" } else { "download" };
            let argument = json!([direction, progress.bytes, progress.total]).to_string();
            // A download's progress goes to the task that is reading it. An upload's comes from
            // the network's thread, which has no queue.
            CallbackQueue::current().as_ref().unwrap_or(&own).notify(&function, argument);
        });
        self.call = self.call.take().map(|call| call.host_options(options));
    }

    /// The error of this call if it is stopped here. It needs no runtime, which may be what failed.
    #[pyo3(signature = (message, **changes))]
    fn refusal(
        &mut self,
        message: String,
        changes: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Py<PyAny>> {
        match self.take()?.refuse(message).send().now_or_never() {
            Some(Err(error)) => exception(&error, changes),
            _ => Err(PyRuntimeError::new_err("a refused call did not fail at once")),
        }
    }

    fn send(&mut self) -> PyResult<Task> {
        self.make(bridge::Call::send, Reply)
    }

    fn pages(&mut self) -> PyResult<Sequence> {
        Ok(Sequence::new(self.take()?.pages(), None))
    }

    fn stream(&mut self) -> PyResult<Task> {
        self.open(bridge::Call::stream)
    }

    fn download(&mut self) -> PyResult<Task> {
        self.open(bridge::Call::download)
    }

    fn batch(&mut self) -> PyResult<Task> {
        self.make(bridge::Call::batch, Batch)
    }

    fn start(&mut self) -> PyResult<Task> {
        self.make(bridge::Call::start, Operation)
    }

    fn attach(&mut self, saved: String) -> PyResult<Task> {
        self.make(|call| call.attach(saved), Operation)
    }

    fn attach_id(&mut self, id: String) -> PyResult<Task> {
        self.make(|call| call.attach_id(id), Operation)
    }

    fn attach_reply(&mut self, reply: &Reply) -> PyResult<Task> {
        let reply = reply.0.clone();
        self.make(move |call| Box::pin(std::future::ready(call.attach_reply(&reply))), Operation)
    }
}
