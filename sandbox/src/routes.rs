//! What each listener serves: the paths that establish a session, then the API or the controls.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{Uri, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde_json::{Value, json};
use surefoot_contract::{EnvelopeField, SecurityScheme};

use crate::api::{Api, Operation};
use crate::middleware::{self, set_header};
use crate::problem::Problem;
use crate::service::put;
use crate::shared::{Region, Shared};
use crate::signing::{self, Signer};
use crate::{Promise, controls, cors, identity};

const DOCUMENT_PATH: &str = "/openapi.yaml";
const TOKEN_PATH: &str = "/oauth/token";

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

/// The paths of the API's token endpoints, the likeliest first.
pub fn token_paths(api: &Api) -> Vec<String> {
    let declared = api.security.values().filter_map(|scheme| match scheme {
        SecurityScheme::Bearer { token_url: Some(url) } if url.contains("://") => {
            Some(url.parse::<Uri>().ok()?.path().to_owned())
        }
        SecurityScheme::Bearer { token_url } => {
            Some(format!("/{}", token_url.as_ref()?.split('?').next()?.trim_start_matches('/')))
        }
        _ => None,
    });
    let mut paths: Vec<_> = declared.filter(|path| is_literal(path)).collect();
    let is_taken = api.operations.iter().any(|operation| operation.path == TOKEN_PATH);
    paths.push(if is_taken { format!("/surefoot{TOKEN_PATH}") } else { TOKEN_PATH.into() });
    paths
}

fn is_literal(path: &str) -> bool {
    path.starts_with('/') && !path.contains(['{', '}'])
}

/// The paths that establish a session, which are outside the middleware.
fn session(shared: &Shared) -> Router<Site> {
    let discovery = get(async |State(site): State<Site>| Json(site.discovery()));
    let discovery = shared.api.discovery_path().map(|path| (path.to_owned(), discovery));
    let document = shared.service.document("", &shared.conditions());
    let document = document.map(|_| (DOCUMENT_PATH.to_owned(), get(serve_document)));
    let tokens = token_paths(&shared.api).into_iter();
    let tokens = tokens.map(|path| (path, post(identity::token_endpoint)));
    let routes: BTreeMap<_, _> = tokens.chain(document).chain(discovery).collect();
    let routes = routes.into_iter().filter(|(path, _)| is_literal(path));
    routes.fold(Router::new().without_v07_checks(), |all, (path, route)| all.route(&path, route))
}

pub fn router(shared: &Arc<Shared>, region: Option<Region>) -> Router {
    let site = Site { shared: shared.clone(), region };
    let session = session(shared);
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
        .method_not_allowed_fallback(async |State(site): State<Site>, Extension(id)| {
            Problem::new("method_not_allowed", "This path does not take this method.")
                .respond(&site.shared, &id)
        })
        .layer(from_fn_with_state(site.clone(), ingress))
        .layer(from_fn_with_state(cors::exposed(&shared.api), cors::allow))
        .with_state(site)
}

impl Site {
    /// A region names itself, so that a client sent straight to it stays there.
    pub fn discovery(&self) -> Value {
        let region = self.shared.home(self.region);
        let other = region.other();
        let facts = json!({
            "endpoint": self.shared.endpoint(region),
            "region": region.name(),
            "session_ttl_seconds": self.shared.conditions().session_ttl_seconds,
            "alternates": [{ "region": other.name(), "endpoint": self.shared.endpoint(other) }],
        });
        let mut reply = json!({});
        if let Some(discovery) = &self.shared.api.contract.discovery {
            put(&mut reply, &discovery.at, facts);
        }
        reply
    }

    /// Where clients are told that this listener is.
    pub fn endpoint(&self) -> String {
        self.region.map_or_else(|| self.shared.front_door.clone(), |at| self.shared.endpoint(at))
    }
}

/// Gives every response its request id and its region.
async fn ingress(State(site): State<Site>, mut request: Request, next: Next) -> Response {
    let Shared { api, .. } = &*site.shared;
    let name = api.header(EnvelopeField::RequestId);
    let given = name.and_then(|name| request.headers().get(name)?.to_str().ok());
    let id = given.filter(|id| middleware::is_request_id(id));
    let id = id.map_or_else(|| signing::random_id("req"), str::to_owned);
    request.extensions_mut().insert(RequestId(id.clone()));
    let mut response = next.run(request).await;
    let operation = response.extensions_mut().remove::<Arc<Operation>>();
    let breaks = |promise| site.shared.conditions().breaks(promise, operation.as_deref());
    if let Some(name) = name.filter(|_| !breaks(Promise::RequestId)) {
        set_header(&mut response, name, &id);
    }
    if let Some((name, region)) = api.header(EnvelopeField::Region).zip(site.region) {
        let region = if breaks(Promise::Region) { region.other() } else { region };
        set_header(&mut response, name, region.name());
    }
    let no_store = header::HeaderValue::from_static("no-store");
    response.headers_mut().entry(header::CACHE_CONTROL).or_insert(no_store);
    response
}

async fn serve_document(State(site): State<Site>) -> impl IntoResponse {
    let text = site.shared.service.document(&site.endpoint(), &site.shared.conditions());
    ([(header::CONTENT_TYPE, "application/yaml")], text.unwrap_or_default())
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
    let problem = site.shared.service.route(&head.method, &head.uri).err().unwrap_or_else(|| {
        let endpoint = site.shared.endpoint(site.shared.home(None));
        let detail =
            format!("This address is for discovery. Send the request to {endpoint}{path}.");
        Problem::new("wrong_region", detail).with("endpoint", endpoint)
    });
    problem.respond(&site.shared, &id)
}
