//! Turns a request's path, query and body into one checked JSON object.

use axum::body::BodyDataStream;
use axum::http::request::Parts;
use serde_json::{Map, Value, json};
use tempfile::TempPath;

use super::{body, envelope};
use crate::document::{API, Operation, Parameter, Schema};
use crate::problem::Problem;
use crate::signing::sha256;
use crate::store::Store;

pub struct Payload {
    pub value: Value,
    pub upload: Option<TempPath>,
    /// The work that it is expected to take.
    pub estimate: u64,
}

pub async fn read(
    store: &Store,
    operation: &Operation,
    mut fields: Map<String, Value>,
    head: &Parts,
    stream: &mut BodyDataStream,
) -> Result<Payload, Problem> {
    read_query(operation, head.uri.query().unwrap_or_default(), &mut fields)?;
    if operation.stream.as_ref().is_some_and(|stream| stream.resume)
        && let Some(id) = envelope::single(&head.headers, envelope::LAST_EVENT_ID)?
        && !id.is_empty()
    {
        fields.insert("after".into(), id.into());
    }
    let (body, upload) = match operation.body {
        Some((media_type, schema)) => read_body(store, media_type, schema, head, stream).await?,
        None => (Value::Null, None),
    };

    // Before the schemas, so that asking for too much has its own error.
    let estimate = estimate(operation, &fields, &body)?;
    for &Parameter { name, schema, required } in &operation.query {
        match fields.get(name) {
            Some(value) => schema.check(value, name)?,
            None if required => return Err(Problem::invalid(name, "is required")),
            None => fields.extend(schema.default().map(|value| (name.into(), value))),
        }
    }
    if let Some((_, schema)) = operation.body {
        schema.check(&body, "")?;
    }
    if let Value::Object(members) = body {
        fields.extend(members);
    }
    Ok(Payload { value: fields.into(), upload, estimate })
}

fn read_query(
    operation: &Operation,
    query: &str,
    fields: &mut Map<String, Value>,
) -> Result<(), Problem> {
    for (name, text) in form_urlencoded::parse(query.as_bytes()) {
        let Some(known) = operation.query.iter().find(|known| known.name == name) else {
            let rule = format!("is not a parameter of {}", operation.name);
            return Err(Problem::invalid(&name, rule));
        };
        if fields.insert(name.to_string(), known.schema.parse(&text)).is_some() {
            return Err(Problem::invalid(&name, "must be sent once"));
        }
    }
    Ok(())
}

async fn read_body(
    store: &Store,
    media_type: &str,
    schema: Schema,
    Parts { headers, .. }: &Parts,
    stream: &mut BodyDataStream,
) -> Result<(Value, Option<TempPath>), Problem> {
    let content_type = envelope::single(headers, "Content-Type")?.unwrap_or_default();
    let essence = content_type.split(';').next().unwrap_or_default().trim();
    let encoded = envelope::single(headers, "Content-Encoding")?.is_some_and(|it| it != "identity");
    if encoded || !essence.eq_ignore_ascii_case(media_type) {
        let detail = format!("Send the body uncompressed, with `Content-Type: {media_type}`.");
        return Err(Problem::new("unsupported_media_type", detail).with("expected", media_type));
    }
    if media_type == "application/json" {
        let chunks = body::chunks(headers, stream, API.server.max_body_bytes)?;
        let value = serde_json::from_slice(&body::collect(chunks).await?);
        let value = value.map_err(|why| Problem::invalid("", format!("is not JSON: {why}")))?;
        return Ok((value, None));
    }
    let chunks = body::chunks(headers, stream, API.server.max_upload_bytes)?;
    if schema.is_binary() {
        let (description, path) = body::spool(store, chunks).await?;
        return Ok((json!({ "file": description }), Some(path)));
    }
    body::form(store, schema, content_type, chunks).await
}

fn estimate(
    operation: &Operation,
    fields: &Map<String, Value>,
    body: &Value,
) -> Result<u64, Problem> {
    let items = match (&operation.server.page, &operation.batch) {
        (Some(page), _) => fields.get("limit").and_then(Value::as_u64).unwrap_or(page.default),
        (_, Some(batch)) => {
            body.pointer(batch.items.as_str()).and_then(Value::as_array).map_or(0, Vec::len) as u64
        }
        _ => 0,
    };
    let work = &operation.server.work;
    let estimate = work.per_item.saturating_mul(items).saturating_add(work.base);
    if estimate > work.max {
        let most = (work.max - work.base) / work.per_item;
        return Err(Problem::new("request_too_large", format!("Ask for at most {most} items."))
            .with("estimated_cost", estimate)
            .with("limit", work.max));
    }
    Ok(estimate)
}

pub fn redacted(operation: &Operation, payload: &Value) -> Value {
    let mut payload = payload.clone();
    for pointer in &operation.sensitive {
        if let Some(value) = payload.pointer_mut(pointer.as_str()) {
            *value = "[redacted]".into();
        }
    }
    payload
}

/// SHA-256 over the operation, the tenant and the payload with sorted keys, each on a line.
pub fn fingerprint(operation: &str, tenant: &str, payload: &Value) -> String {
    let mut canonical = payload.clone();
    canonical.sort_all_objects();
    hex::encode(sha256(format!("{operation}\n{tenant}\n{canonical}\n").as_bytes()))
}
