//! The Python runtime, and SDKs generated for it.

use std::path::PathBuf;

use anyhow::Result;

use super::conformance::{Driver, Host};
use crate::bench::Server;
use crate::python::{self, Python};
use crate::shell::{Run, root};
use crate::steps::Steps;
use crate::toolchains;

const SOURCES: &str = "benches/python bindings/python conformance/drivers/python examples/python";

const SDKS: [(&str, &str); 3] = [
    ("examples/payments/openapi.yaml", "payments"),
    ("conformance/openapi.yaml", "conformance"),
    ("bindings/python/tests/awkward.yaml", "awkward"),
];

pub fn run(steps: &mut Steps, slow: bool, drivers: &mut Vec<Driver>) {
    let Some(mut python) = steps.run("Python tools", Python::install) else { return };
    steps.run("ruff", || {
        python.command(&format!("-m ruff check {SOURCES}")).run()?;
        python.command(&format!("-m ruff format --check {SOURCES}")).run()
    });
    steps.run("clippy for Python", || python::cargo("clippy").args(["--", "-D", "warnings"]).run());
    let Some(sdks) = steps.run("Python build", || build(&mut python)) else { return };

    steps.run("mypy and stubs", || {
        python.command("-m mypy --strict bindings/python/python/surefoot examples/python").run()?;
        python.command("-m mypy.stubtest surefoot._native").run()
    });
    steps.run("generated Python", || {
        python.command("bindings/python/tests/check_sdk.py").args(&sdks).run()
    });
    steps.run("Python tests", || python.command("-m pytest -q bindings/python").run());
    for (host, mode) in [(Host::Python, "sync"), (Host::AsyncPython, "async")] {
        drivers
            .push((host, python.command(&format!("conformance/drivers/python/driver.py {mode}"))));
    }

    if slow && let Some(prefect) = steps.run("Prefect", prefect) {
        steps.run("slow Python tests", || {
            python::wheels(&root().join("dist"))?;
            let server = Server::start()?;
            let mut pytest = python.command("-m pytest -m slow -rP bindings/python");
            pytest.env("SUREFOOT_PREFECT", prefect).env("SUREFOOT_BENCH_URL", &server.url).run()
        });
    }
}

fn build(python: &mut Python) -> Result<Vec<PathBuf>> {
    python.import_from(python::build()?);
    SDKS.iter().map(|(document, package)| python.generate(document, package)).collect()
}

fn prefect() -> Result<PathBuf> {
    // Its server fails to start with a later FastAPI.
    let python = toolchains::python("prefect", &["prefect==3.8.3", "fastapi==0.139.*"])?;
    Ok(python.with_file_name("prefect"))
}
