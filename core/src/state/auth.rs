//! Credentials: what the application gives, and how it reaches a request.

mod cache;
mod callback;
mod dpop;
mod endpoint;
#[cfg(feature = "crypto")]
mod es256;
mod oauth;
mod resolved;
mod token;

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
pub use surefoot_rules::Remedy;

pub use self::callback::{Ask, Issued, TokenCallback};
pub use self::dpop::{Dpop, Signer};
#[cfg(feature = "crypto")]
pub use self::es256::Es256Key;
pub use self::oauth::OAuth;
pub(crate) use self::resolved::{ResolvedAuth, token_reply};
pub use self::token::Token;
use super::options::Options;
use super::region::RegionState;
use super::shared::Shared;
use crate::contract::Api;
use crate::host::platform::{BoxFuture, MaybeSend, MaybeSync};
use crate::util::invalid::listed;
use crate::{Body, Error, Invalid, Url};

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

    /// Sees every reply to a request that carried its token, and says whether sending the request
    /// again could succeed.
    fn observe(&self, _reply: Answer<'_>) -> Option<Remedy> {
        None
    }

    /// The JSON that came with the token, for an API that names the region there. With `renew`, the
    /// region has expired, so fetch a new token and do not return a cached reply.
    fn discovery<'a>(
        &'a self,
        _need: Need<'a>,
        _renew: bool,
    ) -> BoxFuture<'a, Result<Option<Bytes>, Error>> {
        Box::pin(std::future::ready(Ok(None)))
    }
}

/// The client that wants a token. Fetching one is itself a call, so the layer that makes calls
/// implements this.
pub(crate) trait Caller: MaybeSend + MaybeSync {
    fn shared(&self) -> &Shared;
    fn options(&self) -> &Options;
    fn region(&self) -> &RegionState;

    /// A copy without the options of the present call, for a fetch that other calls share.
    fn detached(&self) -> Box<dyn Caller>;

    /// Returns the body of the token endpoint's reply.
    fn post(&self, request: TokenRequest) -> BoxFuture<'static, Result<Bytes, Error>>;
}

pub(crate) struct TokenRequest {
    pub url: Url,
    pub form: Body,
    /// The client's own authentication at the endpoint.
    pub credential: Credential,
    /// The secrets in the form, which an error reply may echo.
    pub secrets: Vec<Box<str>>,
}

/// What a token is wanted for.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Need<'a> {
    pub(crate) caller: &'a dyn Caller,
    /// The token endpoint that the document declares, which may be relative to the base URL.
    pub token_url: Option<&'a str>,
    /// The API names the region in the reply that brings the token.
    pub(crate) names_region: bool,
}

/// A request that needs a proof of possession.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Proving<'a> {
    pub(crate) shared: &'a Shared,
    /// The token that the request carries.
    pub token: &'a Token,
    /// For the proof's `htm` claim.
    pub method: &'a str,
    /// For the proof's `htu` claim. It has no credential in its query.
    pub url: &'a Url,
}

/// A reply to a request that carried a provider's token.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Answer<'a> {
    /// The token that the request carried, which may have been replaced since.
    pub token: &'a Token,
    /// Where the reply came from.
    pub url: &'a Url,
    /// A 401 usually means that the token was rejected.
    pub status: u16,
    /// Such as `WWW-Authenticate` and `DPoP-Nonce`.
    pub headers: &'a HeaderMap,
    /// Empty unless the reply is an error.
    pub body: &'a [u8],
}

impl Credential {
    /// A bearer token or an API key. Where the API takes only basic credentials, `user:password`.
    pub fn token(token: impl Into<String>) -> Self {
        Self(Source::Fixed(Token::identified(&token.into())))
    }

    /// A user name and password, for HTTP Basic. With an empty password, the name is an API key.
    pub fn basic(user: &str, password: &str) -> Self {
        Self(Source::Fixed(Token::basic(user, password)))
    }

    /// Tokens from a source of the application's own.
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
    named: Vec<(String, Credential)>,
    pub principal: Option<Arc<str>>,
}

impl Credentials {
    pub(crate) fn set_for_scheme(&mut self, scheme: String, credential: Credential) {
        self.named.retain(|(name, _)| *name != scheme);
        self.named.push((scheme, credential));
    }

    fn for_scheme(&self, scheme: &str) -> Option<&Credential> {
        self.named.iter().find(|(name, _)| name == scheme).map(|(_, credential)| credential)
    }

    pub(crate) fn check(&self, api: &Api) -> Result<(), Invalid> {
        if let Some((stray, _)) =
            self.named.iter().find(|(name, _)| !api.security.contains_key(name))
        {
            let known = listed(&mut api.security.keys());
            return Err(Invalid(format!(
                "the API has no security scheme `{stray}`; it has {known}"
            )));
        }
        self.all().try_for_each(|credential| match &credential.0 {
            Source::Fixed(token) => token.check(),
            Source::Provider(_) => Ok(()),
        })
    }

    /// A copy with one credential replaced. An opaque token does not say whose it is, so the new
    /// one is assumed to have the same principal as the old.
    pub(crate) fn rotated(
        &self,
        api: &Api,
        scheme: Option<&str>,
        mut new: Credential,
    ) -> Result<Self, Invalid> {
        let old = scheme.and_then(|scheme| self.for_scheme(scheme)).or(self.default.as_ref());
        if let (Some(Credential(Source::Fixed(old))), Source::Fixed(new)) = (old, &mut new.0) {
            new.inherit_principal(old);
        }
        let mut rotated = self.clone();
        match scheme {
            Some(scheme) => rotated.set_for_scheme(scheme.to_owned(), new),
            None => rotated.default = Some(new),
        }
        rotated.check(api)?;
        Ok(rotated)
    }

    fn all(&self) -> impl Iterator<Item = &Credential> {
        self.default.iter().chain(self.named.iter().map(|(_, credential)| credential))
    }
}
