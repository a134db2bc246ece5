//! Whether a read is refused to a caller who should not have it.

use serde_json::json;
use surefoot::Options;
use surefoot::contract::EnvelopeField;

use crate::exchange::Caller;
use crate::findings::{broken, held};
use crate::gate::Manner;
use crate::mend::Mend;
use crate::operation::Operation;
use crate::session::{Call, Session};
use crate::{check, random};

/// `call` succeeds as it is.
pub async fn authentication(session: &Session<'_>, operation: Operation<'_>, call: &Call<'_>) {
    let Some(ways) = &operation.descriptor.security else { return };
    if ways.is_empty() || ways.iter().any(|way| way.is_empty()) {
        return;
    }
    let probe = async {
        let settings = &session.plan.settings;
        if settings.network.client_certificate.is_some() || settings.base_url.contains('?') {
            return Err(
                "The client's certificate, or the base URL's query, may be a credential.".into()
            );
        }
        let reply =
            session.send(&call.clone().by(Caller::Anonymous).in_manner(Manner::Streaming)).await?;
        match reply.status {
            401 | 403 | 404 => Ok(held("A request with no credential was refused.", [&reply])),
            200..300 => {
                let ways: Vec<_> = ways.iter().cloned().chain([Default::default()]).collect();
                let mend = Mend::update(&operation.advice.target, &json!({ "security": ways }));
                let evidence =
                    "The document requires a credential, but a request with none was served.";
                Ok(broken(evidence, [&reply])
                    .mended_by(mend.only_if("anyone is meant to read this")))
            }
            _ => Err(session.refused(&reply)),
        }
    };
    session.check(operation, check::AUTHENTICATION, probe).await;
}

pub async fn tenant(session: &Session<'_>, call: &Call<'_>) {
    let Some(header) =
        session.contract().header(EnvelopeField::Tenant).filter(|_| session.is_standard())
    else {
        return;
    };
    let probe = async {
        let given = &session.plan.settings.credentials.headers;
        if given.iter().any(|(name, _)| name.eq_ignore_ascii_case(header)) {
            return Err(
                format!("`{header}` is given for every request, so no other was tried.").into()
            );
        }
        let call = call.clone().with_options(Options::new().tenant(random::mark()));
        let reply = session.send(&call.in_manner(Manner::Streaming)).await?;
        match reply.status {
            400 | 401 | 403 | 404 | 422 => {
                Ok(held("A request for a made-up tenant was refused.", [&reply]))
            }
            200..300 => {
                Ok(broken(format!("A request with a made-up `{header}` was served."), [&reply])
                    .mended_by(
                        Mend::at_root(json!({ "envelope": { "tenant": false } }))
                            .only_if("the server never chooses a tenant by this header"),
                    ))
            }
            _ => Err(session.refused(&reply)),
        }
    };
    session.check(None, check::TENANT, probe).await;
}
