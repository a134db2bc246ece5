//! The TypeScript emitter. The package that it writes stands on the npm package `surefoot`.
//!
//! Models are plain types. Unless the team chooses otherwise they have the document's own member
//! names, and values are never converted.

mod bundle;
mod client;
mod manual;
mod options;
mod package;
mod resources;
mod sample;
mod shapes;
mod smoke;
mod spelling;
mod syntax;
mod types;

use super::{Bundle, Sdk, Target};
use crate::Model;
use crate::output::{File, GenerateError, NOTICE};

pub(super) fn programs(model: &Model) -> Vec<String> {
    super::manual::programs(model, &manual::TypeScript(model))
}

pub(super) fn emit(
    model: &Model,
    target: &Target,
    bundle: Option<&Bundle<'_>>,
) -> Result<Sdk, GenerateError> {
    let mut sdk = package::sdk(model, target, bundle)?;
    sdk.files.extend(client::files(model));
    sdk.files.extend(resources::files(model));
    sdk.files.push(types::file(model));
    sdk.files.extend(model.package.smoke_test.then(|| smoke::file(model)));
    sdk.files.extend(super::manual::files(model, &manual::TypeScript(model), bundle));
    Ok(sdk)
}

fn source(path: &str, code: &str) -> File {
    File::generated(format!("src/{path}"), format!("// {NOTICE}\n\n{code}"))
}
