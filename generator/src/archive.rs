//! Zip files and tarballs. Those that are written hold no time, owner or order of the machine.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive};

/// The content of files, by their paths with `/`.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// The time that npm gives every file.
const NPM_TIME: u64 = 499_162_500;

/// A zip file to read from.
pub(crate) struct Zip(ZipArchive<Cursor<Vec<u8>>>);

impl Zip {
    pub fn new(bytes: Vec<u8>) -> io::Result<Self> {
        let zip = Self(ZipArchive::new(Cursor::new(bytes))?);
        zip.names().iter().try_for_each(|name| check(name))?;
        Ok(zip)
    }

    /// The sorted paths of its files.
    pub fn names(&self) -> Vec<String> {
        let files = self.0.file_names().filter(|name| !name.ends_with('/'));
        let mut names: Vec<_> = files.map(String::from).collect();
        names.sort();
        names
    }

    pub fn read(&mut self, name: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.by_name(name)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Sizes go before each file's content, since PyPI refuses a wheel that has them after it.
pub(crate) struct ZipWriter(zip::ZipWriter<Cursor<Vec<u8>>>);

impl ZipWriter {
    pub fn new() -> Self {
        Self(zip::ZipWriter::new(Cursor::default()))
    }

    fn options(mode: u32) -> SimpleFileOptions {
        SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::default())
            .system(System::Unix)
            .unix_permissions(mode)
    }

    pub fn add(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.0.start_file(name, Self::options(0o644))?;
        self.0.write_all(bytes)
    }

    pub fn add_folder(&mut self, name: &str) -> io::Result<()> {
        Ok(self.0.add_directory(name, Self::options(0o755))?)
    }

    /// Copies a file of another zip under a new name, without compressing it again.
    pub fn copy(&mut self, source: &mut Zip, from: &str, to: &str) -> io::Result<()> {
        Ok(self.0.raw_copy_file_rename(source.0.by_name(from)?, to)?)
    }

    pub fn finish(self) -> io::Result<Vec<u8>> {
        Ok(self.0.finish()?.into_inner())
    }
}

/// The files of an npm tarball, without the folder that holds them all.
pub(crate) fn read_tarball(bytes: &[u8]) -> io::Result<Files> {
    let (mut archive, mut files) = (tar::Archive::new(GzDecoder::new(bytes)), Files::new());
    for entry in archive.entries()? {
        let mut entry = entry?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if let Some((_, path)) = path.split_once('/')
            && entry.header().entry_type().is_file()
        {
            check(path)?;
            entry.read_to_end(files.entry(path.to_owned()).or_default())?;
        }
    }
    Ok(files)
}

/// An npm tarball. npm makes a package's commands executable when it installs them.
pub(crate) fn write_tarball(files: &Files) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::best()));
    for (path, bytes) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(NPM_TIME);
        archive.append_data(&mut header, format!("package/{path}"), bytes.as_slice())?;
    }
    archive.into_inner()?.finish()
}

/// Whether a path with `/` between its parts leads nowhere outside its folder, on any system.
pub(crate) fn stays_inside(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':']))
}

fn check(path: &str) -> io::Result<()> {
    match stays_inside(path) {
        true => Ok(()),
        false => Err(io::Error::other(format!("{path:?} is not a path within the archive"))),
    }
}

pub(crate) fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}
