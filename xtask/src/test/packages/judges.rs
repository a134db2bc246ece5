//! Other people's checks of what would be published.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::VERSION;
use crate::languages::kotlin;
use crate::shell::{Run, cargo, command, root, target_dir};
use crate::{dist, files, toolchains};

const FOR_PYTHON: [&str; 3] = ["auditwheel==6.8.2", "twine==7.0.0", "wheel==0.46.3"];
const FOR_NPM: [&str; 3] = ["@arethetypeswrong/cli@0.18.5", "publint@0.3.25", "typescript@6.0.3"];
/// Later releases need Maven 3.9.
const POM_CHECKER: &str = "org.kordamp.maven:pomchecker-maven-plugin:1.7.0:check-maven-central";

pub fn npm_tool(name: &str) -> Result<PathBuf> {
    Ok(toolchains::npm("package-judges-npm", &FOR_NPM)?.join(".bin").join(name))
}

/// What follows the name and the version, for each wheel of a package that is in a folder.
fn tags(folder: &Path, package: &str) -> Result<Vec<String>> {
    let wheels = files::within(folder)?.into_iter().filter_map(|name| {
        let (_version, tags) = name.strip_prefix(package)?.strip_prefix('-')?.split_once('-')?;
        Some(tags.strip_suffix(".whl")?.to_owned())
    });
    Ok(wheels.collect())
}

pub fn wheels(packages: &Path, kit: &Path) -> Result<()> {
    let (python, folder) =
        (toolchains::python("package-judges", &FOR_PYTHON)?, packages.join("python"));
    let module = |words: &str| {
        let mut module = command(&python);
        module.arg("-m").args(words.split(' '));
        module
    };
    let all = tags(&folder, "svix")?;
    ensure!(!all.is_empty() && all == tags(kit, "surefoot")?, "the wheels are for {all:?}");
    for tags in all {
        let wheel = folder.join(format!("svix-{VERSION}-{tags}.whl"));
        module("twine check --strict").arg(&wheel).run()?;
        // It checks each file against the wheel's record.
        module("wheel unpack --dest").arg(tempfile::tempdir()?.path()).arg(&wheel).read()?;
        let platforms = tags.rsplit('-').next().unwrap_or_default();
        if platforms.contains("linux") {
            let shown = module("auditwheel show").arg(&wheel).read()?;
            let shown = shown.split_whitespace().collect::<Vec<_>>().join(" ");
            let agrees = |tag| shown.contains(&format!("following platform tag: \"{tag}\""));
            ensure!(platforms.split('.').any(agrees), "{shown}");
        }
    }
    Ok(())
}

pub fn tarball(packages: &Path) -> Result<()> {
    let tarball = packages.join(format!("typescript/svix-{VERSION}.tgz"));
    command(npm_tool("publint")?).args(["run", "--strict"]).arg(&tarball).run()?;
    command(npm_tool("attw")?).args(["--no-definitely-typed", "--no-color"]).arg(&tarball).run()
}

pub fn jar(packages: &Path, kit: &Path) -> Result<()> {
    let stem = packages.join(format!("kotlin/com/example/svix/{VERSION}/svix-{VERSION}"));
    let file = |ending: &str| PathBuf::from(format!("{}{ending}", stem.display()));
    for ending in [".pom", ".jar", "-sources.jar", "-javadoc.jar"] {
        for kind in ["md5", "sha1"] {
            let sum = command(format!("{kind}sum")).arg(file(ending)).read()?;
            let given = fs::read_to_string(file(&format!("{ending}.{kind}")))?;
            ensure!(sum.split(' ').next() == Some(&given), "the {kind} of {ending} is wrong");
        }
    }
    let (tools, project) = (kotlin::Tools::install()?, tempfile::tempdir()?);
    fs::copy(file(".pom"), project.path().join("pom.xml"))?;
    tools
        .maven(project.path())
        .args([POM_CHECKER, "-Dchecker.strict", "-Dchecker.fail.on.warning"])
        .run()?;

    let list = |jar: &Path| command(tools.java.with_file_name("jar")).arg("-tf").arg(jar).read();
    for (ending, name) in [
        ("-sources.jar", "com/example/svix/Custom.kt"),
        ("-javadoc.jar", "index.html"),
        (".jar", "com/example/svix/runtime/LICENSE-MIT"),
    ] {
        ensure!(list(&file(ending))?.lines().any(|it| it == name), "{ending} lacks {name}");
    }
    let native = |jar: &Path| -> Result<Vec<_>> {
        let names = list(jar)?.replace("com_example_svix", "surefoot");
        let names = names.lines().filter(|name| !name.ends_with('/'));
        let mut names: Vec<_> =
            names.filter_map(|it| Some(it.split_once("/native/")?.1.to_owned())).collect();
        names.sort();
        Ok(names)
    };
    let libraries = native(&file(".jar"))?;
    ensure!(
        !libraries.is_empty() && libraries == native(&kit.join(dist::JAR))?,
        "it has {libraries:?}"
    );
    Ok(())
}

pub fn crates(packages: &Path) -> Result<()> {
    let copy = tempfile::tempdir()?;
    files::mirror(&packages.join("rust/svix"), copy.path())?;
    fs::copy(root().join("Cargo.lock"), copy.path().join("Cargo.lock"))?;
    let mut package = cargo("package --workspace --no-verify");
    package.current_dir(&copy).env("CARGO_TARGET_DIR", target_dir().join("sdks")).run()
}

/// Fails if what Git would commit, or anything in a package, names one of `folders`.
pub fn anonymous(project: &Path, packages: &Path, folders: &[&Path]) -> Result<()> {
    command("git").args(["init", "--quiet"]).arg(project).run()?;
    let listed = command("git")
        .arg("-C")
        .arg(project)
        .args(["ls-files", "-o", "--exclude-standard"])
        .read()?;
    let mut paths: Vec<_> = listed.lines().map(|name| project.join(name)).collect();

    let unpacked = tempfile::tempdir()?;
    for name in files::within(packages)? {
        let (path, into) = (packages.join(&name), unpacked.path().join(&name));
        fs::create_dir_all(&into)?;
        match name.rsplit('.').next() {
            Some("whl" | "jar") => {
                command("python3").args(["-m", "zipfile", "-e"]).args([path, into]).run()?
            }
            Some("tgz") => command("tar").arg("-xzf").arg(path).arg("-C").arg(into).run()?,
            _ => paths.push(path),
        }
    }
    paths.extend(files::within(unpacked.path())?.iter().map(|name| unpacked.path().join(name)));
    for path in &paths {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        for folder in folders.iter().chain([&root()]) {
            // Without its first slash, so that a relative path to it is found too.
            let found =
                memchr::memmem::find(&bytes, &folder.join("").as_os_str().as_encoded_bytes()[1..]);
            ensure!(found.is_none(), "{} names {}", path.display(), folder.display());
        }
    }
    println!("{} files were searched", paths.len());
    Ok(())
}
