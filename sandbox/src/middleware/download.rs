//! Sends a file, or the range of it that resumes a broken download.

use std::io::SeekFrom;
use std::ops::Range;

use axum::body::Body;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use futures_util::TryFutureExt;
use tokio::io::{AsyncReadExt, AsyncSeekExt};
use tokio_util::io::ReaderStream;

use super::envelope::single;
use super::set_header;

const CHUNK_BYTES: usize = 256 * 1024;

/// One range with a start, inside the file. HTTP lets a server ignore any other.
pub fn range(headers: &HeaderMap, size: u64, sha256: &str) -> Option<Range<u64>> {
    if single(headers, "If-Range").ok()?.is_some_and(|held| held != tag(sha256)) {
        return None;
    }
    let (first, last) = single(headers, "Range").ok()??.strip_prefix("bytes=")?.split_once('-')?;
    let last = if last.is_empty() { u64::MAX } else { last.parse().ok()? };
    Some(first.parse().ok()?..last.saturating_add(1).min(size)).filter(|range| !range.is_empty())
}

fn tag(sha256: &str) -> String {
    format!("\"{sha256}\"")
}

pub fn respond(headers: &HeaderMap, file: std::fs::File, size: u64, sha256: &str) -> Response {
    let part = range(headers, size, sha256);
    let Range { start, end } = part.clone().unwrap_or(0..size);
    let chunks = async move {
        let mut file = tokio::fs::File::from_std(file);
        file.seek(SeekFrom::Start(start)).await?;
        Ok(ReaderStream::with_capacity(file.take(end - start), CHUNK_BYTES))
    };
    let mut response = Body::from_stream(chunks.try_flatten_stream()).into_response();
    set_header(&mut response, "content-type", "application/octet-stream");
    set_header(&mut response, "content-length", &(end - start).to_string());
    set_header(&mut response, "etag", &tag(sha256));
    set_header(&mut response, "accept-ranges", "bytes");
    if part.is_some() {
        set_header(&mut response, "content-range", &format!("bytes {start}-{}/{size}", end - 1));
    }
    response
}
