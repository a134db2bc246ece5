//! The Rust emitter. The crate that it writes stands on `surefoot-typed`, in `bindings/rust`.

mod bundle;
mod client;
mod enums;
mod manual;
mod methods;
mod package;
mod resources;
mod sample;
mod scope;
mod settings;
mod smoke;
mod storage;
mod structs;
mod syntax;
mod types;

pub use sample::round_trip_program;

use super::{Bundle, Sdk, Target};
use crate::Model;
use crate::output::{File, GenerateError, NOTICE};

pub(super) fn programs(model: &Model) -> Vec<String> {
    super::manual::programs(model, &manual::Rust(model))
}

pub(super) fn emit(
    model: &Model,
    target: &Target,
    bundle: Option<&Bundle<'_>>,
) -> Result<Sdk, GenerateError> {
    let storage = storage::Storage::new(model);
    let mut files = package::files(model, target, bundle)?;
    files.extend([client::file(model), client::api_file(model)]);
    files.extend(resources::files(model));
    files.extend(types::files(model, &storage));
    files.extend(model.package.smoke_test.then(|| smoke::file(model)));
    files.extend(super::manual::files(model, &manual::Rust(model), bundle));
    Ok(Sdk { files, instructions: package::instructions(model, target)?, ..Sdk::default() })
}

fn source(path: &str, code: &str) -> File {
    File::generated(format!("src/{path}"), format!("// {NOTICE}\n\n{code}"))
}
