//! The controls over HTTP.

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Extension, Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::problem::{Failure, Problem};
use crate::routes::{RequestId, Site};
use crate::{Controls, Error, middleware, payments};

pub fn router() -> Router<Site> {
    Router::new().route("/", any(serve)).route("/{*control}", any(serve))
}

async fn serve(
    State(site): State<Site>,
    Extension(id): Extension<RequestId>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let answer = async {
        let body = middleware::read_small_body(&site.shared.api, &head.headers, body).await?;
        let controls = Controls(site.shared.clone());
        let act = move || dispatch(&controls, head.method.as_str(), head.uri.path(), &body);
        tokio::task::spawn_blocking(act).await.map_err(Problem::internal)?
    };
    match answer.await {
        Ok(Value::Null) => StatusCode::NO_CONTENT.into_response(),
        Ok(value) => Json(value).into_response(),
        // The controls are the same whatever API is served, and so are their errors.
        Err(problem) => Failure::new(&payments::API, None, &problem, &id.0).reply().into_response(),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Seed {
    count: u64,
}

fn dispatch(controls: &Controls, method: &str, path: &str, body: &[u8]) -> Result<Value, Problem> {
    let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    Ok(match (method, segments.as_slice()) {
        ("GET", []) => json!(controls.info()),
        ("GET", ["conditions"]) => json!(controls.conditions()),
        ("PATCH", ["conditions"]) => {
            let patch = serde_json::from_slice(body).map_err(unreadable)?;
            controls.try_configure(|now| now.patch(&controls.0.api, patch).map_err(unreadable))?;
            json!(controls.conditions())
        }
        ("GET", ["ledger"]) => json!(controls.ledger()?),
        ("GET", ["requests"]) => json!(controls.requests()?),
        ("POST", ["regions", name, "stop"]) => controls.stop_region(name)?.into(),
        ("POST", ["regions", name, "restore"]) => controls.restore_region(name)?.into(),
        ("POST", ["regions", name, "seed"]) => {
            let Seed { count } = serde_json::from_slice(body).map_err(unreadable)?;
            controls.seed_payments(name, count)?.into()
        }
        ("POST", ["roll-period"]) => controls.roll_period()?.into(),
        ("POST", ["expire-keys"]) => controls.expire_keys()?.into(),
        ("POST", ["expire-changes"]) => controls.expire_changes()?.into(),
        ("POST", ["revoke-tokens"]) => controls.revoke_tokens()?.into(),
        ("POST", ["rotate-nonce"]) => {
            controls.rotate_nonce();
            Value::Null
        }
        _ => return Err(Problem::new("not_found", format!("No control is `{method} {path}`."))),
    })
}

fn unreadable(error: serde_json::Error) -> Error {
    Error::Invalid(format!("cannot use the body: {error}"))
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => Self::new("invalid_request", message),
            other => Self::internal(other),
        }
    }
}
