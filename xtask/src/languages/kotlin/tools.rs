//! Kotlin's tools, and the builds of its runtime.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::glue;
use crate::ffi::{self, Library};
use crate::files::{self, empty};
use crate::platform::Platform;
use crate::shell::{Run, command, find, root, target_dir};
use crate::{notices, release, toolchains};

const DEPENDENCY_PLUGIN: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0";
const KTLINT: &str = "com.pinterest.ktlint:ktlint-cli:1.8.0:jar:all";

/// The folder of the jar that has a folder for each platform.
const LIBRARIES: &str = "surefoot/native";

/// These JVMs end before the optimising compiler would pay for itself.
pub const SHORT_RUN: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

pub struct Tools {
    pub maven: PathBuf,
    pub java: PathBuf,
}

/// Where the runtime is built and SDKs are generated.
pub fn folder() -> PathBuf {
    target_dir().join("kotlin")
}

/// Maven's local repository. It is not the developer's own, since test builds are installed in it.
pub fn repository() -> PathBuf {
    folder().join("repository")
}

impl Tools {
    pub fn install() -> Result<Self> {
        let maven = match cfg!(windows) {
            true => Some("mvn.cmd".into()),
            false => find("mvn"),
        };
        if let (Some(maven), Some(java)) = (maven, find("java")) {
            return Ok(Self { maven, java });
        }
        let bin = toolchains::conda("maven", &["maven=3.9", "openjdk=17"])?;
        Ok(Self { maven: bin.join("mvn"), java: bin.join("java") })
    }

    /// Maven, for the project in a folder.
    pub fn maven(&self, project: &Path) -> Command {
        let mut maven = command(&self.maven);
        maven.args(["--batch-mode", "--no-transfer-progress", "-Dstyle.color=never"]);
        maven.arg(property("maven.repo.local", &repository())).current_dir(project);
        self.configure(&mut maven, "");
        maven
    }

    /// Gives a program that runs Maven the same Java and the same local repository.
    pub fn share(&self, program: &mut Command) {
        self.configure(program, &property("maven.repo.local", &repository()));
    }

    fn configure(&self, program: &mut Command, more: &str) {
        if let (None, Some(bin)) = (find("java"), self.java.parent()) {
            program.env("JAVA_HOME", bin.join("../lib/jvm"));
        }
        let own = env::var("MAVEN_OPTS").unwrap_or_default();
        program.env("MAVEN_OPTS", format!("{} -Xmx4g {own} {more}", SHORT_RUN.join(" ")));
    }

    /// Maven, for the runtime with what is staged in `prebuilt`, and then for other modules. One
    /// run builds them all, so the compiler warms up once.
    pub fn with_runtime(&self, prebuilt: &Path, modules: &[PathBuf]) -> Result<Command> {
        let reactor = folder().join("reactor");
        // Nothing is left from a build with another library.
        [&reactor, &folder().join("runtime")].into_iter().try_for_each(|old| empty(old))?;
        let up = "../".repeat(reactor.components().count() - 1);
        let module = |path: &PathBuf| {
            let parts = path.iter().skip(if cfg!(windows) { 2 } else { 1 });
            let path = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
            format!("<module>{up}{}</module>", path.replace('&', "&amp;").replace('<', "&lt;"))
        };
        let runtime = root().join("bindings/kotlin");
        let modules: String = [&runtime].into_iter().chain(modules).map(module).collect();
        let pom = format!(
            "<project><modelVersion>4.0.0</modelVersion><groupId>surefoot</groupId>\
             <artifactId>reactor</artifactId><version>0</version><packaging>pom</packaging>\
             <modules>{modules}</modules></project>"
        );
        fs::write(reactor.join("pom.xml"), pom)?;
        let mut maven = self.maven(&reactor);
        maven.arg(property("surefoot.prebuilt", prebuilt));
        maven.arg(property("surefoot.build", &folder().join("runtime")));
        maven.arg(property("surefoot.work", &folder()));
        Ok(maven)
    }

    /// What a project whose dependencies are installed needs at run time.
    pub fn classpath(&self, project: &Path) -> Result<String> {
        let file = project.join("target/classpath");
        let mut maven = self.maven(project);
        maven.args(["--quiet", &format!("{DEPENDENCY_PLUGIN}:build-classpath")]);
        maven.arg(property("mdep.outputFile", &file)).run()?;
        classpath(&project.join("target/classes"), &file)
    }

