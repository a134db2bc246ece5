//! Chooses the credentials that an operation needs, and puts them on a request.

use std::sync::Arc;

use bytes::Bytes;
use http::header::{AUTHORIZATION, COOKIE};
use http::{HeaderMap, HeaderName};

use super::token::Form;
use super::{Answer, Credential, CredentialProvider, Credentials, Need, Proving, Remedy};
use super::{Caller, Source, Token};
use crate::contract::{Api, KeyLocation, KeyScope, Operation, SecurityScheme};
use crate::state::shared::Shared;
use crate::util::digest;
use crate::wire::encode::{header_name, header_value};
use crate::wire::secrets::Scrubber;
use crate::{Error, ErrorKind, Failure, Invalid, Meta, Options, Url};

const DPOP: HeaderName = HeaderName::from_static("dpop");
static BEARER: SecurityScheme = SecurityScheme::Bearer { token_url: None };

/// The tokens for one attempt.
pub(crate) struct ResolvedAuth {
    auth: Vec<SchemeToken>,
    /// Who the server will take the caller to be, as far as can be told.
    pub principal: Option<Arc<str>>,
    /// What the server scopes idempotency keys by: the principal, or this very credential.
    pub key_owner: Option<Arc<str>>,
}

struct SchemeToken {
    token: Token,
    scheme: SecurityScheme,
    provider: Option<Arc<dyn CredentialProvider>>,
}

type Choice<'a> = Vec<(&'a SecurityScheme, &'a Credential)>;

/// How well the client's credentials meet one of an operation's alternatives. Greater is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    has_any: bool,
    has_all: bool,
    fit: u32,
}

impl ResolvedAuth {
    /// `instead` replaces all of the client's credentials.
    pub(crate) async fn obtain(
        caller: &dyn Caller,
        credentials: &Credentials,
        operation: &Operation,
        instead: Option<&Credential>,
        url: &Url,
    ) -> Result<Self, Box<Failure>> {
        let (shared, options) = (caller.shared(), caller.options());
        let choice = match instead {
            Some(credential) => vec![(&BEARER, credential)],
            None => credentials.choose(&shared.api, operation),
        };
        if !choice.is_empty() {
            shared.require_https(url)?;
        }
        let mut auth = Vec::with_capacity(choice.len());
        for (scheme, credential) in choice {
            let (token, provider) = match &credential.0 {
                Source::Fixed(token) => (token.clone(), None),
                Source::Provider(provider) => {
                    let token = provider.token(need(caller, scheme)).await.map_err(unobtainable)?;
                    (token, Some(provider.clone()))
                }
            };
            auth.push(SchemeToken { token, scheme: scheme.clone(), provider });
        }
        let principal = credentials.principal.clone().or_else(|| infer_principal(options, &auth));
        let scope = shared.idempotency_of(operation).map(|keys| keys.scope);
        let key_owner = match scope.unwrap_or_default() {
            KeyScope::Principal => principal.clone(),
            KeyScope::Credential => {
                let tokens = auth.iter().map(|grant| grant.token.secret());
                let secrets = tokens.chain(options.secret_headers());
                let parts: Vec<_> = ["credential"].into_iter().chain(secrets).collect();
                Some(digest::of(&parts).into())
            }
        };
        Ok(Self { auth, principal, key_owner })
    }

    /// Returns the URL to request. A header that the application set itself is left alone.
    pub(crate) async fn apply(
        &self,
        shared: &Shared,
        method: &str,
        url: &Url,
        headers: &mut HeaderMap,
    ) -> Result<Url, Box<Failure>> {
        let mut target = url.clone();
        for SchemeToken { token, scheme, provider } in &self.auth {
            let secret = token.secret();
            match (scheme, token.form) {
                _ if secret.is_empty() => {}
                (SecurityScheme::Basic, _) | (_, Form::Basic) => {
                    set(headers, AUTHORIZATION, &["Basic ", &token.base64()].concat())?;
                }
                (_, Form::Bound) => set(headers, AUTHORIZATION, &["DPoP ", secret].concat())?,
                (SecurityScheme::ApiKey { location, name }, _) => match location {
                    KeyLocation::Header => set(headers, header_name(name)?, secret)?,
                    KeyLocation::Query => target = target.with_query(name, secret),
                    KeyLocation::Cookie => add_cookie(headers, name, secret)?,
                },
                _ => set(headers, AUTHORIZATION, &["Bearer ", secret].concat())?,
            }
            if let Some(provider) = provider {
                let proof = provider.proof(Proving { shared, token, method, url }).await;
                if let Some(proof) = proof.map_err(unobtainable)? {
                    set(headers, DPOP, &proof)?;
                }
            }
        }
        Ok(target)
    }

    /// Shows a reply to the providers.
    pub(crate) fn observe(&self, meta: &Meta, body: &[u8]) -> Option<Remedy> {
        let (url, status, headers) = (&meta.url, meta.status, &meta.headers);
        self.auth.iter().fold(None, |remedy, SchemeToken { token, provider, .. }| {
            let answer = Answer { token, url, status, headers, body };
            provider.as_ref().and_then(|provider| provider.observe(answer)).or(remedy)
        })
    }

