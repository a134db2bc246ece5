//! A copy of the runtime inside the SDK's own package.
//!
//! It is moved as source, since a tool that moves classes leaves Kotlin's metadata behind. Its
//! library gets another name too, so that two SDKs in one process each load their own.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Context;
use crate::emit::Target;
use crate::output::{Binary, File, GenerateError};

const LIBRARY: &str = "surefoot_ffi";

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
    let folder = context.runtime.replace('.', "/");
    let library = format!("{}_ffi", context.package.replace('.', "_"));
    let mut sources = Vec::new();
    for root in ["src/main/kotlin/surefoot", "prebuilt/kotlin/surefoot"] {
        for (name, path) in walk(&module.join(root))? {
            let text = relocate(&fs::read_to_string(path)?, &context.runtime, &library);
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

/// The runtime names its packages only in `package` and `import` lines, and the glue its own.
fn relocate(source: &str, package: &str, library: &str) -> String {
    let line = |line: &str| match line.split_once(" surefoot") {
        Some((keyword @ ("package" | "import"), rest)) => format!("{keyword} {package}{rest}\n"),
        _ if line.contains("const val HOME =") => {
            line.replace("surefoot", &package.replace('.', "/")) + "\n"
        }
        _ if line.contains("const val LIBRARY =") => line.replace(LIBRARY, library) + "\n",
        _ => line.replace("surefoot.ffi.", &format!("{package}.ffi.")) + "\n",
    };
    // Moving them may have put its imports out of order.
    let text: String = source.lines().map(line).collect();
    match text.contains("@file:Suppress") {
        true => text,
        false => format!("@file:Suppress(\"ktlint:standard:import-ordering\")\n\n{text}"),
    }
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
