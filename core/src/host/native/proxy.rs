//! Which proxy a request goes through.

use std::net::IpAddr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderValue, Uri};
use hyper_util::client::proxy::matcher::Matcher;
use percent_encoding::percent_decode_str;

use super::Proxy;
use crate::Invalid;

pub(super) enum Proxies {
    /// Those that the environment named when the client was made.
    Environment(Box<Matcher>),
    Fixed(Option<Arc<ProxyServer>>),
}

pub(super) struct ProxyServer {
    /// Without the user name and password.
    pub address: Uri,
    pub authorization: Option<HeaderValue>,
}

impl Proxies {
    pub(super) fn new(setting: &Proxy) -> Result<Self, Invalid> {
        Ok(match setting {
            Proxy::Environment => Self::Environment(Box::new(Matcher::from_env())),
            Proxy::Direct => Self::Fixed(None),
            Proxy::Url(url) => Self::Fixed(Some(ProxyServer::parse(url).ok_or_else(bad_url)?)),
        })
    }

    pub(super) fn find(&self, target: &Uri) -> Result<Option<Arc<ProxyServer>>, Invalid> {
        let found = match self {
            Self::Fixed(server) => return Ok(server.clone()),
            Self::Environment(matcher) => matcher.intercept(target),
        };
        let found = found.filter(|_| !is_loopback(target));
        found
            .map(|found| ProxyServer::new(found.uri().clone(), found.basic_auth().cloned()))
            .map(|server| server.ok_or_else(bad_url))
            .transpose()
    }
}

impl ProxyServer {
    fn new(address: Uri, authorization: Option<HeaderValue>) -> Option<Arc<Self>> {
        let has_good_port = address.port().is_some() || address.authority()? == address.host()?;
        (matches!(address.scheme_str()?, "http" | "https") && has_good_port)
            .then(|| Arc::new(Self { address, authorization }))
    }

    /// People leave spaces and `@` unescaped in a password, which `Uri` would refuse.
    fn parse(url: &str) -> Option<Arc<Self>> {
        let (scheme, rest) = url.trim().split_once("://")?;
        let authority = rest.split(['/', '?', '#']).next()?;
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let mut authorization = None;
        if !user.is_empty() {
            let mut pair: Vec<_> = percent_decode_str(user).collect();
            pair.extend((!user.contains(':')).then_some(b':'));
            let value = format!("Basic {}", BASE64_STANDARD.encode(pair)).try_into().ok()?;
            HeaderValue::set_sensitive(authorization.insert(value), true);
        }
        Self::new(format!("{scheme}://{host}/").parse().ok()?, authorization)
    }
}

fn bad_url() -> Invalid {
    Invalid("the proxy must be a URL like http://user:password@host:3128".into())
}

/// The host, without the brackets of an IPv6 address.
pub(super) fn bare_host(uri: &Uri) -> &str {
    uri.host().unwrap_or_default().trim_matches(['[', ']'])
}

fn is_loopback(uri: &Uri) -> bool {
    match bare_host(uri).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback(),
        Err(_) => bare_host(uri) == "localhost",
    }
}
