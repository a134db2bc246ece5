//! The client's handle, and intents.

use surefoot_bridge as bridge;
use surefoot_bridge::Error;
use surefoot_bridge::core::ErrorKind;
use surefoot_bridge::core::contract::EnvelopeField;
use wasm_bindgen::prelude::*;

use crate::call::{Call, Descriptor, Hooks};
use crate::credentials::Credential;
use crate::results::{Batch, Reply, js_error};
use crate::tasks::{duration, promise};

#[wasm_bindgen]
pub struct Client {
    inner: bridge::Client,
    envelope: String,
}

impl Client {
    pub(crate) fn new(client: bridge::core::Client) -> Self {
        use EnvelopeField::{ClientSupport, Region, RequestId, StateToken, Traceparent};
        let contract = client.contract();
        let marker = contract.default_idempotency().and_then(|keys| keys.replay_marker);
        let fields = [RequestId, StateToken, Region, ClientSupport, Traceparent];
        let names = fields.into_iter().map(|field| contract.header(field));
        let envelope = names.chain([marker.as_deref()]).flatten().collect::<Vec<_>>().join(", ");
        Self { inner: client.into(), envelope }
    }

    fn copy(client: bridge::Client) -> Self {
        Self { inner: client, envelope: String::new() }
    }
}

#[wasm_bindgen]
impl Client {
    /// The reply headers that the contract names. A copy of a client has none.
    pub fn envelope(&self) -> String {
        self.envelope.clone()
    }

    pub fn call(&self, of: &Descriptor, arguments: &str, options: &str) -> Result<Call, JsValue> {
        self.inner.call(&of.0, arguments, options).map(Call::new).map_err(js_error)
    }

    pub fn request(&self, method: &str, path: &str, options: &str) -> Result<Call, JsValue> {
        self.inner.request(method, path, options).map(Call::new).map_err(js_error)
    }

    #[wasm_bindgen(js_name = withOptions)]
    pub fn with_options(&self, options: &str) -> Result<Self, JsValue> {
        self.inner.with_options(options).map(Self::copy).map_err(js_error)
    }

    /// Gives a `Batch` if `as_batch`, and otherwise a `Reply`.
    #[wasm_bindgen(unchecked_return_type = "Promise<Reply | Batch>")]
    pub fn resume(
        &self,
        intent: &Intent,
        options: &str,
        hooks: Option<Hooks>,
        as_batch: bool,
    ) -> Result<JsValue, JsValue> {
        let client = self.inner.with_options(options).map_err(js_error)?;
        let client = client.with_host_options(hooks.map(|hooks| hooks.0).unwrap_or_default());
        Ok(match as_batch {
            true => promise(client.resume_batch(intent.0.clone()), |batch| Batch(batch).into()),
            false => promise(client.resume(intent.0.clone()), |reply| Reply(reply).into()),
        })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Intents>")]
    pub fn pending(&self) -> JsValue {
        promise(self.inner.pending(), |intents| Intents { intents, client: None }.into())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<boolean>")]
    pub fn dismiss(&self, id: String) -> JsValue {
        promise(self.inner.dismiss(id), JsValue::from)
    }

    #[wasm_bindgen(js_name = forgetSettled, unchecked_return_type = "Promise<number>")]
    pub fn forget_settled(&self, age_ms: f64) -> JsValue {
        promise(self.inner.forget_settled(duration(age_ms)), |count| (count as f64).into())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Intents>")]
    pub fn failover(&self, region: Option<String>, endpoint: Option<String>) -> JsValue {
        promise(self.inner.failover(region, endpoint), |moved| {
            Intents { intents: moved.unresolved, client: Some(moved.client) }.into()
        })
    }

    pub fn region(&self) -> Option<String> {
        self.inner.region()
    }

    pub fn alternates(&self) -> String {
        self.inner.alternates_json()
    }

    #[wasm_bindgen(js_name = retryBudget)]
    pub fn retry_budget(&self) -> f64 {
        self.inner.retry_budget() as f64
    }

    #[wasm_bindgen(js_name = newSession)]
    pub fn new_session(&self) -> Self {
        Self::copy(self.inner.new_session())
    }

    #[wasm_bindgen(js_name = exportSession)]
    pub fn export_session(&self) -> String {
        self.inner.export_session()
    }

    #[wasm_bindgen(js_name = withSession)]
    pub fn with_session(&self, exported: &str) -> Result<Self, JsValue> {
        self.inner.with_session(exported).map(Self::copy).map_err(js_error)
    }

    #[wasm_bindgen(js_name = resetSession)]
    pub fn reset_session(&self) {
        self.inner.reset_session();
    }

    pub fn rotate(&self, scheme: Option<String>, new: &Credential) -> Result<(), JsValue> {
        self.inner.rotate_credential(scheme.as_deref(), new.0.clone()).map_err(js_error)
    }
}

#[wasm_bindgen]
pub struct Intent(pub(crate) bridge::Intent);

#[wasm_bindgen]
impl Intent {
    #[wasm_bindgen(constructor)]
    pub fn import(exported: &str) -> Result<Self, JsValue> {
        bridge::Intent::import(exported).map(Self).map_err(js_error)
    }

    pub fn export(&self) -> String {
        self.0.export()
    }

    pub fn summary(&self) -> String {
        bridge::intent_json(&self.0)
    }

    /// The error of a resume that a bad argument stopped.
    #[wasm_bindgen(js_name = notResumed, unchecked_return_type = "Error")]
    pub fn not_resumed(&self, message: String) -> JsValue {
        js_error(Error::not_resumed(&self.0, ErrorKind::InvalidInput, message))
    }
}

/// Unresolved writes and, after failover, the new client.
#[wasm_bindgen]
pub struct Intents {
    intents: Vec<bridge::Intent>,
    client: Option<bridge::Client>,
}

#[wasm_bindgen]
impl Intents {
    pub fn at(&self, index: usize) -> Option<Intent> {
        self.intents.get(index).cloned().map(Intent)
    }

    pub fn client(&self) -> Option<Client> {
        self.client.clone().map(Client::copy)
    }
}
