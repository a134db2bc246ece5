//! Tokens from an OAuth server: client credentials (RFC 6749) and token exchange (RFC 8693).

use std::fmt;
use std::sync::Arc;

use super::cache::{Fetching, Issuer, Provider};
use super::{Credential, Dpop, Need, endpoint};
use crate::util::parts::{Part, Tokens};
use crate::{Invalid, Url};

const EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN: &str = "urn:ietf:params:oauth:token-type:access_token";

/// A grant at a token endpoint. The token is kept, renewed shortly before it expires, and fetched
/// again once after a 401. Concurrent calls share one fetch.
///
/// ```
/// # use surefoot::auth::OAuth;
/// let credential = OAuth::client_credentials("billing", "…").scope("payments:write");
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct OAuth {
    token_url: Option<String>,
    /// The id and the secret.
    pub(super) client: Option<(String, String)>,
    pub(super) secret_in_body: bool,
    /// Tokens that go into the form, by the names of their fields.
    pub(super) parties: Vec<(&'static str, Credential)>,
    pub(super) form: Vec<(String, String)>,
    pub(super) dpop: Option<Dpop>,
}

impl OAuth {
    /// Acts as the client itself.
    pub fn client_credentials(id: impl Into<String>, secret: impl Into<String>) -> Self {
        Self::default().parameter("grant_type", "client_credentials").client(id, secret)
    }

    /// Acts for the owner of `subject`, which must stay the same party.
    pub fn token_exchange(subject: impl Into<Credential>) -> Self {
        Self::default().parameter("grant_type", EXCHANGE).party("subject_token", subject.into())
    }

    /// How the client authenticates. With an empty secret it is a public client, and only says
    /// its id.
    pub fn client(mut self, id: impl Into<String>, secret: impl Into<String>) -> Self {
        // A value read from a file or a shell often ends in a line break.
        let line = |text: String| text.trim_end_matches(['\r', '\n']).to_owned();
        self.client = Some((line(id.into()), line(secret.into())));
        self
    }

    /// The token of the party that acts, in an exchange.
    pub fn actor(self, actor: impl Into<Credential>) -> Self {
        self.party("actor_token", actor.into())
    }

    /// Replaces the token endpoint that the document declares. It may be relative to the base URL.
    pub fn token_url(mut self, url: impl Into<String>) -> Self {
        self.token_url = Some(url.into());
        self
    }

    /// The scopes to ask for, separated by spaces. By default the server chooses.
    pub fn scope(self, scopes: impl Into<String>) -> Self {
        self.parameter("scope", scopes)
    }

    /// Adds a service that the token is for, by name.
    pub fn audience(mut self, name: impl Into<String>) -> Self {
        self.form.push(("audience".into(), name.into()));
        self
    }

    /// Adds a service that the token is for, by URL.
    pub fn resource(mut self, url: impl Into<String>) -> Self {
        self.form.push(("resource".into(), url.into()));
        self
    }

    /// Sets any other field of the form, such as `subject_token_type` or `requested_token_type`.
    pub fn parameter(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let name = name.into();
        self.form.retain(|(held, _)| *held != name);
        self.form.push((name, value.into()));
        self
    }

    /// Sends the client's id and secret in the form, for a server that refuses HTTP Basic.
    pub fn secret_in_body(mut self, in_body: bool) -> Self {
        self.secret_in_body = in_body;
        self
    }

    /// Asks for tokens bound to this key, and proves possession on every request.
    pub fn dpop(mut self, key: Dpop) -> Self {
        self.dpop = Some(key);
        self
    }

    fn party(mut self, field: &'static str, credential: Credential) -> Self {
        self.parties.retain(|(held, _)| *held != field);
        self.parties.push((field, credential));
        let kind = format!("{field}_type");
        if self.form.iter().all(|(name, _)| *name != kind) {
            self.form.push((kind, ACCESS_TOKEN.into()));
        }
        self
    }

    pub(super) fn url(&self, need: Need<'_>) -> Result<Url, Invalid> {
        let named = self.token_url.as_deref().or(need.token_url).ok_or_else(|| {
            Invalid("the API declares no token endpoint; give the credential a `token_url`".into())
        })?;
        let url = need.caller.shared().base_url.join(named);
        url.map_err(|Invalid(why)| Invalid(format!("the token URL is unusable: {why}")))
    }
}

impl From<OAuth> for Credential {
    fn from(grant: OAuth) -> Self {
        Self::provider(Provider::new(grant))
    }
}

impl Issuer for OAuth {
    fn key(&self) -> Option<&Dpop> {
        self.dpop.as_ref()
    }

    fn endpoint(&self, need: Need<'_>) -> Result<Option<Url>, Invalid> {
        Tokens::run(|| self.url(need).map(Some))
    }

    fn fetch(self: Arc<Self>, need: Need<'_>, _rejected: bool) -> Fetching {
        Tokens::run(|| endpoint::fetch(self, need))
    }
}

impl fmt::Debug for OAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = self.client.as_ref().map(|(id, _)| id);
        f.debug_struct("OAuth").field("client_id", &id).finish_non_exhaustive()
    }
}
