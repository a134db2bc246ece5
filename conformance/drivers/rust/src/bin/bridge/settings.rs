//! The protocol's options, as the bridge's records.

use serde_json::{Value, json};
use surefoot_bridge::core::auth::Dpop;
use surefoot_bridge::{Client, event_json, oauth};
use surefoot_conformance::protocol::{ClientOptions, Credential};
use surefoot_drivers::convert::{Answer, callback};
use surefoot_drivers::event;

use crate::calls::MODEL;

pub fn client(mut given: ClientOptions) -> Answer<Client> {
    let api = match given.contract.take() {
        None => json!(MODEL.api).to_string(),
        Some(Value::String(profile)) => profile,
        Some(whole) => whole.to_string(),
    };
    let (mut retry, secret) = (given.retry.take().unwrap_or_default(), given.credential.take());
    let mut settings = json!({
        "name": MODEL.package.name,
        "version": MODEL.package.version,
        "base_url": given.base_url.take(),
        "journal": given.journal.take(),
        "budget": { "reserve": retry.budget_reserve.take(), "window_ms": retry.budget_window_ms.take() },
        "network": { "root_certificates": given.root_certificate.take().as_slice() },
    });
    // What is left has the bridge's own names.
    settings["options"] = json!(ClientOptions { retry: Some(retry), ..given });
    let mut builder = surefoot_bridge::builder(&api, &settings.to_string())?
        .on_event(|happened| event(event_json(happened).parse().unwrap_or_default()));
    if let Some(credential) = secret.map(credential).transpose()?.flatten() {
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