    pub(crate) fn scrubber(&self) -> Scrubber {
        let mut scrubber = Scrubber::default();
        for SchemeToken { token, scheme, .. } in &self.auth {
            scrubber.add(token.secret());
            if token.form == Form::Basic || *scheme == SecurityScheme::Basic {
                scrubber.add(&token.base64());
                let (user, password) = token.secret().split_once(':').unwrap_or_default();
                scrubber.add(if password.is_empty() { user } else { password });
            }
        }
        scrubber
    }
}

impl Credentials {
    /// Picks the operation's security alternative that these credentials fit best. If they satisfy
    /// none fully, the partial match is sent, and the server says what is missing.
    fn choose<'a>(&'a self, api: &'a Api, operation: &'a Operation) -> Choice<'a> {
        let fill = |names: &mut dyn Iterator<Item = &'a String>| {
            let (mut choice, mut whole, mut fit) = (Vec::new(), true, 0);
            let mut spare = self.default.as_ref();
            for name in names {
                let scheme = api.security.get(name).unwrap_or(&BEARER);
                let named = self.for_scheme(name).map(|credential| (credential, 4));
                let default = || {
                    let fit = spare?.fit(scheme)?;
                    Some((spare.take()?, fit))
                };
                match named.or_else(default) {
                    _ if *scheme == SecurityScheme::MutualTls => {}
                    Some((credential, how_well)) => {
                        choice.push((scheme, credential));
                        fit += how_well;
                    }
                    None => whole = false,
                }
            }
            (Rank { has_any: !choice.is_empty(), has_all: whole, fit }, choice)
        };
        // Reversed, because `max_by_key` takes the last of equals and the document's first should
        // win.
        let best = match &operation.security {
            Some(alternatives) => {
                alternatives.iter().rev().map(|one| fill(&mut one.keys())).max_by_key(|c| c.0)
            }
            None => (api.security.keys().rev().map(|name| fill(&mut std::iter::once(name))))
                .max_by_key(|c| c.0)
                .filter(|(_, choice)| !choice.is_empty())
                .or_else(|| Some((Default::default(), vec![(&BEARER, self.default.as_ref()?)]))),
        };
        best.map(|(_, choice)| choice).unwrap_or_default()
    }
}

impl Credential {
    /// How well a credential that was given for no scheme in particular suits this one.
    fn fit(&self, scheme: &SecurityScheme) -> Option<u32> {
        let basic = matches!(&self.0, Source::Fixed(token) if token.form == Form::Basic);
        match (scheme, basic) {
            (SecurityScheme::Basic, true) | (SecurityScheme::Bearer { .. }, false) => Some(3),
            (SecurityScheme::ApiKey { .. }, false) => Some(2),
            (SecurityScheme::Basic, false) => Some(1),
            _ => None,
        }
    }
}

/// The reply that brought a provider's token, for an API that names the region there.
pub(crate) async fn token_reply(
    caller: &dyn Caller,
    credentials: &Credentials,
    renew: bool,
) -> Result<Option<Bytes>, Box<Failure>> {
    let any = Operation::new("GET", "/");
    for (scheme, credential) in credentials.choose(&caller.shared().api, &any) {
        if let Source::Provider(provider) = &credential.0 {
            return provider.discovery(need(caller, scheme), renew).await.map_err(unobtainable);
        }
    }
    Ok(None)
}

fn need<'a>(caller: &'a dyn Caller, scheme: &'a SecurityScheme) -> Need<'a> {
    let token_url = match scheme {
        SecurityScheme::Bearer { token_url } => token_url.as_deref(),
        _ => None,
    };
    let discovery = caller.shared().api.contract.discovery.as_ref();
    Need { caller, token_url, names_region: discovery.is_some_and(|d| d.path.is_none()) }
}

/// A hash that identifies the caller, from its tokens and any credentials in its default headers.
fn infer_principal(options: &Options, auth: &[SchemeToken]) -> Option<Arc<str>> {
    let from_headers = options
        .secret_headers()
        .filter_map(|value| Token::identified(value.rsplit(' ').next().unwrap_or(value)).principal);
    let from_tokens = auth.iter().filter_map(|grant| grant.token.principal.clone());
    from_tokens.chain(from_headers).reduce(|all, one| digest::of(&[&all, &one]).into())
}

fn unobtainable(error: Error) -> Box<Failure> {
    let mut failure = error.into_failure();
    if !matches!(failure.kind, ErrorKind::RegionChanged | ErrorKind::InvalidInput) {
        failure.kind = ErrorKind::Credentials;
        failure.message = format!("no credential could be obtained: {}", failure.message);
    }
    failure
}

fn set(headers: &mut HeaderMap, name: HeaderName, text: &str) -> Result<(), Invalid> {
    let mut value = header_value(name.as_str(), text)?;
    value.set_sensitive(true);
    headers.entry(name).or_insert(value);
    Ok(())
}

fn add_cookie(headers: &mut HeaderMap, name: &str, secret: &str) -> Result<(), Invalid> {
    if secret.contains(';') {
        return Err(Invalid(format!("the cookie `{name}` holds a `;`; encode it")));
    }
    let cookie = match headers.remove(COOKIE).as_ref().and_then(|others| others.to_str().ok()) {
        Some(others) => format!("{others}; {name}={secret}"),
        None => format!("{name}={secret}"),
    };
    set(headers, COOKIE, &cookie)
}
