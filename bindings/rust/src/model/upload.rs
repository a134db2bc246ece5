use std::sync::Arc;

use bytes::Bytes;

use super::Model;
use super::misfit::Read;
use super::reader::Reader;
use super::view::View;
use crate::Body;

/// A file in a multipart body. It equals only its own clones.
///
/// For a media type or another kind of content, convert a [`Body`].
#[derive(Clone, Debug)]
pub struct Upload(Arc<Body>);

impl Upload {
    /// A file on disk, which is never held in memory.
    #[cfg(feature = "native")]
    pub fn file(path: impl Into<std::path::PathBuf>) -> Self {
        Body::file(path).into()
    }

    /// A file whose content is in memory.
    pub fn bytes(file_name: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        Body::bytes(bytes).with_file_name(file_name).into()
    }
}

impl From<Body> for Upload {
    fn from(body: Body) -> Self {
        Self(Arc::new(body))
    }
}

impl PartialEq for Upload {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Model for Upload {
    fn blank() -> Self {
        Body::default().into()
    }

    /// Documents' examples give a file's content as a string.
    fn read(&mut self, reader: &mut Reader<'_>) -> Read {
        reader.string().map(|text| *self = Body::bytes(text.into_owned()).into())
    }

    fn view(&self) -> View<'_> {
        View::File(&self.0)
    }
}
