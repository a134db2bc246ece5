//! The protocol's options, as the bridge's records.

use serde_json::{Value, json};
use surefoot_bridge::core::auth::Dpop;
use surefoot_bridge::{Client, event_json, oauth};
use surefoot_conformance::protocol::{ClientOptions, Credential};
use surefoot_drivers::convert::{Answer, callback};
use surefoot_drivers::event;

use crate::calls::MODEL;

pub fn client(given: ClientOptions) -> Answer<Client> {
    let api = match given.contract {
        None => json!(MODEL.api).to_string(),
        Some(Value::String(profile)) => profile,
        Some(whole) => whole.to_string(),
    };
    let retry = given.retry.unwrap_or_default();
    let settings = json!({
        "name": MODEL.package.name,
        "version": MODEL.package.version,
        "base_url": given.base_url,
        "journal": given.journal,
        "budget": { "reserve": retry.budget_reserve, "window_ms": retry.budget_window_ms },
        "network": { "root_certificates": given.root_certificate.as_slice() },
        "options": {
            "tenant": given.tenant,
            "max_reply_bytes": given.max_reply_bytes,
            "max_event_bytes": given.max_event_bytes,
            "retry": {
                "max_attempts": retry.max_attempts,
                "base_ms": retry.base_ms,
                "cap_ms": retry.cap_ms,
            },
        },
    });
    let mut builder = surefoot_bridge::builder(&api, &settings.to_string())?
        .on_event(|happened| event(event_json(happened).parse().unwrap_or_default()));
    if let Some(credential) = given.credential.map(credential).transpose()?.flatten() {
        builder = builder.credential(credential);
    }
    Ok(builder.build()?.into())
}

pub fn credential(given: Credential) -> Answer<Option<surefoot_bridge::Credential>> {
    let token = surefoot_bridge::Credential::token;
    let record = |id, secret, url: Option<String>| {
        json!({ "client_id": id, "client_secret": secret, "token_url": url }).to_string()
    };
    Ok(Some(match given {
        Credential::None {} => return Ok(None),
        Credential::Bearer { token: text } => token(text),
        Credential::Callback { tokens } => callback(tokens),
        Credential::Oauth { client_id, client_secret, token_url, dpop } => {
            let dpop = dpop.then(Dpop::generate).transpose()?;
            oauth(&record(client_id, client_secret, token_url), None, None, dpop)?
        }
        Credential::Exchange { client_id, client_secret, subject_token, actor_token } => {
            let (subject, actor) = (token(subject_token), token(actor_token));
            oauth(&record(client_id, client_secret, None), Some(subject), Some(actor), None)?
        }
    }))
}
