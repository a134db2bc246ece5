//! Credentials: what the application gives, and how it reaches a request.

mod cache;
mod callback;
mod dpop;
mod endpoint;
#[cfg(feature = "crypto")]
mod es256;
mod grants;
mod oauth;
mod secrets;
mod token;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
pub use surefoot_rules::Remedy;

pub use self::callback::{Ask, Issued, TokenCallback};
pub use self::dpop::{Dpop, Signer};
#[cfg(feature = "crypto")]
pub use self::es256::Es256Key;
pub(crate) use self::grants::Grants;
pub use self::oauth::OAuth;
pub(crate) use self::secrets::{Scrubber, is_secret_header, sensitive_fields, sensitive_values};
pub use self::token::Token;
use crate::contract::Api;
use crate::host::platform::{BoxFuture, MaybeSend, MaybeSync};
use crate::{Client, Error, Invalid, Url};

/// Proof of who is calling.
#[derive(Clone)]
pub struct Credential(Source);

#[derive(Clone)]
enum Source {
    Fixed(Token),
    Provider(Arc<dyn CredentialProvider>),
}

/// A source of tokens that change.
pub trait CredentialProvider: MaybeSend + MaybeSync + 'static {
    /// The token to use now. It is asked for before every attempt, so keep it until it nears
    /// expiry, and let concurrent calls share one fetch.
    fn token<'a>(&'a self, need: Need<'a>) -> BoxFuture<'a, Result<Token, Error>>;

    /// The value of the `DPoP` header for one request.
    fn proof<'a>(&'a self, _request: Proving<'a>) -> BoxFuture<'a, Result<Option<String>, Error>> {
        Box::pin(std::future::ready(Ok(None)))
    }

    /// Sees every reply to a request that carried its token, and says if one more could succeed.
    fn observe(&self, _reply: Answer<'_>) -> Option<Remedy> {
        None
    }

    /// The JSON that came with the token, where that names the region. With `renew`, the
    /// region's lifetime has ended and a kept reply will not do.
    fn discovery<'a>(
        &'a self,
        _need: Need<'a>,
        _renew: bool,
    ) -> BoxFuture<'a, Result<Option<Bytes>, Error>> {
        Box::pin(std::future::ready(Ok(None)))
    }
}

/// What a token is wanted for.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Need<'a> {
    pub client: &'a Client,
    /// The token endpoint that the document declares, which may be relative to the base URL.
    pub token_url: Option<&'a str>,
    /// The reply that brings the token also does the work of discovery.
    pub(crate) names_region: bool,
}

/// A request that needs a proof of possession.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Proving<'a> {
    pub client: &'a Client,
    pub token: &'a Token,
    pub method: &'a str,
    pub url: &'a Url,
}

/// A reply to a request that carried a provider's token.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Answer<'a> {
    pub token: &'a Token,
    pub url: &'a Url,
    pub status: u16,
    pub headers: &'a HeaderMap,
    /// Empty unless the reply is an error.
    pub body: &'a [u8],
}

impl Credential {
    /// A bearer token or an API key. Where the API takes only basic credentials, `user:password`.
    pub fn token(token: impl Into<String>) -> Self {
        Self(Source::Fixed(Token::identified(&token.into())))
    }

    pub fn basic(user: &str, password: &str) -> Self {
        Self(Source::Fixed(Token::basic(user, password)))
    }

    pub fn provider(provider: impl CredentialProvider) -> Self {
        Self(Source::Provider(Arc::new(provider)))
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credential(..)")
    }
}

/// All of a client's credentials.
#[derive(Clone, Default)]
pub(crate) struct Credentials {
    pub default: Option<Credential>,
    pub named: BTreeMap<String, Credential>,
    pub principal: Option<Arc<str>>,
}

impl Credentials {
    pub(crate) fn check(&self, api: &Api) -> Result<(), Invalid> {
        if let Some(stray) = self.named.keys().find(|name| !api.security.contains_key(*name)) {
            let known: Vec<_> = api.security.keys().map(|name| format!("`{name}`")).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            return Err(Invalid(format!(
                "the API has no security scheme `{stray}`; it has {known}"
            )));
        }
        self.all().try_for_each(|credential| match &credential.0 {
            Source::Fixed(token) => token.check(),
            Source::Provider(_) => Ok(()),
        })
    }

    /// An opaque token does not say whose it is, so its successor is taken to be the same
    /// principal's.
    pub(crate) fn rotated(
        &self,
        api: &Api,
        scheme: Option<&str>,
        mut new: Credential,
    ) -> Result<Self, Invalid> {
        let old = scheme.and_then(|scheme| self.named.get(scheme)).or(self.default.as_ref());
        if let (Some(Credential(Source::Fixed(old))), Source::Fixed(new)) = (old, &mut new.0) {
            new.succeed(old);
        }
        let mut rotated = self.clone();
        match scheme {
            Some(scheme) => drop(rotated.named.insert(scheme.to_owned(), new)),
            None => rotated.default = Some(new),
        }
        rotated.check(api)?;
        Ok(rotated)
    }

    fn all(&self) -> impl Iterator<Item = &Credential> {
        self.default.iter().chain(self.named.values())
    }
}
