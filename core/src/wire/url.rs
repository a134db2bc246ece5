//! Absolute HTTP URLs.
//!
//! Credentials follow the origin, so every parser on the way must see the origin that this one
//! does. Whatever parsers disagree on (user information, backslashes, escaped or numeric hosts) is
//! refused, and the rest is put in the form that browsers leave alone.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC};
use percent_encoding::{percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::contract::read::{self, FromJson, Json};
use crate::util::invalid::Invalid;

/// Everything but RFC 3986's unreserved characters.
pub(crate) const COMPONENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

const ILLEGAL: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
const ILLEGAL_IN_QUERY: &AsciiSet = &ILLEGAL.add(b'\'');

/// An absolute `http` or `https` URL without user information or fragment.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Url {
    text: Arc<str>,
    host_end: usize,
    path_start: usize,
    /// The index of `?`, or the length.
    path_end: usize,
    port: u16,
}

impl Url {
    /// Reads an absolute URL. One that parsers could read in different ways is refused.
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let (scheme, rest) = clean(text)?.split_once("://").unwrap_or_default();
        let (scheme, default_port) = match scheme.to_ascii_lowercase().as_str() {
            "http" => ("http", 80),
            "https" => ("https", 443),
            _ => return Err(refuse("must start with `https://` or `http://`")),
        };
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err(refuse("holds a user name or password; give it as a credential instead"));
        }
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => (host, port),
            _ => (authority, ""),
        };
        let port = match port.parse() {
            Ok(number) if !port.starts_with('+') => number,
            _ if port.is_empty() => default_port,
            _ => return Err(refuse("has a bad port; give a number up to 65535")),
        };

        let mut origin = format!("{scheme}://{}", normal_host(host)?);
        let host_end = origin.len();
        if port != default_port {
            origin = format!("{origin}:{port}");
        }
        let path_start = origin.len();
        let bare = Self { text: origin.into(), host_end, path_start, path_end: path_start, port };
        let (path, query) = split_query(target);
        Ok(bare.with_target(path, query))
    }

    /// The whole URL, in its normal form.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Scheme, host and port, in lower case and without a default port.
    pub fn origin(&self) -> &str {
        &self.text[..self.path_start]
    }

    /// An IPv6 address keeps its brackets.
    pub fn host(&self) -> &str {
        &self.text[self.scheme().len() + "://".len()..self.host_end]
    }

    /// The scheme's default, if the URL names none.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Whether the scheme is `https`.
    pub fn is_https(&self) -> bool {
        self.text.starts_with("https:")
    }

    /// Whether the host is this machine. Names under `.localhost` are not trusted, because some
    /// resolvers ask the network for them.
    pub fn is_loopback(&self) -> bool {
        let host = self.host();
        matches!(host, "localhost" | "[::1]")
            || host.parse().is_ok_and(|ip| Ipv4Addr::is_loopback(&ip))
    }

    /// The origin and the path.
    pub fn without_query(&self) -> &str {
        &self.text[..self.path_end]
    }

    /// The origin and the path without a final slash, so that a path can follow.
    pub(crate) fn as_base(&self) -> &str {
        self.without_query().trim_end_matches('/')
    }

    /// Resolves a reference against this URL, as RFC 3986 does. A fragment is dropped.
    pub fn join(&self, reference: &str) -> Result<Self, Invalid> {
        // `parse` cleans it again, and would take a space before the fragment for one at the end.
        let (whole, reference) = (reference.trim_ascii(), clean(reference)?);
        if reference.starts_with("//") {
            return Self::parse(&format!("{}:{whole}", self.scheme()));
        }
        if reference.split(['/', '?']).next().is_some_and(|first| first.contains(':')) {
            return Self::parse(whole);
        }
        Ok(match split_query(reference) {
            ("", query) => self.with_target(self.path(), query.or(self.query())),
            (path, query) if path.starts_with('/') => self.with_target(path, query),
            (path, query) => {
                let directory = self.path().rsplit_once('/').unwrap_or_default().0;
                self.with_target(&format!("{directory}/{path}"), query)
            }
        })
    }

    /// Adds a path and query to this URL's own. The result is never outside this URL's path.
    pub fn append(&self, path_and_query: &str) -> Result<Self, Invalid> {
        let (path, query) = split_query(path_and_query);
        if path.split('/').any(|segment| dots(segment) > 0) {
            return Err(Invalid("the path has a `.` or `..` segment; remove it".into()));
        }
        let path = match path {
            "" => self.path().to_owned(),
            _ => {
                let below = path.strip_prefix('/').unwrap_or(path);
                [self.path().trim_end_matches('/'), "/", below].concat()
            }
        };
        Ok(match (self.query(), query) {
            (Some(own), Some(added)) => self.with_target(&path, Some(&[own, "&", added].concat())),
            (own, added) => self.with_target(&path, own.or(added)),
        })
    }

    /// Sets one pair of the query, in place of any with that name.
    pub fn with_query(&self, name: &str, value: &str) -> Self {
        let mut pairs = self.pairs_except(name);
        let [name, value] = [name, value].map(|text| utf8_percent_encode(text, COMPONENT));
        let pair = format!("{name}={value}");
        pairs.push(&pair);
        self.with_target(self.path(), Some(&pairs.join("&")))
    }

    pub(crate) fn without_pair(&self, name: &str) -> Self {
        self.with_target(self.path(), Some(&self.pairs_except(name).join("&")))
    }

    fn pairs_except(&self, name: &str) -> Vec<&str> {
        let is_other = |pair: &&str| {
            let key = pair.split('=').next().unwrap_or_default();
            !pair.is_empty() && !percent_decode_str(key).eq(name.bytes())
        };
        self.query().unwrap_or("").split('&').filter(is_other).collect()
    }

    fn scheme(&self) -> &'static str {
        if self.is_https() { "https" } else { "http" }
    }

    fn path(&self) -> &str {
        &self.text[self.path_start..self.path_end]
    }

    fn query(&self) -> Option<&str> {
        self.text.get(self.path_end + 1..)
    }

    /// The same origin with another path, which is empty or absolute, and query.
    fn with_target(&self, path: &str, query: Option<&str>) -> Self {
        let query = query.unwrap_or("");
        let mut text = String::with_capacity(self.path_start + path.len() + query.len() + 2);
        text.push_str(self.origin());
        let mut ends_in_directory = true;
        for segment in path.split('/').skip(1) {
            let dots = dots(segment);
            ends_in_directory = dots > 0;
            if dots == 0 {
                text.push('/');
                text.extend(utf8_percent_encode(segment, ILLEGAL));
            } else if dots == 2 {
                text.truncate(self.path_start + text[self.path_start..].rfind('/').unwrap_or(0));
            }
        }
        if ends_in_directory {
            text.push('/');
        }
        let path_end = text.len();
        if !query.is_empty() {
            text.push('?');
            text.extend(utf8_percent_encode(query, ILLEGAL_IN_QUERY));
        }
        Self { text: text.into(), path_end, ..*self }
    }
}