    /// A cached folder of the jars that a project depends on.
    pub fn libraries(&self, name: &str, project: &Path) -> Result<PathBuf> {
        let pom = fs::read_to_string(project.join("pom.xml"))?;
        toolchains::cached(name, &[&pom], |folder| {
            let mut maven = self.maven(project);
            maven.args(["--quiet", &format!("{DEPENDENCY_PLUGIN}:copy-dependencies")]);
            maven.arg(property("outputDirectory", folder)).run()
        })
    }

    /// Unpacks a jar's native libraries in a folder, at the paths that they have in it.
    pub fn extract_libraries(&self, jar: &Path, folder: &Path) -> Result<()> {
        let jar = std::path::absolute(jar)?;
        self.jar(folder).args(["--extract", "--file"]).arg(jar).arg(LIBRARIES).run()
    }

    /// Adds to one jar the native libraries that only another has.
    pub fn merge_libraries(&self, from: &Path, into: &Path) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        self.extract_libraries(from, scratch.path())?;
        self.extract_libraries(into, scratch.path())?;
        let mut update = self.jar(scratch.path());
        update.args(["--update", "--date=2026-01-01T00:00:00Z", "--file"]).arg(into);
        update.args(files::within(scratch.path())?).run()
    }

    fn jar(&self, folder: &Path) -> Command {
        let mut jar = command(self.java.with_file_name("jar"));
        jar.current_dir(folder);
        jar
    }

    /// Fails unless ktlint is content with every source file in these folders.
    pub fn lint(&self, folders: &[PathBuf]) -> Result<()> {
        let home = toolchains::cached("ktlint", &[KTLINT], |home| {
            fs::create_dir_all(home)?;
            let mut maven = self.maven(home);
            maven.args(["--quiet", &format!("{DEPENDENCY_PLUGIN}:copy"), "-DoutputDirectory=."]);
            maven.args([&format!("-Dartifact={KTLINT}"), "-Dmdep.stripVersion"]).run()
        })?;
        let mut ktlint = command(&self.java);
        ktlint.args(SHORT_RUN).arg("-jar").arg(home.join("ktlint-cli-all.jar"));
        ktlint.args(["--relative", "--log-level=warn"]).args(folders).run()
    }
}

/// A folder of classes, and then the jars that Maven has listed in a file.
pub fn classpath(classes: &Path, listed: &Path) -> Result<String> {
    let jars = fs::read_to_string(listed)?;
    let all = env::join_paths([classes.to_owned()].into_iter().chain(env::split_paths(&jars)))?;
    Ok(all.to_string_lossy().into_owned())
}

pub fn property(name: &str, path: &Path) -> String {
    format!("-D{name}={}", path.display())
}

/// Stages the glue with the unoptimised library, and returns their folder.
pub fn stage_for_tests() -> Result<PathBuf> {
    let prebuilt = folder().join("prebuilt");
    empty(&prebuilt)?;
    stage_glue(&prebuilt)?;
    stage_library(&Library::debug()?.shared, Platform::host()?, &prebuilt)?;
    Ok(prebuilt)
}

/// Stages what ships, where plain `mvn` and `--bundle` look for it. `first` may put other platforms'
/// libraries in the folder of resources.
pub fn stage_for_release(
    platforms: &[Platform],
    first: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let prebuilt = root().join("bindings/kotlin/prebuilt");
    let home = prebuilt.join("resources/surefoot");
    empty(&prebuilt)?;
    fs::create_dir_all(&home)?;
    first(&prebuilt.join("resources"))?;
    stage_glue(&prebuilt)?;
    notices::copy_own(&home)?;
    for &platform in platforms {
        let folder = stage_library(&ffi::release_shared(platform)?, platform, &prebuilt)?;
        notices::write_for(platform, "surefoot-ffi", &folder)?;
    }
    release::ensure_anonymous(&prebuilt)?;
    Ok(prebuilt)
}

fn stage_glue(prebuilt: &Path) -> Result<()> {
    let source = fs::read_to_string(ffi::glue("kotlin")?.join("surefoot/ffi/surefoot.kt"))?;
    files::put(&prebuilt.join("kotlin/surefoot/ffi/Glue.kt"), glue::hidden(&source)?)
}

/// Returns the library's folder.
fn stage_library(library: &Path, platform: Platform, prebuilt: &Path) -> Result<PathBuf> {
    let folder = prebuilt.join("resources").join(LIBRARIES).join(platform.jar_folder());
    files::mirror(library, &folder.join(library.file_name().context("no name")?))?;
    Ok(folder)
}
