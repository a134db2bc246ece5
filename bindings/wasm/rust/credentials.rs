//! Credentials, and DPoP keys that WebCrypto holds.

use surefoot_bridge as bridge;
use surefoot_bridge::Error;
use surefoot_bridge::core::ErrorKind;
use surefoot_bridge::core::auth::{self, Issued, Signer, TokenCallback};
use surefoot_bridge::core::platform::BoxFuture;
use wasm_bindgen::prelude::*;

use crate::host;
use crate::results::js_error;
use crate::tasks::{Wait, duration, promise};

#[wasm_bindgen]
pub struct Credential(pub(crate) bridge::Credential);

#[wasm_bindgen]
impl Credential {
    pub fn token(token: String) -> Self {
        Self(bridge::Credential::token(token))
    }

    pub fn basic(user: &str, password: &str) -> Self {
        Self(bridge::Credential::basic(user, password))
    }

    /// `function` gives the token, its lifetime in milliseconds and its discovery reply, as texts.
    pub fn callback(function: JsValue, dpop: Option<Dpop>) -> Self {
        let callback = TokenCallback::new(move |ask| {
            let answer = host::invoke(&function, if ask.rejected { "rejected" } else { "" }, "");
            async move {
                let texts = host::to_texts(&Wait::on(&answer).await?).unwrap_or_default();
                let [token, lifetime, discovery] = texts.try_into().unwrap_or_default();
                let mut issued = Issued::new(token);
                if let Ok(millis) = bridge::core::contract::from_json(lifetime.as_bytes()) {
                    issued = issued.expires_in(duration(millis));
                }
                Ok::<_, String>(match discovery.is_empty() {
                    true => issued,
                    false => issued.discovery(discovery),
                })
            }
        });
        Self(match dpop {
            Some(Dpop(key)) => callback.dpop(key).into(),
            None => callback.into(),
        })
    }

    pub fn oauth(
        settings: &str,
        subject: Option<Credential>,
        actor: Option<Credential>,
        dpop: Option<Dpop>,
    ) -> Result<Self, JsValue> {
        let (subject, actor) = (subject.map(|c| c.0), actor.map(|c| c.0));
        bridge::oauth(settings, subject, actor, dpop.map(|key| key.0)).map(Self).map_err(js_error)
    }

    /// Another handle, for a function that consumes its argument.
    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }
}

#[wasm_bindgen]
pub struct Dpop(auth::Dpop);

#[wasm_bindgen]
impl Dpop {
    #[wasm_bindgen(constructor)]
    pub fn new(key: host::Key) -> Self {
        Self(auth::Dpop::new(HostKey(key)))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn thumbprint(&self) -> JsValue {
        let key = self.0.clone();
        promise(Box::pin(async move { key.thumbprint().await }), JsValue::from)
    }

    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }
}

struct HostKey(host::Key);

impl Signer for HostKey {
    fn public_key(&self) -> BoxFuture<'_, Result<Vec<u8>, Error>> {
        Box::pin(bytes(self.0.public_key()))
    }

    fn sign<'a>(&'a self, message: &'a [u8]) -> BoxFuture<'a, Result<Vec<u8>, Error>> {
        Box::pin(bytes(self.0.sign(host::from_bytes(message))))
    }
}

async fn bytes(answer: JsValue) -> Result<Vec<u8>, Error> {
    let bytes =
        Wait::on(&answer).await.map_err(|why| Error::unsent(ErrorKind::Credentials, why))?;
    Ok(host::to_bytes(&bytes).unwrap_or_default())
}
