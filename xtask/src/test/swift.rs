//! The Swift runtime, and SDKs generated for it.

mod installed;
mod servers;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::conformance::{Driver, Host};
use crate::ffi::Library;
use crate::shell::{Run, cargo, root};
use crate::steps::Steps;
use crate::swift::{self, Swift, mirror, package, put, samples};

const SOURCES: [&str; 4] =
    ["benches/swift", "bindings/swift", "conformance/drivers/swift", "examples/swift"];

const SDKS: [(&str, &str); 4] = [
    ("examples/payments/openapi.yaml", "payments"),
    ("conformance/openapi.yaml", "conformance"),
    ("generator/tests/rust/shapes.yaml", "shapes"),
    ("bindings/swift/Tests/awkward.yaml", "awkward"),
];

/// What goes where in the one package that builds everything.
const PARTS: [(&str, &str); 5] = [
    ("bindings/swift/Tests/Package.swift", "Package.swift"),
    ("bindings/swift/Tests/Surefoot", "Tests/Written"),
    ("conformance/drivers/swift", "Sources/Driver"),
    ("examples/swift/Sources", "Sources/Pay"),
    ("benches/swift/Sources", "Sources/Bench"),
];

pub fn run(steps: &mut Steps, slow: bool, drivers: &mut Vec<Driver>) {
    let Some(swift) = steps.run("Swift toolchain", Swift::install) else { return };
    let tests = swift::folder().join("tests");
    let Some(sdks) = steps.run("Swift SDKs", || prepare(&tests)) else { return };
    steps.run("swift-format", || {
        let settings = root().join("bindings/swift/.swift-format");
        swift.lint(&SOURCES.map(|path| root().join(path)), Some(&settings))?;
        swift.lint(&sdks, None)
    });
    if steps
        .run("Swift build", || swift.build(&tests, "--build-tests --disable-xctest").run())
        .is_none()
    {
        return;
    }
    let built = tests.join(".build/debug");
    steps.run("Swift tests", || {
        let mut test = swift.command(&tests, "test --skip-build --disable-xctest");
        test.env("AWKWARD_URL", "http://127.0.0.1:9/elsewhere")
            .env("AWKWARD_TOKEN", "from-the-environment");
        test.env("SUREFOOT_BINARY", swift::binary())
            .env("SUREFOOT_EXAMPLE", built.join("Pay"))
            .run()
    });
    for (host, arguments) in [(Host::Swift, None), (Host::UrlSession, Some("urlsession"))] {
        let mut driver = swift.program(root(), built.join("Driver"));
        driver.args(arguments);
        drivers.push((host, driver));
    }
    if slow {
        installed::run(steps, &swift);
    }
}

/// Assembles the runtime and the tests' package, and returns the SDKs that it generates for them.
fn prepare(tests: &Path) -> Result<Vec<PathBuf>> {
    cargo("build -p surefoot-cli").run()?;
    let runtime = package::assemble(&swift::folder(), &Library::debug()?)?;
    for (from, to) in PARTS {
        mirror(&root().join(from), &tests.join(to))?;
    }
    samples::of_manual(&tests.join("Tests/Manual"))?;
    let generate = |(document, name)| {
        let sdk = swift::sdk(document, name, &runtime)?;
        put(&tests.join(format!("Tests/Examples-{name}.swift")), samples::of_sdk(&sdk)?)?;
        Ok(sdk)
    };
    SDKS.into_iter().map(generate).collect()
}
