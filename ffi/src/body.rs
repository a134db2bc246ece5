//! The body of a request, and bytes that the host supplies in pieces.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use surefoot_bridge::Body;
use surefoot_bridge::core::transport::{ByteStream, TransportError, TransportErrorKind};

use crate::{Blob, CoreHostFailure};

#[derive(uniffi::Enum)]
pub enum CoreBody {
    Empty,
    Json {
        json: String,
    },
    Raw {
        file: CoreFile,
    },
    /// `fields` is a JSON object.
    Multipart {
        fields: String,
        parts: Vec<CorePart>,
    },
}

#[derive(uniffi::Record)]
pub struct CorePart {
    pub field: String,
    pub file: CoreFile,
}

#[derive(uniffi::Record)]
pub struct CoreFile {
    pub content: CoreContent,
    pub name: Option<String>,
    pub media_type: Option<String>,
}

#[derive(uniffi::Enum)]
pub enum CoreContent {
    Memory {
        bytes: Blob,
    },
    Path {
        path: String,
    },
    /// It can be read again, so the call can be retried.
    Replayable {
        source: Arc<dyn CoreSource>,
    },
    Once {
        reader: Arc<dyn CoreReader>,
        length: Option<i64>,
    },
}

/// Bytes in pieces: an upload, or the reply that a host's transport is receiving.
#[uniffi::export(foreign)]
#[async_trait::async_trait]
pub trait CoreReader: Send + Sync {
    /// The next piece, or nothing at the end.
    async fn read(&self) -> Result<Option<Blob>, CoreHostFailure>;

    /// No more will be read. It is called once, at the end or before it, and must not block.
    fn finish(&self) -> Result<(), CoreHostFailure>;
}

#[uniffi::export(foreign)]
pub trait CoreSource: Send + Sync {
    /// A reader from the first byte. This must not block, so open a file on its first `read`.
    fn open(&self) -> Result<Arc<dyn CoreReader>, CoreHostFailure>;
}

struct FinishOnDrop(Arc<dyn CoreReader>);

impl Drop for FinishOnDrop {
    fn drop(&mut self) {
        // A destructor has no caller to report a failure to.
        drop(self.0.finish());
    }
}

pub(crate) fn byte_stream(reader: Arc<dyn CoreReader>) -> ByteStream {
    Box::pin(stream::try_unfold(FinishOnDrop(reader), |reader| async {
        let piece = reader.0.read().await?;
        Ok(piece.map(|Blob(bytes)| (bytes, reader)))
    }))
}

/// Marks every failure to read an upload as its source's, and not the network's.
fn blame_source(stream: ByteStream) -> ByteStream {
    stream.map_err(|error| TransportError::new(TransportErrorKind::Source, error.message)).boxed()
}

impl From<CoreBody> for Body {
    fn from(body: CoreBody) -> Self {
        match body {
            CoreBody::Empty => Self::default(),
            CoreBody::Json { json } => Self::json(json),
            CoreBody::Raw { file } => file.into(),
            CoreBody::Multipart { fields, parts } => {
                let files = parts.into_iter().map(|part| (part.field, part.file.into()));
                Self::multipart(fields, files.collect())
            }
        }
    }
}

impl From<CoreFile> for Body {
    fn from(file: CoreFile) -> Self {
        let mut body = match file.content {
            CoreContent::Memory { bytes } => Self::bytes(bytes.0),
            CoreContent::Path { path } => Self::file(path),
            CoreContent::Replayable { source } => Self::source(move || {
                let opened = source.open().map(byte_stream).map_err(TransportError::from);
                blame_source(stream::iter([opened]).try_flatten().boxed())
            }),
            CoreContent::Once { reader, length } => {
                let length = length.and_then(|length| length.try_into().ok());
                Self::stream(blame_source(byte_stream(reader)), length)
            }
        };
        if let Some(name) = file.name {
            body = body.with_file_name(name);
        }
        if let Some(media_type) = file.media_type {
            body = body.with_media_type(media_type);
        }
        body
    }
}
