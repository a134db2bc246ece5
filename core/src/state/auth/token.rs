//! One secret, and whose it is.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};

use crate::Invalid;
use crate::contract::Pointer;
use crate::util::digest;
use crate::wire::json;
use crate::wire::json::Node;

/// A secret that a request can carry.
#[derive(Clone, PartialEq, Eq)]
pub struct Token {
    pub(super) secret: Arc<str>,
    pub(super) form: Form,
    pub(super) principal: Option<Arc<str>>,
    /// The secret does not name its owner, so `principal` is just a hash of the secret.
    opaque: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// A bearer token or an API key.
    Plain,
    /// Bound to a key by DPoP.
    Bound,
    /// `user:password`.
    Basic,
}

impl Token {
    /// A bearer token or an API key. If it is a JWT, its claims say who the principal is. An
    /// empty one is not sent.
    pub fn new(secret: &str) -> Self {
        // A token read from a file or a shell often ends in a line break.
        let secret = secret.trim();
        let principal = subject(secret).map(Into::into);
        Self { secret: secret.into(), form: Form::Plain, principal, opaque: false }
    }

    /// An access token that is bound to a DPoP key.
    pub fn bound(secret: &str) -> Self {
        Self { form: Form::Bound, ..Self::new(secret) }
    }

    /// A user name and password, for HTTP Basic. With an empty password, the name is an API key.
    pub fn basic(user: &str, password: &str) -> Self {
        Self {
            secret: format!("{user}:{password}").into(),
            form: Form::Basic,
            principal: Some(digest::of(&["user", user]).into()),
            // With no password, the user name is an API key.
            opaque: password.is_empty(),
        }
    }

    /// Says whose token it is, in parts that stay the same when it is refreshed. Only their hash
    /// is kept.
    #[must_use]
    pub fn of_principal(mut self, parts: &[&str]) -> Self {
        self.principal = Some(digest::of(parts).into());
        self
    }

    /// The text that is sent, which must not be logged.
    pub fn secret(&self) -> &str {
        &self.secret
    }

    /// A fixed token. It is never refreshed, so if it names no principal, its own hash can serve as
    /// one.
    pub(super) fn identified(secret: &str) -> Self {
        let token = Self::new(secret);
        match token.principal {
            Some(_) => token,
            None => Self { opaque: true, ..token.of_principal(&["token", secret.trim()]) },
        }
    }

    pub(super) fn inherit_principal(&mut self, old: &Self) {
        if self.opaque {
            self.principal.clone_from(&old.principal);
        }
    }

    pub(super) fn check(&self) -> Result<(), Invalid> {
        if self.secret.is_empty() {
            return Err(Invalid("the token is empty; give one, or leave it out".into()));
        }
        if self.form != Form::Basic && !self.secret.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        {
            return Err(Invalid("the token holds a character outside printable ASCII".into()));
        }
        Ok(())
    }

    /// When a JWT says that it expires, since the Unix epoch.
    pub(super) fn expiry(&self) -> Option<Duration> {
        let seconds = json::number_at(&claims(&self.secret)?, &Pointer::to(["exp"]))?;
        Duration::try_from_secs_f64(seconds).ok()
    }

    /// What follows `Basic`. A lone key is a user name with no password.
    pub(super) fn base64(&self) -> String {
        let colon = if self.secret.contains(':') { "" } else { ":" };
        BASE64_STANDARD.encode(format!("{}{colon}", self.secret))
    }
}

/// A hash of the claims that name a JWT's principal chain. The signature is not checked, since
/// this grants nothing.
fn subject(token: &str) -> Option<String> {
    let claims = claims(token)?;
    let claims = Node::parse(&claims)?;
    let claim = |name| claims.at(&Pointer::to([name])).map(|value| value.get());
    let (issuer, actors) = (claim("iss").unwrap_or_default(), claim("act").unwrap_or_default());
    Some(digest::of(&["jwt", issuer, claim("sub")?, actors]))
}

fn claims(token: &str) -> Option<Vec<u8>> {
    let mut parts = token.split('.');
    let (_, claims, _) = (parts.next()?, parts.next()?, parts.next()?);
    BASE64_URL_SAFE_NO_PAD.decode(claims).ok()
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}
