//! Compiles a generated Swift SDK and its manual, and passes its document's examples through it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::ffi::Library;
use crate::shell::{Run, root};
use crate::swift::{self, Swift, package, put, samples};

const MANIFEST: &str = r#"// swift-tools-version: 6.0
import PackageDescription

let package = Package(
    name: "Check",
    platforms: [.macOS(.v13)],
    dependencies: [.package(name: "MODULE", path: SDK)],
    targets: [.executableTarget(name: "Check", dependencies: ["MODULE"], path: "Sources")]
)
"#;

/// The runtime's package, which is assembled once for all documents.
pub fn runtime() -> Result<&'static Path> {
    static RUNTIME: OnceLock<PathBuf> = OnceLock::new();
    if let Some(runtime) = RUNTIME.get() {
        return Ok(runtime);
    }
    let assembled = package::assemble(&swift::folder(), &Library::debug()?)?;
    Ok(RUNTIME.get_or_init(|| assembled))
}

/// The cells for its examples and for the cost of compiling it.
pub fn compile(sdk: &Path, lint: bool) -> Result<String> {
    let swift = Swift::install()?;
    let examples = fs::read_to_string(sdk.join("Examples.swift"))?;
    let module = examples.lines().next().and_then(|line| line.strip_prefix("import "));
    let module = module.context("the examples import no module")?;

    // One package checks every SDK in turn, so the runtime is compiled once.
    let check = swift::folder().join("check");
    let sdk_path = serde_json::to_string(sdk)?;
    put(
        &check.join("Package.swift"),
        MANIFEST.replace("MODULE", module).replace("path: SDK", &format!("path: {sdk_path}")),
    )?;
    swift::mirror(&root().join("bindings/swift/Tests/Corpus"), &check.join("Sources/Written"))?;
    put(&check.join("Sources/Examples.swift"), &examples)?;
    put(&check.join("Sources/Manual.swift"), samples::of_sdk(sdk)?)?;

    let build = |words: &str| swift.build(&check, &format!("--disable-index-store {words}"));
    build("--target Surefoot").run()?;
    let built = build(&format!("--target {module}")).spawn()?.wait4()?;
    ensure!(built.status.success(), "it does not compile without warnings");
    let seconds = (built.rusage.utime + built.rusage.stime).as_secs_f64();
    let megabytes = built.rusage.maxrss / 1_000_000;
    build("").run().context("its manual does not compile")?;
    if lint {
        swift.lint(&[sdk.join("Package.swift"), sdk.join("Sources")], None)?;
    }

    let report = swift.program(&check, check.join(".build/debug/Check")).read()?;
    let examples =
        if report.is_empty() { "none".into() } else { super::rust::tally(sdk, &report)? };
    fs::remove_dir_all(check.join(format!(".build/debug/{module}.build")))?;
    Ok(format!("{examples} | {seconds:.0} s, {megabytes} MB"))
}
