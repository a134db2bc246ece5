use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ClientOptions, Command, Credential, FileSource};

/// Something that a driver may declare that it lacks.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// Several writes in one call.
    Batches,
    /// The `cancel` command.
    Cancellation,
    /// Calls without a document, under a contract that the case gives.
    Contracts,
    /// Credentials from a callback, and rotation.
    Credentials,
    /// The `decode` command and strict mode, which need a generated SDK.
    Decoding,
    /// Tokens that are bound to a key.
    Dpop,
    /// Reporting the SDK's events.
    Events,
    /// Moving to another region.
    Failover,
    /// Uploads from a path.
    FilePaths,
    /// Uploads and downloads.
    Files,
    /// `resume`, `pending` and `dismiss`.
    Intents,
    /// A journal that outlives the driver's process.
    Journal,
    /// Reading replies into models: choosing a variant, and noticing a value of the wrong type.
    Models,
    /// Client credentials and token exchange.
    Oauth,
    /// Long-running operations.
    Operations,
    /// Listings and change feeds.
    Paging,
    /// Seeing a redirect, and deciding whether to follow it.
    Redirects,
    /// Refusing a reply that lacks a required field, where others hand it over as it came.
    RequiredFields,
    /// Exporting, importing and resetting a session.
    Sessions,
    /// Subscriptions and streamed replies.
    Streams,
    /// Choosing root certificates, and telling a certificate error from other failures.
    Tls,
    /// Knowing that a failed request was never sent.
    Unsent,
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Command {
    /// Adds the features without which a driver cannot carry out this command.
    pub(crate) fn add_needs(&self, needs: &mut BTreeSet<Feature>) {
        match self {
            Self::Hello {} | Self::Reset {} | Self::Copy { .. } | Self::RoundTrip { .. } => {}
            Self::Open { options, .. } => options.add_needs(needs),
            Self::Call(call) | Self::Iterate(call) => {
                needs.extend(match call.operation.split_once('.') {
                    Some(("files", _)) => Some(Feature::Files),
                    Some(("exports" | "imports", _)) => Some(Feature::Operations),
                    Some((_, "create_batch")) => Some(Feature::Batches),
                    Some((_, "list")) => Some(Feature::Paging),
                    _ => matches!(self, Self::Iterate(_)).then_some(Feature::Streams),
                });
                if let Some(FileSource::Path { .. }) = call.file {
                    needs.insert(Feature::FilePaths);
                }
            }
            Self::Decode { .. } => needs.extend([Feature::Decoding]),
            Self::Request { .. } => needs.extend([Feature::Contracts]),
            Self::Follow { .. } => needs.extend([Feature::Operations]),
            Self::Cancel { .. } => needs.extend([Feature::Cancellation]),
            Self::Resume { .. } | Self::Pending { .. } | Self::Dismiss { .. } => {
                needs.extend([Feature::Intents]);
            }
            Self::Failover { .. } => needs.extend([Feature::Failover]),
            Self::ExportSession { .. } | Self::ImportSession { .. } | Self::ResetSession { .. } => {
                needs.extend([Feature::Sessions]);
            }
            Self::Rotate { credential, .. } => {
                needs.insert(Feature::Credentials);
                needs.extend(credential.needs());
            }
        }
    }
}

impl ClientOptions {
    pub(crate) fn add_needs(&self, needs: &mut BTreeSet<Feature>) {
        needs.extend(self.contract.as_ref().map(|_| Feature::Contracts));
        needs.extend(self.journal.as_ref().map(|_| Feature::Journal));
        needs.extend(self.root_certificate.as_ref().map(|_| Feature::Tls));
        needs.extend(self.credential.iter().flat_map(Credential::needs));
    }
}

impl Credential {
    fn needs(&self) -> &'static [Feature] {
        match self {
            Self::None {} | Self::Bearer { .. } => &[],
            Self::Callback { .. } => &[Feature::Credentials],
            Self::Oauth { dpop: true, .. } => &[Feature::Oauth, Feature::Dpop],
            Self::Oauth { .. } | Self::Exchange { .. } => &[Feature::Oauth],
        }
    }
}
