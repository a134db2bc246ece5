//! Writes a download to disk, so that the file appears whole or not at all.

use std::io;
use std::path::{Path, PathBuf};

use tokio::fs::{self, File};
use tokio::io::{AsyncWriteExt, BufWriter};

use super::Download;
use crate::{Error, ErrorKind};

const BUFFER: usize = 256 << 10;

/// Removes an unfinished file, also when the future that writes it is dropped.
struct Unfinished(PathBuf);

impl Drop for Unfinished {
    fn drop(&mut self) {
        // After the rename there is nothing to remove.
        let _ = std::fs::remove_file(&self.0);
    }
}

impl Download {
    /// Writes the rest of the download to a file, and returns the bytes written. A file that is
    /// there already is replaced only once the new one is whole, and keeps its permissions.
    /// After a 304 it is left alone.
    pub async fn save(mut self, path: impl AsRef<Path>) -> Result<u64, Error> {
        if self.meta.status == 304 {
            return Ok(0);
        }
        let (path, meta, before) = (path.as_ref(), self.meta.clone(), self.received());
        let unwritable = |error: io::Error| {
            meta.error(
                ErrorKind::InvalidInput,
                format!("cannot write `{}`: {error}", path.display()),
            )
        };
        // A link is written through, and a device or a pipe is written to, as a shell would.
        let target = fs::canonicalize(path).await.unwrap_or_else(|_| path.into());
        let existing = fs::metadata(&target).await.ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            let device = File::options().write(true).open(&target).await.map_err(unwritable)?;
            self.write_to(device, unwritable).await?;
            return Ok(self.received() - before);
        }

        let name = self
            .request
            .context
            .shared
            .new_uuid()
            .map_err(|failure| Error::Failed(meta.annotate(failure)))?;
        let unfinished = Unfinished(target.with_file_name(format!(".{name}.part")));
        let file = File::create_new(&unfinished.0).await.map_err(unwritable)?;
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions()).await.map_err(unwritable)?;
        }
        self.write_to(file, unwritable).await?.sync_all().await.map_err(unwritable)?;
        fs::rename(&unfinished.0, &target).await.map_err(unwritable)?;
        Ok(self.received() - before)
    }

    async fn write_to(
        &mut self,
        file: File,
        unwritable: impl Fn(io::Error) -> Error,
    ) -> Result<File, Error> {
        let mut writer = BufWriter::with_capacity(BUFFER, file);
        while let Some(piece) = self.next().await? {
            writer.write_all(&piece).await.map_err(&unwritable)?;
        }
        writer.flush().await.map_err(&unwritable)?;
        Ok(writer.into_inner())
    }
}
