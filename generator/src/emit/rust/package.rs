//! `Cargo.toml`, the crate's root, and how to install the crate.

use super::{bundle, client, resources, source, syntax};
use crate::emit::json::{toml_keys, toml_string};
use crate::emit::layout::{Code, Doc};
use crate::emit::{Bundle, Target, paths, prose};
use crate::model::{Author, Model};
use crate::output::{File, GenerateError, NOTICE, Owner};

/// The crate that an SDK depends on, under the name `surefoot`.
pub const RUNTIME: &str = "surefoot-typed";
/// Where that crate is, within a checkout.
pub const RUNTIME_FOLDER: &str = "bindings/rust";

const YOURS: &str = "# Dependencies of src/custom.rs go below this line, and are kept.";

const NEEDED: &str = r#"default-features = false, features = ["native"]"#;

const FEATURES: &str = r#"[features]
default = ["crypto", "sqlite", "tracing"]
# A DPoP key in this process.
crypto = ["surefoot/crypto"]
# The journal in a file.
sqlite = ["surefoot/sqlite"]
# Spans for the `tracing` crate.
tracing = ["surefoot/tracing"]"#;

const CUSTOM: &str = "\
//! Hand-written additions to the SDK. Generating it again never touches this file.
//!
//! What is public here is exported at the crate's root. Methods can be added to the client, to
//! resources and to types with ordinary `impl` blocks.
";

const LINTS: &str = "\
// The API decides what is deprecated, what methods are called and how many arguments they have.
#![allow(deprecated, clippy::should_implement_trait, clippy::too_many_arguments)]
#![allow(clippy::new_ret_no_self, clippy::type_complexity, clippy::wrong_self_convention)]";

const MODULES: &str = "\
// Generated code is left as it is, so that formatting does not put it out of date.
#[rustfmt::skip]
mod api;
#[rustfmt::skip]
mod client;
mod custom;
#[rustfmt::skip]
pub mod resources;
#[rustfmt::skip]
pub mod types;

pub use api::*;
#[allow(unused_imports)]
pub use custom::*;
pub use surefoot as runtime;";

/// The crate's name in Rust code.
pub fn crate_name(model: &Model) -> String {
    model.package.name.replace('-', "_").to_ascii_lowercase()
}

pub fn files(
    model: &Model,
    target: &Target,
    bundle: Option<&Bundle<'_>>,
) -> Result<Vec<File>, GenerateError> {
    let name = crate_name(model);
    if syntax::is_keyword(&name) || ["surefoot", "std", "core", "alloc"].contains(&name.as_str()) {
        return Err(GenerateError::PackageName {
            name: model.package.name.clone(),
            language: "Rust",
        });
    }
    let (mut files, package, path) = match bundle {
        None => {
            (Vec::new(), RUNTIME.into(), format!("{}/{RUNTIME_FOLDER}", paths::runtime(target)?))
        }
        Some(bundle) => {
            let (sdk, path) = (&model.package.name, format!("{}/{RUNTIME}", bundle::FOLDER));
            (bundle::files(sdk, bundle)?, bundle::name(sdk, RUNTIME), path)
        }
    };
    let runtime = format!("package = {}, path = {}", toml_string(&package), toml_string(&path));
    let manifest = manifest(model, &runtime);
    files.extend([
        File { path: "Cargo.toml".into(), text: manifest, owner: Owner::Shared(YOURS) },
        source("lib.rs", &root(model)),
        File::for_user("src/custom.rs", CUSTOM),
    ]);
    Ok(files)
}

pub fn instructions(model: &Model, target: &Target) -> Result<String, GenerateError> {
    let out = paths::resolve(&target.out)?;
    let text = paths::checkout_note(target, "crate")?;
    let (name, out) = (&model.package.name, paths::shell_word(&out));
    Ok(text
        + &format!(
            "To use the Rust SDK, run this in your project:\n\n    cargo add {name} --path {out}\n    {TOKIO}"
        ))
}

pub const TOKIO: &str = "cargo add tokio --features macros,rt-multi-thread";

/// `runtime` is the keys that say where the runtime is.
fn manifest(model: &Model, runtime: &str) -> String {
    let package = &model.package;
    let mut code = Code::default();
    code.lines(&format!("# {NOTICE}\n\n[package]"));
    let usual = format!("A client for {}", model.info.title);
    let keys = [
        ("name", Some(&*package.name)),
        ("version", Some(&package.version)),
        ("description", Some(package.description.as_ref().unwrap_or(&usual))),
        ("edition", Some("2024")),
        ("rust-version", Some(env!("CARGO_PKG_RUST_VERSION"))),
        ("license", package.license.as_deref()),
        ("repository", package.repository.as_deref()),
    ];
    toml_keys(&mut code, &keys);
    let author = package.author.iter().map(|Author { name, email }| match email {
        Some(email) => format!("{name} <{email}>"),
        None => name.clone(),
    });
    for (key, items) in [("authors", author.collect()), ("keywords", keywords(&package.keywords))] {
        let items: Vec<_> = items.iter().map(|item| toml_string(item)).collect();
        if !items.is_empty() {
            code.line(format!("{key} = [{}]", items.join(", ")));
        }
    }
    if package.name.contains(char::is_uppercase) {
        code.lines(&format!("\n[lib]\nname = {}", toml_string(&crate_name(model))));
    }
    if package.smoke_test {
        code.gap();
        code.lines(super::smoke::DEPENDENCIES);
    }
    code.lines(&format!("\n{FEATURES}\n\n[dependencies]"));
    let version = toml_string(env!("CARGO_PKG_VERSION"));
    code.line(format!("surefoot = {{ version = {version}, {runtime}, {NEEDED} }}"));
    code.line(YOURS);
    code.finish()
}

/// crates.io refuses a crate with more than five keywords, or with one that it cannot use.
fn keywords(given: &[String]) -> Vec<String> {
    let is_usable = |word: &String| {
        word.len() <= 20
            && word.starts_with(|first: char| first.is_ascii_alphanumeric())
            && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-+".contains(letter))
    };
    given.iter().map(|word| word.replace(' ', "-")).filter(is_usable).take(5).collect()
}

fn root(model: &Model) -> String {
    let client = client::name(model);
    let title = format!("A client for {}.", prose::plain(&model.info.title));
    let start = format!("Start with [`{client}::builder`]. `README.md` has a first call.");
    let mut code = Code::default();
    code.docs("//!", &[Doc::Theirs(&title), Doc::Ours(&start), Doc::of(&model.info.description)]);
    code.gap();
    code.lines(LINTS);
    if model.types.len() > 25 {
        code.line("// The compiler goes from each type to those within it, and may pass through them all.");
        code.line(format!(
            "#![recursion_limit = \"{}\"]",
            (model.types.len() * 5).next_power_of_two()
        ));
    }
    code.gap();
    code.lines(MODULES);
    code.line("pub use surefoot::typed::exports::*;");
    code.gap();
    code.line(format!("pub use client::{client};"));
    if resources::declares_types(model, &model.root) {
        code.line("pub use client::*;");
    }
    let error = syntax::type_name(&model.package.error);
    if error != "Error" {
        code.gap();
        code.line("/// Why a call failed, and whether its write happened.");
        code.line(format!("pub type {error} = surefoot::Error;"));
    }
    code.finish()
}
