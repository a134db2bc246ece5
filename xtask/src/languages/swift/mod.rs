//! The Swift runtime, its package, and SDKs generated for it.

mod installed;
mod package;
mod samples;
pub mod servers;
mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

pub use self::toolchain::Toolchain;
use super::{Driver, Language};
use crate::bench::Section;
use crate::cli::{self, PAYMENTS};
use crate::corpus::Sdk;
use crate::dist::Kit;
use crate::ffi::{self, Library};
use crate::files::{mirror, put};
use crate::platform::Platform;
use crate::shell::{Run, root, target_dir};
use crate::steps::Steps;

const SOURCES: [&str; 4] =
    ["benches/swift", "bindings/swift", "conformance/drivers/swift", "examples/swift"];

const SDKS: [(&str, &str); 5] = [
    (PAYMENTS, "payments"),
    ("conformance/openapi.yaml", "conformance"),
    ("generator/tests/fixtures/ledger.yaml", "ledger"),
    ("generator/tests/rust/shapes.yaml", "shapes"),
    ("bindings/swift/Tests/awkward.yaml", "awkward"),
];

/// What goes where in the one package that builds everything.
const PARTS: [(&str, &str); 6] = [
    ("bindings/swift/Tests/Bundling", "Sources/Bundling"),
    ("bindings/swift/Tests/Package.swift", "Package.swift"),
    ("bindings/swift/Tests/Surefoot", "Tests/Written"),
    ("conformance/drivers/swift", "Sources/Driver"),
    ("examples/swift/Sources", "Sources/Pay"),
    ("benches/swift/Sources", "Sources/Bench"),
];

/// The package that checks an SDK of a corpus.
const MANIFEST: &str = r#"// swift-tools-version: 6.0
import PackageDescription

let package = Package(
    name: "Check",
    platforms: [.macOS(.v13)],
    dependencies: [.package(name: "MODULE", path: SDK)],
    targets: [.executableTarget(name: "Check", dependencies: ["MODULE"], path: "Sources")]
)
"#;

pub struct Swift;

impl Language for Swift {
    fn names(&self) -> &'static [&'static str] {
        &["swift"]
    }

    fn hosts(&self) -> &'static [&'static str] {
        &["Swift", "Swift over URLSession"]
    }

    fn test(&self, steps: &mut Steps, slow: bool) -> Option<Vec<Driver>> {
        ffi::check(steps);
        let swift = steps.run("Swift toolchain", Toolchain::install)?;
        let tests = folder().join("tests");
        let sdks = steps.run("Swift SDKs", || prepare(&tests))?;
        steps.run("swift-format", || {
            let settings = root().join("bindings/swift/.swift-format");
            swift.lint(&SOURCES.map(|path| root().join(path)), Some(&settings))?;
            swift.lint(&sdks, None)
        });
        steps.run("Swift build", || swift.build(&tests, "--build-tests --disable-xctest").run())?;
        let built = tests.join(".build/debug");
        steps.run("Swift tests", || {
            let mut test = swift.command(&tests, "test --skip-build --disable-xctest");
            test.env("AWKWARD_URL", "http://127.0.0.1:9/elsewhere")
                .env("AWKWARD_TOKEN", "from-the-environment");
            test.env("SUREFOOT_BINARY", cli::path())
                .env("SUREFOOT_BUNDLING", built.join("Bundling"))
                .env("SUREFOOT_EXAMPLE", built.join("Pay"))
                .run()
        });
        steps.run("Swift's hints and warnings", || diagnostics(&swift, &built));
        if slow {
            installed::run(steps, &swift);
        }
        let [native, mut session] = [(); 2].map(|()| swift.program(root(), built.join("Driver")));
        session.arg("urlsession");
        Some(vec![native.into(), session.into()])
    }

    /// The package, whose library only its own platform's tools can link.
    fn dist(&self, kit: &Kit) -> Result<()> {
        match kit.platforms.contains(&Platform::host()?) {
            true => package::dist(&kit.folder),
            false => Ok(()),
        }
    }

    /// Beside URLSession and Codable, both optimised.
    fn bench(&self, server: &str, _: Option<&Path>) -> Result<Section> {
        let (swift, folder) = (Toolchain::install()?, folder().join("bench"));
        cli::build()?;
        sdk(PAYMENTS, "payments", &package::assemble(&folder, &ffi::release_archive()?)?)?;
        let program = folder.join("program");
        for part in ["Package.swift", "Sources"] {
            mirror(&root().join("benches/swift").join(part), &program.join(part))?;
        }
        swift.build(&program, "--configuration release").run()?;
        Section::read(swift.program(&program, program.join(".build/release/bench")).arg(server))
    }

    fn prepare_corpus(&self) -> Result<PathBuf> {
        package::assemble(&folder(), &Library::debug()?.archive)
    }

    fn smoke(&self, sdk: &Path) -> Result<Command> {
        let swift = Toolchain::install()?;
        swift.lint(&[sdk.join("Package.swift"), sdk.join("Tests")], None)?;
        swift.build(sdk, "--build-tests --disable-xctest").run()?;
        Ok(swift.command(sdk, "test --skip-build --disable-xctest --filter Smoke"))
    }

    fn corpus(&self, sdk: &Sdk) -> Result<String> {
        let swift = Toolchain::install()?;
        let examples = fs::read_to_string(sdk.folder.join("Examples.swift"))?;
        let module = examples.lines().next().and_then(|line| line.strip_prefix("import "));
        let module = module.context("the examples import no module")?;

        // One package checks every SDK in turn, so the runtime is compiled once.
        let check = folder().join("check");
        let sdk_path = serde_json::to_string(&sdk.folder)?;
        let manifest =
            MANIFEST.replace("MODULE", module).replace("path: SDK", &format!("path: {sdk_path}"));
        put(&check.join("Package.swift"), manifest)?;
        mirror(&root().join("bindings/swift/Tests/Corpus"), &check.join("Sources/Written"))?;
        put(&check.join("Sources/Examples.swift"), &examples)?;
        put(&check.join("Sources/Manual.swift"), samples::of_sdk(&sdk.folder)?)?;

        let build = |words: &str| swift.build(&check, &format!("--disable-index-store {words}"));
        build("--target Surefoot").run()?;
        let cost = build(&format!("--target {module}")).measure();
        let cost = cost.context("it does not compile without warnings")?;
        build("").run().context("its manual does not compile")?;
        if sdk.lint {
            swift.lint(&[sdk.folder.join("Package.swift"), sdk.folder.join("Sources")], None)?;
        }

        let examples =
            sdk.tally(|| swift.program(&check, check.join(".build/debug/Check")).read())?;
        fs::remove_dir_all(check.join(format!(".build/debug/{module}.build")))?;
        Ok(format!("{examples} | {cost}"))
    }
}

