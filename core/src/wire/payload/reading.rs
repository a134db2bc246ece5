//! Reads the pieces of a payload, and checks that they are what was promised.

use std::sync::PoisonError;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use memchr::memmem;
use sha2::{Digest, Sha256};

use super::{Checksum, Origin, Piece};
use crate::host::transport::{ByteStream, TransportError, TransportErrorKind};
use crate::util::invalid::Invalid;

const CHUNK: usize = 256 * 1024;

impl Piece {
    pub(super) fn open(self, boundary: Option<&str>) -> ByteStream {
        match self {
            // In chunks, so that progress can be told.
            Self::Memory(mut bytes) => Box::pin(stream::iter(std::iter::from_fn(move || {
                (!bytes.is_empty()).then(|| Ok(bytes.split_to(bytes.len().min(CHUNK))))
            }))),
            Self::External { origin, checksum: None } => origin.open(boundary),
            Self::External { origin, checksum: Some(Checksum { length, sha256 }) } => {
                verified(origin.open(None), length, Some(sha256), origin.changed())
            }
            Self::Once { stream, length } => {
                let taken = stream.lock().unwrap_or_else(PoisonError::into_inner).take();
                let Some(stream) = taken else {
                    let spent = "the body's stream has been read already; give a file or a source";
                    return Box::pin(stream::iter([Err(unreadable(spent))]));
                };
                let stream = without_boundary(stream, boundary);
                let Some(length) = length else { return stream };
                let fault =
                    format!("the body's stream is not {length} bytes long, as was declared");
                verified(stream, length, None, fault)
            }
        }
    }
}

impl Origin {
    /// The path by which another process could read it.
    pub(super) fn path(&self) -> Option<&str> {
        match self {
            #[cfg(feature = "native")]
            Self::File(path) => path.to_str(),
            #[cfg(target_family = "wasm")]
            Self::HostFile(path) => Some(path),
            Self::Source(_) => None,
        }
    }

    /// Makes a path independent of the working directory.
    pub(super) fn make_absolute(&mut self) -> Result<(), Invalid> {
        #[cfg(feature = "native")]
        if let Self::File(path) = self {
            *path = std::path::absolute(&*path)
                .map_err(|error| Invalid(file::fault(path, &error).message))?;
        }
        Ok(())
    }

    pub(super) async fn checksum(&self, boundary: Option<&str>) -> Result<Checksum, Invalid> {
        #[cfg(feature = "native")]
        let _permit = match self {
            Self::File(_) => Some(file::permit_to_hash().await),
            Self::Source(_) => None,
        };
        let (mut stream, mut hasher, mut length) = (self.open(boundary), Sha256::new(), 0);
        while let Some(chunk) = stream.try_next().await.map_err(|error| Invalid(error.message))? {
            hasher.update(&chunk);
            length += chunk.len() as u64;
        }
        Ok(Checksum { length, sha256: hasher.finalize().into() })
    }

    pub(super) fn changed(&self) -> String {
        let name = self.path().map_or("the body's source".into(), |path| format!("`{path}`"));
        format!("{name} has changed since the call began; restore it to send the same request")
    }

    fn open(&self, boundary: Option<&str>) -> ByteStream {
        let stream = match self {
            #[cfg(feature = "native")]
            Self::File(path) => file::open(path.clone()),
            #[cfg(target_family = "wasm")]
            Self::HostFile(path) => crate::host::platform::files::open(path),
            Self::Source(source) => source.open(),
        };
        without_boundary(stream, boundary)
    }
}

/// Ends a stream at its first error, and marks that as a fault of the body, not of the network.
pub(super) fn until_error(stream: ByteStream) -> ByteStream {
    Box::pin(stream::try_unfold(stream, |mut stream| async {
        let chunk = stream.try_next().await.map_err(|error| unreadable(error.message))?;
        Ok(chunk.map(|chunk| (chunk, stream)))
    }))
}

fn unreadable(message: impl Into<String>) -> TransportError {
    TransportError::new(TransportErrorKind::Source, message)
}

