//! Turns an OpenAPI document into SDKs.
//!
//! The generator is a compiler. [`load`] reads a document and its overlays into one
//! language-neutral [`Model`], in which types, names and each operation's descriptor are settled.
//! Each method is then planned once, and emitters only print the model and those plans.

#![warn(missing_docs)]

mod api;
mod archive;
mod diagnostic;
pub mod diff;
mod document;
mod emit;
mod import;
mod inspect;
mod kit;
mod load;
mod lock;
pub mod model;
mod names;
mod operations;
mod output;
mod package;
mod plan;
mod project;
mod publish;
mod read_only;
mod schema;
mod secrets;
mod settings;
pub mod spec;
mod suggest;
pub mod values;
mod vendor;
mod workflow;

pub use diagnostic::{Diagnostic, Diagnostics, Place, Severity};
#[doc(hidden)]
pub use emit::kotlin::round_trip_program as kotlin_examples;
#[doc(hidden)]
pub use emit::python::round_trip_program as python_examples;
pub use emit::rust::round_trip_program;
#[doc(hidden)]
pub use emit::swift::round_trip_program as swift_examples;
pub use emit::{Language, Target, code_samples, generate};
pub use import::import;
pub use inspect::Inspection;
pub use load::{Loaded, Options, load};
pub use lock::Lock;
pub use model::Model;
pub use output::{Action, Change, GenerateError, Plan};
pub use project::{Imported, Init, Initialised, Project, project_schema};
pub use publish::{Packaged, Packager};
pub use settings::extension_schema;
pub use workflow::Workflow;
