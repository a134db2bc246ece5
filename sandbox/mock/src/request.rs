//! Finds a request's operation, reads the request, and checks it against the document.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{TryStreamExt, stream};
use http::{Method, Uri};
use serde_json::{Map, Value, json};
use surefoot_contract::{KeyLocation, Location, SecurityScheme, Slot};
use surefoot_sandbox::Promise;
use surefoot_sandbox::server::{Incoming, Operation, Payload, Problem};
use surefoot_schema::{Endpoint, Format, Misfit, NoRoute, Part, Received, Request};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::plan::Plan;
use crate::values::number;

/// The most bytes of bodies that are held at once. Past it, requests are shed.
pub const BODY_BUDGET: usize = 128 << 20;
/// A body that is parsed counts this many times its size.
const PARSED_GROWTH: usize = 8;
/// The query parameter in the mock's own links, which lead to further pages or follow a redirect.
pub const LINK_PARAMETER: &str = "surefoot_page";
/// What a payload has besides the document's parameters.
pub const LAST_EVENT: &str = "header.last-event-id";
pub const FILES: &str = "body.files";
const DIGEST: &str = "body.digest";
const DEFAULT_PAGE: u64 = 10;
/// A page that is asked to be longer is cut short.
const MAX_PAGE: u64 = 1000;

