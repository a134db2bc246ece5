//! The Python runtime, its wheels, and SDKs generated for it.

mod wheels;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use self::wheels::Abi;
use super::{Driver, Language};
use crate::bench::{Section, Server};
use crate::cli::{self, PAYMENTS};
use crate::corpus::Sdk;
use crate::dist::{self, Kit};
use crate::platform::Platform;
use crate::shell::{self, Run, command, root, target_dir};
use crate::steps::Steps;
use crate::{files, toolchains};

const TOOLS: [&str; 5] = [
    wheels::MATURIN,
    "mypy==2.5.0",
    "opentelemetry-sdk==1.46.2",
    "pydantic==2.14.4",
    "ruff==0.17.8",
];

/// What the tests run with, here and again beside the installed wheel.
const TEST_PACKAGES: [&str; 14] = [
    "gevent==26.9.0",
    "httpretty==1.1.4",
    "httpx==0.28.1",
    "httpx-retries==0.6.0",
    "httpx2==2.18.4",
    "mocket==3.15.0",
    "pook==2.1.6",
    "pytest==9.2.0",
    "pytest-httpx==0.36.2",
    "pytest-socket==0.8.1",
    "respx==0.23.1",
    "starlette==1.11.2",
    "trustme==1.2.1",
    "vcrpy==10.0.0",
];

/// The tests that also run on the oldest, the newest and the free-threaded Python.
pub const PORTABLE_TESTS: [&str; 7] = [
    "test_calls.py",
    "test_errors.py",
    "test_httpx.py",
    "test_models.py",
    "test_outcomes.py",
    "test_processes.py",
    "test_threads.py",
];

/// What those need, each at its pinned version or the last before it that supports the Python.
pub fn portable_test_packages() -> impl Iterator<Item = String> {
    let needed = ["httpx", "opentelemetry", "pydantic", "pytest==", "starlette", "trustme"];
    let all = TOOLS.into_iter().chain(TEST_PACKAGES);
    all.filter(move |package| needed.iter().any(|name| package.starts_with(name)))
        .map(|package| package.replace("==", "<="))
}

const SOURCES: &str = "benches/python bindings/python cli/tests/programs conformance/drivers/python \
    examples/python xtask/packages xtask/platforms";

/// Each package's name, its document, and any overlay.
pub const SDKS: [(&str, &str, Option<&str>); 5] = [
    ("payments", PAYMENTS, None),
    ("moved", PAYMENTS, Some("bindings/python/tests/moved.yaml")),
    ("conformance", "conformance/openapi.yaml", None),
    ("shapes", "generator/tests/rust/shapes.yaml", None),
    ("awkward", "bindings/python/tests/awkward.yaml", None),
];

pub struct Python;

impl Language for Python {
    fn names(&self) -> &'static [&'static str] {
        &["python", "wheel"]
    }

    fn hosts(&self) -> &'static [&'static str] {
        &["Python", "Python, async", "Python over httpx", "Python over httpx, async"]
    }

    fn test(&self, steps: &mut Steps, slow: bool) -> Option<Vec<Driver>> {
        let mut python = steps.run("Python tools", Interpreter::install)?;
        steps.run("ruff", || {
            python.command(&format!("-m ruff check {SOURCES}")).run()?;
            python.command(&format!("-m ruff format --check {SOURCES}")).run()
        });
        steps.run("clippy for Python", || cargo("clippy").args(["--", "-D", "warnings"]).run());
        let sdks: Vec<_> = steps.run("Python build", || {
            python.paths.push(build()?);
            let sdks = SDKS.into_iter();
            sdks.map(|(package, document, overlay)| python.generate(package, document, overlay))
                .collect()
        })?;

        steps.run("mypy and stubs", || {
            python
                .command("-m mypy --strict bindings/python/python/surefoot examples/python")
                .run()?;
            python.command("-m mypy.stubtest surefoot._native").run()
        });
        steps.run("generated Python", || {
            python.command("bindings/python/tests/check_sdk.py").args(&sdks).run()
        });
        steps.run("Python tests", || python.command("-m pytest -q bindings/python").run());

        if slow && let Some(prefect) = steps.run("Prefect", prefect) {
            steps.run("slow Python tests", || {
                dist::for_host(&["python"])?;
                let server = Server::start()?;
                let mut pytest = python.command("-m pytest -m slow -rP bindings/python");
                pytest.env("SUREFOOT_PYRIGHT", pyright()?);
                pytest.env("SUREFOOT_SCHEMATHESIS", schemathesis()?);
                pytest.env("SUREFOOT_TEST_PACKAGES", TEST_PACKAGES.join(" "));
                pytest.env("SUREFOOT_PREFECT", prefect).env("SUREFOOT_BENCH_URL", &server.url).run()
            });
        }
        let driver = |mode| python.command(&format!("conformance/drivers/python/driver.py {mode}"));
        let modes = ["sync", "async", "sync httpx", "async httpx"];
        Some(modes.into_iter().take(if slow { 4 } else { 2 }).map(|it| driver(it).into()).collect())
    }

    /// The runtime's wheels and the command's.
    fn dist(&self, kit: &Kit) -> Result<()> {
        for &platform in &kit.platforms {
            wheels::runtime(platform, Abi::Stable, &kit.folder)?;
            if !kit.is_local {
                wheels::runtime(platform, Abi::FreeThreaded, &kit.folder)?;
            }
            wheels::cli(platform, &kit.folder)?;
        }
        Ok(())
    }

    /// Beside pyreqwest and `stripe`, each installed as its users would.
    fn bench(&self, server: &str, corpus: Option<&Path>) -> Result<Section> {
        let folder = folder().join("bench");
        files::empty(&folder)?;
        let wheel = wheels::runtime(Platform::host()?, Abi::Stable, &folder.join("wheels"))?;
        let mut packages = vec![wheel];

        cli::build()?;
        let stripe = corpus.map(|corpus| ("stripe_sdk", corpus.join("stripe.yaml")));
        for (package, document) in [("payments", PAYMENTS.into())].into_iter().chain(stripe) {
            let out = folder.join(package);
            cli::generate("python", document, &out).args(["--package", package]).read()?;
            packages.push(out);
        }

        Interpreter::install()?.command("-m venv").arg(&folder).run()?;
        let mut pip = command(folder.join("bin/pip"));
        pip.args(["install", "--quiet", "pyreqwest==0.15.1", "stripe==17.2.0"])
            .args(packages)
            .run()?;
        Section::read(command(folder.join("bin/python")).args(["benches/python/bench.py", server]))
    }

    fn prepare_corpus(&self) -> Result<PathBuf> {
        build().map(|_| root().to_owned())
    }

    fn smoke(&self, sdk: &Path) -> Result<Command> {
        let mut python = Interpreter::install()?;
        python.paths.extend([folder().join("runtime"), sdk.join("src")]);
        let mut pytest = python.command("-m pytest -q tests/test_smoke.py");
        pytest.current_dir(sdk);
        Ok(pytest)
    }

    fn corpus(&self, sdk: &Sdk) -> Result<String> {
        let mut python = Interpreter::install()?;
        python.paths.push(folder().join("runtime"));
        python.command("bindings/python/tests/check_sdk.py").arg(&sdk.folder).read()
    }
}

