//! The Python emitter. The package that it writes imports its runtime from `surefoot.sdk`.

mod bundle;
mod client;
mod manual;
mod methods;
mod models;
mod package;
mod resources;
mod sample;
mod scope;
mod smoke;
mod syntax;
mod types;

pub(crate) use bundle::{FOLDER as RUNTIME_FOLDER, is_local};
pub(crate) use package::{REQUIREMENTS, import_name};
pub use sample::round_trip_program;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Bundle, Sdk, Target};
use crate::model::{Model, TypeId};
use crate::output::{File, GenerateError, NOTICE, Owner};

/// What every file of the package needs to know.
struct Context<'a> {
    model: &'a Model,
    /// The name by which it is imported.
    package: String,
    bundled: bool,
    /// Where its modules are written.
    folder: PathBuf,
    type_names: HashSet<String>,
}

pub(super) fn programs(model: &Model) -> Vec<String> {
    super::manual::programs(model, &Context::new(model, Path::new(""), false))
}

pub(super) fn emit(
    model: &Model,
    target: &Target,
    bundle: Option<&Bundle<'_>>,
) -> Result<Sdk, GenerateError> {
    let context = Context::new(model, &target.out, bundle.is_some());
    let mut files = package::files(&context, target)?;
    files.extend([client::file(&context), client::api_file(&context)]);
    files.extend(resources::files(&context));
    files.extend(types::files(&context));
    files.extend(model.package.smoke_test.then(|| smoke::file(&context)));
    files.extend(super::manual::files(model, &context, bundle));
    let instructions = package::instructions(&context, target)?;
    let mut sdk = Sdk { files, instructions, ..Sdk::default() };
    if let Some(bundle) = bundle {
        bundle::add(&mut sdk, &context, bundle)?;
    }
    Ok(sdk)
}

impl<'a> Context<'a> {
    fn new(model: &'a Model, out: &Path, bundled: bool) -> Self {
        let package = package::import_name(model);
        Self {
            model,
            folder: out.join("src").join(&package),
            package,
            bundled,
            type_names: model.types.iter().map(|ty| syntax::class(&ty.name)).collect(),
        }
    }

    fn source(&self, path: &str, code: &str) -> File {
        self.file(path, format!("# {NOTICE}\n\n{code}"), Owner::Generator)
    }

    fn file(&self, path: &str, text: String, owner: Owner) -> File {
        File { path: format!("src/{}/{path}", self.package), text, owner }
    }

    /// A module of the runtime, as imported from `depth` packages down.
    fn runtime(&self, depth: usize, module: &str) -> String {
        match self.bundled {
            true => format!("{}{}.{module}", ".".repeat(depth), bundle::FOLDER),
            false => format!("surefoot.{module}"),
        }
    }

    fn type_name(&self, id: TypeId) -> String {
        syntax::class(&self.model[id].name)
    }

    /// The name of the form in which a struct or a union is given as an argument.
    fn param_name(&self, id: TypeId) -> String {
        let name = self.type_name(id) + "Param";
        if self.type_names.contains(&name) { name + "_" } else { name }
    }
}
