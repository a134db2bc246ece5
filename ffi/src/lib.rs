//! The bridge as a native library, by uniffi. The Kotlin and Swift runtimes wrap the glue that is
//! generated from it, so that their users see none of these names.
//!
//! "The host" is the Kotlin or Swift side. Records are passed as the bridge's JSON. Every future
//! runs on one thread, the runtime's, and the host is woken once, with the result. That thread also
//! calls the host's listeners, which must not block.

#[cfg(target_os = "android")]
mod android;
mod blob;
mod body;
mod call;
mod client;
mod credentials;
mod delivery;
mod failure;
mod handles;
mod observers;
mod runtime;
mod transport;

pub use blob::Blob;
pub use body::{CoreBody, CoreContent, CoreFile, CorePart, CoreReader, CoreSource};
pub use call::{CoreCall, CoreCancel, CoreDescriptor, CoreTarget, check_format};
pub use client::{CoreClient, CoreFailover, CoreMock, CoreSetup};
pub use credentials::CoreTokenSupplier;
pub use credentials::{CoreCredential, CoreDpop, CoreGrant, CoreSigner, CoreToken};
pub use failure::{CoreFailure, CoreHostFailure, CoreProblem, provoke_panic};
pub use handles::{CoreBatch, CoreBatchItem, CoreHeader, CoreIntent, CoreItem};
pub use handles::{CoreMisfit, CoreOperation, CoreReply, CoreSequence};
pub use observers::{CoreListener, CoreProgress, CoreSpan, CoreStartedSpan, CoreTracer};
pub use transport::{CoreRequest, CoreRequestBody, CoreResponse, CoreTransport, CoreUpload};

uniffi::setup_scaffolding!("surefoot");

/// The runtime's version.
#[uniffi::export]
pub fn runtime_version() -> String {
    env!("CARGO_PKG_VERSION").to_owned()
}
