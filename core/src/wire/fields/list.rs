//! The shape that structured fields, `Server-Timing` and `Link` share: `value;name=value, …`.

use std::borrow::Cow;

use http::header::{AsHeaderName, LINK};
use http::{HeaderMap, HeaderValue};

/// One member of a list, with its parameters.
#[derive(Clone, Copy)]
pub(super) struct Member<'a>(&'a str);

impl<'a> Member<'a> {
    pub fn value(self) -> Cow<'a, str> {
        unquote(split(self.0, b';').next().unwrap_or_default())
    }

    /// The first parameter with this name.
    pub fn parameter(self, name: &str) -> Option<Cow<'a, str>> {
        split(self.0, b';').skip(1).find_map(|parameter| {
            let (key, value) = parameter.split_once('=').unwrap_or((parameter, ""));
            key.trim_end().eq_ignore_ascii_case(name).then(|| unquote(value.trim_start()))
        })
    }

    pub fn count(self, name: &str) -> Option<u64> {
        count(&self.parameter(name)?)
    }
}

/// The members of a field, across all its lines.
pub(super) fn members(
    headers: &HeaderMap,
    name: impl AsHeaderName,
) -> impl Iterator<Item = Member<'_>> {
    headers.get_all(name).into_iter().flat_map(members_of)
}

pub(super) fn members_of(value: &HeaderValue) -> impl Iterator<Item = Member<'_>> {
    split(text(value).unwrap_or_default(), b',').filter(|member| !member.is_empty()).map(Member)
}

pub(super) fn text(value: &HeaderValue) -> Option<&str> {
    str::from_utf8(value.as_bytes()).ok().map(str::trim)
}

/// Digits alone. It saturates.
pub(super) fn count(text: &str) -> Option<u64> {
    let digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    digits.then(|| text.parse().unwrap_or(u64::MAX))
}

/// The target of the first link with this relation (RFC 8288), as written.
pub(crate) fn link(headers: &HeaderMap, rel: &str) -> Option<String> {
    members(headers, LINK).find_map(|member| {
        let relations = member.parameter("rel")?;
        relations.split_ascii_whitespace().find(|name| name.eq_ignore_ascii_case(rel))?;
        Some(member.value().strip_prefix('<')?.strip_suffix('>')?.to_owned())
    })
}

/// Splits and trims, except within quotes or angle brackets.
fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let (mut closer, mut escaped) = (None, false);
        let end = text.bytes().position(|byte| {
            match (closer, byte) {
                _ if escaped => escaped = false,
                (Some(b'"'), b'\\') => escaped = true,
                (Some(awaited), _) if byte == awaited => closer = None,
                (None, b'"') => closer = Some(b'"'),
                (None, b'<') => closer = Some(b'>'),
                (None, _) => return byte == separator,
                (Some(_), _) => {}
            }
            false
        });
        rest = end.map(|end| &text[end + 1..]);
        Some(text[..end.unwrap_or(text.len())].trim_ascii())
    })
}

fn unquote(text: &str) -> Cow<'_, str> {
    match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        None => Cow::Borrowed(text),
        Some(inner) if !inner.contains('\\') => Cow::Borrowed(inner),
        Some(inner) => {
            let mut chars = inner.chars();
            let next = || chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) });
            Cow::Owned(std::iter::from_fn(next).collect())
        }
    }
}