impl Plan {
    /// The operation, and the target without any path of the document's server.
    pub fn route<'u>(&self, method: &Method, uri: &'u Uri) -> Result<(usize, &'u str), Problem> {
        let whole = uri.path_and_query().map_or("/", |target| target.as_str());
        let bases = self.spec.model.servers.iter().filter_map(|server| {
            let base = server.default_url().parse::<Uri>().ok()?;
            whole.strip_prefix(base.path().trim_end_matches('/')).filter(|it| it.starts_with('/'))
        });
        let mut problem = Problem::new("not_found", "No operation has this path.");
        for target in [whole].into_iter().chain(bases) {
            match self.spec.route(method.as_str(), target) {
                Ok(found) => {
                    return Ok((
                        self.spec.endpoints().partition_point(|it| it.id() < found.id()),
                        target,
                    ));
                }
                Err(NoRoute::Method(allowed)) => problem = Problem::method_not_allowed(&allowed),
                Err(NoRoute::Path) => {}
            }
        }
        Err(problem)
    }

    pub async fn read(
        &self,
        mut request: Incoming<'_>,
        budget: &Arc<Semaphore>,
    ) -> Result<Payload, Problem> {
        let (operation, head) = (request.operation, request.head);
        let endpoint = self.endpoint(operation.index);
        let (_, target) = self.route(&head.method, &head.uri)?;
        let content_type = request.header("Content-Type")?.unwrap_or_default();
        let (bytes, reservation) = self.body(&mut request, content_type, budget).await?;
        let sent = Request { target, headers: &head.headers, body: &bytes };
        let Received { parameters, body, mut misfits } =
            tokio::task::block_in_place(|| self.spec.read_request(endpoint, &sent));

        let mut payload = Payload {
            url: format!(
                "{}{}",
                request.origin(),
                head.uri.path_and_query().map_or("", |it| it.as_str())
            ),
            accept: request.header("Accept").ok().flatten().unwrap_or_default().to_lowercase(),
            body: body.unwrap_or_default(),
            reservation,
            ..Payload::default()
        };
        for (location, name, value) in parameters {
            self.add_parameter(operation, &mut payload, location, &name, value);
        }
        let mut query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        let link = query.find(|(name, _)| name == LINK_PARAMETER);
        payload.parameters.extend(link.map(|(name, page)| (name.into(), page.into())));
        payload
            .parameters
            .extend(request.last_event_id()?.map(|id| (LAST_EVENT.into(), id.into())));

        // Before the schemas, so that asking for too much has its own error.
        payload.estimate = self.estimate(&request, &payload, &mut misfits)?;
        if let Some(first) = misfits.first() {
            return Err(refusal(first, &misfits));
        }
        if let Some(problem) = preferred_error(&request, endpoint)? {
            return Err(problem);
        }
        if request.breaks(Promise::KeyOrder) {
            payload.parameters.insert(DIGEST.into(), digest(&bytes).into());
        }
        let files = files(content_type, bytes, &payload.body).await;
        if let Some((_, first)) = files.first() {
            // What the files hold is part of the request, to be compared under its key.
            let described = files.iter().map(|(name, bytes)| {
                json!({ "filename": name, "size": bytes.len(), "sha256": digest(bytes) })
            });
            payload.parameters.insert(FILES.into(), described.collect());
            payload.upload = Some(request.spool(first.clone()).await?);
        }
        Ok(payload)
    }

    async fn body(
        &self,
        request: &mut Incoming<'_>,
        content_type: &str,
        budget: &Arc<Semaphore>,
    ) -> Result<(Bytes, Option<OwnedSemaphorePermit>), Problem> {
        let (bodies, limits) = (&self.endpoint(request.operation.index).bodies, &self.api.limits);
        if bodies.is_empty() {
            return Ok(Default::default());
        }
        if request.header("Content-Encoding")?.is_some_and(|coding| coding != "identity") {
            return Err(Problem::new("unsupported_media_type", "Send the body uncompressed."));
        }
        let is_parsed = |format| matches!(format, Format::Json | Format::Form | Format::Text);
        let is_upload = !is_parsed(surefoot_generator::spec::format_of(content_type))
            && bodies.iter().any(|body| !is_parsed(body.format));
        let limit = if is_upload { limits.max_upload_bytes } else { limits.max_body_bytes };
        let reserve = |bytes: usize| {
            let permits =
                budget.clone().try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX));
            let detail = "Too many large bodies are in flight.";
            permits.map_err(|_| Problem::new("overloaded", detail).retry_after(1))
        };
        let (mut chunks, mut bytes, mut held) =
            (pin!(request.chunks(limit)?), Vec::new(), reserve(0)?);
        while let Some(chunk) = chunks.try_next().await? {
            held.merge(reserve(chunk.len() * if is_upload { 1 } else { PARSED_GROWTH })?);
            bytes.extend_from_slice(&chunk);
        }
        Ok((bytes.into(), Some(held)))
    }

    /// Leaves out credentials, the key and the envelope, which may differ between attempts.
    fn add_parameter(
        &self,
        operation: &Operation,
        payload: &mut Payload,
        location: Location,
        name: &str,
        value: Value,
    ) {
        let is_credential = self.api.security.values().any(|scheme| {
            matches!(scheme, SecurityScheme::ApiKey { location: KeyLocation::Query, name: own } if own == name)
        });
        let listed =
            operation.parameters.iter().find(|it| it.location == location && it.name == name);
        let key = match location {
            Location::Path => name.to_owned(),
            Location::Query | Location::Querystring if is_credential => return,
            Location::Query | Location::Querystring => query_key(operation, name),
            _ if listed.is_none() => return,
            Location::Header => format!("header.{}", name.to_lowercase()),
            Location::Cookie => format!("cookie.{name}"),
        };
        if listed.is_some_and(|it| it.sensitive)
            || matches!(location, Location::Header | Location::Cookie)
        {
            payload.secrets.push(key.clone());
        }
        payload.parameters.insert(key, value);
    }

    fn estimate(
        &self,
        request: &Incoming,
        payload: &Payload,
        misfits: &mut Vec<Misfit>,
    ) -> Result<u64, Problem> {
        let operation = request.operation;
        if let Some(batch) = &operation.batch {
            let items = payload.body.pointer(batch.items.as_str()).and_then(Value::as_array);
            return operation.estimate(items.map_or(0, Vec::len) as u64);
        }
        let size = self.asked_size(operation, payload);
        match (operation.server.max_page, size, &self.routes[operation.index].size) {
            (Some(most), Some(size), Some((slot, _))) if size > most => {
                if !request.breaks(Promise::PageLimit) {
                    let detail = format!("Ask for at most {most} items.");
                    return Err(Problem::new("request_too_large", detail).with("limit", most));
                }
                misfits.retain(|misfit| match (slot, &misfit.part) {
                    (Slot::Body(pointer), Part::Body) => misfit.pointer != pointer.as_str(),
                    (Slot::Query(size), Part::Parameter(_, name)) => size != name,
                    _ => true,
                });
                operation.estimate(most)
            }
            _ if operation.paging.is_some() => {
                operation.estimate(self.page_size(operation, payload))
            }
            _ => operation.estimate(0),
        }
    }

    fn asked_size(&self, operation: &Operation, payload: &Payload) -> Option<u64> {
        let (slot, _) = self.routes[operation.index].size.as_ref()?;
        number(given(operation, payload, slot)?).filter(|size| *size > 0)
    }

    pub fn page_size(&self, operation: &Operation, payload: &Payload) -> u64 {
        let schema = self.routes[operation.index].size.as_ref().map(|(_, schema)| *schema);
        let default = schema.and_then(|schema| {
            let ids = [schema, self.spec.resolve(schema)];
            ids.into_iter().find_map(|id| number(self.spec[id].default.as_ref()?))
        });
        let size =
            self.asked_size(operation, payload).or(operation.server.default_page).or(default);
        let usual = if operation.paging.is_some() { DEFAULT_PAGE } else { MAX_PAGE };
        let usual = usual.min(operation.server.max_page.unwrap_or(usual)).max(1);
        size.filter(|size| *size > 0).unwrap_or(usual).min(MAX_PAGE)
    }
}

