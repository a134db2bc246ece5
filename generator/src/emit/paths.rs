//! Where an SDK finds the runtime, and how paths are written in files and commands.

use std::path::{Component, Path, PathBuf};

use super::Target;
use crate::output::GenerateError;

/// The runtime's checkout, as seen from the SDK's folder, with `/` between its parts.
pub fn runtime(target: &Target) -> Result<String, GenerateError> {
    let Some(runtime) = &target.runtime else { return Ok("../surefoot".into()) };
    if !runtime.join("core/Cargo.toml").is_file() {
        return Err(GenerateError::NoRuntime(runtime.clone()));
    }
    between(&target.out, runtime)
}

/// It is relative if the two share a folder, so that they can be moved or committed together.
pub fn between(from: &Path, to: &Path) -> Result<String, GenerateError> {
    let (from, to) = (resolve(from)?, resolve(to)?);
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    if !from.components().take(shared).any(|part| matches!(part, Component::Normal(_))) {
        return Ok(to.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
    }
    let up = from.components().skip(shared).map(|_| "..".into());
    let down = to.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    let parts: Vec<_> = up.chain(down).collect();
    Ok(if parts.is_empty() { ".".into() } else { parts.join("/") })
}

/// The runtime's checkout as an absolute path, for a command.
pub fn checkout(target: &Target) -> Result<PathBuf, GenerateError> {
    match &target.runtime {
        Some(checkout) => resolve(checkout),
        None => Ok(resolve(&target.out)?.with_file_name("surefoot")),
    }
}

/// A line that asks for a checkout, if none was given. `sdk` is the language's word for a package.
pub fn checkout_note(target: &Target, sdk: &str) -> Result<String, GenerateError> {
    if target.runtime.is_some() {
        return Ok(String::new());
    }
    Ok(format!(
        "The {sdk} needs a Surefoot checkout at {}. Put one there, or generate again with \
         `--runtime DIR`.\n",
        shell_word(&checkout(target)?)
    ))
}

/// The absolute path without links, of a folder that need not exist yet.
pub fn resolve(path: &Path) -> Result<PathBuf, GenerateError> {
    let failed = GenerateError::io("find", path);
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).map_err(&failed)?.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
        if resolved.is_symlink() {
            resolved = resolved.canonicalize().map_err(&failed)?;
        }
    }
    Ok(resolved)
}

/// A path as one word of a shell command.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.chars().all(|c| c.is_alphanumeric() || "/._-:".contains(c)) {
        text.into_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// A file's name without its extension. Windows reserves a few, whatever the extension.
pub fn file_stem(name: &str) -> String {
    let numbered = |prefix| name.strip_prefix(prefix).is_some_and(|n| n.parse::<u8>().is_ok());
    let reserved =
        matches!(name, "con" | "prn" | "aux" | "nul") || numbered("com") || numbered("lpt");
    if reserved { format!("{name}_") } else { name.to_owned() }
}
