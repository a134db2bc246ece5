//! One request to a token endpoint, and what its reply means.

use std::future::ready;
use std::sync::Arc;

use bytes::Bytes;
use percent_encoding::utf8_percent_encode;

use super::cache::{Fetched, Fetching};
use super::dpop::{Dpop, Server};
use super::{Answer, Credential, CredentialProvider, Need, OAuth, Proving, Remedy, Source, Token};
use super::{Caller, TokenRequest};
use crate::contract::Pointer;
use crate::host::platform::BoxFuture;
use crate::values::error_body::{self, ErrorBody};
use crate::wire::fields;
use crate::wire::{json, url};
use crate::{Body, Error, ErrorKind, Failure, Url};

/// The client's own authentication at the token endpoint.
struct ClientAuth {
    token: Token,
    dpop: Option<Dpop>,
}

pub(super) fn fetch(grant: Arc<OAuth>, need: Need<'_>) -> Fetching {
    let (caller, declared) = (need.caller.detached(), need.token_url.map(str::to_owned));
    Box::pin(async move {
        let need = Need { caller: &*caller, token_url: declared.as_deref(), names_region: false };
        let url = grant.url(need)?;
        let mut parties = party_tokens(&grant, need).await?;
        let mut reply = request(&grant, &*caller, &url, &parties).await;
        if reply.as_ref().is_err_and(|failure| reject_parties(&grant, &parties, failure)) {
            parties = party_tokens(&grant, need).await?;
            reply = request(&grant, &*caller, &url, &parties).await;
        }
        read(&grant, &url, &parties, reply.map_err(Failure::of_no_write)?)
    })
}

async fn party_tokens(grant: &OAuth, need: Need<'_>) -> Result<Vec<Token>, Error> {
    let mut tokens = Vec::new();
    for (_, Credential(source)) in &grant.parties {
        let token = match source {
            Source::Fixed(token) => token.clone(),
            Source::Provider(provider) => provider.token(need).await?,
        };
        token.check()?;
        tokens.push(token);
    }
    Ok(tokens)
}

/// A refused token exchange does not say which token was at fault, so every provider is told that
/// its token was rejected. Returns whether any of them will now supply a new one.
fn reject_parties(grant: &OAuth, tokens: &[Token], failure: &Failure) -> bool {
    let about_tokens = matches!(failure.code.as_deref(), Some("invalid_request" | "invalid_grant"));
    let Some(meta) = failure.meta.as_ref().filter(|_| about_tokens) else { return false };
    let (url, headers) = (&meta.url, &http::HeaderMap::new());
    let mut renewed = false;
    for ((_, Credential(source)), token) in grant.parties.iter().zip(tokens) {
        if let Source::Provider(provider) = source {
            let refusal = Answer { token, url, status: 401, headers, body: &[] };
            renewed |= provider.observe(refusal) == Some(Remedy::Token);
        }
    }
    renewed
}

async fn request(
    grant: &OAuth,
    caller: &dyn Caller,
    url: &Url,
    parties: &[Token],
) -> Result<Bytes, Box<Failure>> {
    let encode = |text: &str| utf8_percent_encode(text, url::COMPONENT).to_string();
    let mut form: Vec<(&str, &str)> = grant.form.iter().map(|(n, v)| (&**n, &**v)).collect();
    form.extend(
        grant.parties.iter().zip(parties).map(|((name, _), token)| (*name, token.secret())),
    );
    let mut token = Token::new("");
    match &grant.client {
        Some((id, secret)) if secret.is_empty() => form.push(("client_id", id)),
        Some((id, secret)) if grant.secret_in_body => {
            form.extend([("client_id", &**id), ("client_secret", secret)]);
        }
        // RFC 6749, section 2.3.1, has both form-encoded first.
        Some((id, secret)) => token = Token::basic(&encode(id), &encode(secret)),
        None => {}
    }

    let is_secret = |name: &str| {
        ["token", "secret", "assertion", "password"].iter().any(|sign| name.ends_with(sign))
    };
    let secrets = form.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| *value);
    let secrets = secrets.chain(grant.client.iter().map(|(_, secret)| &**secret));
    let secrets = secrets.map(Into::into).collect();
    let credential = Credential::provider(ClientAuth { token, dpop: grant.dpop.clone() });

    let form: Vec<_> = form.iter().map(|(n, v)| format!("{}={}", encode(n), encode(v))).collect();
    let form = Body::bytes(form.join("&")).with_media_type("application/x-www-form-urlencoded");
    let reply = caller.post(TokenRequest { url: url.clone(), form, credential, secrets }).await;
    reply.map_err(|error| explain(error.into_failure()))
}

/// OAuth's errors have a shape of their own, whatever the API's contract says.
fn explain(mut failure: Box<Failure>) -> Box<Failure> {
    match failure.status {
        Some(status @ 400..) => {
            let text = |name| json::text_at(&failure.body, &Pointer::to([name]));
            let (code, detail) = (text("error"), text("error_description"));
            if code.is_some() {
                failure.message = ErrorBody::describe(error_body::answered(status, &code), detail);
                failure.code = code;
            }
        }
        // Part of a successful reply may hold the token.
        _ => failure.body = Bytes::new(),
    }
    failure.message = format!("at the token endpoint, {}", failure.message);
    failure
}

fn read(grant: &OAuth, url: &Url, parties: &[Token], reply: Bytes) -> Result<Fetched, Error> {
    let text = |name| json::text_at(&reply, &Pointer::to([name]));
    let unusable =
        |why: &str| Error::unsent(ErrorKind::Credentials, format!("the token endpoint {why}"));
    let secret = text("access_token").filter(|token| !token.trim().is_empty());
    let secret = secret.ok_or_else(|| unusable("gave no `access_token`; check its URL"))?;
    let bound = text("token_type").is_some_and(|kind| kind.eq_ignore_ascii_case("dpop"));
    if bound && grant.dpop.is_none() {
        return Err(unusable("gave a token bound by DPoP; give the credential that key"));
    }

    let mut token = if bound { Token::bound(&secret) } else { Token::new(&secret) };
    if token.principal.is_none() {
        let id = grant.client.as_ref().map_or("", |(id, _)| id);
        let mut chain = vec!["oauth", url.without_query(), id];
        chain.extend(parties.iter().map(|party| party.principal.as_deref().unwrap_or_default()));
        token = token.of_principal(&chain);
    }
    // Some servers quote the number, and some give 0 for a token that does not expire.
    let lifetime = text("expires_in").and_then(|seconds| fields::any_seconds(&seconds));
    Ok(Fetched {
        token,
        lifetime: lifetime.filter(|life| !life.is_zero() && life.as_secs() < u64::MAX),
        reply: Some(reply),
    })
}

impl CredentialProvider for ClientAuth {
    fn token<'a>(&'a self, _: Need<'a>) -> BoxFuture<'a, Result<Token, Error>> {
        Box::pin(ready(Ok(self.token.clone())))
    }

    fn proof<'a>(&'a self, request: Proving<'a>) -> BoxFuture<'a, Result<Option<String>, Error>> {
        Box::pin(Dpop::prove(self.dpop.as_ref(), Server::Authorization, request))
    }

    fn observe(&self, reply: Answer<'_>) -> Option<Remedy> {
        Dpop::observe(self.dpop.as_ref(), Server::Authorization, reply)
    }
}
