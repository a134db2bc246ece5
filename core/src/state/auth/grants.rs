//! Chooses the credentials that an operation needs, and puts them on a request.

use std::sync::Arc;

use bytes::Bytes;
use http::header::{AUTHORIZATION, COOKIE};
use http::{HeaderMap, HeaderName};

use super::token::Form;
use super::{Answer, Credential, CredentialProvider, Credentials, Need, Proving, Remedy};
use super::{Scrubber, Source, Token, is_secret_header};
use crate::contract::{Api, KeyLocation, KeyScope, Operation, SecurityScheme};
use crate::util::digest;
use crate::util::sync::lock;
use crate::wire::encode::{header_name, header_value};
use crate::{Client, Error, ErrorKind, Failure, Invalid, Meta, Url};

const DPOP: HeaderName = HeaderName::from_static("dpop");
static BEARER: SecurityScheme = SecurityScheme::Bearer { token_url: None };

/// The tokens for one attempt.
pub(crate) struct Grants {
    grants: Vec<Grant>,
    /// Who the server will take the caller to be, as far as can be told.
    pub principal: Option<Arc<str>>,
    /// Whose keys the server will look among: the principal's, or only this credential's.
    pub key_owner: Option<Arc<str>>,
}

struct Grant {
    token: Token,
    scheme: SecurityScheme,
    provider: Option<Arc<dyn CredentialProvider>>,
}

type Choice<'a> = Vec<(&'a SecurityScheme, &'a Credential)>;

impl Grants {
    /// `instead` replaces all of the client's credentials.
    pub(crate) async fn obtain(
        client: &Client,
        operation: &Operation,
        instead: Option<&Credential>,
        url: &Url,
    ) -> Result<Self, Box<Failure>> {
        let credentials = lock(&client.shared.credentials).clone();
        let choice = match instead {
            Some(credential) => vec![(&BEARER, credential)],
            None => credentials.choose(&client.shared.api, operation),
        };
        if !choice.is_empty() {
            client.require_privacy(url)?;
        }
        let mut grants = Vec::with_capacity(choice.len());
        for (scheme, credential) in choice {
            let (token, provider) = match &credential.0 {
                Source::Fixed(token) => (token.clone(), None),
                Source::Provider(provider) => {
                    let token = provider.token(need(client, scheme)).await.map_err(unobtainable)?;
                    (token, Some(provider.clone()))
                }
            };
            grants.push(Grant { token, scheme: scheme.clone(), provider });
        }
        let principal = credentials.principal.clone().or_else(|| infer_principal(client, &grants));
        let key_owner = match client.key_terms(operation).map(|keys| keys.scope).unwrap_or_default()
        {
            KeyScope::Principal => principal.clone(),
            KeyScope::Credential => {
                let tokens = grants.iter().map(|grant| grant.token.secret());
                let secrets = tokens.chain(client.secret_default_headers());
                let parts: Vec<_> = ["credential"].into_iter().chain(secrets).collect();
                Some(digest::of(&parts).into())
            }
        };
        Ok(Self { grants, principal, key_owner })
    }

    /// Returns the URL to request. A header that the application set itself is left alone.
    pub(crate) async fn apply(
        &self,
        client: &Client,
        method: &str,
        url: &Url,
        headers: &mut HeaderMap,
    ) -> Result<Url, Box<Failure>> {
        let mut target = url.clone();
        for Grant { token, scheme, provider } in &self.grants {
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
                let proof = provider.proof(Proving { client, token, method, url }).await;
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
        self.grants.iter().fold(None, |remedy, Grant { token, provider, .. }| {
            let answer = Answer { token, url, status, headers, body };
            provider.as_ref().and_then(|provider| provider.observe(answer)).or(remedy)
        })
    }

    pub(crate) fn scrubber(&self) -> Scrubber {
        let mut scrubber = Scrubber::default();
        for Grant { token, scheme, .. } in &self.grants {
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
    /// Of an operation's alternatives, the one that these credentials fit best. If none fits
    /// wholly, what there is goes, and the server says what is missing.
    fn choose<'a>(&'a self, api: &'a Api, operation: &'a Operation) -> Choice<'a> {
        let fill = |names: &mut dyn Iterator<Item = &'a String>| {
            let (mut choice, mut whole, mut fit) = (Vec::new(), true, 0);
            let mut spare = self.default.as_ref();
            for name in names {
                let scheme = api.security.get(name).unwrap_or(&BEARER);
                let named = self.named.get(name).map(|credential| (credential, 4));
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
            ((!choice.is_empty(), whole, fit), choice)
        };
        // Reversed, because the last of equals wins and the document's first should.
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

impl Client {
    /// The reply that brought a provider's token, if that is how the region is learned.
    pub(crate) async fn discovery_with_token(
        &self,
        renew: bool,
    ) -> Result<Option<Bytes>, Box<Failure>> {
        let credentials = lock(&self.shared.credentials).clone();
        let any = Operation::new("GET", "/");
        for (scheme, credential) in credentials.choose(&self.shared.api, &any) {
            if let Source::Provider(provider) = &credential.0 {
                return provider.discovery(need(self, scheme), renew).await.map_err(unobtainable);
            }
        }
        Ok(None)
    }

    /// The values of the default headers that look like credentials.
    pub(crate) fn secret_default_headers(&self) -> impl Iterator<Item = &str> {
        let is_secret = |name| HeaderName::try_from(name).is_ok_and(|name| is_secret_header(&name));
        let headers = self.options.headers.iter();
        headers.filter(move |(name, _)| is_secret(name.as_str())).map(|(_, value)| value.as_str())
    }

    /// Refuses to let a credential travel in the clear.
    pub(crate) fn require_privacy(&self, url: &Url) -> Result<(), Invalid> {
        if url.is_https() || url.is_loopback() || self.shared.allow_plain_http {
            return Ok(());
        }
        Err(Invalid(format!(
            "credentials are not sent over plain HTTP to {}; use HTTPS, or set `allow_plain_http`",
            url.host()
        )))
    }
}

fn need<'a>(client: &'a Client, scheme: &'a SecurityScheme) -> Need<'a> {
    let token_url = match scheme {
        SecurityScheme::Bearer { token_url } => token_url.as_deref(),
        _ => None,
    };
    let names_region = client.contract().discovery.as_ref().is_some_and(|d| d.path.is_none());
    Need { client, token_url, names_region }
}

/// Credentials that the application sends as its own default headers count too.
fn infer_principal(client: &Client, grants: &[Grant]) -> Option<Arc<str>> {
    let from_headers = client
        .secret_default_headers()
        .filter_map(|value| Token::identified(value.rsplit(' ').next().unwrap_or(value)).principal);
    let from_tokens = grants.iter().filter_map(|grant| grant.token.principal.clone());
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
