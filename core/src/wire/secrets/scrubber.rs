//! Removes from a reply the secrets that it echoes, as many servers do in a 401 or a 422.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, DATE};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::value::RawValue;

use crate::util::sorted;
use crate::wire::json::{self, Node};

pub(crate) const REDACTED: &str = "[redacted]";
/// A secret that is shorter than this turns up within other words by chance.
const MIN_UNIQUE: usize = 8;
/// So does one that is only letters, unless it is this long.
const MIN_UNIQUE_WORD: usize = 20;

#[derive(Default)]
pub(crate) struct Scrubber {
    secrets: Vec<Box<str>>,
    /// Built on first use, since every reply has a scrubber and few need it.
    patterns: OnceLock<Vec<Pattern>>,
}

/// One way in which a server might write a secret.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    /// Of the text. Patterns are ordered by it first.
    length: usize,
    text: String,
    /// It counts only where it is not part of a longer word or number.
    whole_word: bool,
}

impl Scrubber {
    pub(crate) fn add(&mut self, secret: &str) {
        // A server may trim a value before it quotes it.
        let secret = secret.trim();
        if !secret.is_empty() {
            self.secrets.push(secret.into());
            self.patterns.take();
        }
    }

    /// Adds the headers that look secret. Their short parts, such as `Bearer`, are not.
    pub(crate) fn add_headers(&mut self, headers: &HeaderMap) {
        let secret = headers.values().filter(|value| value.is_sensitive());
        for text in secret.filter_map(|value| value.to_str().ok()) {
            // A header may hold several, as cookies do, and a server may echo any one alone.
            for part in text.split([' ', ';', ',']) {
                let value = part.split_once('=').unwrap_or_default().1.trim_matches('"');
                for secret in [part, value].into_iter().filter(|s| s.len() >= MIN_UNIQUE) {
                    self.add(secret);
                }
            }
        }
    }

    /// JSON stays JSON: a number that holds a secret becomes a string.
    pub(crate) fn bytes(&self, bytes: Bytes) -> Bytes {
        if self.secrets.is_empty() {
            return bytes;
        }
        // A bare number is more likely text, such as an error's code.
        let json = serde_json::from_slice::<&RawValue>(&bytes);
        let clean = match json.is_ok_and(|json| json.get().starts_with(['{', '[', '"'])) {
            true => self.json(&bytes),
            false => redact(self.patterns(), &bytes),
        };
        clean.map_or(bytes, Bytes::from)
    }

    pub(crate) fn text(&self, text: String) -> String {
        String::from_utf8_lossy(&self.bytes(text.into())).into_owned()
    }

    pub(crate) fn headers(&self, headers: &mut HeaderMap) {
        for (_, value) in headers.iter_mut().filter(|(name, _)| may_echo(name)) {
            let clean = redact(self.patterns(), value.as_bytes());
            if let Some(clean) = clean.and_then(|clean| HeaderValue::from_bytes(&clean).ok()) {
                *value = clean;
            }
        }
    }

