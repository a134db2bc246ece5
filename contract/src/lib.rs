//! What a client may assume about an API, as plain data.
//!
//! The generator writes these types and the runtime reads them. An [`Api`] holds what is true of
//! every operation, and an [`Operation`] describes one. Both carry a format version. Unknown keys
//! are refused throughout, because a setting that is ignored could make a retry unsafe.

#![warn(missing_docs)]

mod api;
mod batch;
mod contract;
mod envelope;
mod errors;
mod format;
mod hint;
mod idempotency;
mod long_running;
#[doc(hidden)]
pub mod node;
mod operation;
mod paging;
#[doc(hidden)]
pub mod read;
mod request;
mod security;
mod stream;
mod values;

pub use api::{Api, ClientParameter};
pub use batch::Batch;
pub use contract::{Contract, Discovery, Pacing, PacingScope, Profile, ResetUnit};
pub use contract::{StateTokens, TestMode};
pub use envelope::EnvelopeField;
pub use errors::{CodeRole, ErrorCode, ErrorShape, Fault};
pub use format::{FORMAT_VERSION, FormatError, Versioned, check_format};
pub use hint::Hint;
pub use idempotency::{Conflict, Idempotency, KeyPlacement, KeyScope};
pub use long_running::{Follow, Lifecycle, LongRunning, OperationState};
pub use operation::{EmptyReply, Kind, Operation, RetryClass};
pub use paging::{Backward, Inferred, Paging, PagingStyle};
pub use read::from_json;
pub use request::{BodyEncoding, BodyField, Location, Parameter, ReadOnly, RequestBody, Style};
pub use security::{KeyLocation, Requirement, SecurityScheme};
pub use stream::{Delivery, Stream, StreamFormat};
pub use values::{OrFalse, Period, Pointer, Slot};

/// Keeps defaults out of descriptors, which are embedded in generated code.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
