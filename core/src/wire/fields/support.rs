//! The server's view of this client's version.

use std::borrow::Cow;

use http::HeaderValue;
use serde::Serialize;

use super::list::members_of;

/// Whether the server still supports this version of the SDK.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ClientSupport {
    /// The server's verdict.
    pub status: SupportStatus,
    /// The newest version.
    pub current: Option<String>,
    /// The server asks for an upgrade, and does not just suggest one.
    pub upgrade_required: bool,
}

/// What a server says of a version of an SDK.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SupportStatus {
    /// Nothing needs doing.
    Supported,
    /// It still works, but will not for ever.
    Deprecated,
    /// It may stop working at any time.
    Unsupported,
    /// A word that this release does not know.
    #[serde(untagged)]
    Other(String),
}

/// Reads `deprecated;current="1.4.0";upgrade=required`.
pub(crate) fn client_support(value: &HeaderValue) -> Option<ClientSupport> {
    let member = members_of(value).next()?;
    let status = match member.value().to_ascii_lowercase().as_str() {
        "" => return None,
        "supported" => SupportStatus::Supported,
        "deprecated" => SupportStatus::Deprecated,
        "unsupported" => SupportStatus::Unsupported,
        _ => SupportStatus::Other(member.value().into_owned()),
    };
    Some(ClientSupport {
        status,
        current: member.parameter("current").map(Cow::into_owned),
        upgrade_required: member.parameter("upgrade").is_some_and(|need| need == "required"),
    })
}
