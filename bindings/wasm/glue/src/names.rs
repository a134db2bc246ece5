//! Short names for the module's imports and exports. A page downloads each name twice, and no
//! minifier may change it.

use std::collections::HashMap;

use walrus::{ExportItem, Module};

/// The short name of each function, by its usual one.
#[derive(Default)]
pub struct Short(HashMap<String, String>);

pub fn shorten(module: &mut Module) -> Short {
    let mut short = Short::default();
    // The others are called without a wrapper, by their names in `src/host.ts`.
    let imports = module.imports.iter_mut().filter(|import| import.name.starts_with("__wb"));
    let exports = module.exports.iter_mut().filter(|it| matches!(it.item, ExportItem::Function(_)));
    for (number, import) in imports.enumerate() {
        let name = format!("i{number}");
        short.0.insert(std::mem::replace(&mut import.name, name.clone()), name);
    }
    for (number, export) in exports.enumerate() {
        let name = format!("e{number}");
        short.0.insert(std::mem::replace(&mut export.name, name.clone()), name);
    }
    short
}

impl Short {
    /// The usual name of an export.
    pub fn usual<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.iter().find(|(_, short)| *short == name).map_or(name, |(usual, _)| usual)
    }

    /// wasm-bindgen's script, with each `wasm.EXPORT` and each `IMPORT:` renamed.
    pub fn in_script(&self, script: &str) -> String {
        let mut renamed = String::new();
        for piece in script.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let rest = &piece[word.len()..];
            let is_name = renamed.ends_with("wasm.") || (word.starts_with("__wb") && rest == ":");
            renamed += self.0.get(word).filter(|_| is_name).map_or(word, String::as_str);
            renamed += rest;
        }
        renamed
    }
}
