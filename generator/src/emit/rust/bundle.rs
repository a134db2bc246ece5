//! Copies the runtime's crates into an SDK, so that it needs no Surefoot checkout.
//!
//! Each copy is named after the SDK, because Cargo refuses two packages of one name and version
//! and an application may use two such SDKs.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use toml_edit::{DocumentMut, InlineTable, Item, Table, Value};

use super::package::{RUNTIME, RUNTIME_FOLDER};
use crate::emit::{Bundle, Language, disk};
use crate::output::{File, GenerateError, NOTICE};

pub const FOLDER: &str = "runtime";

/// The name of a runtime crate's copy.
pub fn name(sdk: &str, original: &str) -> String {
    original.replacen("surefoot", &format!("{sdk}-runtime"), 1)
}

pub fn files(sdk: &str, bundle: &Bundle<'_>) -> Result<Vec<File>, GenerateError> {
    let mut wanted = vec![(RUNTIME.to_owned(), bundle.sources(RUNTIME_FOLDER, Language::Rust)?)];
    let root = read(&bundle.source)?;
    let (mut files, mut done) = (Vec::new(), BTreeSet::new());
    while let Some((name, folder)) = wanted.pop() {
        if !done.insert(name.clone()) {
            continue;
        }
        let workspace = root.get("workspace").unwrap_or(&Item::None);
        let mut copy = Copy { sdk, workspace, needs: Vec::new() };
        let manifest = copy.manifest(&name, &read(&folder)?);
        wanted.extend(copy.needs.into_iter().map(|(name, path)| (name, bundle.source.join(path))));

        let mut add =
            |path: &str, text| files.push(File::generated(format!("{FOLDER}/{name}/{path}"), text));
        add("Cargo.toml", format!("# {NOTICE}\n\n{manifest}"));
        let sources = folder.join("src");
        for path in disk::files_within(&sources)? {
            add(&format!("src/{path}"), disk::text(&sources.join(&path))?);
        }
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
            add(licence, disk::text(&bundle.source.join(licence))?);
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

fn read(folder: &Path) -> Result<DocumentMut, GenerateError> {
    let file = folder.join("Cargo.toml");
    let manifest = disk::text(&file)?.parse::<DocumentMut>();
    manifest.map_err(|error| GenerateError::io("read", &file)(io::Error::other(error)))
}

/// Rewrites a crate's manifest so that it stands without the workspace. Cargo is not asked, since
/// a team need not have it.
struct Copy<'a> {
    sdk: &'a str,
    workspace: &'a Item,
    /// The name and the folder of each of the workspace's crates that it depends on.
    needs: Vec<(String, String)>,
}

impl Copy<'_> {
    fn manifest(&mut self, original: &str, source: &DocumentMut) -> DocumentMut {
        let mut package = Table::from_iter([("name", name(self.sdk, original))]);
        for key in ["version", "edition", "rust-version", "description", "license"] {
            let own = source.get("package").and_then(|package| package.get(key));
            let shared = || self.workspace.get("package")?.get(key)?.as_str();
            package.extend(own.and_then(|own| own.as_str().or_else(shared)).map(|it| (key, it)));
        }
        // Its tests need the rest of the checkout.
        let mut library = Table::from_iter([("name", original.replace('-', "_"))]);
        library.extend([("test", false), ("doctest", false)]);

        let mut copy = DocumentMut::new();
        copy["package"] = package.into();
        copy["lib"] = library.into();
        let features = members(source.get("features"));
        copy["features"] = features.map(|(key, it)| (key, it.clone())).collect::<Table>().into();
        copy["dependencies"] = self.dependencies(source.as_item()).into();
        let mut targets = Table::new();
        for (platform, tables) in members(source.get("target")) {
            let mut table = Table::from_iter([("dependencies", self.dependencies(tables))]);
            table.set_implicit(true);
            targets[platform] = table.into();
        }
        targets.set_implicit(true);
        copy["target"] = targets.into();
        copy
    }

    fn dependencies(&mut self, parent: &Item) -> Table {
        let all = members(parent.get("dependencies"));
        all.map(|(key, item)| (key, self.dependency(key, item))).collect()
    }

    fn dependency(&mut self, key: &str, own: &Item) -> Value {
        let shared = self.workspace.get("dependencies").and_then(|all| all.get(key));
        let mut keys = InlineTable::new();
        for item in own.get("workspace").and(shared).into_iter().chain([own]) {
            keys.extend(item.as_str().map(|version| ("version", version)));
            for (name, value) in members(Some(item)) {
                match (keys.get_mut(name), value.as_value()) {
                    (Some(Value::Array(features)), Some(Value::Array(more))) => {
                        features.extend(more.clone());
                        features.fmt();
                    }
                    (_, value) => keys.extend(value.map(|value| (name, value.clone()))),
                }
            }
        }
        keys.remove("workspace");
        if let Some(path) = keys.get("path").and_then(Value::as_str) {
            self.needs.push((key.to_owned(), path.to_owned()));
            keys.extend([("path", format!("../{key}")), ("package", name(self.sdk, key))]);
        }
        keys.fmt();
        keys.into()
    }
}

fn members(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    table.and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter())
}