/// Where the runtime is staged and SDKs are generated.
fn folder() -> PathBuf {
    target_dir().join("python")
}

/// A cargo command for the runtime and for `surefoot`, which then share their dependencies.
fn cargo(verb: &str) -> Command {
    let mut cargo = shell::cargo(&format!("{verb} -p surefoot-cli -p surefoot-python"));
    cargo.env("PYO3_BUILD_EXTENSION_MODULE", "1").env("PYO3_NO_PYTHON", "1");
    cargo
}

/// Builds the command and the runtime, and returns the folder that holds the runtime's package.
pub fn build() -> Result<PathBuf> {
    cargo("build").run()?;
    let package = folder().join("runtime/surefoot");
    copy_sources(&package)?;
    let library = target_dir().join(format!("debug/{DLL_PREFIX}surefoot_python{DLL_SUFFIX}"));
    fs::copy(library, package.join(if cfg!(windows) { "_native.pyd" } else { "_native.abi3.so" }))?;
    Ok(folder().join("runtime"))
}

/// Makes a folder that holds the runtime's Python files.
fn copy_sources(package: &Path) -> Result<()> {
    files::empty(package)?;
    for entry in fs::read_dir(root().join("bindings/python/python/surefoot"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|end| end == "py" || end == "pyi" || end == "typed") {
            fs::copy(&path, package.join(path.file_name().unwrap_or_default()))?;
        }
    }
    Ok(())
}

/// An interpreter that has the project's tools, with `words`.
pub fn with_tools(words: &str) -> Result<Command> {
    Ok(Interpreter::install()?.command(words))
}

/// A Python with the project's tools.
struct Interpreter {
    program: PathBuf,
    /// The folders that it imports from.
    paths: Vec<PathBuf>,
}

impl Interpreter {
    fn install() -> Result<Self> {
        let packages = [&TOOLS[..], &TEST_PACKAGES].concat();
        Ok(Self { program: toolchains::python("python", &packages)?, paths: Vec::new() })
    }

    /// Generates an SDK, which can then be imported, and returns its folder.
    fn generate(
        &mut self,
        package: &str,
        document: &str,
        overlay: Option<&str>,
    ) -> Result<PathBuf> {
        let out = folder().join("sdks").join(package);
        let mut generate = cli::generate("python", document, &out);
        generate.args(overlay.into_iter().flat_map(|overlay| ["--overlay", overlay]));
        generate.args(["--package", package, "--runtime"]).arg(root()).read()?;
        self.paths.push(out.join("src"));
        Ok(out)
    }

    /// The interpreter with `words`, which are split at spaces.
    fn command(&self, words: &str) -> Command {
        let mut python = command(&self.program);
        python.env("PYTHONPATH", env::join_paths(&self.paths).unwrap_or_default());
        python.env("MYPY_CACHE_DIR", folder().join("mypy")).env("RUFF_NO_CACHE", "true");
        python.env("SUREFOOT_BINARY", cli::path()).args(words.split_whitespace());
        python
    }
}

fn pyright() -> Result<PathBuf> {
    Ok(toolchains::python("pyright", &["pyright==1.1.414"])?.with_file_name("pyright"))
}

fn schemathesis() -> Result<PathBuf> {
    let python = toolchains::python("schemathesis", &["schemathesis==4.32.5"])?;
    Ok(python.with_file_name("schemathesis"))
}

fn prefect() -> Result<PathBuf> {
    // Its server fails to start with a later FastAPI.
    let python = toolchains::python("prefect", &["prefect==3.8.3", "fastapi==0.139.*"])?;
    Ok(python.with_file_name("prefect"))
}
