//! An intent as JSON, which any language's runtime can resume.

use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use percent_encoding::utf8_percent_encode;
use serde::Serialize;
use surefoot_rules::Place;

use super::{Data, Fingerprints, Intent, Key, Message, Origin};
use crate::Invalid;
use crate::contract::{Batch, EmptyReply, Idempotency, Kind, Operation, Parameter, Pointer};
use crate::contract::{Requirement, RetryClass, record};
use crate::util::millis;
use crate::wire::encode::{check_header_count, header_name, header_value};
use crate::wire::payload::Payload;
use crate::wire::secrets::{sensitive_fields, template};
use crate::wire::url::COMPONENT;
use crate::wire::{json, versioned};

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Stored {
    format: u32,
    id: Arc<str>,
    operation: String,
    method: String,
    /// Only for messages. Release 0.1.0 stored none.
    #[serde(skip_serializing_if = "Option::is_none")]
    path_template: Option<String>,
    retry: RetryClass,
    key: Option<Arc<str>>,
    caller_key: bool,
    idempotency: Option<Idempotency>,
    #[serde(skip_serializing_if = "Option::is_none")]
    batch: Option<Batch>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sensitive: Vec<Pointer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sensitive_parameters: Vec<Parameter>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    results: Vec<u16>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    returns_nothing: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    empty_reply: Option<EmptyReply>,
    security: Option<Vec<Requirement>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    server: Option<String>,
    place: Option<Arc<Place>>,
    tenant: Option<Arc<str>>,
    principal: Option<Arc<str>>,
    first_sent_ms: u64,
    request: Option<StoredMessage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    headers_fingerprint: Option<Arc<str>>,
}

record! {
    Stored;
    required: format, id, operation, method, retry, caller_key, first_sent_ms;
    optional: path_template, key, idempotency, batch, sensitive, sensitive_parameters, results,
        returns_nothing, empty_reply, security, server, place, tenant, principal, request,
        fingerprint, headers_fingerprint;
    others: Ignored;
}

#[derive(Serialize)]
struct StoredMessage {
    target: String,
    headers: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    withheld: Vec<String>,
    body: Payload,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    secrets: Vec<Box<str>>,
}

record! {
    StoredMessage;
    required: target, headers, body;
    optional: withheld, secrets;
    others: Ignored;
}

impl Intent {
    /// Versioned JSON with the URL and body, which may be secret: store it as you would them. A
    /// body that came from a stream or a source cannot be saved, so that intent is redacted.
    pub fn export(&self) -> String {
        let Data { id, operation, key, tenant, origin, first_sent, message, .. } = &*self.0;
        let stored = Stored {
            format: FORMAT,
            id: id.clone(),
            operation: operation.name.clone(),
            method: operation.method.clone(),
            path_template: template(operation).map(str::to_owned),
            retry: operation.retry,
            key: key.as_ref().map(|key| key.text.clone()),
            caller_key: self.has_caller_key(),
            idempotency: operation.idempotency.clone(),
            batch: operation.batch.clone(),
            sensitive: operation.sensitive.clone(),
            sensitive_parameters: operation
                .parameters
                .iter()
                .filter(|p| p.sensitive)
                .cloned()
                .collect(),
            results: operation.results.clone(),
            returns_nothing: operation.returns_nothing,
            empty_reply: Some(operation.empty_reply).filter(|empty| *empty != EmptyReply::Null),
            security: operation.security.clone(),
            server: operation.server.clone(),
            place: origin.as_ref().map(|origin| origin.place.clone()),
            tenant: tenant.clone(),
            principal: origin.as_ref().and_then(|origin| origin.principal.clone()),
            first_sent_ms: millis::whole(*first_sent),
            request: message.as_deref().filter(|m| m.payload.is_exportable()).map(Into::into),
            fingerprint: self.0.fingerprints.request.clone(),
            headers_fingerprint: self.0.fingerprints.headers.clone(),
        };
        json::write(&stored)
    }

    pub(crate) fn from_json(json: &str) -> Result<Self, Invalid> {
        let stored: Stored = versioned::read(json.as_bytes(), "intent", FORMAT)?;
        let operation = Operation {
            name: stored.operation,
            kind: Kind::Mutation,
            retry: stored.retry,
            idempotency: stored.idempotency,
            batch: stored.batch,
            sensitive: stored.sensitive,
            parameters: stored.sensitive_parameters,
            results: stored.results,
            returns_nothing: stored.returns_nothing,
            empty_reply: stored.empty_reply.unwrap_or_default(),
            security: stored.security,
            server: stored.server,
            ..Operation::new(&stored.method, &stored.path_template.unwrap_or_default())
        };
        let mut message = stored.request.map(Message::try_from).transpose()?;
        // Release 0.1.0 stored no list of the secrets.
        if let Some(message) = message.as_mut().filter(|message| message.secrets.is_empty()) {
            let body = message.payload.as_bytes();
            message.secrets = body.map_or_else(Vec::new, |body| sensitive_fields(&operation, body));
        }
        Ok(Self(Arc::new(Data {
            id: stored.id,
            operation: Arc::new(operation),
            key: stored.key.map(|text| Key { text, from_caller: stored.caller_key }),
            tenant: stored.tenant,
            origin: stored.place.map(|place| Origin { place, principal: stored.principal }),
            first_sent: Duration::from_millis(stored.first_sent_ms),
            fingerprints: Fingerprints {
                request: stored.fingerprint,
                headers: stored.headers_fingerprint,
            },
            message: message.map(Arc::new),
        })))
    }
}

impl From<&Message> for StoredMessage {
    fn from(message: &Message) -> Self {
        let (mut headers, mut withheld) = (Vec::new(), message.withheld.clone());
        for (name, value) in &message.headers {
            match value.to_str() {
                Ok(text) if !value.is_sensitive() => headers.push((name.to_string(), text.into())),
                _ => withheld.push(name.to_string()),
            }
        }
        withheld.dedup();
        // A password in a withheld header must not come back by way of this list.
        let is_withheld = |secret: &str| {
            let encoded = utf8_percent_encode(secret, COMPONENT).to_string();
            let values = message.headers.values().filter(|value| value.is_sensitive());
            let mut texts = values.filter_map(|value| value.to_str().ok());
            texts.any(|text| text.contains(secret) || text.contains(&encoded))
        };
        let secrets = message.secrets.iter().filter(|s| !is_withheld(s)).cloned().collect();
        let (target, body) = (message.target.clone(), message.payload.clone());
        Self { target, headers, withheld, body, secrets }
    }
}

impl TryFrom<StoredMessage> for Message {
    type Error = Invalid;

    fn try_from(stored: StoredMessage) -> Result<Self, Invalid> {
        check_header_count(stored.headers.len() + stored.withheld.len())?;
        let mut headers = HeaderMap::new();
        for (name, text) in &stored.headers {
            headers.append(header_name(name)?, header_value(name, text)?);
        }
        let StoredMessage { target, withheld, body, secrets, .. } = stored;
        Ok(Self { target, headers, withheld, payload: body, secrets })
    }
}
