//! `Package.swift`, the team's own files, and how to install the package.

use std::path::PathBuf;

use super::syntax::string;
use super::{Context, bundle, names};
use crate::emit::{Bundle, Sdk, Target, paths};
use crate::names::words::among;
use crate::output::{File, GenerateError, NOTICE, Owner};

/// Where `cargo xtask dist swift` puts the runtime, within a checkout.
const RUNTIME: &str = "dist/surefoot-swift";

const YOURS: &str = "// Lines below this one are kept, such as `package.dependencies += [...]`.";

const CUSTOM: &str = "\
// Hand-written additions to the SDK. Generating it again never touches this folder.
//
// What is public here is exported by the package, and an extension can add methods to the client,
// a resource or a model. List the packages that this code needs at the end of `Package.swift`.
";

/// The API decides what things are called, and so how long a line is.
const FORMAT: &str = r#"{
  "version": 1,
  "indentation": { "spaces": 4 },
  "lineLength": 10000
}
"#;

pub fn sdk(
    context: &Context<'_>,
    target: &Target,
    bundle: Option<&Bundle<'_>>,
) -> Result<Sdk, GenerateError> {
    let module = &context.module;
    if among(names::MODULES, module) {
        let name = context.model.package.name.clone();
        return Err(GenerateError::PackageName { name, language: "Swift" });
    }
    let runtime = match bundle.and_then(|bundle| bundle.kit) {
        Some(kit) => kit.swift_package()?,
        None => runtime(target)?,
    };
    let is_built = runtime.join("Native").is_dir();
    let checkout = paths::checkout(target)?;
    let mut sdk = match bundle {
        None => Sdk::default(),
        Some(_) if is_built => bundle::runtime(module, &runtime)?,
        Some(_) => return Err(GenerateError::RuntimeNotBuilt { checkout, target: "swift" }),
    };
    let path = match target.runtime {
        Some(_) => paths::between(&target.out, &runtime)?,
        None => format!("{}/{RUNTIME}", paths::runtime(target)?),
    };
    let text = manifest(context, &path);
    sdk.files.extend([
        File { path: "Package.swift".into(), text, owner: Owner::Shared(YOURS) },
        File::for_user(format!("Sources/{module}/Custom/Custom.swift"), CUSTOM),
        File::for_user(".swift-format", FORMAT),
        File::for_user(".gitignore", ".build/\n.swiftpm/\n"),
    ]);

    sdk.instructions = paths::checkout_note(target, "Swift package")?;
    if !is_built {
        let checkout = paths::shell_word(&checkout);
        sdk.instructions += &format!(
            "Build the Swift runtime once:\n\n    (cd {checkout} && cargo xtask dist swift)\n\n"
        );
    }
    let folder = string(&paths::resolve(&target.out)?.to_string_lossy());
    sdk.instructions += &format!(
        "To use the Swift SDK, add these to your package's and your target's dependencies:\n\n    \
         .package(name: \"{module}\", path: {folder})\n    \"{module}\""
    );
    Ok(sdk)
}

/// The runtime's package. `--runtime` may name it, or the checkout that builds it.
fn runtime(target: &Target) -> Result<PathBuf, GenerateError> {
    let given = paths::checkout(target)?;
    if given.join("Sources/Surefoot").is_dir() {
        return Ok(given);
    }
    paths::runtime(target).map(|_| given.join(RUNTIME))
}

fn manifest(context: &Context<'_>, runtime: &str) -> String {
    let (module, runtime_module) = (&context.module, context.runtime_module());
    let own = format!(".target(name: \"{module}\", dependencies: [\"{runtime_module}\"])");
    let own = match context.model.package.smoke_test {
        true => format!("{own}, {}", super::smoke::target(module)),
        false => own,
    };
    let (parts, native) = match context.bundled {
        true => bundle::targets(module, &own),
        false => {
            let dependency = format!(".package(name: \"Surefoot\", path: {})", string(runtime));
            (format!("dependencies: [{dependency}],\n    targets: [{own}]"), String::new())
        }
    };
    format!(
        r#"// swift-tools-version: 6.0
// {NOTICE}

import PackageDescription

let package = Package(
    name: "{module}",
    platforms: [.iOS(.v16), .macOS(.v13)],
    products: [.library(name: "{module}", targets: ["{module}"])],
    {parts}
)
{native}
{YOURS}
"#
    )
}