/// Where the runtime is assembled, beside the SDKs and the programs that use it.
fn folder() -> PathBuf {
    target_dir().join("swift")
}

/// Has the compiler compare what it says of a file with what the file's comments expect.
fn diagnostics(swift: &Toolchain, built: &Path) -> Result<()> {
    for file in ["Hints.swift", "Deprecation.swift"] {
        let mut compiler =
            swift.program(&root().join("bindings/swift/Tests/Diagnostics"), "swiftc");
        compiler.args("-typecheck -Xfrontend -verify -Xfrontend -verify-ignore-unknown".split(' '));
        compiler.arg("-I").arg(built.join("Modules"));
        // SwiftPM copies an XCFramework's headers into the build.
        compiler.arg("-I").arg(built.join("include"));
        compiler.arg("-I").arg(folder().join("surefoot-swift/Native/include")).arg(file).run()?;
    }
    Ok(())
}

/// The command that generates an SDK on the runtime in `runtime`.
fn generate(document: impl AsRef<Path>, runtime: &Path, out: &Path) -> Command {
    let mut generate = cli::generate("swift", document, out);
    generate.arg("--runtime").arg(runtime);
    generate
}

/// Generates an SDK beside the runtime, and returns its folder.
fn sdk(document: &str, package: &str, runtime: &Path) -> Result<PathBuf> {
    let out = runtime.with_file_name(package);
    generate(document, runtime, &out).args(["--package", package]).read()?;
    Ok(out)
}

/// Assembles the runtime and the tests' package, and returns the SDKs that it generates for them.
fn prepare(tests: &Path) -> Result<Vec<PathBuf>> {
    cli::build()?;
    let runtime = package::assemble(&folder(), &Library::debug()?.archive)?;
    for (from, to) in PARTS {
        mirror(&root().join(from), &tests.join(to))?;
    }
    let mut bundle = generate(PAYMENTS, &runtime, &folder().join("bundled"));
    bundle.args(["--bundle", "--package", "bundled"]).read()?;
    samples::of_manual(&tests.join("Tests/Manual"))?;
    let generate = |(document, name)| {
        let sdk = sdk(document, name, &runtime)?;
        put(&tests.join(format!("Tests/Examples-{name}.swift")), samples::of_sdk(&sdk)?)?;
        Ok(sdk)
    };
    SDKS.into_iter().map(generate).collect()
}
