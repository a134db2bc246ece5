//! Prints the model as SDKs.
//!
//! Each language has a folder, and decides nothing that the model or a plan has not. The other
//! modules hold what every emitter needs: laying out code, making a document's prose and JSON safe
//! to embed, the names that all derive alike, the sentences that describe a method, and the manual.

mod bundle;
mod code_samples;
pub(crate) mod disk;
mod facts;
mod json;
pub(crate) mod kotlin;
mod layout;
mod manual;
mod naming;
pub(crate) mod paths;
pub(crate) mod prose;
pub(crate) mod python;
mod runtime_names;
pub(crate) mod rust;
mod smoke;
pub(crate) mod swift;
mod typescript;

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

pub(crate) use self::bundle::Bundle;
pub use self::code_samples::code_samples;
use crate::Model;
use crate::kit::Kit;
use crate::output::{Binary, File, GenerateError, Plan};

/// A language that SDKs are generated in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Language {
    Rust,
    Python,
    TypeScript,
    Kotlin,
    Swift,
}

/// One SDK to write.
#[derive(Clone, Debug)]
pub struct Target {
    /// The language to write it in.
    pub language: Language,
    /// The folder to write it to.
    pub out: PathBuf,
    /// The kit or checkout whose runtime the SDK uses. Default: `surefoot`, beside `out`.
    pub runtime: Option<PathBuf>,
    /// Copies the runtime into the SDK, which then needs nothing else of Surefoot's. A kit's is
    /// always copied.
    pub bundle: bool,
}

/// What an emitter makes.
#[derive(Default)]
pub(crate) struct Sdk {
    pub files: Vec<File>,
    pub binaries: Vec<Binary>,
    /// Native libraries from a kit, which are too large to commit. An emitter has Git ignore them.
    local: Vec<Binary>,
    /// How to install it, for the terminal.
    instructions: String,
}

/// Prints the SDKs and compares them with their folders. Nothing is written until the plan is
/// [applied](Plan::apply).
pub fn generate(model: &Model, targets: &[Target]) -> Result<Plan, GenerateError> {
    let (mut plan, mut instructions) = (Plan::default(), Vec::new());
    // Opening a kit reads all of it.
    let mut kits = HashMap::new();
    for target in targets {
        let kit = target.runtime.as_deref().filter(|folder| Kit::is_in(folder));
        let bundle = match kit.map(|folder| (folder, kits.entry(folder))) {
            Some((_, Entry::Occupied(kit))) => Some(Bundle::of_kit(kit.into_mut(), false)),
            Some((folder, Entry::Vacant(kit))) => {
                Some(Bundle::of_kit(kit.insert(Kit::open(folder)?), false))
            }
            None => Bundle::of_checkout(target)?,
        };
        let sdk = emit(&model.for_language(target.language), target, bundle.as_ref())?;
        plan.add(&target.out, target.language.name(), sdk.files, sdk.binaries)?;
        sdk.local.into_iter().try_for_each(|file| plan.add_local(&target.out, file))?;
        instructions.push(sdk.instructions);
    }
    if !kits.is_empty() {
        instructions.push("In a project, `surefoot package` builds what you publish.".into());
    }
    plan.instructions = instructions.join("\n\n");
    Ok(plan)
}

/// `model` has the language's own package.
pub(crate) fn emit(
    model: &Model,
    target: &Target,
    bundle: Option<&Bundle<'_>>,
) -> Result<Sdk, GenerateError> {
    match target.language {
        Language::Rust => rust::emit(model, target, bundle),
        Language::Python => python::emit(model, target, bundle),
        Language::TypeScript => typescript::emit(model, target, bundle),
        Language::Kotlin => kotlin::emit(model, target, bundle),
        Language::Swift => swift::emit(model, target, bundle),
    }
}

impl Model {
    /// The model whose package is this language's, with its own name and metadata.
    pub fn for_language(&self, language: Language) -> Cow<'_, Self> {
        match self.package.languages.get(language.name()) {
            Some(package) => Cow::Owned(Self { package: package.clone(), ..self.clone() }),
            None => Cow::Borrowed(self),
        }
    }
}

impl Language {
    /// Every language.
    pub const ALL: [Self; 5] =
        [Self::Rust, Self::Python, Self::TypeScript, Self::Kotlin, Self::Swift];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Python => "python",
            Self::TypeScript => "typescript",
            Self::Kotlin => "kotlin",
            Self::Swift => "swift",
        }
    }
}
