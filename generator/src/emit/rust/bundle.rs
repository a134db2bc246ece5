//! Copies the runtime's crates into an SDK, so that it needs no Surefoot checkout.
//!
//! Each copy is named after the SDK, because Cargo refuses two packages of one name and version
//! and an application may use two such SDKs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use serde::Deserialize;

use super::package::RUNTIME;
use crate::emit::disk;
use crate::emit::json::{toml_keys, toml_string};
use crate::emit::layout::Code;
use crate::output::{File, GenerateError, NOTICE};

pub const FOLDER: &str = "runtime";

/// What `cargo metadata` says, with the workspace's settings already applied.
#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    edition: String,
    description: Option<String>,
    license: Option<String>,
    manifest_path: PathBuf,
    features: BTreeMap<String, Vec<String>>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    req: String,
    /// `None` unless it is for tests or a build script.
    kind: Option<String>,
    optional: bool,
    uses_default_features: bool,
    features: Vec<String>,
    target: Option<String>,
    path: Option<PathBuf>,
}

/// The name of a runtime crate's copy.
pub fn name(sdk: &str, original: &str) -> String {
    original.replacen("surefoot", &format!("{sdk}-runtime"), 1)
}

pub fn files(sdk: &str, checkout: &Path) -> Result<Vec<File>, GenerateError> {
    let failed = GenerateError::io("bundle", checkout);
    let workspace = workspace(checkout).map_err(&failed)?;
    let mut files = Vec::new();
    let mut wanted = vec![RUNTIME];
    let mut done = 0;
    while let Some(name) = wanted.get(done) {
        let package = workspace.packages.iter().find(|package| package.name == *name);
        let package =
            package.ok_or_else(|| failed(io::Error::other(format!("it has no crate `{name}`"))))?;
        let mut add =
            |path: &str, text| files.push(File::generated(format!("{FOLDER}/{name}/{path}"), text));
        add("Cargo.toml", manifest(sdk, package));
        let sources = package.manifest_path.with_file_name("src");
        for path in disk::files_within(&sources)? {
            add(&format!("src/{path}"), disk::text(&sources.join(&path))?);
        }
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
            add(licence, disk::text(&checkout.join(licence))?);
        }
        for local in package.dependencies.iter().filter(|d| d.kind.is_none() && d.path.is_some()) {
            if !wanted.contains(&local.name.as_str()) {
                wanted.push(&local.name);
            }
        }
        done += 1;
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

fn workspace(checkout: &Path) -> io::Result<Workspace> {
    let output = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["metadata", "--format-version=1", "--no-deps", "--offline", "--manifest-path"])
        .arg(checkout.join("core/Cargo.toml"))
        .output()
        .map_err(|error| io::Error::other(format!("`cargo` did not start ({error})")))?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn manifest(sdk: &str, package: &Package) -> String {
    let list = |items: &[String]| {
        items.iter().map(|item| toml_string(item)).collect::<Vec<_>>().join(", ")
    };
    let mut code = Code::default();
    code.lines(&format!("# {NOTICE}\n\n[package]"));
    let own_name = name(sdk, &package.name);
    let keys = [
        ("name", Some(&*own_name)),
        ("version", Some(&package.version)),
        ("edition", Some(&package.edition)),
        ("description", package.description.as_deref()),
        ("license", package.license.as_deref()),
    ];
    toml_keys(&mut code, &keys);
    // Its tests need the rest of the checkout.
    let library = toml_string(&package.name.replace('-', "_"));
    code.lines(&format!("\n[lib]\nname = {library}\ntest = false\ndoctest = false\n\n[features]"));
    for (feature, enables) in &package.features {
        code.line(format!("{feature} = [{}]", list(enables)));
    }

    let mut tables = BTreeMap::<_, Vec<_>>::new();
    for dependency in package.dependencies.iter().filter(|dependency| dependency.kind.is_none()) {
        let Dependency { name: key, req, optional, uses_default_features, features, .. } =
            dependency;
        let mut keys = format!("version = {}", toml_string(req));
        if dependency.path.is_some() {
            keys += &format!(", package = {}, path = \"../{key}\"", toml_string(&name(sdk, key)));
        }
        keys += &format!(", optional = {optional}, default-features = {uses_default_features}");
        let line = format!("{key} = {{ {keys}, features = [{}] }}", list(features));
        tables.entry(&dependency.target).or_default().push(line);
    }
    for (target, lines) in tables {
        let target = target.as_ref().map(|target| format!("target.{}.", toml_string(target)));
        code.lines(&format!("\n[{}dependencies]", target.unwrap_or_default()));
        lines.iter().for_each(|line| code.line(line));
    }
    code.finish()
}
