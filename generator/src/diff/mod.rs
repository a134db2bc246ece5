//! Says what a new document changes, what that breaks, and which version to release.
//!
//! A [`Snapshot`] is what one version of an API promises, in a form that can be stored. [`compare`]
//! takes two of them, and judges each difference three times: by an old SDK against the new server,
//! by an old program against the new SDK, and by the guarantees that an old SDK relies on.

mod changelog;
mod compare;
mod documents;
mod git;
mod release;
mod report;
mod snapshot;
mod version;

pub use compare::{Options, compare};
pub use documents::compare_documents;
pub use git::at_revision;
pub(crate) use release::RECORD;
pub use release::{Release, last_release};
pub use report::{Breaks, Change, ChangeKind, Diff};
pub use snapshot::Snapshot;
pub(crate) use snapshot::{Nodes, OperationNodes, TypeNodes};
pub use version::Bump;
