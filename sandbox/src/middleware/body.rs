//! Reading request bodies within their limits. An upload goes to disk as it arrives.

use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::http::{HeaderMap, header};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use ring::digest::{Context, SHA256};
use serde_json::{Map, Value, json};
use tempfile::TempPath;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use crate::api::Api;
use crate::problem::Problem;
use crate::shared::Shared;
use crate::store::Store;

const IDLE_LIMIT: Duration = Duration::from_secs(60);
const DISCARD_LIMIT: Duration = Duration::from_secs(10);

/// Reads what is left of a body. Closing on unread bytes would reset the connection, and the
/// client could lose the reply that says what was wrong.
pub fn discard(mut body: BodyDataStream) {
    if !body.is_end_stream() {
        let reading = async move { while let Some(Ok(_)) = body.next().await {} };
        tokio::spawn(timeout(DISCARD_LIMIT, reading));
    }
}

pub async fn read_small_body(
    api: &Api,
    headers: &HeaderMap,
    body: Body,
) -> Result<Vec<u8>, Problem> {
    let mut body = body.into_data_stream();
    let bytes =
        async { collect(chunks(headers, &mut body, api.limits.max_body_bytes)?).await }.await;
    discard(body);
    bytes
}

fn too_large(limit: u64) -> Problem {
    Problem::new("request_too_large", format!("The body may have at most {limit} bytes."))
        .with("limit", limit)
}

/// A body that declares too great a length is refused before any of it is read.
pub fn chunks<'a>(
    headers: &HeaderMap,
    body: &'a mut BodyDataStream,
    limit: u64,
) -> Result<impl Stream<Item = Result<Bytes, Problem>> + Send + use<'a>, Problem> {
    let declared =
        headers.get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
    if declared.is_some_and(|length: u64| length > limit) {
        return Err(too_large(limit));
    }
    Ok(stream::try_unfold((body, 0), move |(body, read)| async move {
        match timeout(IDLE_LIMIT, body.next()).await {
            Ok(None) => Ok(None),
            Ok(Some(Ok(chunk))) => match read + chunk.len() as u64 {
                read if read > limit => Err(too_large(limit)),
                read => Ok(Some((chunk, (body, read)))),
            },
            Ok(Some(Err(_))) | Err(_) => Err(Problem::invalid("", "stopped before its end")),
        }
    }))
}

pub async fn collect(
    chunks: impl Stream<Item = Result<Bytes, Problem>>,
) -> Result<Vec<u8>, Problem> {
    chunks.map_ok(Vec::from).try_concat().await
}

/// Writes an upload to disk. Its size and hash stand for it in the payload and the fingerprint.
pub async fn spool(
    store: &Store,
    chunks: impl Stream<Item = Result<Bytes, Problem>>,
) -> Result<(Value, TempPath), Problem> {
    let (file, path) = store.temp_blob()?.into_parts();
    let mut file = tokio::fs::File::from_std(file);
    let (mut hash, mut size) = (Context::new(&SHA256), 0);
    let mut chunks = pin!(chunks);
    while let Some(chunk) = chunks.try_next().await? {
        hash.update(&chunk);
        size += chunk.len() as u64;
        file.write_all(&chunk).await?;
    }
    file.flush().await?;
    file.sync_data().await?;
    Ok((json!({ "size": size, "sha256": hex::encode(hash.finish()) }), path))
}

/// Reads `multipart/form-data` into an object, and spools its file.
pub async fn form(
    shared: &Shared,
    is_file: impl Fn(&str) -> bool,
    content_type: &str,
    chunks: impl Stream<Item = Result<Bytes, Problem>> + Send,
) -> Result<(Value, Option<TempPath>), Problem> {
    // The parser reads for as long as bytes are ready, and calls a form incomplete if its first
    // boundary and its end come in one such run. A pause after every chunk prevents both.
    let chunks = stream::unfold(Box::pin(chunks), |mut chunks| async move {
        tokio::task::yield_now().await;
        Some((chunks.next().await?, chunks))
    });
    // It keeps whatever is not yet a file's content, so that much is limited.
    let (held, limit) = (&AtomicU64::new(0), 2 * shared.api.limits.max_body_bytes);
    let chunks = chunks.and_then(|chunk| async move {
        if held.fetch_add(chunk.len() as u64, Ordering::Relaxed) > limit {
            let detail = format!("Besides its file, a form may have at most {limit} bytes.");
            return Err(Problem::new("request_too_large", detail).with("limit", limit));
        }
        Ok(chunk)
    });
    let boundary = multer::parse_boundary(content_type).map_err(malformed)?;
    let mut parts = multer::Multipart::new(chunks.map_err(Refused), boundary);
    let (mut fields, mut upload) = (Map::new(), None);
    while let Some(part) = parts.next_field().await.map_err(malformed)? {
        let name = part.name().unwrap_or_default().to_owned();
        if fields.contains_key(&name) {
            return Err(Problem::invalid(&format!("/{name}"), "must be sent once"));
        }
        let value = if is_file(&name) {
            let file_name = part.file_name().map(str::to_owned);
            let content = part.map_err(malformed).inspect_ok(|_| held.store(0, Ordering::Relaxed));
            let (mut description, path) = spool(&shared.store, content).await?;
            if let Some(file_name) = file_name {
                description["name"] = file_name.into();
            }
            upload = Some(path);
            description
        } else {
            let text = String::from_utf8(part.bytes().await.map_err(malformed)?.into());
            text.map_err(|_| Problem::invalid(&format!("/{name}"), "must be UTF-8"))?.into()
        };
        fields.insert(name, value);
    }
    Ok((fields.into(), upload))
}

/// Carries a problem through the multipart parser.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.detail)]
struct Refused(Problem);

fn malformed(error: multer::Error) -> Problem {
    if let multer::Error::StreamReadFailed(cause) = &error
        && let Some(Refused(problem)) = cause.downcast_ref()
    {
        return problem.clone();
    }
    Problem::invalid("", format!("is not a multipart form: {error}"))
}
