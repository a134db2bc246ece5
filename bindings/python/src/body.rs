//! The body of a request.

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream;
use pyo3::prelude::*;
use surefoot_bridge as bridge;
use surefoot_bridge::core::transport::{ByteStream, TransportError, TransportErrorKind};

use crate::mailbox::{Function, Mailbox};

/// It becomes the core's body once its call is known, since the caller does the reading.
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
    pub fn read_by(&self, caller: &Arc<Mailbox>) -> bridge::Body {
        let mut body = match self.content.clone() {
            Content::Ready(body) => body,
            Content::Reader { read, replayable: false } => {
                bridge::Body::stream(pieces(caller.clone(), read), None)
            }
            Content::Reader { read, replayable: true } => {
                let caller = caller.clone();
                bridge::Body::source(move || pieces(caller.clone(), read.clone()))
            }
            Content::Multipart(fields, files) => {
                let files = files.into_iter().map(|(name, file)| (name, file.read_by(caller)));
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

fn pieces(caller: Arc<Mailbox>, read: Function) -> ByteStream {
    Box::pin(stream::try_unfold(0, move |offset: u64| {
        let (caller, read) = (caller.clone(), read.clone());
        async move {
            let given = caller.ask(&read, offset.to_string()).await;
            let given = given.unwrap_or_else(|| Err("the call that had the file has ended".into()));
            let (piece, _) =
                given.map_err(|why| TransportError::new(TransportErrorKind::Source, why))?;
            let next = offset + piece.len() as u64;
            Ok((!piece.is_empty()).then_some((piece, next)))
        }
    }))
}
