//! Slow tests that run what the kit holds for each platform. Their cases are in `xtask/platforms/`.

mod machine;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::machine::Machine;
use crate::cli::PAYMENTS;
use crate::languages::python;
use crate::platform::{Platform, System};
use crate::shell::{Run, command, root, target_dir};
use crate::steps::Steps;
use crate::{dist, files, release, toolchains};

/// The oldest and the newest Python that we claim, and the one without a GIL, from conda-forge.
const PYTHONS: [(&str, &str); 3] =
    [("3.10", "python=3.10"), ("3.15", "python=3.15"), ("3.14t", "python=3.14=*_cp314t")];

/// An emulated driver is slow, and a case that waits must not be taken for one that hangs.
const PATIENCE: [&str; 2] = ["--step-timeout=120s", "--jobs=3"];

pub fn run(steps: &mut Steps, platforms: &[Platform]) {
    let host = steps.run("the command for this machine", || {
        let host = Platform::host()?;
        let is_usual = host == Platform { system: System::Glibc, arch: "x86_64" };
        ensure!(is_usual, "other platforms are emulated only on Linux for x86-64");
        let binary = dist::command_in(&dist::for_host(&["rust"])?, host);
        generate_sdks(&binary).map(|()| (host, binary))
    });
    let Some((host, binary)) = host else { return };

    for &platform in platforms {
        let name = platform.name();
        let build = || dist::for_platform(&["rust", "python", "kotlin"], platform);
        let Some(kit) = steps.run(&format!("{name}: the kit"), build) else { continue };
        let install = || Machine::install(platform);
        let Some(machine) = steps.run(&format!("{name}: a stand-in"), install) else { continue };
        let subject = Subject { platform, machine, kit, host_binary: binary.clone() };
        steps.run(&format!("{name}: the command"), || subject.pytest("test_command.py")?.run());
        steps.run(&format!("{name}: conformance"), || subject.conformance());
        steps.run(&format!("{name}: the wheel and the jar's library"), || subject.wheel());
        for (version, package) in PYTHONS.into_iter().filter(|_| platform == host) {
            steps.run(&format!("Python {version}"), || subject.python_tests(version, package));
        }
    }
}

/// Where SDKs are generated and wheels are installed.
fn folder() -> PathBuf {
    target_dir().join("platforms")
}

fn sdk(package: &str) -> PathBuf {
    folder().join("sdks").join(package)
}

fn generate_sdks(binary: &Path) -> Result<()> {
    files::empty(&folder())?;
    for (package, document, overlay) in python::SDKS {
        let mut generate = command(binary);
        generate.args(["generate", document, "--lang", "python", "--package", package, "--out"]);
        generate.arg(sdk(package)).args(overlay.map(|it| format!("--overlay={it}"))).read()?;
    }
    Ok(())
}

/// One platform's part of the kit, and what runs it.
struct Subject {
    platform: Platform,
    machine: Machine,
    kit: PathBuf,
    /// It serves the sandbox, and judges conformance.
    host_binary: PathBuf,
}

impl Subject {
    fn command(&self) -> Command {
        self.machine.program(&dist::command_in(&self.kit, self.platform))
    }

    fn pytest(&self, file: &str) -> Result<Command> {
        let mut pytest = python::with_tools("-m pytest -q -p no:cacheprovider")?;
        pytest.arg(root().join("xtask/platforms").join(file));
        pytest.env("PYTHONPATH", root().join("bindings/python/tests"));
        pytest.env("SUREFOOT_BINARY", &self.host_binary).env("SUREFOOT_KIT", &self.kit);
        pytest.env("SUREFOOT_DOCUMENT", root().join(PAYMENTS));
        pytest.env("SUREFOOT_PLATFORM", self.platform.name());
        pytest.env("SUREFOOT_COMMAND", line(&self.command())?);
        Ok(pytest)
    }

    fn conformance(&self) -> Result<()> {
        let driver = release::program(self.platform, "sdk-driver")?;
        self.conform(self.machine.program(&driver), &[self.machine.path(&driver)])
    }

    /// Under Wine the runner is Windows' too, so that its paths and its kills are. It then starts
    /// the driver by `words`. Elsewhere it is this machine's, and starts `driver`.
    fn conform(&self, driver: Command, words: &[String]) -> Result<()> {
        let (mut runner, driver) = match self.platform.system {
            System::Windows => (self.command(), shlex::try_join(words.iter().map(|it| &**it))?),
            _ => (command(&self.host_binary), line(&driver)?),
        };
        runner.arg("conform").args(PATIENCE).args(["--driver", &driver]).run()
    }

    fn wheel(&self) -> Result<()> {
        let mut pytest = self.pytest("test_wheel.py")?;
        let Some((python, version)) = self.machine.python()? else { return Ok(()) };
        let site = folder().join(self.platform.name());
        pytest.env("SUREFOOT_PYTHON", line(&python)?).env("SUREFOOT_PYTHON_VERSION", version);
        pytest.env("SUREFOOT_WHEEL_TAG", self.platform.wheel_tag());
        pytest.env("SUREFOOT_JAR_FOLDER", self.platform.jar_folder());
        pytest.env("SUREFOOT_SDKS", folder().join("sdks")).env("SUREFOOT_SITE", &site).run()?;
        if self.platform.system != System::Windows {
            return Ok(());
        }
        // asyncio has another loop there, for which the runtime has code of its own.
        let program = Path::new(python.get_args().last().context("no interpreter")?).to_owned();
        let launch = root().join("xtask/platforms/launch.py");
        let driver = root().join("conformance/drivers/python/driver.py");
        let words = [&program, &launch, &site, &driver].map(|path| self.machine.path(path));
        self.conform(python, &[&words[..], &["async".into()]].concat())
    }

    /// The runtime's own tests, against the wheel that pip chooses for this Python.
    fn python_tests(&self, version: &str, package: &str) -> Result<()> {
        let base = toolchains::conda(&format!("python-{version}"), &[package])?.join("python");
        let home = folder().join(format!("python-{version}"));
        command(base).args(["-m", "venv"]).arg(&home).run()?;
        let python = |words: &str| {
            let mut python = command(home.join("bin/python"));
            python.args(words.split_whitespace()).env("SUREFOOT_BINARY", &self.host_binary);
            python
        };
        let mut pip = python("-m pip install --quiet --only-binary=:all: --find-links");
        pip.arg(&self.kit).arg(format!("surefoot=={}+local", dist::VERSION));
        pip.args(python::portable_test_packages()).run()?;
        let sdks = python::SDKS.map(|(package, ..)| sdk(package).join("src"));
        let mut pytest = python("-m pytest -q -p no:cacheprovider -k");
        pytest.arg("not type_checker");
        pytest.args(python::PORTABLE_TESTS.map(|name| format!("bindings/python/tests/{name}")));
        pytest.env("PYTHONPATH", std::env::join_paths(sdks)?).run()
    }
}

/// A command with its variables, as one line. It runs in whichever folder it is started in.
fn line(program: &Command) -> Result<String> {
    let mut words = vec!["env".to_owned()];
    for (name, value) in program.get_envs() {
        words.extend(value.map(|value| format!("{}={}", name.display(), value.display())));
    }
    let call = [program.get_program()].into_iter().chain(program.get_args());
    words.extend(call.map(|word| word.to_string_lossy().into_owned()));
    Ok(shlex::try_join(words.iter().map(String::as_str))?)
}
