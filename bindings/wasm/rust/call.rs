//! One call, its body, and the ways to make it.

use surefoot_bridge as bridge;
use surefoot_bridge::core::Options;
use wasm_bindgen::prelude::*;

use crate::host;
use crate::results::{Batch, Operation, Reply, Sequence, js_error};
use crate::setup::HostTracer;
use crate::tasks::promise;
use crate::transport::OwnedReader;

#[wasm_bindgen]
pub struct Descriptor(pub(crate) bridge::Descriptor);

#[wasm_bindgen]
impl Descriptor {
    #[wasm_bindgen(constructor)]
    pub fn parse(json: &str) -> Result<Self, JsValue> {
        bridge::Descriptor::parse(json).map(Self).map_err(js_error)
    }
}

#[wasm_bindgen]
#[derive(Default)]
pub struct Cancel(bridge::Cancel);

#[wasm_bindgen]
impl Cancel {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn cancel(&self) {
        self.0.cancel();
    }
}

/// The options that JSON cannot carry. The functions may be `undefined`.
#[wasm_bindgen]
pub struct Hooks(pub(crate) Options);

#[wasm_bindgen]
impl Hooks {
    #[wasm_bindgen(constructor)]
    pub fn new(cancel: &Cancel, on_progress: JsValue, tracer: JsValue) -> Self {
        let mut options = Options::new().cancel(cancel.0.clone());
        if on_progress.is_truthy() {
            options = options.on_progress(move |progress| {
                let progress = serde_json::to_string(progress).unwrap_or_default();
                host::invoke(&on_progress, &progress, "");
            });
        }
        Self(if tracer.is_truthy() { options.tracer(HostTracer(tracer)) } else { options })
    }
}

#[wasm_bindgen]
pub struct Body(bridge::Body);

#[wasm_bindgen]
impl Body {
    pub fn bytes(bytes: Vec<u8>) -> Self {
        Self(bridge::Body::bytes(bytes))
    }

    pub fn file(path: String) -> Self {
        Self(bridge::Body::host_file(path))
    }

    pub fn source(source: host::Source) -> Self {
        Self(bridge::Body::source(move || OwnedReader(source.open()).pieces()))
    }

    pub fn stream(reader: host::Reader, length: Option<f64>) -> Self {
        Self(bridge::Body::stream(OwnedReader(reader).pieces(), length.map(|length| length as u64)))
    }

    /// Consumes the handle.
    pub fn labelled(self, media_type: Option<String>, file_name: Option<String>) -> Self {
        let body = media_type.into_iter().fold(self.0, bridge::Body::with_media_type);
        Self(file_name.into_iter().fold(body, bridge::Body::with_file_name))
    }
}

#[wasm_bindgen]
pub struct Call {
    /// `None` only while it is being changed.
    call: Option<bridge::Call>,
    files: Vec<(String, bridge::Body)>,
}

impl Call {
    pub(crate) fn new(call: bridge::Call) -> Self {
        Self { call: Some(call), files: Vec::new() }
    }

    fn set_body(&mut self, body: bridge::Body) {
        self.call = self.call.take().map(|call| call.body(body));
    }

    fn take(self) -> bridge::Call {
        self.call.expect("a call is put back once it has been changed")
    }
}

/// The methods from `load` on consume the handle.
#[wasm_bindgen]
impl Call {
    pub fn json(&mut self, json: String) {
        self.set_body(bridge::Body::json(json));
    }

    pub fn body(&mut self, body: Body) {
        self.set_body(body.0);
    }

    /// Adds a file, for [`multipart`](Self::multipart).
    pub fn part(&mut self, name: String, file: Body) {
        self.files.push((name, file.0));
    }

    pub fn multipart(&mut self, fields: String) {
        let files = std::mem::take(&mut self.files);
        self.set_body(bridge::Body::multipart(fields, files));
    }

    pub fn hooks(&mut self, hooks: Hooks) {
        self.call = self.call.take().map(|call| call.host_options(hooks.0));
    }

    /// Gives the call back once a part of the module is there.
    #[wasm_bindgen(unchecked_return_type = "Promise<Call>")]
    pub fn load(self, part: String) -> JsValue {
        promise(self.take().load(part), |call| Self::new(call).into())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Reply>")]
    pub fn send(self) -> JsValue {
        promise(self.take().send(), |reply| Reply(reply).into())
    }

    /// Fails as invalid input with nothing sent, and with the outcome that its key allows.
    #[wasm_bindgen(unchecked_return_type = "Promise<Reply>")]
    pub fn refuse(mut self, message: String) -> JsValue {
        self.call = self.call.take().map(|call| call.refuse(message));
        self.send()
    }

    pub fn pages(self) -> Sequence {
        Sequence(self.take().pages())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Sequence>")]
    pub fn stream(self) -> JsValue {
        promise(self.take().stream(), sequence)
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Sequence>")]
    pub fn download(self) -> JsValue {
        promise(self.take().download(), sequence)
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Batch>")]
    pub fn batch(self) -> JsValue {
        promise(self.take().batch(), |batch| Batch(batch).into())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Operation>")]
    pub fn start(self) -> JsValue {
        promise(self.take().start(), operation)
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Operation>")]
    pub fn attach(self, text: String, is_id: bool) -> JsValue {
        let call = self.take();
        promise(if is_id { call.attach_id(text) } else { call.attach(text) }, operation)
    }

    #[wasm_bindgen(js_name = attachReply)]
    pub fn attach_reply(self, reply: &Reply) -> Result<Operation, JsValue> {
        self.take().attach_reply(&reply.0).map(Operation).map_err(js_error)
    }
}

fn sequence(sequence: bridge::Sequence) -> JsValue {
    Sequence(sequence).into()
}

fn operation(operation: bridge::Operation) -> JsValue {
    Operation(operation).into()
}
