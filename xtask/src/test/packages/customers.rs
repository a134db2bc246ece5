//! Each package, installed beside nothing of Surefoot's and called through a lost reply.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::judges::npm_tool;
use super::{VERSION, fixture};
use crate::files::{empty, mirror, put};
use crate::languages::kotlin;
use crate::languages::swift::{Toolchain, servers};
use crate::shell::{Run, cargo, command, root, target_dir};

/// The server must see one write twice, and the program must print the second reply, as the
/// team's own code gives it.
fn call(program: &mut Command) -> Result<()> {
    let at = "2030-01-31T09:30:00Z";
    let made =
        json!({ "id": "app_1", "name": "kept", "metadata": {}, "createdAt": at, "updatedAt": at });
    let (url, requests) = servers::scripted(vec![None, Some(made), None])?;
    let printed = program.env("SVIX_AUTH_TOKEN", "testsk").env("SVIX_SERVER_URL", url).read()?;
    ensure!(printed == "Kept", "the program printed {printed:?}");

    let seen: Vec<_> = requests.try_iter().collect();
    let [lost, retry] = seen.as_slice() else { bail!("the server saw {seen:#?}") };
    let key = lost.lines().find(|line| line.starts_with("idempotency-key: ") && line.len() > 40);
    ensure!(key.is_some_and(|key| retry.contains(key)), "the key was not kept: {seen:#?}");
    let agent = format!("user-agent: svix/{VERSION}");
    for part in ["post /api/v1/app ", "bearer testsk", &agent, "\r\n\r\n{\"name\":\"made\"}"] {
        ensure!(lost.contains(part) && retry.contains(part), "{part:?} is not in {seen:#?}");
    }
    Ok(())
}

/// pip chooses among the wheels. Then the team installs the SDK's own folder, as for its tests.
pub fn python(home: &Path, project: &Path) -> Result<()> {
    let (wheels, folder) = (home.join("packages/python"), home.join("python"));
    command("python3").args(["-m", "venv"]).arg(&folder).run()?;
    let pip = |words: &str| {
        let mut pip = command(folder.join("bin/pip"));
        pip.args(words.split(' ')).args(["--quiet", "--disable-pip-version-check"]);
        pip
    };
    let program = || {
        let mut python = command(folder.join("bin/python"));
        python.arg("-I").arg(fixture("python/main.py"));
        python
    };
    // PyPI has a package of this name too, so it is asked only for the dependencies.
    pip("install --no-index --no-deps svix").arg("--find-links").arg(wheels).run()?;
    pip(&format!("install svix=={VERSION}")).run()?;
    call(&mut program())?;

    pip("uninstall --yes svix").run()?;
    pip("install").arg(project.join("sdks/python")).run()?;
    call(&mut program())
}

/// As an ES module and as CommonJS, each checked by the compiler.
pub fn typescript(home: &Path) -> Result<()> {
    let folder = home.join("typescript");
    put(&folder.join("package.json"), "{}")?;
    let tarball = format!("../packages/typescript/svix-{VERSION}.tgz");
    command("npm")
        .current_dir(&folder)
        .args(["install", "--no-audit", "--no-fund", &tarball])
        .run()?;
    let installed = fs::read_to_string(folder.join("node_modules/svix/package.json"))?;
    ensure!(!installed.contains("\"prepare\""), "npm would ask the customer to approve a script");
    let sources = ["main.mts", "main.cts"];
    sources
        .iter()
        .try_for_each(|name| mirror(&fixture("typescript/main.ts"), &folder.join(name)))?;
    let settings = ["--strict", "--module", "node16", "--target", "es2022"];
    command(npm_tool("tsc")?).current_dir(&folder).args(settings).args(sources).run()?;
    call(command("node").arg(folder.join("main.mjs")))?;
    call(command("node").arg(folder.join("main.cjs")))
}

pub fn kotlin(home: &Path) -> Result<()> {
    let (tools, folder) = (kotlin::Tools::install()?, home.join("kotlin"));
    let installed = kotlin::repository().join("com/example/svix");
    empty(&installed)?;
    mirror(&home.join("packages/kotlin/com/example/svix"), &installed)?;
    let pom = fs::read_to_string(root().join("examples/kotlin/pom.xml"))?
        .replace("<groupId>payments", "<groupId>com.example")
        .replace("<artifactId>payments", "<artifactId>svix")
        .replace("<version>1.0.0", &format!("<version>{VERSION}"));
    put(&folder.join("pom.xml"), pom)?;
    mirror(&fixture("kotlin/Main.kt"), &folder.join("src/main/kotlin/Main.kt"))?;
    tools.maven(&folder).args(["--quiet", "compile"]).run()?;
    let classpath = tools.classpath(&folder)?;
    let java = || {
        let mut java = command(&tools.java);
        java.args(["-classpath", &classpath]);
        java
    };
    call(java().arg("MainKt"))?;

    // No JVM for musl is at hand. This one only looks like it, and so can show which library is
    // chosen but cannot run it.
    if cfg!(target_os = "linux") {
        let libc = folder.join("ld-musl-x86_64.so.1");
        put(&libc, "\0")?;
        let mut java = java();
        java.args(["-Djna.debug_load=true", "MainKt"]).arg(libc);
        let said = java.env("SVIX_AUTH_TOKEN", "testsk").output()?.stderr;
        let said = String::from_utf8_lossy(&said);
        let folder = format!("linux-{}-musl", std::env::consts::ARCH.replace('_', "-"));
        ensure!(said.contains(&folder), "it did not look for {folder}:\n{said}");
    }
    Ok(())
}

pub fn rust(home: &Path) -> Result<()> {
    let (folder, builds) = (home.join("customer"), target_dir().join("sdks"));
    cargo("new --quiet --vcs none").arg(&folder).run()?;
    mirror(&fixture("rust/main.rs"), &folder.join("src/main.rs"))?;
    // The versions that the checkout has tested.
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    for words in ["add --path ../packages/rust/svix", "add tokio --features macros,rt", "build"] {
        let mut cargo = cargo(&format!("{words} --quiet"));
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        cargo.current_dir(&folder).env("CARGO_TARGET_DIR", &builds).run()?;
    }
    call(&mut command(builds.join("debug/customer")))
}

pub fn swift(home: &Path) -> Result<()> {
    let (swift, folder) = (Toolchain::install()?.outside(), home.join("swift"));
    mirror(&fixture("swift/Package.swift"), &folder.join("Package.swift"))?;
    mirror(&fixture("swift/main.swift"), &folder.join("Sources/main.swift"))?;
    swift.build(&folder, "").run()?;
    call(&mut swift.program(&folder, ".build/debug/customer"))
}
