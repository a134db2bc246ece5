//! The client's handle, and intents.

use surefoot_bridge as bridge;
use surefoot_bridge::Error;
use surefoot_bridge::core::ErrorKind;
use surefoot_bridge::core::contract::EnvelopeField;
use wasm_bindgen::prelude::*;

use crate::call::{Call, Descriptor, Extras};
use crate::credentials::Credential;
use crate::results::{Batch, Reply, thrown};
use crate::tasks::{duration, promise};

#[wasm_bindgen]
pub struct Client(bridge::Client, String);

impl Client {
    pub(crate) fn new(client: bridge::core::Client) -> Self {
        use EnvelopeField::{ClientSupport, Region, RequestId, StateToken, Traceparent};
        let contract = client.contract();
        let marker = contract.default_idempotency().and_then(|keys| keys.replay_marker);
        let fields = [RequestId, StateToken, Region, ClientSupport, Traceparent];
        let names = fields.into_iter().map(|field| contract.header(field));
        let read = names.chain([marker.as_deref()]).flatten().collect::<Vec<_>>().join(", ");
        Self(client.into(), read)
    }

    fn copy(client: bridge::Client) -> Self {
        Self(client, String::new())
    }
}

#[wasm_bindgen]
impl Client {
    /// The reply headers that the contract names. Only a client that was built has them.
    pub fn envelope(&self) -> String {
        self.1.clone()
    }

    pub fn call(&self, of: &Descriptor, arguments: &str, options: &str) -> Result<Call, JsValue> {
        self.0.call(&of.0, arguments, options).map(Call::new).map_err(thrown)
    }

    pub fn request(&self, method: &str, path: &str, options: &str) -> Result<Call, JsValue> {
        self.0.request(method, path, options).map(Call::new).map_err(thrown)
    }

    #[wasm_bindgen(js_name = withOptions)]
    pub fn with_options(&self, options: &str) -> Result<Self, JsValue> {
        self.0.with_options(options).map(Self::copy).map_err(thrown)
    }

    /// Gives a `Batch` if `as_batch`, and otherwise a `Reply`.
    #[wasm_bindgen(unchecked_return_type = "Promise<Reply | Batch>")]
    pub fn resume(
        &self,
        intent: &Intent,
        options: &str,
        extras: Option<Extras>,
        as_batch: bool,
    ) -> Result<JsValue, JsValue> {
        let client = self.0.with_options(options).map_err(thrown)?;
        let client = client.with_host_options(extras.map(|extras| extras.0).unwrap_or_default());
        Ok(match as_batch {
            true => promise(client.resume_batch(intent.0.clone()), |batch| Batch(batch).into()),
            false => promise(client.resume(intent.0.clone()), |reply| Reply(reply).into()),
        })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Intents>")]
    pub fn pending(&self) -> JsValue {
        promise(self.0.pending(), |intents| Intents { intents, client: None }.into())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<boolean>")]
    pub fn dismiss(&self, id: String) -> JsValue {
        promise(self.0.dismiss(id), JsValue::from)
    }

    #[wasm_bindgen(js_name = forgetSettled, unchecked_return_type = "Promise<number>")]
    pub fn forget_settled(&self, age_ms: f64) -> JsValue {
        promise(self.0.forget_settled(duration(age_ms)), |count| (count as f64).into())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Intents>")]
    pub fn failover(&self, region: Option<String>, endpoint: Option<String>) -> JsValue {
        promise(self.0.failover(region, endpoint), |moved| {
            Intents { intents: moved.unresolved, client: Some(moved.client) }.into()
        })
    }

    pub fn region(&self) -> Option<String> {
        self.0.region()
    }

    pub fn alternates(&self) -> String {
        self.0.alternates_json()
    }

    #[wasm_bindgen(js_name = retryBudget)]
    pub fn retry_budget(&self) -> f64 {
        self.0.retry_budget() as f64
    }

    #[wasm_bindgen(js_name = newSession)]
    pub fn new_session(&self) -> Self {
        Self::copy(self.0.new_session())
    }

    #[wasm_bindgen(js_name = exportSession)]
    pub fn export_session(&self) -> String {
        self.0.export_session()
    }

    #[wasm_bindgen(js_name = withSession)]
    pub fn with_session(&self, exported: &str) -> Result<Self, JsValue> {
        self.0.with_session(exported).map(Self::copy).map_err(thrown)
    }

    #[wasm_bindgen(js_name = resetSession)]
    pub fn reset_session(&self) {
        self.0.reset_session();
    }

    pub fn rotate(&self, scheme: Option<String>, new: &Credential) -> Result<(), JsValue> {
        self.0.rotate_credential(scheme.as_deref(), new.0.clone()).map_err(thrown)
    }
}

#[wasm_bindgen]
pub struct Intent(pub(crate) bridge::Intent);

#[wasm_bindgen]
impl Intent {
    #[wasm_bindgen(constructor)]
    pub fn import(exported: &str) -> Result<Self, JsValue> {
        bridge::Intent::import(exported).map(Self).map_err(thrown)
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
        thrown(Error::not_resumed(&self.0, ErrorKind::InvalidInput, message))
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