/// Holds back the last chunk until the length and the hash have been checked.
fn verified(
    stream: ByteStream,
    length: u64,
    sha256: Option<[u8; 32]>,
    fault: String,
) -> ByteStream {
    let start = Some((stream, length, Sha256::new(), fault));
    Box::pin(stream::try_unfold(start, move |state| async move {
        let Some((mut stream, left, mut hasher, fault)) = state else { return Ok(None) };
        let chunk = next_bytes(&mut stream).await?;
        if sha256.is_some() {
            hasher.update(&chunk);
        }
        match left.checked_sub(chunk.len() as u64) {
            Some(0)
                if sha256
                    .is_none_or(|sha256| sha256 == <[u8; 32]>::from(hasher.clone().finalize()))
                    && (chunk.is_empty() || next_bytes(&mut stream).await?.is_empty()) =>
            {
                Ok(Some((chunk, None)))
            }
            Some(left @ 1..) if !chunk.is_empty() => {
                Ok(Some((chunk, Some((stream, left, hasher, fault)))))
            }
            _ => Err(unreadable(fault)),
        }
    }))
}

/// Empty only at the end.
async fn next_bytes(stream: &mut ByteStream) -> Result<Bytes, TransportError> {
    while let Some(chunk) = stream.try_next().await? {
        if !chunk.is_empty() {
            return Ok(chunk);
        }
    }
    Ok(Bytes::new())
}

/// Fails if the stream contains the multipart boundary. One that is derived from a caller's key is
/// predictable, so a file could forge parts.
fn without_boundary(stream: ByteStream, boundary: Option<&str>) -> ByteStream {
    let Some(boundary) = boundary.map(str::to_owned) else { return stream };
    let mut seam = Vec::new();
    Box::pin(stream.map(move |chunk| {
        let chunk = chunk?;
        let reach = chunk.len().min(boundary.len());
        seam.extend_from_slice(&chunk[..reach]);
        if [&seam[..], &chunk]
            .iter()
            .any(|bytes| memmem::find(bytes, boundary.as_bytes()).is_some())
        {
            return Err(unreadable("a file holds the multipart boundary; use another key"));
        }
        if chunk.len() > reach {
            seam.extend_from_slice(&chunk[chunk.len() - reach..]);
        }
        seam.drain(..seam.len().saturating_sub(boundary.len()));
        Ok(chunk)
    }))
}

#[cfg(feature = "native")]
mod file {
    use std::io;
    use std::path::{Path, PathBuf};
    use std::sync::OnceLock;

    use bytes::BytesMut;
    use tokio::fs::File;
    use tokio::io::AsyncReadExt;
    use tokio::sync::{Semaphore, SemaphorePermit};

    use super::*;
    use crate::util::process::PerProcess;

    const HASHED_AT_ONCE: usize = 8;

    pub(super) fn open(path: PathBuf) -> ByteStream {
        let chunks = stream::once(open_regular(path.clone()))
            .map_ok(|file| stream::try_unfold(file, read))
            .try_flatten();
        Box::pin(chunks.map_err(move |error| fault(&path, &error)))
    }

    pub(super) fn fault(path: &Path, error: &io::Error) -> TransportError {
        unreadable(format!("cannot read `{}`: {error}", path.display()))
    }

    /// Files are hashed before their calls queue for a connection, so a burst of uploads would
    /// otherwise open them all at once.
    pub(super) async fn permit_to_hash() -> Option<SemaphorePermit<'static>> {
        static PERMITS: OnceLock<PerProcess<Semaphore>> = OnceLock::new();
        let fresh = || Semaphore::new(HASHED_AT_ONCE);
        PERMITS.get_or_init(|| PerProcess::new(fresh())).get_or(fresh).acquire().await.ok()
    }

    /// Hashing a pipe would use up its content.
    async fn open_regular(path: PathBuf) -> io::Result<File> {
        if !tokio::fs::metadata(&path).await?.is_file() {
            return Err(io::Error::other("it is not a regular file; give a file or a stream"));
        }
        File::open(path).await
    }

    async fn read(mut file: File) -> io::Result<Option<(Bytes, File)>> {
        let mut chunk = BytesMut::with_capacity(CHUNK);
        Ok((file.read_buf(&mut chunk).await? > 0).then(|| (chunk.freeze(), file)))
    }
}
