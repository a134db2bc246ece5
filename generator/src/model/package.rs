//! What an API team calls the SDKs that it publishes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Name;

/// From `x-surefoot.package`, with defaults for all that it leaves out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Package {
    /// ASCII letters, digits, `-` and `_`, beginning with a letter. Default: from the title.
    /// It may have a scope, as in `@acme/sdk`, but no emitter other than TypeScript's sees one.
    pub name: String,
    /// Three numbers and perhaps a pre-release, as in `1.4.0-beta.1`.
    pub version: String,
    /// A reversed domain in lower case, for the JVM.
    pub group: Option<String>,
    /// The client's class. Default `Client`. No type has this name.
    pub client: Name,
    /// The base of every error. Default `Error`. No type has this name.
    pub error: Name,
    /// The product in `User-Agent` and the client's identity on the wire; an HTTP token.
    /// Default: the package's name.
    pub user_agent: String,
    /// An SPDX expression.
    pub license: Option<String>,
    /// The URL of the SDK's source.
    pub repository: Option<String>,
    /// Who publishes it.
    pub author: Option<Author>,
    /// One line for a registry's page.
    pub description: Option<String>,
    /// Words by which a registry finds it.
    pub keywords: Vec<String>,
    /// The team's own Markdown, for the start of the README.
    pub readme: Option<String>,
    /// The operation of the README's first example, by dotted name or `operationId`.
    pub example: Option<String>,
    /// The client's argument for its credential. Default `token`.
    pub credential: Name,
    /// Whether `timeout` and `max_retries` are accepted, beside `deadline` and `retry`.
    pub option_aliases: bool,
    /// Whether each SDK has a test that calls every operation.
    pub smoke_test: bool,
    /// What only the Python SDK has.
    pub python: PythonOptions,
    /// What only the TypeScript SDK has.
    pub typescript: TypeScriptOptions,
    /// The environment variable that holds the credential when the application gives none.
    pub credential_variable: Option<String>,
    /// The environment variable that holds the base URL when the application gives none.
    pub base_url_variable: Option<String>,
    /// In the order declared. The first is `api.base_url`.
    pub environments: Vec<Environment>,
    /// The package of each language for which it differs from this one, by the language's name.
    pub languages: BTreeMap<&'static str, Package>,
}

/// A base URL with a name, such as `sandbox`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Environment {
    /// Unique among environments.
    pub name: Name,
    /// The base URL.
    pub url: String,
}

/// Who publishes a package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Author {
    /// A person or a company.
    pub name: String,
    /// Where to write to them.
    pub email: Option<String>,
}

/// Choices for the Python SDK.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PythonOptions {
    /// The name by which it is imported, if that does not follow from the package's.
    pub module: Option<String>,
    /// What sends requests when the application gives no `http_client`.
    pub transport: PythonTransport,
}

/// What sends a Python SDK's requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PythonTransport {
    /// The runtime's own, which is the faster.
    #[default]
    Native,
    /// httpx, which Python's test tools can intercept.
    Httpx,
}

/// Choices for the TypeScript SDK.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypeScriptOptions {
    /// How the fields of types are spelt.
    pub fields: FieldCase,
    /// The type of an integer with `format: int64` whose bounds pass 2^53.
    pub int64: Int64,
}

/// How TypeScript spells the fields of types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FieldCase {
    /// As they are in JSON.
    #[default]
    Wire,
    /// In camelCase.
    Camel,
}

/// TypeScript's type for a 64-bit integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Int64 {
    /// A `number` where that holds the value exactly, and otherwise a `bigint`.
    #[default]
    Exact,
    /// A `number`.
    Number,
    /// A `bigint`.
    Bigint,
}
