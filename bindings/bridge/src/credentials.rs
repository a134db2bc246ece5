//! OAuth, from its record. The other credentials have constructors in the core that cross as they are.

use std::collections::BTreeMap;

use surefoot::auth::{Dpop, OAuth};
use surefoot::contract::record;
use surefoot::{Credential, Error};

use crate::options::Given;
use crate::record::{self, invalid};

struct Record {
    client_id: Option<String>,
    client_secret: Option<String>,
    token_url: Option<String>,
    scope: Option<String>,
    audience: Option<String>,
    resource: Option<String>,
    /// Further fields of the token request.
    parameters: Option<BTreeMap<String, String>>,
    secret_in_body: Option<bool>,
}

record! {
    Record;
    required:;
    optional: client_id, client_secret, token_url, scope, audience, resource, parameters,
        secret_in_body;
    others: Refused;
}

/// The client-credentials grant or, with a `subject`, token exchange.
pub fn oauth(
    settings: &str,
    subject: Option<Credential>,
    actor: Option<Credential>,
    dpop: Option<Dpop>,
) -> Result<Credential, Error> {
    let record: Record = record::read(settings, "OAuth settings")?;
    let mut oauth = match (subject, record.client_id, record.client_secret) {
        (None, Some(id), Some(secret)) => OAuth::client_credentials(id, secret),
        (Some(subject), Some(id), Some(secret)) => {
            OAuth::token_exchange(subject).client(id, secret)
        }
        (Some(subject), None, None) => OAuth::token_exchange(subject),
        _ => return Err(invalid("give both the OAuth client's id and its secret")),
    };
    for (name, value) in record.parameters.unwrap_or_default() {
        oauth = oauth.parameter(name, value);
    }
    Ok(oauth
        .given(actor, OAuth::actor)
        .given(record.token_url, OAuth::token_url)
        .given(record.scope, OAuth::scope)
        .given(record.audience, OAuth::audience)
        .given(record.resource, OAuth::resource)
        .given(record.secret_in_body, OAuth::secret_in_body)
        .given(dpop, OAuth::dpop)
        .into())
}
