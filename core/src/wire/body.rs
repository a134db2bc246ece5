//! What a caller gives as the body of a request, before it is encoded.

use std::fmt;
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use crate::host::transport::ByteStream;
use crate::wire::payload::{Origin, Piece, Source};

/// The body of a request, or a file within a multipart body. The default is no body.
#[derive(Clone, Default)]
pub struct Body {
    pub(crate) content: Content,
    pub(crate) media_type: Option<String>,
    pub(crate) file_name: Option<String>,
}

#[derive(Clone, Default)]
pub(crate) enum Content {
    #[default]
    Empty,
    Json(Bytes),
    Raw(Piece),
    Multipart {
        fields: Bytes,
        files: Vec<(String, Body)>,
    },
}

impl Body {
    /// JSON text. It is sent as a form, or as multipart fields, where the operation says so.
    pub fn json(json: impl Into<Bytes>) -> Self {
        Self::of(Content::Json(json.into()))
    }

    /// Bytes that are sent as they are.
    pub fn bytes(bytes: impl Into<Bytes>) -> Self {
        Self::of(Content::Raw(Piece::Memory(bytes.into())))
    }

    /// A file, which is never held in memory. It is read once to be hashed and again for each
    /// attempt, so that a retry cannot send other bytes under the same key.
    #[cfg(feature = "native")]
    pub fn file(path: impl Into<std::path::PathBuf>) -> Self {
        let path = path.into();
        let file_name = path.file_name().map(|name| name.to_string_lossy().into_owned());
        Self { file_name, ..Self::external(Origin::File(path)) }
    }

    /// A file that the [host](crate::host::platform::files) reads, by its absolute path.
    #[cfg(target_family = "wasm")]
    pub fn host_file(path: String) -> Self {
        Self::external(Origin::HostFile(path))
    }

    /// Content that is read as a file is, but cannot be exported or journalled.
    pub fn source(source: impl Source) -> Self {
        Self::external(Origin::Source(Arc::new(source)))
    }

    /// Content that can be read only once. A call that has begun to send it is never retried.
    pub fn stream(stream: ByteStream, length: Option<u64>) -> Self {
        Self::of(Content::Raw(Piece::Once { stream: Arc::new(Mutex::new(Some(stream))), length }))
    }

    /// A multipart body: a JSON object of fields, then files by field name. A name may repeat.
    pub fn multipart(fields_json: impl Into<Bytes>, files: Vec<(String, Body)>) -> Self {
        Self::of(Content::Multipart { fields: fields_json.into(), files })
    }

    /// Replaces the media type that the operation declares for this body or part.
    pub fn with_media_type(mut self, media_type: impl Into<String>) -> Self {
        self.media_type = Some(media_type.into());
        self
    }

    /// The file name of a part. The default is the file's own, or else the field's.
    pub fn with_file_name(mut self, name: impl Into<String>) -> Self {
        self.file_name = Some(name.into());
        self
    }

    fn of(content: Content) -> Self {
        Self { content, ..Self::default() }
    }

    fn external(origin: Origin) -> Self {
        Self::of(Content::Raw(Piece::External { origin, checksum: None }))
    }
}

/// The content is left out, because it may be secret.
impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.content {
            Content::Empty => "Body(empty)",
            Content::Json(_) => "Body(JSON)",
            Content::Raw(_) => "Body(raw)",
            Content::Multipart { .. } => "Body(multipart)",
        })
    }
}