    /// Strings are decoded first, so it does not matter which characters the server escaped.
    fn json(&self, json: &[u8]) -> Option<Vec<u8>> {
        let decode = |span: Range<usize>| {
            let token = &json[span.clone()];
            let text = match Node::parse(token) {
                Some(Node::Text(text)) => text,
                // A server that reads numbers as floats gives 123 back as 123.0.
                Some(Node::Literal(number)) => number.strip_suffix(".0").unwrap_or(number).into(),
                _ => String::from_utf8_lossy(token),
            };
            (span, text)
        };
        let tokens: Vec<(_, Cow<'_, str>)> = tokens(json).map(decode).collect();
        // A batch may have thousands of secrets, of which a reply has few.
        let all: String = tokens.iter().map(|(_, text)| &**text).collect();
        let present: Vec<_> = self.patterns().iter().filter(|p| all.contains(&p.text)).collect();
        let changes = tokens.into_iter().filter_map(|(span, text)| {
            let clean = redact(present.iter().copied(), text.as_bytes())?;
            let clean = if json[span.start] == b'"' { &clean } else { REDACTED.as_bytes() };
            Some((span, json::quote(&String::from_utf8_lossy(clean))))
        });
        splice(json, changes)
    }

    /// Longest first. Otherwise, redacting a secret that is part of another would leave the rest of
    /// the longer one readable.
    fn patterns(&self) -> &[Pattern] {
        self.patterns.get_or_init(|| {
            let mut patterns = Vec::new();
            for secret in &self.secrets {
                let is_word = secret.bytes().all(|b| b.is_ascii_alphabetic() || b"_-".contains(&b));
                let whole_word = secret.len() < if is_word { MIN_UNIQUE_WORD } else { MIN_UNIQUE };
                patterns.extend(spellings(secret).map(|text| Pattern {
                    length: text.len(),
                    text,
                    whole_word,
                }));
            }
            let mut patterns = sorted::distinct(patterns);
            patterns.reverse();
            patterns
        })
    }
}

/// A secret as it is, and as it stands in JSON, a URL, a form or HTML that a reply quotes.
fn spellings(secret: &str) -> [String; 8] {
    let in_json = json::quote(secret);
    let in_json = &in_json[1..in_json.len() - 1];
    let in_ascii = in_json.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    let in_url =
        percent_encoding::utf8_percent_encode(secret, crate::wire::url::COMPONENT).to_string();
    let in_html = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    [
        secret.into(),
        in_json.into(),
        in_json.replace('/', "\\/"),
        in_ascii.collect(),
        in_url.replace("%20", "+").replace("%2A", "*").replace('~', "%7E"),
        in_url.replace("%20", "+"),
        in_url,
        in_html.replace('"', "&quot;").replace('\'', "&#39;"),
    ]
}

/// `None` if the text holds no secret.
fn redact<'a>(patterns: impl IntoIterator<Item = &'a Pattern>, text: &[u8]) -> Option<Vec<u8>> {
    patterns.into_iter().fold(None, |clean: Option<Vec<u8>>, pattern| {
        let text = clean.as_deref().unwrap_or(text);
        let found = occurrences(text, pattern.text.as_bytes());
        let found = found.filter(|span| !pattern.whole_word || stands_alone(text, span));
        splice(text, found.map(|span| (span, REDACTED))).or(clean)
    })
}

/// Those that do not overlap. Most texts are too short to repay the setting up of `memmem`.
fn occurrences(text: &[u8], secret: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    memchr::memchr_iter(secret[0], text).filter_map(move |start| {
        if start < end || !text[start..].starts_with(secret) {
            return None;
        }
        end = start + secret.len();
        Some(start..end)
    })
}

fn stands_alone(text: &[u8], span: &Range<usize>) -> bool {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    // The last character of an escape such as `%3D` or `\n` is not part of the word after it.
    let is_escape = match before {
        [.., b'%', high, low] => high.is_ascii_hexdigit() && low.is_ascii_hexdigit(),
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'\\', b'u', _, _, _, _] => true,
        _ => false,
    };
    (is_escape || !continues(text[span.start], before.iter().rev()))
        && !continues(text[span.end - 1], after.iter())
}

/// Whether a word goes on past its `edge`. A hyphen or a dot joins letters to letters and digits to
/// digits, as in `in-progress` and `10.0.0.1`.
fn continues<'a>(edge: u8, mut beyond: impl Iterator<Item = &'a u8>) -> bool {
    edge.is_ascii_alphanumeric()
        && match (beyond.next(), beyond.next()) {
            (Some(b'-' | b'.'), Some(next)) => {
                next.is_ascii_alphanumeric() && next.is_ascii_digit() == edge.is_ascii_digit()
            }
            (Some(next), _) => next.is_ascii_alphanumeric() || *next == b'_',
            (None, _) => false,
        }
}

/// `None` if there is no change to make. The changes are in order.
fn splice(
    bytes: &[u8],
    changes: impl Iterator<Item = (Range<usize>, impl AsRef<[u8]>)>,
) -> Option<Vec<u8>> {
    let (mut changed, mut from) = (Vec::new(), 0);
    for (span, new) in changes {
        changed.extend_from_slice(&bytes[from..span.start]);
        changed.extend_from_slice(new.as_ref());
        from = span.end;
    }
    (from > 0).then(|| [&changed, &bytes[from..]].concat())
}

/// Where the strings and numbers of valid JSON are.
fn tokens(json: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start =
            end + json[end..].iter().position(|b| matches!(b, b'"' | b'-' | b'0'..=b'9'))?;
        let mut values = serde_json::Deserializer::from_slice(&json[start..]).into_iter();
        let token: &RawValue = values.next()?.ok()?;
        end = start + token.get().len();
        Some(start..end)
    })
}

/// Whether a header may echo a secret. The excluded ones hold lengths, dates and limits, which a
/// short secret could match only by chance.
pub(super) fn may_echo(name: &HeaderName) -> bool {
    ![CONTENT_LENGTH, CONTENT_TYPE, DATE].contains(name)
        && !["retry-after", "ratelimit", "rate-limit"].iter().any(|own| name.as_str().contains(own))
}
