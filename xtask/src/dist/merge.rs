//! Adds another machine's kit to this one.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::manifest::Manifest;
use super::{JAR, command_in};
use crate::languages::kotlin;
use crate::{files, platform};

/// Takes whatever `kit` lacks, and the libraries in the other's jar. What both have stays as it is,
/// since both were built from one source. A kit that is refused changes nothing.
pub fn merge(other: &Path, kit: &Path, source: &str) -> Result<()> {
    let theirs = Manifest::read(other)?;
    ensure!(
        theirs.source == source,
        "{} was built from other source; build both kits from one commit",
        other.display()
    );
    theirs.verify(other)?;
    let differs = |path: &str, sum: &str| {
        fs::read(kit.join(path)).is_ok_and(|ours| files::sha256(&ours) != sum)
    };
    for (path, sum) in &theirs.files {
        ensure!(
            !(path.starts_with("surefoot-swift/Native/") && differs(path, sum)),
            "both kits have their own {path}; build `swift` on one Mac and one Linux machine only"
        );
    }

    for (path, sum) in &theirs.files {
        let (from, to) = (other.join(path), kit.join(path));
        if !to.exists() {
            files::mirror(&from, &to)?;
        } else if path == JAR && differs(path, sum) {
            kotlin::Tools::install()?.merge_libraries(&from, &to)?;
        }
    }
    // A kit that travelled in a zip file has lost its permissions.
    let commands = platform::ALL.map(|platform| command_in(kit, platform));
    commands.iter().filter(|path| path.exists()).try_for_each(|path| files::make_executable(path))
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    const LINUX: (&str, &str) = ("cli/linux-x86_64-gnu/surefoot", "ELF");
    const MAC: (&str, &str) = ("cli/macos-aarch64/surefoot", "Mach-O");

    fn kit(source: &str, contents: &[(&str, &str)]) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in contents {
            files::put(&folder.path().join(path), text).unwrap();
        }
        Manifest::write(folder.path(), source).unwrap();
        folder
    }

    fn refusal(other: &TempDir, contents: &[(&str, &str)]) -> String {
        let ours = kit("one", contents);
        let before = files::within(ours.path()).unwrap();
        let error = merge(other.path(), ours.path(), "one").unwrap_err();
        assert_eq!(files::within(ours.path()).unwrap(), before);
        error.to_string()
    }

    #[test]
    fn a_macs_kit_adds_its_platform_and_replaces_nothing() {
        let ours = kit("one", &[LINUX, ("completions/_surefoot", "ours")]);
        let theirs = kit("one", &[MAC, ("completions/_surefoot", "theirs")]);
        fs::write(theirs.path().join("unlisted"), "").unwrap();
        merge(theirs.path(), ours.path(), "one").unwrap();

        let merged = Manifest::write(ours.path(), "one").unwrap();
        assert_eq!(merged.platforms, ["linux-x86_64-gnu", "macos-aarch64"]);
        assert_eq!(Vec::from_iter(merged.files.keys()), [LINUX.0, MAC.0, "completions/_surefoot"]);
        assert_eq!(fs::read(ours.path().join("completions/_surefoot")).unwrap(), b"ours");
        #[cfg(target_os = "linux")]
        {
            use crate::shell::{Run, command};
            let mut check = command("sha256sum");
            check.current_dir(&ours).args(["--check", "--strict", "SHA256SUMS"]).read().unwrap();
            command("test").arg("-x").arg(ours.path().join(MAC.0)).run().unwrap();
        }
    }

    #[test]
    fn a_kit_of_other_source_or_another_version_is_refused() {
        assert!(refusal(&kit("two", &[MAC]), &[LINUX]).contains("built from other source"));
        let older = kit("one", &[MAC]);
        let path = older.path().join("kit.json");
        let text = fs::read_to_string(&path).unwrap().replace(crate::dist::VERSION, "0.0.1");
        fs::write(path, text).unwrap();
        assert!(refusal(&older, &[LINUX]).contains("a kit of Surefoot 0.0.1"));
    }

    #[test]
    fn a_damaged_kit_is_refused() {
        let theirs = kit("one", &[MAC, ("z.whl", "whole")]);
        fs::write(theirs.path().join("z.whl"), "cut").unwrap();
        assert!(refusal(&theirs, &[LINUX]).contains("z.whl has changed"));
        fs::remove_file(theirs.path().join("z.whl")).unwrap();
        assert!(refusal(&theirs, &[LINUX]).contains("lacks z.whl"));
    }

    #[test]
    fn two_swift_libraries_for_one_system_are_refused() {
        let path = "surefoot-swift/Native/SurefootNative.xcframework/Info.plist";
        let error = refusal(&kit("one", &[MAC, (path, "arm64")]), &[(path, "x86_64")]);
        assert!(error.contains("Info.plist"), "{error}");
    }
}
