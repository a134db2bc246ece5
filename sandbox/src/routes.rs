//! What each listener serves: the paths that establish a session, then the API or the controls.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header;
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde_json::{Value, json};
use surefoot_contract::EnvelopeField;

use crate::document::API;
use crate::middleware::{self, set_header};
use crate::problem::Problem;
use crate::shared::{Region, Shared};
use crate::signing::{self, Signer};
use crate::{controls, cors, document, identity};

pub const TOKEN_PATH: &str = "/oauth/token";

/// The listener that a request arrived at.
#[derive(Clone)]
pub struct Site {
    pub shared: Arc<Shared>,
    /// None at the front door.
    pub region: Option<Region>,
}

/// The caller's id for a request, or one made at ingress.
#[derive(Clone)]
pub struct RequestId(pub String);

pub fn control_path(signer: &Signer) -> String {
    format!("/control/{}", signer.derive("control"))
}

pub fn router(shared: &Arc<Shared>, region: Option<Region>) -> Router {
    let site = Site { shared: shared.clone(), region };
    let session = Router::new()
        .route("/discovery", get(async |State(site): State<Site>| Json(site.discovery())))
        .route("/openapi.yaml", get(serve_document))
        .route(TOKEN_PATH, post(identity::token_endpoint));
    let router = match region {
        Some(region) => {
            session.fallback(move |State(site): State<Site>, Extension(id), request| {
                middleware::serve(site, region, id, request)
            })
        }
        None => {
            session.nest(&control_path(&shared.signer), controls::router()).fallback(not_a_region)
        }
    };
    router
        .method_not_allowed_fallback(async |Extension(id): Extension<RequestId>| {
            Problem::new("method_not_allowed", "This path does not take this method.").respond(&id)
        })
        .layer(from_fn_with_state(site.clone(), ingress))
        .layer(from_fn(cors::allow))
        .with_state(site)
}

impl Site {
    /// A region names itself, so that a client sent straight to it stays there.
    pub fn discovery(&self) -> Value {
        let region = self.shared.home(self.region);
        let other = region.other();
        json!({
            "endpoint": self.shared.endpoint(region),
            "region": region.name(),
            "session_ttl_seconds": self.shared.conditions().session_ttl_seconds,
            "alternates": [{ "region": other.name(), "endpoint": self.shared.endpoint(other) }],
        })
    }

    /// Where clients are told that this listener is.
    pub fn endpoint(&self) -> String {
        self.region.map_or_else(|| self.shared.info.url.clone(), |at| self.shared.endpoint(at))
    }
}

/// Gives every response its request id and its region.
async fn ingress(State(site): State<Site>, mut request: Request, next: Next) -> Response {
    let name = API.header(EnvelopeField::RequestId);
    let given = request.headers().get(name).and_then(|id| id.to_str().ok());
    let id = given.filter(|id| middleware::is_request_id(id));
    let id = id.map_or_else(|| signing::random_id("req"), str::to_owned);
    request.extensions_mut().insert(RequestId(id.clone()));
    let mut response = next.run(request).await;
    set_header(&mut response, name, &id);
    if let Some(region) = site.region {
        set_header(&mut response, API.header(EnvelopeField::Region), region.name());
    }
    let no_store = header::HeaderValue::from_static("no-store");
    response.headers_mut().entry(header::CACHE_CONTROL).or_insert(no_store);
    response
}

async fn serve_document(State(site): State<Site>) -> impl IntoResponse {
    let text = document::as_served(&site.endpoint(), site.shared.conditions().state_tokens);
    ([(header::CONTENT_TYPE, "application/yaml")], text)
}

/// The front door never serves a region's requests, even the home region's.
async fn not_a_region(
    State(site): State<Site>,
    Extension(id): Extension<RequestId>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    middleware::discard(body.into_data_stream());
    let path = head.uri.path();
    let problem = API.route(&head.method, path).err().unwrap_or_else(|| {
        let endpoint = site.shared.endpoint(site.shared.home(None));
        let detail =
            format!("This address is for discovery. Send the request to {endpoint}{path}.");
        Problem::new("wrong_region", detail).with("endpoint", endpoint)
    });
    problem.respond(&id)
}
