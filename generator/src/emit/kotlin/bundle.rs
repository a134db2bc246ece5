//! A copy of the runtime inside the SDK's own package.
//!
//! It is moved as source, since a tool that moves classes leaves Kotlin's metadata behind. Its
//! library gets another name too, so that two SDKs in one process each load their own.

use std::io;

use super::{Context, tokens};
use crate::emit::{Bundle, Language, Sdk, disk};
use crate::output::{Binary, File, GenerateError, NOTICE};

const PACKAGE: &str = "surefoot";
const LIBRARY: &str = "surefoot_ffi";

/// The one file of the runtime that holds those two names as strings. A bundle has its own.
const NAMES: &str = "Names.kt";

pub fn add(sdk: &mut Sdk, context: &Context<'_>, bundle: &Bundle<'_>) -> Result<(), GenerateError> {
    let module = bundle.source.join("bindings/kotlin");
    if !bundle.sources("bindings/kotlin/prebuilt/kotlin", Language::Kotlin)?.is_dir() {
        let checkout = bundle.source.clone();
        return Err(GenerateError::RuntimeNotBuilt { checkout, target: "kotlin" });
    }
    let Context { package, runtime, .. } = context;
    let (folder, library) = (runtime.replace('.', "/"), library(package));
    for root in ["src/main/kotlin/surefoot", "prebuilt/kotlin/surefoot"].map(|r| module.join(r)) {
        for name in disk::files_within(&root)? {
            let text = match name.as_str() {
                NAMES => names(runtime, &library),
                _ => relocate(&disk::text(&root.join(&name))?, runtime).ok_or_else(|| {
                    let why = format!("{name} uses `{PACKAGE}` as a name; choose another");
                    GenerateError::io("bundle", &module)(io::Error::other(why))
                })?,
            };
            sdk.files.push(File::generated(format!("src/main/kotlin/{folder}/{name}"), text));
        }
    }
    let path = |name: &str| format!("src/main/resources/{}", resource(package, name));
    let Some(kit) = bundle.kit else {
        let resources = module.join("prebuilt/resources/surefoot");
        for name in disk::files_within(&resources)? {
            let bytes = disk::bytes(&resources.join(&name))?;
            sdk.binaries.push(Binary { path: path(&name), bytes });
        }
        return Ok(());
    };
    sdk.files
        .push(File::generated(path(".gitignore"), format!("# {NOTICE}\n/LICENSE*\n/native/\n")));
    if !bundle.is_published {
        let mut jar = kit.jar()?;
        for (original, name) in jar.resources() {
            let bytes =
                jar.zip.read(&original).map_err(GenerateError::io("bundle", kit.folder()))?;
            sdk.local.push(Binary { path: path(&name), bytes });
        }
    }
    Ok(())
}

/// Where the jar of an SDK in `package` has one of the runtime's resources.
pub fn resource(package: &str, name: &str) -> String {
    format!("{}/runtime/{}", package.replace('.', "/"), name.replace(LIBRARY, &library(package)))
}

fn library(package: &str) -> String {
    format!("{}_ffi", package.replace('.', "_"))
}

fn names(package: &str, library: &str) -> String {
    format!(
        "package {package}\n\ninternal const val PACKAGE = \"{package}\"\n\
         internal const val LIBRARY = \"{library}\"\n"
    )
}

/// Moves source to another package, leaving its comments and strings as they are. It gives `None`
/// if something else has the old package's name, since only a compiler could tell the two apart.
fn relocate(source: &str, package: &str) -> Option<String> {
    let mut tokens = tokens::split(source);
    for at in 0..tokens.len() - 1 {
        let previous = at.checked_sub(1).map_or("", |previous| &tokens[previous].text);
        if tokens[at].text.trim_matches('`') != PACKAGE || previous == "." {
            continue;
        }
        if previous != "package" && tokens[at + 1].text != "." {
            return None;
        }
        tokens[at].text = package.to_owned();
    }
    Some(tokens::join(&tokens))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    /// `@@` stands for the package wherever it must move.
    const EDITED: &str = r#"/* package surefoot /* import surefoot.Gone */ surefoot.ffi.Gone " */
package   @@ // import surefoot.Gone
  import @@.sdk.Call; import
    @@ . ffi . CoreCall
// const val HOME = "surefoot", const val LIBRARY = "surefoot_ffi"
val quotes = listOf('"', '\'', 'é', "\"surefoot.ffi.A\\", @@.ffi.B, other.surefoot.C, surefoots.D)
val `it's surefoot.ffi.A` = "// ${ run { @@.encode("surefoot.ffi.A") } } surefoot.A \${surefoot.A}"
val raw = """
import surefoot.Gone \${@@.E} "surefoot.A"""" + @@.F + $$"${surefoot.A} $${@@.G}"
"#;

    #[test]
    fn only_code_moves_however_it_is_written() {
        let moved = relocate(&EDITED.replace("@@", PACKAGE), "acme.runtime");
        assert_eq!(moved.unwrap(), EDITED.replace("@@", "acme.runtime"));
        assert_eq!(relocate("val surefoot = 1; surefoot.inc()", "acme.runtime"), None);
    }

    #[test]
    fn a_bundle_declares_the_names_that_the_runtime_does() {
        let module = Path::new(env!("CARGO_MANIFEST_DIR")).join("../bindings/kotlin");
        let own = disk::text(&module.join("src/main/kotlin/surefoot").join(NAMES)).unwrap();
        let code = |source| tokens::split(source).into_iter().map(|token| token.text);
        assert!(code(&own).eq(code(&names(PACKAGE, LIBRARY))));
    }
}
