use serde::{Deserialize, Serialize};

use crate::{Period, Pointer, is_default, record, words};

/// How a server takes idempotency keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Idempotency {
    /// The header that carries the key. With neither this nor `body`, `Idempotency-Key`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// The body field that carries the key, in place of a header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Pointer>,
    /// Send the header as a quoted structured-field string, as the IETF draft asks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub quoted: bool,
    /// The most characters that a key may have, from 22. Default: the `maxLength` of its schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_length: Option<u32>,
    /// How long the server remembers a key. Where it is not declared, ten minutes are assumed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retention: Option<Period>,
    /// The header that is `true` on every stored reply, such as `Idempotent-Replayed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay_marker: Option<String>,
    /// What a 409 with no declared code means. Where this is not declared, it means "in progress"
    /// if the key may have been sent before or the reply has `Retry-After`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conflict: Option<Conflict>,
    /// Who must send a key again for the server to recognise it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: KeyScope,
    /// Whether a key may be sent again while a slow request with it is still open. Default `true`.
    /// Declare `false` if the server does not lock the key for as long as a request runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overlap: Option<bool>,
}

record! {
    Idempotency;
    required:;
    optional: header, body, quoted, max_length, retention, replay_marker, conflict, scope, overlap;
    others: Refused;
}

/// Who must send a key again for the server to recognise it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum KeyScope {
    /// A key is recognised under any credential of the same caller.
    #[default]
    Principal,
    /// A key is recognised only with the very token that it was first sent with.
    Credential,
}

/// What a 409 to a keyed request means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Conflict {
    /// An earlier request with the key is still running; the call is retried.
    InProgress,
    /// The key was used with a different request.
    KeyReused,
    /// Nothing to do with the key.
    Ordinary,
}

/// Where a request carries its idempotency key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyPlacement<'a> {
    /// In the header with this name.
    Header(&'a str),
    /// In this field of the body.
    Body(&'a Pointer),
}

impl Idempotency {
    /// The length of the usual key, a UUID.
    pub const USUAL_LENGTH: u32 = 36;
    /// The fewest letters and digits that hold as many random bits as a UUID.
    pub const SHORTEST: u32 = 22;

    /// Where the key goes, with the default filled in.
    pub fn placement(&self) -> KeyPlacement<'_> {
        match (&self.body, &self.header) {
            (Some(pointer), _) => KeyPlacement::Body(pointer),
            (None, header) => KeyPlacement::Header(header.as_deref().unwrap_or("Idempotency-Key")),
        }
    }
}

words!(KeyScope::Principal, Conflict::Ordinary);
