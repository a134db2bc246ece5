//! The settings of `surefoot.toml`. The doc comments here are published in its JSON Schema.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Language;
use crate::settings::{self, PackageSettings};

/// A Surefoot project. Each path is relative to this file.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "surefoot.toml")]
pub(super) struct ProjectSettings {
    /// The OpenAPI document.
    pub document: String,
    /// OpenAPI Overlays, which apply in order.
    #[serde(default)]
    pub overlays: Vec<String>,
    /// Folders, besides the document's own, whose files a `$ref` may read.
    #[serde(default)]
    pub allow_refs: Vec<String>,
    /// A kit or a checkout of Surefoot, whose runtime the packages use.
    pub runtime: Option<String>,
    /// Copies the runtime into each package, which then installs alone. A kit's is always copied.
    #[serde(default)]
    pub bundle: bool,
    #[serde(default)]
    pub languages: Folders,
    /// It outranks the document's `x-surefoot.package`, key by key.
    #[serde(default)]
    #[expect(dead_code, reason = "it is checked here, and read along with the document's")]
    package: PackageSettings,
}

/// The folder of each SDK that is to be generated.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Folders {
    rust: Option<String>,
    python: Option<String>,
    typescript: Option<String>,
    kotlin: Option<String>,
    swift: Option<String>,
}

impl Folders {
    pub fn of(&self, language: Language) -> Option<&str> {
        match language {
            Language::Rust => self.rust.as_deref(),
            Language::Python => self.python.as_deref(),
            Language::TypeScript => self.typescript.as_deref(),
            Language::Kotlin => self.kotlin.as_deref(),
            Language::Swift => self.swift.as_deref(),
        }
    }
}

/// The JSON Schema of `surefoot.toml`, as published in `docs/surefoot.schema.json`.
pub fn project_schema() -> String {
    settings::publish(schemars::schema_for!(ProjectSettings))
}
