//! The Rust emitter. The crate that it writes stands on `surefoot::model` and `surefoot::typed`.

mod bundle;
mod client;
mod enums;
mod manual;
mod methods;
mod package;
mod resources;
mod sample;
mod scope;
mod storage;
mod structs;
mod syntax;
mod types;

pub use sample::round_trip_program;

use super::{Sdk, Target};
use crate::Model;
use crate::output::{File, GenerateError, NOTICE, Owner};

pub(super) fn emit(model: &Model, target: &Target) -> Result<Sdk, GenerateError> {
    let storage = storage::Storage::new(model);
    let mut files = package::files(model, target)?;
    files.extend([client::file(model), client::api_file(model)]);
    files.extend(resources::files(model));
    files.extend(types::files(model, &storage));
    files.extend(manual::files(model));
    Ok(Sdk { files, instructions: package::instructions(model, target)? })
}

fn source(path: &str, code: &str) -> File {
    let text = format!("// {NOTICE}\n\n{code}");
    File { path: format!("src/{path}"), text, owner: Owner::Generator }
}
