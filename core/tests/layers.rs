//! The core's modules import one way: each layer only from those beneath it, and within a layer
//! with no cycle. Unit tests are exempt.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// From the bottom up.
const LAYERS: [&str; 10] =
    ["util", "host", "wire", "values", "observe", "state", "call", "flows", "testing", "client"];

/// A module or an item, from the crate's root.
type Path = Vec<String>;

/// What the source says. It is read as tokens, so that paths within macros count too.
#[derive(Default)]
struct Source {
    /// What each name that a `use` brings into a module stands for.
    imports: BTreeMap<Path, Path>,
    /// Each module, and a path that it mentions.
    mentions: BTreeSet<(Path, Path)>,
    /// Each module, and a type to which it adds a method that is only for this crate.
    extensions: BTreeSet<(Path, Path)>,
    faults: BTreeSet<String>,
}

/// Gives the text of a module's file.
type Files<'a> = &'a dyn Fn(&Path) -> String;

fn child(module: &[String], name: &str) -> Path {
    [module, &[name.to_owned()]].concat()
}

fn layer(path: &Path) -> Option<usize> {
    LAYERS.iter().position(|layer| path.first().is_some_and(|first| first == layer))
}

impl Source {
    fn read(&mut self, module: &Path, tokens: TokenStream, files: Files) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let words: Vec<_> = tokens.iter().map(word).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let mut at = 0;
        while at < tokens.len() {
            at += match (&words[at..], &tokens[at..]) {
                (["#", cfg, "mod", ..], _) if cfg.contains("(test") => 5,
                (["mod", name, ..], [_, _, body, ..]) => {
                    let inner = child(module, name);
                    if layer(&inner).is_none() {
                        self.faults.insert(format!("{name} is in no layer"));
                    }
                    match body {
                        TokenTree::Group(body) => self.read(&inner, body.stream(), files),
                        _ => self.read(&inner, files(&inner).parse().unwrap(), files),
                    }
                    3
                }
                (["use", ..], [_, rest @ ..]) => 1 + self.read_path(module, module, rest, true),
                (["crate" | "super" | "self", ":", ":", ..], rest) => {
                    self.read_path(module, module, rest, false)
                }
                (["impl", name, "{}", ..], [_, _, body, ..]) => {
                    if body.to_string().replace(' ', "").contains("pub(crate)") {
                        self.extensions.insert((module.clone(), child(module, name)));
                    }
                    1
                }
                (_, [TokenTree::Group(group), ..]) => {
                    self.read(module, group.stream(), files);
                    1
                }
                _ => 1,
            };
        }
    }

    /// Reads a path or a tree of them, which continues `from`. Returns how many tokens it has.
    fn read_path(
        &mut self,
        module: &Path,
        from: &Path,
        tokens: &[TokenTree],
        is_use: bool,
    ) -> usize {
        let (mut path, mut at) = (from.clone(), 0);
        while let Some(token) = tokens.get(at) {
            match (token, word(token).as_str()) {
                (TokenTree::Group(tree), _) => {
                    let tree: Vec<_> = tree.stream().into_iter().collect();
                    for branch in tree.split(|token| word(token) == ",").filter(|b| !b.is_empty()) {
                        self.read_path(module, &path, branch, is_use);
                    }
                    return at + 1;
                }
                (_, "crate") => path.clear(),
                (_, "super") => drop(path.pop()),
                (TokenTree::Ident(_), name) if name != "self" => path.push(name.to_owned()),
                _ => {}
            }
            at += 1;
            if !tokens[at..].iter().take(2).map(word).eq([":", ":"]) {
                break;
            }
            at += 2;
        }
        if is_use {
            let alias = tokens.get(at).filter(|token| word(token) == "as").map(|_| &tokens[at + 1]);
            let name = alias.map(word).or(path.last().cloned()).unwrap_or_default();
            self.imports.insert(child(module, &name), path.clone());
            // What is then reached through that name could not be seen here.
            if path.is_empty() || (path.len() == 1 && layer(&path).is_some()) {
                self.faults.insert(format!("{} imports a whole layer", module.join("::")));
            }
        }
        self.mentions.insert((module.clone(), path));
        at
    }

    /// Follows re-exports to where an item is defined.
    fn resolve(&self, path: &Path) -> Path {
        let imported = (1..=path.len()).find_map(|length| {
            let origin = self.imports.get(&path[..length])?;
            (!origin.starts_with(&path[..length])).then(|| [origin, &path[length..]].concat())
        });
        imported.map_or_else(|| path.clone(), |origin| self.resolve(&origin))
    }
}

