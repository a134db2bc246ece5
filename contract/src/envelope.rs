use std::collections::BTreeMap;

use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};

use crate::OrFalse;
use crate::read::{self, FromJson, Json};

/// A header field that carries facts about a call, and whose name an API chooses.
///
/// Fields with registered names (`Retry-After`, `RateLimit`, `Server-Timing`, `Deprecation`,
/// `Sunset`) are always read and need no declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum EnvelopeField {
    RequestId,
    Deadline,
    StateToken,
    Region,
    ClientName,
    ClientVersion,
    ClientPlatform,
    ClientSupport,
    Tenant,
    Traceparent,
    Tracestate,
}

impl EnvelopeField {
    /// The field's name under the `standard` profile.
    pub fn standard_name(self) -> &'static str {
        match self {
            Self::RequestId => "X-Request-Id",
            Self::Deadline => "X-Deadline-Ms",
            Self::StateToken => "X-State-Token",
            Self::Region => "X-Region",
            Self::ClientName => "X-Client-Name",
            Self::ClientVersion => "X-Client-Version",
            Self::ClientPlatform => "X-Client-Platform",
            Self::ClientSupport => "X-Client-Support",
            Self::Tenant => "X-Tenant",
            Self::Traceparent => "traceparent",
            Self::Tracestate => "tracestate",
        }
    }
}

impl FromJson for BTreeMap<EnvelopeField, OrFalse<String>> {
    fn blank() -> Self {
        Self::new()
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        json.members(&mut |name, header| {
            let field = EnvelopeField::deserialize(StrDeserializer::<read::Error>::new(name))?;
            self.insert(field, header.parse()?);
            Ok(())
        })
    }
}
