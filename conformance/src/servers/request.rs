//! A request as JSON, for patterns to match.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use ring::signature::{ECDSA_P256_SHA256_FIXED, UnparsedPublicKey};
use serde_json::{Value, json};

pub(super) struct Request {
    pub method: String,
    /// The path and query, as sent.
    pub target: String,
    /// By lower-case name. Repeated fields are joined.
    headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn new<'a>(
        method: &str,
        target: &str,
        fields: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> Self {
        let mut headers = BTreeMap::<String, String>::new();
        for (name, value) in fields {
            let value = String::from_utf8_lossy(value);
            headers
                .entry(name.to_ascii_lowercase())
                .and_modify(|earlier| *earlier = format!("{earlier}, {value}"))
                .or_insert_with(|| value.to_string());
        }
        Self { method: method.to_owned(), target: target.to_owned(), headers, body: Vec::new() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    pub fn is_preflight(&self) -> bool {
        self.method == "OPTIONS" && self.header("access-control-request-method").is_some()
    }

    pub fn to_json(&self) -> Value {
        let query = self.target.split_once('?').map_or("", |(_, query)| query);
        let media_type = self.header("content-type").unwrap_or_default();
        let is_form = media_type.starts_with("application/x-www-form-urlencoded");
        json!({
            "method": self.method,
            "target": self.target,
            "query": form(query.as_bytes()),
            "headers": self.headers,
            "body": String::from_utf8_lossy(&self.body),
            "json": serde_json::from_slice::<Value>(&self.body).ok(),
            "form": is_form.then(|| form(&self.body)),
            "dpop": self.proof(),
        })
    }

    /// The DPoP proof (RFC 9449), with whether it is signed by its key and bound to the token.
    fn proof(&self) -> Option<Value> {
        let (signed, signature) = self.header("dpop")?.rsplit_once('.')?;
        let (header, claims) = signed.split_once('.')?;
        let decode = |part: &str| URL_SAFE_NO_PAD.decode(part).ok();
        let header: Value = serde_json::from_slice(&decode(header)?).ok()?;
        let claims: Value = serde_json::from_slice(&decode(claims)?).ok()?;
        let coordinate = |name: &str| decode(header["jwk"][name].as_str()?);
        let point = [vec![4], coordinate("x")?, coordinate("y")?].concat();
        let verified = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, point)
            .verify(signed.as_bytes(), &decode(signature)?)
            .is_ok();
        let token = self.header("authorization").and_then(|value| value.strip_prefix("DPoP "));
        let bound = token.is_some_and(|token| {
            claims["ath"] == URL_SAFE_NO_PAD.encode(digest(&SHA256, token.as_bytes()))
        });
        Some(json!({ "header": header, "claims": claims, "verified": verified, "bound": bound }))
    }
}

/// Decoded names and values. A name that repeats has a list.
fn form(encoded: &[u8]) -> Value {
    let mut fields = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in form_urlencoded::parse(encoded) {
        fields.entry(name).or_default().push(value);
    }
    let value = |all: Vec<_>| if all.len() == 1 { json!(all[0]) } else { json!(all) };
    fields.into_iter().map(|(name, all)| (name, value(all))).collect()
}
