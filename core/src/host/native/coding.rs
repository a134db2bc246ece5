//! Content codings (RFC 9110, section 8.4). Every member of a gzip body is decoded, and an unknown
//! coding is never passed on as if it were the content.

use std::io;

use async_compression::tokio::bufread::{GzipDecoder, ZlibDecoder};
use futures_util::{StreamExt, TryStreamExt, future, stream};
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, RANGE};
use http::{HeaderMap, HeaderValue};
use tokio::io::AsyncRead;
use tokio_util::io::{ReaderStream, StreamReader};

use crate::host::transport::{ByteStream, HttpResponse, TransportError, TransportErrorKind};

/// What servers and object stores put in `Content-Encoding` for content that is not coded.
const NO_CODING: [&str; 7] = ["", "identity", "none", "binary", "utf-8", "utf8", "aws-chunked"];
/// Each costs a decoder's memory, and nobody needs more.
const MAX_CODINGS: usize = 3;
const PIECE: usize = 64 << 10;

/// Asks for gzip, and returns the codings that the caller asked for instead. A range is left
/// uncompressed, since a part of a gzip body cannot be decoded.
pub fn offer(headers: &mut HeaderMap) -> Option<HeaderValue> {
    let own = headers.get(ACCEPT_ENCODING).cloned();
    if own.is_none() && !headers.contains_key(RANGE) {
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
    }
    own
}

/// A body in a coding that cannot be decoded fails when it is read, unless the caller asked for
/// that coding. The status is still known then, and with it a write's outcome.
pub fn decode(mut reply: HttpResponse, asked: Option<&HeaderValue>) -> HttpResponse {
    let codings = names(reply.headers.get_all(CONTENT_ENCODING));
    let is_known = |name: &&String| matches!(name.as_str(), "gzip" | "x-gzip" | "deflate");
    let unknown = codings.iter().find(|name| !is_known(name)).or(codings.get(MAX_CODINGS));
    if codings.is_empty() || unknown.is_some_and(|name| names(asked).contains(name)) {
        return reply;
    }
    reply.headers.remove(CONTENT_ENCODING);
    reply.headers.remove(CONTENT_LENGTH);
    let refusal = unknown.map(|name| {
        broken(format!("the reply has the content coding {name:?}, which cannot be decoded"))
    });
    // The reply to a HEAD, or a 204, may name a coding and have no body.
    let pieces = reply.body.try_filter(|piece| future::ready(!piece.is_empty()));
    let decoded = stream::once(pieces.into_future()).flat_map(move |(first, rest)| {
        let is_empty = first.is_none();
        let body: ByteStream = Box::pin(stream::iter(first).chain(rest));
        match &refusal {
            _ if is_empty => stream::empty().boxed(),
            Some(refusal) => stream::iter([Err(refusal.clone())]).boxed(),
            None => codings.iter().rfold(body, |body, name| undo(name, body)),
        }
    });
    HttpResponse { body: Box::pin(decoded), ..reply }
}

fn names<'a>(values: impl IntoIterator<Item = &'a HeaderValue>) -> Vec<String> {
    let values = values.into_iter().flat_map(|value| value.as_bytes().split(|byte| *byte == b','));
    let name = |item: &[u8]| {
        let item = String::from_utf8_lossy(item).to_ascii_lowercase();
        item.split(';').next().unwrap_or_default().trim().to_owned()
    };
    values.map(name).filter(|name| !NO_CODING.contains(&name.as_str())).collect()
}

fn undo(coding: &str, body: ByteStream) -> ByteStream {
    let coded = StreamReader::new(body.map_err(io::Error::other));
    if coding == "deflate" {
        return pieces(ZlibDecoder::new(coded));
    }
    let mut decoder = GzipDecoder::new(coded);
    decoder.multiple_members(true);
    pieces(decoder)
}

fn pieces(decoder: impl AsyncRead + Send + 'static) -> ByteStream {
    Box::pin(ReaderStream::with_capacity(decoder, PIECE).map_err(|error| {
        let damaged = |error| broken(format!("the reply cannot be decompressed: {error}"));
        error.downcast().unwrap_or_else(damaged)
    }))
}

fn broken(message: String) -> TransportError {
    TransportError::new(TransportErrorKind::Broken, message)
}
