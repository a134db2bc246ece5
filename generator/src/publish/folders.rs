//! The crate and the Swift package. Each is a folder, since that is what Cargo and Git publish.

use regex::Regex;
use toml_edit::{DocumentMut, Item};

use super::Built;
use super::stage::Stage;
use crate::archive::{Files, stays_inside};
use crate::emit::swift;
use crate::{GenerateError, Model};

/// A workspace of the SDK and its runtime's crates, for `cargo publish --workspace`.
pub fn rust(stage: &Stage, model: &Model) -> Result<Built, GenerateError> {
    const MANIFEST: &str = "Cargo.toml";
    let mut text = stage.text(MANIFEST)?;
    let manifest = text.parse::<DocumentMut>().map_err(|error| {
        let problem = format!("this is not valid TOML: {}", error.message());
        GenerateError::refused(
            stage.original().join(MANIFEST),
            problem,
            "correct your lines at its end",
        )
    })?;
    if let Some(path) = outside_path(manifest.as_item()) {
        return Err(stage.refuse_local(MANIFEST, path));
    }
    if !manifest.contains_key("workspace") {
        text += "\n[workspace]\n";
    }
    let mut files = stage.files("")?;
    files.remove("Cargo.lock");
    files.insert(MANIFEST.into(), text.into_bytes());

    let mut built = folder(model.package.name.clone(), files);
    if model.package.license.is_none() {
        built.warnings.push("crates.io needs `license` under `[package]`".into());
    }
    Ok(built)
}

pub fn swift(stage: &Stage, model: &Model) -> Result<Built, GenerateError> {
    const MANIFEST: &str = "Package.swift";
    let local =
        Regex::new(r#"(?m)^[^/\n]*\.package\([^)]*\bpath:\s*"([^"]*)""#).expect("it is valid");
    let manifest = stage.text(MANIFEST)?;
    let mut paths = local.captures_iter(&manifest).map(|found| found.extract::<1>().1[0]);
    if let Some(path) = paths.find(|path| leaves_folder(path)) {
        return Err(stage.refuse_local(MANIFEST, path));
    }
    let mut files = stage.files("")?;
    files.remove("Package.resolved");
    Ok(folder(swift::module(model), files))
}

fn folder(name: String, files: Files) -> Built {
    let files = files.into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)).collect();
    Built { folder: Some(name.clone()), name, files, ..Built::default() }
}

/// A `path`, in any table, that leads out of the SDK.
fn outside_path(item: &Item) -> Option<&str> {
    let own = item.get("path").and_then(Item::as_str).filter(|path| leaves_folder(path));
    own.or_else(|| item.as_table_like()?.iter().find_map(|(_, inner)| outside_path(inner)))
}

pub fn leaves_folder(path: &str) -> bool {
    path.starts_with('~') || !stays_inside(path.trim_start_matches("./").trim_end_matches('/'))
}
