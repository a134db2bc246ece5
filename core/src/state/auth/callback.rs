//! Tokens that the application obtains by its own means.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;

use super::cache::{Fetched, Fetching, Issuer, Provider};
use super::{Credential, Dpop, Need, Token};
use crate::host::platform::{BoxFuture, MaybeSend, MaybeSync};
use crate::{Error, ErrorKind};

/// A function that supplies tokens. It is called when there is none, shortly before one expires,
/// and once after a 401. Concurrent calls share one call to it.
///
/// ```
/// # use surefoot::auth::{Issued, TokenCallback};
/// let credential = TokenCallback::new(|_| async {
///     let token = std::fs::read_to_string("/run/secrets/api-token")?;
///     Ok::<_, std::io::Error>(Issued::new(token).expires_in(std::time::Duration::from_secs(300)))
/// });
/// ```
#[must_use]
pub struct TokenCallback {
    function: Arc<dyn Supply>,
    dpop: Option<Dpop>,
}

/// Why a callback is being called.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Ask {
    /// The server refused the last token, so a copy from the application's own cache will not do.
    pub rejected: bool,
}

/// What a callback returns.
#[must_use]
pub struct Issued {
    token: String,
    lifetime: Option<Duration>,
    discovery: Option<Bytes>,
}

trait Supply: Fn(Ask) -> BoxFuture<'static, Result<Issued, Error>> + MaybeSend + MaybeSync {}
impl<F> Supply for F where
    F: Fn(Ask) -> BoxFuture<'static, Result<Issued, Error>> + MaybeSend + MaybeSync
{
}

impl TokenCallback {
    /// An error's text becomes part of the call's error, so it should hold no secret.
    pub fn new<F, E>(function: impl Fn(Ask) -> F + MaybeSend + MaybeSync + 'static) -> Self
    where
        F: Future<Output = Result<Issued, E>> + MaybeSend + 'static,
        E: fmt::Display,
    {
        let function = move |ask| -> BoxFuture<'static, _> {
            let issuing = function(ask);
            let failed = |error: E| Error::unsent(ErrorKind::Credentials, error.to_string());
            Box::pin(async move { issuing.await.map_err(failed) })
        };
        Self { function: Arc::new(function), dpop: None }
    }

    /// Says that the tokens are bound to this key, so that each request needs a proof.
    pub fn dpop(mut self, key: Dpop) -> Self {
        self.dpop = Some(key);
        self
    }
}

impl Issuer for TokenCallback {
    fn key(&self) -> Option<&Dpop> {
        self.dpop.as_ref()
    }

    fn fetch(self: Arc<Self>, _: Need<'_>, rejected: bool) -> Fetching {
        Box::pin(async move {
            let Issued { token, lifetime, discovery } = (self.function)(Ask { rejected }).await?;
            let token = if self.dpop.is_some() { Token::bound(&token) } else { Token::new(&token) };
            Ok(Fetched { token, lifetime, reply: discovery })
        })
    }
}

impl Issued {
    /// Without a lifetime, it is kept until a JWT's `exp`, or else until the server refuses it.
    pub fn new(token: impl Into<String>) -> Self {
        Self { token: token.into(), lifetime: None, discovery: None }
    }

    /// How long the token is valid. It is renewed shortly before that ends.
    pub fn expires_in(mut self, lifetime: Duration) -> Self {
        self.lifetime = Some(lifetime);
        self
    }

    /// The JSON that came with the token, for an API that names the region there.
    pub fn discovery(mut self, json: impl Into<Bytes>) -> Self {
        self.discovery = Some(json.into());
        self
    }
}

impl From<TokenCallback> for Credential {
    fn from(callback: TokenCallback) -> Self {
        Self::provider(Provider::new(callback))
    }
}

impl fmt::Debug for TokenCallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenCallback").finish_non_exhaustive()
    }
}

impl fmt::Debug for Issued {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Issued").field("lifetime", &self.lifetime).finish_non_exhaustive()
    }
}
