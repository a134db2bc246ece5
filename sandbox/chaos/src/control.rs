//! The one path that the proxy answers itself, so that another process can read and steer it.

use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;

use crate::connection::{Reply, json, problem};
use crate::plan::Plan;

/// `GET` here answers the [`Counts`](crate::Counts) as JSON, and `PUT` replaces the
/// [`Faults`](crate::Faults). Neither is counted or forwarded.
pub const CONTROL_PATH: &str = "/__chaos";

const MAX_BODY: usize = 4096;

pub(crate) async fn answer(request: Request<Incoming>, plan: &Plan) -> Reply {
    if request.method() == Method::PUT {
        if let Err(error) = replace_faults(request.into_body(), plan).await {
            return problem(StatusCode::BAD_REQUEST, &error.to_string());
        }
    } else if request.method() != Method::GET {
        return problem(StatusCode::METHOD_NOT_ALLOWED, "GET the counts, or PUT new rates");
    }
    json(StatusCode::OK, "application/json", &serde_json::json!(plan.counts()))
}

async fn replace_faults(
    body: Incoming,
    plan: &Plan,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let body = Limited::new(body, MAX_BODY).collect().await?.to_bytes();
    Ok(plan.set_faults(serde_json::from_slice(&body)?)?)
}
