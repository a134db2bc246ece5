//! The generator, from documents on disk to SDKs that run.

mod client_members;
mod client_parameters;
mod corpus;
mod damage;
mod deprecation;
mod input;
mod lock;
mod names;
mod operations;
mod results;
mod rust_sdk;
mod safety;
mod samples;
mod secrets;
mod settings;
mod support;
mod types;
mod vendors;