/// A token as text, but a block without its content.
fn word(token: &TokenTree) -> String {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => "{}".into(),
        _ => token.to_string().replace(' ', ""),
    }
}

fn faults(files: Files) -> Vec<String> {
    let mut source = Source::default();
    source.read(&Path::new(), files(&Path::new()).parse().unwrap(), files);
    let mut faults = source.faults.clone();

    let mut siblings = BTreeSet::new();
    for (module, written) in source.mentions.iter().filter(|(module, _)| !module.is_empty()) {
        for path in [written, &source.resolve(written)] {
            if layer(path) > layer(module) {
                faults.insert(format!("{} imports {}", module.join("::"), path.join("::")));
            } else if let ([layer, from, ..], [same, to, ..]) = (&module[..], &path[..])
                && layer == same
                && from != to
            {
                siblings.insert((format!("{layer}::{from}"), format!("{layer}::{to}")));
            }
        }
    }
    // An import is in no cycle unless it both follows another and leads to one.
    loop {
        let all = siblings.clone();
        siblings.retain(|(from, to)| {
            all.iter().any(|other| other.1 == *from) && all.iter().any(|other| other.0 == *to)
        });
        if siblings == all {
            break;
        }
    }
    faults.extend(siblings.iter().map(|(from, to)| format!("{from} imports {to} in a cycle")));

    // The type's own layer could call such a method without importing anything.
    for (module, name) in &source.extensions {
        let extended = source.resolve(name);
        if layer(&extended) < layer(module) {
            faults.insert(format!("{} extends {}", module.join("::"), extended.join("::")));
        }
    }
    faults.into_iter().collect()
}

fn file(module: &Path) -> String {
    let name = if module.is_empty() { "lib".into() } else { module.join("/") };
    std::fs::read_to_string(format!("{}/src/{name}.rs", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn imports_point_one_way() {
    assert_eq!(faults(&file), [""; 0]);
}

#[test]
fn an_import_that_points_back_is_found_however_it_is_written() {
    for (module, planted, fault) in [
        ("wire::json", "use crate::call::Call;", "wire::json imports call::Call"),
        ("flows::paging", "use crate::{Error, Client as C};", "imports client::Client"),
        ("wire::json", "use super::super::{flows::{paging}};", "imports flows::paging"),
        ("util::sync", "fn f() { g!(crate::journal::Record::X) }", "state::journal::Record"),
        ("host", "mod inner { type T = super::super::Url; }", "host::inner imports wire::url::Url"),
        ("wire::json", "use crate::*;", "wire::json imports a whole layer"),
        ("wire::url", "use crate::wire as w;", "wire::url imports a whole layer"),
        (
            "wire::json",
            "use crate::Body; use super::encode;",
            "wire::json imports wire::encode in a",
        ),
        ("flows::paging", "impl Cursor { pub(crate) fn f() {} }", "extends values::cursor::Cursor"),
        ("", "mod stray {}", "stray is in no layer"),
    ] {
        let with_planted =
            |path: &Path| file(path) + if path.join("::") == module { planted } else { "" };
        let found = faults(&with_planted);
        assert!(found.iter().any(|found| found.contains(fault)), "{planted}: {found:?}");
    }
}