/// A query parameter goes by its name in a payload, unless the path has one of that name.
fn query_key(operation: &Operation, name: &str) -> String {
    let is_taken =
        operation.path.split('?').next().is_some_and(|it| it.contains(&format!("{{{name}}}")));
    if is_taken { format!("query.{name}") } else { name.into() }
}

/// What a request has in one of its places. Null and empty text count as nothing.
pub fn given<'p>(operation: &Operation, payload: &'p Payload, slot: &Slot) -> Option<&'p Value> {
    let value = match slot {
        Slot::Query(name) => payload.parameters.get(&query_key(operation, name)),
        Slot::Header(name) => payload.parameters.get(&format!("header.{}", name.to_lowercase())),
        Slot::Body(pointer) => payload.body.pointer(pointer.as_str()),
    };
    value.filter(|value| !value.is_null() && *value != "")
}

/// The path's and the query's parameters, which an object may have as members too.
pub fn named_parameters(payload: &Payload) -> Map<String, Value> {
    let named = payload.parameters.iter().filter(|(name, _)| !name.contains('.'));
    named.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn refusal(first: &Misfit, all: &[Misfit]) -> Problem {
    const MAX_LISTED: usize = 10;
    let (code, field) = match &first.part {
        Part::MediaType => ("unsupported_media_type", "Content-Type"),
        Part::Parameter(_, name) => ("invalid_request", name.as_str()),
        _ => ("invalid_request", first.pointer.as_str()),
    };
    let listed: Vec<_> = all.iter().take(MAX_LISTED).map(Misfit::to_string).collect();
    let detail = format!("The request does not fit the document: {}.", listed.join("; "));
    Problem::new(code, detail).with("field", field)
}

/// The error that `Prefer: code=404` asks for.
fn preferred_error(request: &Incoming, endpoint: &Endpoint) -> Result<Option<Problem>, Problem> {
    let lines = request.head.headers.get_all("prefer").iter().filter_map(|it| it.to_str().ok());
    let mut preferences = lines.flat_map(|line| line.split([',', ';']));
    let Some(asked) = preferences.find_map(|it| it.trim().strip_prefix("code=")) else {
        return Ok(None);
    };
    let status = asked.trim_matches('"').parse().ok().filter(|it| endpoint.reply(*it).is_some());
    let mut problem = match status {
        Some(status) if status == request.operation.status => return Ok(None),
        Some(429) => Problem::new("quota_exceeded", PREFERRED).retry_after(1),
        Some(400..=599) => Problem::new("preferred_error", PREFERRED),
        _ => {
            return Err(Problem::invalid(
                "Prefer",
                "must name an error status that the operation declares",
            ));
        }
    };
    problem.status = status;
    Ok(Some(problem))
}

const PREFERRED: &str = "The request asked for this error in `Prefer`.";

/// The files of a form, or the whole of a body that has no value.
async fn files(content_type: &str, bytes: Bytes, value: &Value) -> Vec<(Option<String>, Bytes)> {
    let Ok(boundary) = multer::parse_boundary(content_type) else {
        return Vec::from_iter((value.is_null() && !bytes.is_empty()).then_some((None, bytes)));
    };
    let mut parts = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(bytes)]), boundary);
    let mut files = Vec::new();
    // The form has been checked, so its parts can be read.
    while let Ok(Some(part)) = parts.next_field().await {
        if let Some(name) = part.file_name().map(str::to_owned) {
            files.push((Some(name), part.bytes().await.unwrap_or_default()));
        }
    }
    files
}

fn digest(bytes: &[u8]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
