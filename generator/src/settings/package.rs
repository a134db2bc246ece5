//! `x-surefoot.package`, which is also the table `[package]` of `surefoot.toml`.
//!
//! The doc comments here are published in the JSON Schemas of both.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::{FieldCase, Int64, PythonTransport};

/// The settings that are given for all languages, and that one language may replace.
pub(crate) struct Metadata<'a> {
    pub name: &'a Option<String>,
    pub version: &'a Option<String>,
    pub description: &'a Option<String>,
    pub author: &'a Option<String>,
    pub keywords: &'a Option<Vec<String>>,
    pub license: &'a Option<String>,
    pub repository: &'a Option<String>,
    pub readme: &'a Option<String>,
    pub example: &'a Option<String>,
}

/// Gives a struct the fields of [`Metadata`]. With `serde(flatten)`, an unknown key would have
/// neither a place nor a suggestion.
macro_rules! with_metadata {
    ($(#[$doc:meta])* struct $name:ident { $($own:tt)* }) => {
        $(#[$doc])*
        #[derive(Debug, Default, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct $name {
            /// The package's name. For npm it may have a scope, as in `@acme/sdk`. Default: from
            /// the document's title.
            pub name: Option<String>,
            /// Such as `1.4.0`. Default: the document's version if it has that form, or else `0.1.0`.
            pub version: Option<String>,
            /// One line for a registry's page. Default: from the document's title.
            pub description: Option<String>,
            /// Who publishes it, as in `Acme` or `Acme <sdk@acme.example>`.
            pub author: Option<String>,
            /// Words by which a registry finds it.
            pub keywords: Option<Vec<String>>,
            /// An SPDX expression, such as `MIT`.
            pub license: Option<String>,
            /// The URL of its source.
            pub repository: Option<String>,
            /// Markdown for the start of its README.
            pub readme: Option<String>,
            /// The operation of its README's first example, by dotted name or `operationId`.
            pub example: Option<String>,
            $($own)*
        }

        impl $name {
            pub fn metadata(&self) -> Metadata<'_> {
                Metadata {
                    name: &self.name,
                    version: &self.version,
                    description: &self.description,
                    author: &self.author,
                    keywords: &self.keywords,
                    license: &self.license,
                    repository: &self.repository,
                    readme: &self.readme,
                    example: &self.example,
                }
            }
        }
    };
}

with_metadata! {
    /// What the generated packages are called.
    struct PackageSettings {
        /// Maven's group, such as `com.acme`, which also leads the Kotlin package. Default: none.
        pub group: Option<String>,
        /// The client's class. Default `Client`.
        pub client: Option<String>,
        /// The base of every error. Default `Error`.
        pub error: Option<String>,
        /// The product in `User-Agent`, without a version. Default: the package's name.
        pub user_agent: Option<String>,
        /// The client's argument for its credential, such as `api_key`. Default `token`.
        pub credential: Option<String>,
        /// Also accept `timeout` for the deadline, and `max_retries` for the attempts after the first.
        pub option_aliases: bool,
        /// Also write a test that calls every operation, for use against `surefoot mock`.
        pub smoke_test: bool,
        /// The environment variables that a client reads for what the application does not give.
        pub env: Variables,
        /// Base URLs by name. The first is the default.
        pub environments: BTreeMap<String, String>,
        pub rust: LanguageSettings,
        pub python: PythonSettings,
        pub typescript: TypeScriptSettings,
        pub kotlin: LanguageSettings,
        pub swift: LanguageSettings,
    }
}

with_metadata! {
    /// What differs in one language's package.
    struct LanguageSettings {}
}

with_metadata! {
    /// What differs in the Python package.
    struct PythonSettings {
        /// The name by which it is imported. Default: from the package's name.
        pub module: Option<String>,
        /// What sends requests when the application gives no `http_client`.
        pub transport: PythonTransport,
    }
}

with_metadata! {
    /// What differs in the TypeScript package.
    struct TypeScriptSettings {
        /// How the fields of types are spelt.
        pub fields: FieldCase,
        /// The type of an integer with `format: int64` whose bounds pass 2^53.
        pub int64: Int64,
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Variables {
    pub credential: Option<String>,
    pub base_url: Option<String>,
}
