//! The TypeScript emitter. The package that it writes stands on the npm package `surefoot`.
//!
//! Models are plain types with the document's own member names, so values are never converted.

mod client;
mod manual;
mod numbers;
mod package;
mod resources;
mod sample;
mod syntax;
mod types;

use super::{Sdk, Target};
use crate::Model;
use crate::output::{File, GenerateError, NOTICE};

pub(super) fn emit(model: &Model, target: &Target) -> Result<Sdk, GenerateError> {
    let mut files = package::files(model, target)?;
    files.extend(client::files(model));
    files.extend(resources::files(model));
    files.push(types::file(model));
    files.extend(super::manual::files(model, &manual::TypeScript(model)));
    Ok(Sdk { files, instructions: package::instructions(target)?, ..Sdk::default() })
}

fn source(path: &str, code: &str) -> File {
    File::generated(format!("src/{path}"), format!("// {NOTICE}\n\n{code}"))
}
