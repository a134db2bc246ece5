//! One of the Python runtime's wheels, from which an SDK takes its native module.

use std::env::consts::{ARCH, OS};
use std::{fs, io};

use crate::archive::Zip;

pub(crate) struct Wheel {
    /// The end of its file's name, such as `cp310-abi3-win_amd64`.
    pub tag: String,
    /// The native module's path in the zip.
    pub module: String,
    /// The paths of Surefoot's licences, and of those of the crates in the module.
    pub licences: Vec<String>,
    pub zip: Zip,
}

impl Wheel {
    pub(super) fn new(name: &str, zip: Zip) -> io::Result<Self> {
        let tag = name.trim_end_matches(".whl").splitn(3, '-').nth(2).unwrap_or_default();
        if tag.split('-').count() != 3 {
            return Err(io::Error::other("its name has no tags"));
        }
        let names = zip.names();
        if let Some(library) = names.iter().find(|name| name.starts_with("surefoot.libs/")) {
            return Err(io::Error::other(format!("its module needs {library}")));
        }
        let module =
            names.iter().find(|name| name.strip_prefix("surefoot/").is_some_and(is_module));
        let module = module.ok_or_else(|| io::Error::other("it has no native module"))?.clone();
        let licences = names.into_iter().filter(|name| name.contains(".dist-info/licenses/"));
        Ok(Self { tag: tag.to_owned(), module, licences: licences.collect(), zip })
    }

    /// Each tag that the name stands for. Any of its three parts may have several, between dots.
    pub fn tags(&self) -> Vec<String> {
        self.tag.split('-').fold(vec![String::new()], |starts, part| {
            let longer = starts.iter().flat_map(|start| {
                let joint = if start.is_empty() { "" } else { "-" };
                part.split('.').map(move |end| format!("{start}{joint}{end}"))
            });
            longer.collect()
        })
    }

    /// Whether a wheel of this name suits the usual Python on this machine.
    pub fn suits_host(name: &str) -> bool {
        // The command's own libc says nothing, since a static one runs on either.
        let is_musl = || {
            fs::read("/bin/sh")
                .is_ok_and(|shell| memchr::memmem::find(&shell, b"/ld-musl-").is_some())
        };
        let (system, processor) = match (OS, ARCH) {
            ("linux", _) => (if is_musl() { "musllinux" } else { "manylinux" }, ARCH),
            ("macos", "aarch64") => ("macosx", "arm64"),
            ("macos", _) => ("macosx", ARCH),
            ("windows", "x86_64") => ("win", "amd64"),
            _ => return false,
        };
        name.contains(&format!("-abi3-{system}")) && name.ends_with(&format!("_{processor}.whl"))
    }
}

fn is_module(name: &str) -> bool {
    name.starts_with("_native.") && (name.ends_with(".so") || name.ends_with(".pyd"))
}
