//! The body of a request.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{BoxFuture, Shared, try_join_all};
use futures_util::{FutureExt, stream};
use pyo3::prelude::*;
use surefoot_bridge as bridge;
use surefoot_bridge::core::transport::{ByteStream, TransportError, TransportErrorKind};

use crate::callbacks::{CallbackQueue, Function};

/// How long a call waits for a file's first piece before it begins without.
const FIRST_PIECE_WAIT: Duration = Duration::from_secs(1);

/// The start of a file that can be read only once, or why it cannot be read.
pub type FirstPiece = Shared<BoxFuture<'static, Result<Bytes, String>>>;

/// It becomes the core's body only in `read_by`, since a reader runs on its call's callback queue.
#[pyclass(frozen, module = "surefoot._native")]
#[derive(Clone)]
pub struct Body {
    content: Content,
    name: Option<String>,
    media_type: Option<String>,
}

#[derive(Clone)]
enum Content {
    Ready(bridge::Body),
    Reader { read: Function, replayable: bool },
    Multipart(Bytes, Vec<(String, Body)>),
}

#[pymethods]
impl Body {
    #[staticmethod]
    fn of_bytes(data: &[u8]) -> Self {
        Content::Ready(bridge::Body::bytes(data.to_vec())).into()
    }

    #[staticmethod]
    fn of_path(path: PathBuf) -> Self {
        Content::Ready(bridge::Body::file(path)).into()
    }

    /// `read` takes an offset, and gives the next bytes from there: none at the end.
    #[staticmethod]
    fn of_reader(read: Py<PyAny>, replayable: bool) -> Self {
        Content::Reader { read: Arc::new(read), replayable }.into()
    }

    #[staticmethod]
    fn of_parts(fields: String, files: Vec<(String, PyRef<'_, Self>)>) -> Self {
        let files = files.into_iter().map(|(name, file)| (name, file.clone()));
        Content::Multipart(fields.into(), files.collect()).into()
    }

    fn labelled(&self, name: Option<String>, media_type: Option<String>) -> Self {
        Self { content: self.content.clone(), name, media_type }
    }
}

impl From<Content> for Body {
    fn from(content: Content) -> Self {
        Self { content, name: None, media_type: None }
    }
}

impl Body {
    pub fn read_by(
        &self,
        caller: &Arc<CallbackQueue>,
        first_pieces: &mut Vec<FirstPiece>,
    ) -> bridge::Body {
        let mut body = match self.content.clone() {
            Content::Ready(body) => body,
            Content::Reader { read, replayable: false } => {
                let first = piece(caller.clone(), read.clone(), 0).boxed().shared();
                first_pieces.push(first.clone());
                bridge::Body::stream(pieces(caller.clone(), read, Some(first)), None)
            }
            Content::Reader { read, replayable: true } => {
                let caller = caller.clone();
                bridge::Body::source(move || pieces(caller.clone(), read.clone(), None))
            }
            Content::Multipart(fields, files) => {
                let files = files
                    .into_iter()
                    .map(|(name, file)| (name, file.read_by(caller, first_pieces)));
                bridge::Body::multipart(fields, files.collect())
            }
        };
        if let Some(name) = &self.name {
            body = body.with_file_name(name);
        }
        if let Some(media_type) = &self.media_type {
            body = body.with_media_type(media_type);
        }
        body
    }
}

/// Reads the first piece of each one-shot file before anything is sent. A file that cannot be read
/// is then invalid input, where later it would leave the write in doubt. The core checks the rest.
pub async fn check(first_pieces: Vec<FirstPiece>) -> Result<(), String> {
    let read = tokio::time::timeout(FIRST_PIECE_WAIT, try_join_all(first_pieces)).await;
    read.map_or(Ok(()), |read| read.map(drop))
}

async fn piece(caller: Arc<CallbackQueue>, read: Function, offset: u64) -> Result<Bytes, String> {
    let given = caller.call(&read, offset.to_string()).await;
    Ok(given.unwrap_or_else(|| Err("the call that had the file has ended".into()))?.data)
}

fn pieces(caller: Arc<CallbackQueue>, read: Function, first: Option<FirstPiece>) -> ByteStream {
    Box::pin(stream::try_unfold((0, first), move |(offset, first)| {
        let (caller, read) = (caller.clone(), read.clone());
        async move {
            let given = match first {
                Some(first) => first.await,
                None => piece(caller, read, offset).await,
            };
            let piece =
                given.map_err(|why| TransportError::new(TransportErrorKind::Source, why))?;
            let next = offset + piece.len() as u64;
            Ok((!piece.is_empty()).then_some((piece, (next, None))))
        }
    }))
}
