//! Two changes to uniffi's glue, for which it has no settings.

use anyhow::{Result, ensure};

const DECLARATIONS: &str = "abstract class data enum fun inline interface object open sealed";

/// The glue with nothing public in it, loading the library that the runtime chooses.
pub fn hidden(source: &str) -> Result<String> {
    let source = replace(source, "@file:Suppress(", "@file:Suppress(\"ktlint\", \"warnings\", ")?;
    // uniffi's own way to choose is a system property, which two bundled SDKs would share.
    let source =
        replace(&source, "findLibraryName(componentName = \"surefoot\")", "nativeLibrary")?;
    let package = "\npackage surefoot.ffi\n";
    let source = replace(&source, package, &format!("{package}\nimport surefoot.nativeLibrary\n"))?;
    let hide = |line: &str| {
        let rest = line.strip_prefix("public ").unwrap_or(line);
        let word = rest.split([' ', '<']).next().unwrap_or_default();
        match DECLARATIONS.split(' ').any(|declaration| declaration == word) {
            true => format!("internal {rest}\n"),
            false => format!("{line}\n"),
        }
    };
    Ok(source.lines().map(hide).collect())
}

fn replace(source: &str, old: &str, new: &str) -> Result<String> {
    ensure!(source.contains(old), "uniffi's Kotlin glue no longer has `{}`", old.trim());
    Ok(source.replace(old, new))
}
