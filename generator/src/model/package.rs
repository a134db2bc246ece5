//! What an API team calls the SDKs that it publishes.

use super::Name;

/// From `x-surefoot.package`, with defaults for all that it leaves out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Package {
    /// ASCII letters, digits, `-` and `_`, beginning with a letter. Default: from the title.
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
    /// The environment variable that holds the credential when the application gives none.
    pub credential_variable: Option<String>,
    /// The environment variable that holds the base URL when the application gives none.
    pub base_url_variable: Option<String>,
    /// In the order declared. The first is `api.base_url`.
    pub environments: Vec<Environment>,
}

/// A base URL with a name, such as `sandbox`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Environment {
    /// Unique among environments.
    pub name: Name,
    /// The base URL.
    pub url: String,
}
