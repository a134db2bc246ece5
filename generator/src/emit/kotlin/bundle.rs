//! A copy of the runtime inside the SDK's own package.
//!
//! It is moved as source, since a tool that moves classes leaves Kotlin's metadata behind. Its
//! library gets another name too, so that two SDKs in one process each load their own.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Context, tokens};
use crate::emit::Target;
use crate::output::{Binary, File, GenerateError};

const PACKAGE: &str = "surefoot";
const LIBRARY: &str = "surefoot_ffi";

/// The one file of the runtime that holds those two names as strings. A bundle has its own.
const NAMES: &str = "Names.kt";

pub fn files(
    context: &Context<'_>,
    target: &Target,
) -> Result<(Vec<File>, Vec<Binary>), GenerateError> {
    if !target.bundle {
        return Ok(Default::default());
    }
    let checkout = target.runtime.as_ref().ok_or(GenerateError::NothingToBundle)?;
    let module = checkout.join("bindings/kotlin");
    if !module.join("prebuilt/kotlin").is_dir() {
        return Err(GenerateError::RuntimeNotBuilt {
            checkout: checkout.clone(),
            target: "kotlin",
        });
    }
    let failed = |error| GenerateError::Io { action: "bundle", path: module.clone(), error };
    copy(context, &module).map_err(failed)
}

fn copy(context: &Context<'_>, module: &Path) -> io::Result<(Vec<File>, Vec<Binary>)> {
    let Context { package, runtime, .. } = context;
    let folder = runtime.replace('.', "/");
    let library = format!("{}_ffi", package.replace('.', "_"));
    let mut sources = Vec::new();
    for root in ["src/main/kotlin/surefoot", "prebuilt/kotlin/surefoot"] {
        for (name, path) in walk(&module.join(root))? {
            let text = match name.as_str() {
                NAMES => names(runtime, &library),
                _ => relocate(&fs::read_to_string(path)?, runtime).ok_or_else(|| {
                    io::Error::other(format!("{name} uses `{PACKAGE}` as a name; choose another"))
                })?,
            };
            sources.push(File::generated(format!("src/main/kotlin/{folder}/{name}"), text));
        }
    }
    let mut binaries = Vec::new();
    for (name, path) in walk(&module.join("prebuilt/resources/surefoot"))? {
        let name = name.replace(LIBRARY, &library);
        let bytes = fs::read(path)?;
        binaries.push(Binary { path: format!("src/main/resources/{folder}/{name}"), bytes });
    }
    Ok((sources, binaries))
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
    Some(tokens::join(&tokens).replace("\r\n", "\n"))
}

/// Every file below a folder, in order, with its path from there.
fn walk(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_dir() {
            let inner = walk(&entry.path())?.into_iter();
            files.extend(inner.map(|(rest, path)| (format!("{name}/{rest}"), path)));
        } else if !name.starts_with('.') {
            files.push((name, entry.path()));
        }
    }
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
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
        let own = fs::read_to_string(module.join("src/main/kotlin/surefoot").join(NAMES)).unwrap();
        let code = |source| tokens::split(source).into_iter().map(|token| token.text);
        assert!(code(&own).eq(code(&names(PACKAGE, LIBRARY))));
    }
}
