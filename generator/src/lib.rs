//! Turns an OpenAPI document into SDKs.
//!
//! The generator is a compiler. [`load`] reads a document and its overlays into one
//! language-neutral [`Model`], in which types, names and each operation's descriptor are settled.
//! Emitters only print that model.

mod diagnostic;
mod inspect;
mod load;
pub mod model;
mod suggest;

pub use diagnostic::{Diagnostic, Diagnostics, Place, Severity};
pub use inspect::Inspection;
pub use load::{Loaded, Options, load};
pub use model::Model;