fn refuse(fault: &str) -> Invalid {
    Invalid(format!("the URL {fault}"))
}

/// Drops the fragment and the space around, and refuses what browsers would silently rewrite.
fn clean(text: &str) -> Result<&str, Invalid> {
    let text = text.trim_ascii().split('#').next().unwrap_or_default();
    if text.bytes().any(|byte| byte.is_ascii_control()) || split_query(text).0.contains('\\') {
        return Err(refuse("holds a backslash or a control character; percent-encode it"));
    }
    Ok(text)
}

fn split_query(target: &str) -> (&str, Option<&str>) {
    target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)))
}

/// 1 for a segment that means `.`, 2 for `..`, and otherwise 0.
fn dots(segment: &str) -> usize {
    let is = |dots: &str| segment.len() <= 6 && percent_decode_str(segment).eq(dots.bytes());
    if is("..") { 2 } else { usize::from(is(".")) }
}

fn normal_host(host: &str) -> Result<String, Invalid> {
    if let Some(address) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        let address: Ipv6Addr = address.parse().map_err(|_| refuse("has a bad IPv6 address"))?;
        return Ok(format!("[{address}]"));
    }
    let host = host.to_ascii_lowercase();
    let name = host.strip_suffix('.').unwrap_or(&host);
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    if name.split('.').any(|label| label.is_empty() || !label.bytes().all(allowed)) {
        return Err(refuse("has a bad host; use letters, digits, `-` and `.`, or its xn-- form"));
    }
    // Browsers read `0x7f.1` and `2130706433` as addresses.
    let last = name.rsplit('.').next().unwrap_or_default();
    let numeric = match last.strip_prefix("0x") {
        Some(digits) => digits.bytes().all(|byte| byte.is_ascii_hexdigit()),
        None => last.bytes().all(|byte| byte.is_ascii_digit()),
    };
    if numeric && host.parse::<Ipv4Addr>().is_err() {
        return Err(refuse("has a bad IPv4 address; write four decimal numbers"));
    }
    Ok(host)
}

/// The query is left out, because it may hold a credential.
impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.without_query(), f)
    }
}

impl Serialize for Url {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for Url {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl FromJson for Url {
    fn blank() -> Self {
        Self { text: Arc::default(), host_end: 0, path_start: 0, path_end: 0, port: 0 }
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        *self = Self::parse(&json.text("a URL")?).map_err(|Invalid(why)| read::refuse(&why))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests;
