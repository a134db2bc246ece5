//! Whether two intents under one key are the same write.

use std::sync::Arc;

use http::header::{ACCEPT, CONTENT_TYPE};
use surefoot_rules::RequestMatch;

use super::{Intent, Message};
use crate::util::{digest, sorted};

#[derive(Clone, Default)]
pub(crate) struct Fingerprints {
    /// Of the URL and the body. `None` if they cannot be compared.
    pub request: Option<Arc<str>>,
    /// Of the application's own headers, the secret ones by name alone. `None` if it set none.
    pub headers: Option<Arc<str>>,
}

impl Intent {
    /// Different headers or principals give `Uncertain`: they may mean another account, or only a
    /// new trace or token.
    pub(crate) fn compare(&self, other: &Self) -> RequestMatch {
        // With both messages at hand, sensitive fields can be compared too, since these hashes are
        // not stored.
        let [here, there] = match self.0.message.as_ref().zip(other.0.message.as_ref()) {
            Some((here, there)) => [self.hashes(here), other.hashes(there)],
            None => [self.fingerprints(), other.fingerprints()],
        };
        let principal = |intent: &Self| intent.0.origin.as_ref()?.principal.clone();
        match here.request.zip(there.request) {
            Some((a, b)) if a != b => RequestMatch::Different,
            Some(_) if here.headers == there.headers && principal(self) == principal(other) => {
                RequestMatch::Same
            }
            _ => RequestMatch::Uncertain,
        }
    }

    /// The hashes that may be stored. There are none if the operation has sensitive fields, since a
    /// card number could be recovered from its hash.
    pub(super) fn fingerprints(&self) -> Fingerprints {
        match &self.0.message {
            None => self.0.fingerprints.clone(),
            Some(message) if !self.0.operation.is_sensitive() => self.hashes(message),
            Some(_) => Fingerprints::default(),
        }
    }

    fn hashes(&self, message: &Message) -> Fingerprints {
        let Message { target, headers, withheld, payload, .. } = message;
        let own = headers
            .iter()
            .filter(|(name, _)| {
                ![ACCEPT, CONTENT_TYPE].contains(name)
                    && !self.0.operation.is_key_header(name.as_str())
            })
            .map(|(name, value)| {
                [name.as_str(), value.to_str().ok().filter(|_| !value.is_sensitive()).unwrap_or("")]
            })
            .chain(withheld.iter().map(|name| [name.as_str(), ""]))
            .collect();
        let own = sorted::distinct(own);
        // A stream that can be read only once has no hash.
        let body = payload.is_replayable().then(|| hex::encode(payload.fingerprint()));
        Fingerprints {
            request: body.map(|body| digest::of(&[target, &body]).into()),
            headers: (!own.is_empty()).then(|| digest::of(own.as_flattened()).into()),
        }
    }
}
