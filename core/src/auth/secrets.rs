//! Keeps credentials out of what is stored or shown.

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue};
use memchr::memmem;

use crate::contract::Operation;
use crate::json::{self, Node};

/// Shorter secrets would match ordinary words, and protect nothing anyway.
const SHORTEST_SECRET: usize = 8;

/// Whether a header that the application set looks as if it holds a credential.
pub(crate) fn is_secret_header(name: &HeaderName) -> bool {
    const SIGNS: [&str; 9] = [
        "auth",
        "cookie",
        "credential",
        "key",
        "password",
        "secret",
        "session",
        "signature",
        "token",
    ];
    // Nearly every request has these.
    if name == ACCEPT || name == CONTENT_TYPE {
        return false;
    }
    let name = name.as_str();
    SIGNS.iter().any(|sign| name.contains(sign)) && !name.contains("idempot")
}

/// The texts in a body's sensitive fields. Within a list or an object, only those with a digit
/// count, since a plain word there may also be part of an error's code.
pub(crate) fn sensitive_values(operation: &Operation, body: &[u8]) -> Vec<Box<str>> {
    let fields = operation.sensitive.iter().filter_map(|pointer| json::at(body, pointer));
    let mut open: Vec<_> = fields.map(|value| (value, false)).collect();
    let mut found = Vec::new();
    while let Some((value, nested)) = open.pop() {
        match Node::of(value) {
            Some(Node::List(items)) => open.extend(items.into_iter().map(|item| (item, true))),
            Some(Node::Object(members)) => open.extend(members.iter().map(|m| (m.1, true))),
            Some(Node::Text(text))
                if text.len() >= SHORTEST_SECRET
                    && (!nested || text.bytes().any(|byte| byte.is_ascii_digit())) =>
            {
                found.push(text.into());
            }
            _ => {}
        }
    }
    found
}

/// Removes from a reply the credentials that it echoes, as many servers do in a 401.
#[derive(Default)]
pub(crate) struct Scrubber(Vec<String>);

impl Scrubber {
    pub(crate) fn add(&mut self, secret: &str) {
        if secret.len() >= SHORTEST_SECRET {
            self.add_however_short(secret);
        }
    }

    /// For a reply that may as well be garbled, because nothing is decided by its words.
    pub(crate) fn add_however_short(&mut self, secret: &str) {
        if !secret.is_empty() {
            self.0.push(secret.into());
        }
    }

    /// Each secret as a server might write it. Every reply has a scrubber and few use it, so
    /// these are made late.
    fn forms(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|secret| {
            let in_json = json::quote(secret);
            let in_json = &in_json[1..in_json.len() - 1];
            let in_url = percent_encoding::utf8_percent_encode(secret, crate::uri::COMPONENT);
            let mut forms = vec![
                secret.into(),
                in_json.into(),
                in_json.replace('/', "\\/"),
                in_url.to_string(),
            ];
            forms.dedup();
            forms
        })
    }

    pub(crate) fn add_headers(&mut self, headers: &HeaderMap) {
        let secret = headers.values().filter(|value| value.is_sensitive());
        for text in secret.filter_map(|value| value.to_str().ok()) {
            // A header may hold several, as cookies do, and a server may echo any one alone.
            for part in text.split([' ', ';', ',']) {
                self.add(part);
                self.add(part.split_once('=').unwrap_or_default().1.trim_matches('"'));
            }
        }
    }

    pub(crate) fn bytes(&self, mut bytes: Bytes) -> Bytes {
        for secret in self.forms() {
            let (mut clean, mut from) = (Vec::new(), 0);
            for at in memmem::find_iter(&bytes, &secret) {
                clean.extend_from_slice(&bytes[from..at]);
                clean.extend_from_slice(b"[redacted]");
                from = at + secret.len();
            }
            if from > 0 {
                clean.extend_from_slice(&bytes[from..]);
                bytes = clean.into();
            }
        }
        bytes
    }

    pub(crate) fn headers(&self, headers: &mut HeaderMap) {
        for value in headers.values_mut() {
            let clean = self.bytes(Bytes::copy_from_slice(value.as_bytes()));
            if clean != value.as_bytes()
                && let Ok(clean) = HeaderValue::from_maybe_shared(clean)
            {
                *value = clean;
            }
        }
    }
}
