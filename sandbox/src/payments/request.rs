//! Finds a request's operation, and checks its path, query and body against the document.

use axum::http::Method;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};
use tempfile::TempPath;

use super::document::{API, INPUTS, Input, Parameter};
use super::schema::Schema;
use crate::api::Operation;
use crate::middleware::body;
use crate::problem::Problem;
use crate::service::{Incoming, Payload};

pub fn route(method: &Method, path: &str) -> Result<usize, Problem> {
    let Some(first) = API.operations.iter().find(|known| bind(known, path).is_some()) else {
        return Err(Problem::new("not_found", "No operation has this path. See /openapi.yaml."));
    };
    let siblings = || API.operations.iter().filter(|known| known.path == first.path);
    let found = siblings().find(|known| known.method == method.as_str());
    found.map(|operation| operation.index).ok_or_else(|| {
        Problem::method_not_allowed(&siblings().map(|known| &known.method).collect::<Vec<_>>())
    })
}

/// The path's parameters, if it is this operation's.
fn bind(operation: &Operation, path: &str) -> Option<Map<String, Value>> {
    let mut given = path.split('/');
    let mut parameters = Map::new();
    for expected in operation.path.split('/') {
        let segment = given.next()?;
        match expected.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
            Some(name) if !segment.is_empty() => {
                let value = percent_decode_str(segment).decode_utf8_lossy();
                parameters.insert(name.into(), value.into());
            }
            None if segment == expected => {}
            _ => return None,
        }
    }
    given.next().is_none().then_some(parameters)
}

pub async fn read(mut request: Incoming<'_>) -> Result<Payload, Problem> {
    let (operation, uri) = (request.operation, &request.head.uri);
    let input = &INPUTS[operation.index];
    let mut parameters = bind(operation, uri.path()).unwrap_or_default();
    read_query(operation, input, uri.query().unwrap_or_default(), &mut parameters)?;
    parameters.extend(request.last_event_id()?.map(|id| ("after".into(), id.into())));
    let (body, upload) = match input.body {
        Some((media_type, schema)) => read_body(&mut request, media_type, schema).await?,
        None => (Value::Null, None),
    };

    // Before the schemas, so that asking for too much has its own error.
    let estimate = operation.estimate(items(operation, &parameters, &body))?;
    for &Parameter { name, schema, required } in &input.query {
        match parameters.get(name) {
            Some(value) => schema.check(value, name)?,
            None if required => return Err(Problem::invalid(name, "is required")),
            None => parameters.extend(schema.default().map(|value| (name.into(), value))),
        }
    }
    if let Some((_, schema)) = input.body {
        schema.check(&body, "")?;
    }
    Ok(Payload { parameters, body, upload, estimate, ..Payload::default() })
}

fn read_query(
    operation: &Operation,
    input: &Input,
    query: &str,
    parameters: &mut Map<String, Value>,
) -> Result<(), Problem> {
    for (name, text) in form_urlencoded::parse(query.as_bytes()) {
        let Some(known) = input.query.iter().find(|known| known.name == name) else {
            let rule = format!("is not a parameter of {}", operation.name);
            return Err(Problem::invalid(&name, rule));
        };
        if parameters.insert(name.to_string(), known.schema.parse(&text)).is_some() {
            return Err(Problem::invalid(&name, "must be sent once"));
        }
    }
    Ok(())
}

async fn read_body(
    request: &mut Incoming<'_>,
    media_type: &str,
    schema: Schema,
) -> Result<(Value, Option<TempPath>), Problem> {
    let content_type = request.header("Content-Type")?.unwrap_or_default();
    let essence = content_type.split(';').next().unwrap_or_default().trim();
    let encoded = request.header("Content-Encoding")?.is_some_and(|it| it != "identity");
    if encoded || !essence.eq_ignore_ascii_case(media_type) {
        let detail = format!("Send the body uncompressed, with `Content-Type: {media_type}`.");
        return Err(Problem::new("unsupported_media_type", detail).with("expected", media_type));
    }
    if media_type == "application/json" {
        let bytes = body::collect(request.chunks(API.limits.max_body_bytes)?).await?;
        let value = serde_json::from_slice(&bytes);
        let value = value.map_err(|why| Problem::invalid("", format!("is not JSON: {why}")))?;
        return Ok((value, None));
    }
    let shared = &request.site.shared;
    let chunks = request.chunks(API.limits.max_upload_bytes)?;
    if schema.is_binary() {
        let (description, path) = body::spool(&shared.store, chunks).await?;
        return Ok((json!({ "file": description }), Some(path)));
    }
    let is_file = |name: &str| schema.property(name).is_some_and(Schema::is_binary);
    body::form(shared, is_file, content_type, chunks).await
}

fn items(operation: &Operation, parameters: &Map<String, Value>, body: &Value) -> u64 {
    match (operation.server.default_page, &operation.batch) {
        (Some(default), _) => parameters.get("limit").and_then(Value::as_u64).unwrap_or(default),
        (_, Some(batch)) => {
            body.pointer(batch.items.as_str()).and_then(Value::as_array).map_or(0, Vec::len) as u64
        }
        _ => 0,
    }
}
