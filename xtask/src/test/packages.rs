//! Slow tests: a team with no Rust goes from Svix's document to its packages, which its customers
//! install and call. The team's and the customers' code is in `xtask/packages/`.

mod customers;
mod judges;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::languages::kotlin;
use crate::platform::Platform;
use crate::shell::{Run, command, root};
use crate::steps::Steps;
use crate::{dist, files};

const VERSION: &str = "1.2.3";

/// Each file of the team's own, and its place among the SDKs.
const CUSTOM: [(&str, &str); 5] = [
    ("python/custom.py", "python/src/svix/custom/__init__.py"),
    ("typescript/custom.ts", "typescript/src/custom.ts"),
    ("kotlin/Custom.kt", "kotlin/src/main/kotlin/com/example/svix/Custom.kt"),
    ("rust/custom.rs", "rust/src/custom.rs"),
    ("swift/Heading.swift", "swift/Sources/Svix/Custom/Heading.swift"),
];

/// The line that each file gains, for a dependency of that code.
const DEPENDENCIES: [(&str, &str); 3] = [
    ("python/src/svix/custom/requirements.txt", "inflection==0.5.1"),
    ("kotlin/dependencies.txt", "org.apache.commons:commons-lang3:3.17.0"),
    ("rust/Cargo.toml", "heck = \"0.5\""),
];

pub fn run(steps: &mut Steps) {
    let Some(kit) = steps.run("a kit to package with", kit) else { return };
    let Some(team) = steps.run("init, generate and package", || Team::new(&kit, "022")) else {
        return;
    };
    let (packages, home) = (team.packages(), team.home.path());
    steps.run("the same packages from another folder", || {
        ensure_same(&packages, &Team::new(&kit, "077")?.packages())
    });
    steps
        .run("no folder is named", || judges::anonymous(&team.project(), &packages, &[home, &kit]));
    steps.run("twine and auditwheel", || judges::wheels(&packages, &kit));
    steps.run("publint and Are The Types Wrong", || judges::tarball(&packages));
    steps.run("Maven Central's requirements", || judges::jar(&packages, &kit));
    steps.run("cargo package", || judges::crates(&packages));

    steps.run("a customer in Python", || customers::python(home, &team.project()));
    steps.run("a customer in TypeScript", || customers::typescript(home));
    steps.run("a customer in Kotlin", || customers::kotlin(home));
    steps.run("a customer in Rust", || customers::rust(home));
    steps.run("a customer in Swift", || customers::swift(home));
}

/// `SUREFOOT_KIT`, or else `dist/`, with whichever other platforms have been built.
fn kit() -> Result<PathBuf> {
    let all = ["rust", "python", "typescript", "kotlin", "swift"];
    env::var_os("SUREFOOT_KIT").map_or_else(|| dist::for_host(&all), |kit| Ok(root().join(kit)))
}

fn fixture(name: &str) -> PathBuf {
    root().join("xtask/packages").join(name)
}

/// A project that has been packaged, in a folder that was empty.
struct Team {
    home: tempfile::TempDir,
    surefoot: PathBuf,
    path: OsString,
    umask: &'static str,
}

impl Team {
    fn new(kit: &Path, umask: &'static str) -> Result<Self> {
        let corpus = env::var_os("SUREFOOT_CORPUS").map(PathBuf::from);
        let corpus = corpus.context("set SUREFOOT_CORPUS to a folder that holds svix.json")?;
        let home = tempfile::tempdir()?;
        let path = without_rust(&home.path().join("programs"))?;
        let team = Self { home, surefoot: dist::command_in(kit, Platform::host()?), path, umask };
        let (project, sdks) = (team.project(), team.project().join("sdks"));
        files::mirror(&corpus.join("svix.json"), &project.join("svix.json"))?;
        files::mirror(&root().join("examples/overlays/svix.yaml"), &project.join("svix.yaml"))?;
        ensure!(team.shell("command -v cargo rustc || true")?.read()?.is_empty(), "Rust is there");

        let init = "init svix.json --overlay svix.yaml --release-workflow --runtime";
        team.surefoot(init)?.arg(kit).read()?;
        let file = project.join("surefoot.toml");
        let text = fs::read_to_string(&file)?;
        let (start, _) = text.rsplit_once("version = ").context("the project has no version")?;
        let settings = fs::read_to_string(fixture("settings.toml"))?;
        fs::write(&file, format!("{start}version = \"{VERSION}\"\n{settings}"))?;
        team.surefoot("generate")?.read()?;

        CUSTOM.iter().try_for_each(|(from, to)| files::mirror(&fixture(from), &sdks.join(to)))?;
        for (name, line) in DEPENDENCIES {
            let file = sdks.join(name);
            fs::write(&file, fs::read_to_string(&file).unwrap_or_default() + line + "\n")?;
        }
        team.shell("cd sdks/typescript && npm pkg set dependencies.clsx=2.1.1")?.run()?;
        team.surefoot("generate")?.read()?;
        team.surefoot("package --out ../packages")?.run()?;
        Ok(team)
    }

    fn project(&self) -> PathBuf {
        self.home.path().join("project")
    }

    fn packages(&self) -> PathBuf {
        self.home.path().join("packages")
    }

    fn surefoot(&self, words: &str) -> Result<Command> {
        let mut shell = self.shell(r#"exec "$0" "$@""#)?;
        shell.arg(&self.surefoot).args(words.split(' '));
        Ok(shell)
    }

    fn shell(&self, script: &str) -> Result<Command> {
        let mut shell = command("sh");
        shell.args(["-ec", &format!("umask {}; {script}", self.umask)]).current_dir(self.project());
        kotlin::Tools::install()?.share(&mut shell);
        shell.env("PATH", &self.path).env_remove("CARGO").env_remove("RUSTC");
        Ok(shell)
    }
}

/// A `PATH` of one folder, with a link to each program but Rust's. They may share a folder with
/// the others.
fn without_rust(links: &Path) -> Result<OsString> {
    let mut folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders.extend(kotlin::Tools::install()?.maven.parent().map(Path::to_owned));
    fs::create_dir_all(links)?;
    for entry in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
        let (name, link) = (entry.file_name(), links.join(entry.file_name()));
        let is_rusts = ["cargo", "rust"].iter().any(|it| name.to_string_lossy().starts_with(it));
        if !is_rusts && !link.is_symlink() {
            #[cfg(unix)]
            std::os::unix::fs::symlink(entry.path(), link)?;
        }
    }
    Ok(links.into())
}

fn ensure_same(one: &Path, other: &Path) -> Result<()> {
    let names = files::within(one)?;
    ensure!(!names.is_empty() && names == files::within(other)?, "the files are not the same");
    for name in &names {
        ensure!(fs::read(one.join(name))? == fs::read(other.join(name))?, "{name} differs");
    }
    println!("{} files are the same", names.len());
    Ok(())
}
