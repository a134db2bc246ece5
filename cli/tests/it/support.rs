//! Running the binary in a folder of its own.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use serde_json::Value;
use surefoot_sandbox::{DOCUMENT, Sandbox, Settings};
use tempfile::TempDir;

pub const PAYMENT: &str = r#"{"amount":2500,"currency":"usd"}"#;

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A folder or a program that is not part of the project.
pub fn outside(variable: &str) -> PathBuf {
    let path =
        env::var_os(variable).unwrap_or_else(|| panic!("set {variable}; see docs/development.md"));
    checkout().join(path)
}

/// The command in `line`, for a real document and one of the example overlays.
pub fn overlaid(folder: &Folder, line: &str, document: &str, overlay: &str) -> Command {
    let (verb, rest) = line.split_once(' ').unwrap();
    let mut command = folder.command(verb);
    command.arg(outside("SUREFOOT_CORPUS").join(document));
    command.arg("--overlay").arg(checkout().join("examples/overlays").join(overlay));
    command.args(shlex::split(rest).unwrap());
    command
}

/// Where [`cargo`] builds, so that tests share their dependencies.
pub fn builds() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("sdks")
}

pub fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    // These describe the test. Build scripts watch them, and would run again for each caller.
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for name in names.filter(|n| n.starts_with("CARGO_PKG_") || n.starts_with("CARGO_MANIFEST_")) {
        cargo.env_remove(name);
    }
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", builds());
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    cargo
}

/// A working folder that holds the payments API's document as `api.yaml`.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("api.yaml", DOCUMENT);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The binary with `line`, split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_surefoot"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command.env_remove("SUREFOOT_TOKEN").env_remove("SUREFOOT_LOG").stdin(Stdio::null());
        command.env_remove("SUREFOOT_LOG_URLS_AND_BODIES");
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }
}

/// A folder, and a sandbox to call from it.
pub struct Api {
    pub folder: Folder,
    pub sandbox: Sandbox,
}

impl Api {
    pub fn new() -> Self {
        let mut settings = Settings::default();
        settings.conditions.replica_lag_ms = 0;
        Self { folder: Folder::new(), sandbox: Sandbox::start(settings).unwrap() }
    }

    /// `surefoot call` with the sandbox's URL and credential.
    pub fn command(&self, line: &str) -> Command {
        let url = &self.sandbox.info().url;
        self.signed(&format!("call api.yaml {line} --base-url {url}"))
    }

    pub fn signed(&self, line: &str) -> Command {
        let mut command = self.folder.command(line);
        command.env("SUREFOOT_TOKEN", &self.sandbox.info().token);
        command
    }

    pub fn call(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    pub fn call_in_test_mode(&self, line: &str) -> Ran {
        Ran::of(self.command(line).env("SUREFOOT_TOKEN", &self.sandbox.info().test_token))
    }

    pub fn payments(&self) -> usize {
        self.sandbox.ledger().unwrap().payments.len()
    }

    pub fn requests(&self) -> u64 {
        self.sandbox.ledger().unwrap().regions.values().map(|region| region.requests).sum()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "expected {words:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// What the advice on standard error has between backquotes.
    pub fn advice(&self) -> &str {
        self.stderr.split_once("help: ").unwrap().1.split('`').nth(1).unwrap()
    }
}

/// A process that is killed when dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The binary, with its output read as it comes.
pub struct Running {
    process: Process,
    stdout: Option<BufReader<ChildStdout>>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { stdout: child.stdout.take().map(BufReader::new), process: Process(child) }
    }

    pub fn line(&mut self) -> Value {
        let mut line = String::new();
        self.stdout.as_mut().unwrap().read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|error| panic!("{error}: {line:?}"))
    }

    pub fn close_pipe(mut self) -> Self {
        self.stdout = None;
        self
    }

    pub fn signal(self, name: &str) -> Ran {
        let id = self.process.0.id();
        let kill = Command::new("sh").args(["-c", &format!("kill -s {name} {id}")]).status();
        assert!(kill.unwrap().success());
        self.finish()
    }

    pub fn finish(mut self) -> Ran {
        let (mut stdout, mut stderr) = (String::new(), String::new());
        if let Some(pipe) = &mut self.stdout {
            pipe.read_to_string(&mut stdout).unwrap();
        }
        self.process.0.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        Ran { status: self.process.0.wait().unwrap().code(), stdout, stderr }
    }
}

#[track_caller]
pub fn wait_until(done: impl FnMut() -> bool) {
    wait_up_to(Duration::from_secs(120), done);
}

#[track_caller]
pub fn wait_up_to(limit: Duration, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < limit, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}
