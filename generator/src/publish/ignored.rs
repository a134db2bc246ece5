//! The files of an SDK that Git ignores, which is where a team keeps its secrets.

use std::collections::HashSet;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::output::MANIFEST;

/// Their paths from the SDK's folder, with a folder standing for all that it holds.
///
/// There are none outside a repository. Nor are there if the SDK itself is ignored, since the rules
/// then do not tell the team's code from the rest.
pub fn paths(sdk: &Path) -> HashSet<String> {
    let mut git = Command::new("git");
    git.args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    let ran = git.current_dir(sdk).stdin(Stdio::null()).output().ok();
    let listed = ran.filter(|ran| ran.status.success()).map(|ran| ran.stdout).unwrap_or_default();
    let paths: HashSet<String> = String::from_utf8_lossy(&listed)
        .split_terminator('\0')
        .map(|path| path.trim_end_matches('/').to_owned())
        .collect();
    if paths.contains(".") || paths.contains(MANIFEST) { HashSet::new() } else { paths }
}
