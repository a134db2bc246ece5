//! Tokens, and the ways to obtain them.

use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use surefoot_bridge as bridge;
use surefoot_bridge::core::auth::{self, Es256Key, Issued, TokenCallback};

use crate::callbacks::{CallbackQueue, Function, Returned};
use crate::failure::raise;

#[pyclass(frozen, module = "surefoot._native")]
pub struct Credential(pub bridge::Credential);

#[pyclass(frozen, module = "surefoot._native")]
pub struct Dpop(auth::Dpop);

#[pymethods]
impl Credential {
    #[staticmethod]
    fn token(token: String) -> Self {
        Self(bridge::Credential::token(token))
    }

    #[staticmethod]
    fn basic(user: &str, password: &str) -> Self {
        Self(bridge::Credential::basic(user, password))
    }

    #[staticmethod]
    fn oauth(
        settings: &str,
        subject: Option<&Self>,
        actor: Option<&Self>,
        dpop: Option<&Dpop>,
    ) -> PyResult<Self> {
        let [subject, actor] = [subject, actor].map(|given| given.map(|given| given.0.clone()));
        bridge::oauth(settings, subject, actor, dpop.map(|key| key.0.clone()))
            .map(Self)
            .map_err(raise)
    }

    /// `function` is told whether the server rejected the last token.
    #[staticmethod]
    fn callback(function: Py<PyAny>, dpop: Option<&Dpop>) -> Self {
        let function = Arc::new(function);
        let callback = TokenCallback::new(move |ask| issue(function.clone(), ask.rejected));
        Self(match dpop {
            Some(key) => callback.dpop(key.0.clone()).into(),
            None => callback.into(),
        })
    }
}

/// Calls share this future. If the one that is running `function` gives up, the next runs it.
async fn issue(function: Function, rejected: bool) -> Result<Issued, String> {
    loop {
        let callbacks = CallbackQueue::current().ok_or("no call is waiting for the token")?;
        if let Some(returned) = callbacks.call(&function, rejected.to_string()).await {
            let Returned { data: token, seconds } = returned?;
            let issued = Issued::new(String::from_utf8_lossy(&token));
            let lifetime = seconds.and_then(|s| Duration::try_from_secs_f64(s.max(0.0)).ok());
            return Ok(lifetime.into_iter().fold(issued, Issued::expires_in));
        }
    }
}

#[pymethods]
impl Dpop {
    #[new]
    fn new(pkcs8: Option<&[u8]>) -> PyResult<Self> {
        let key = pkcs8.map_or_else(Es256Key::generate, Es256Key::from_pkcs8);
        Ok(Self(auth::Dpop::new(key.map_err(raise)?)))
    }
}
