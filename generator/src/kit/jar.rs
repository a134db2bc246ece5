//! The Kotlin runtime's jar, from which an SDK takes its native libraries and their notices.

use std::io;

use crate::archive::Zip;

const FOLDER: &str = "surefoot/";

pub(crate) struct Jar {
    pub zip: Zip,
}

impl Jar {
    pub(super) fn new(zip: Zip) -> io::Result<Self> {
        let jar = Self { zip };
        match jar.resources().iter().any(|(_, name)| name.starts_with("native/")) {
            true => Ok(jar),
            false => Err(io::Error::other("it has no native library")),
        }
    }

    /// Each resource's path in the zip, and its path from the runtime's package.
    pub fn resources(&self) -> Vec<(String, String)> {
        let resources = self.zip.names().into_iter().filter_map(|path| {
            let name = path.strip_prefix(FOLDER)?.to_owned();
            (name.starts_with("native/") || name.starts_with("LICENSE")).then_some((path, name))
        });
        resources.collect()
    }
}
