//! Running other programs from the root of the checkout.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the checkout")
}

/// Where cargo builds, and where everything else that is built goes too.
pub fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    // `cargo run` describes xtask in these. Build scripts such as ring's watch them, and would run
    // again whenever a developer went from `cargo xtask` to plain `cargo`.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
    command
}

/// Cargo with `words`, which are split at spaces.
pub fn cargo(words: &str) -> Command {
    let mut cargo = command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(words.split_whitespace());
    cargo
}

/// The program of that name on `PATH`.
pub fn find(program: &str) -> Option<PathBuf> {
    let name = format!("{program}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|dir| dir.join(&name)).find(|path| path.is_file())
}

/// What a program used, with its children.
pub struct Cost {
    pub cpu_seconds: f64,
    pub peak_megabytes: u64,
}

impl fmt::Display for Cost {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:.0} s, {} MB", self.cpu_seconds, self.peak_megabytes)
    }
}

pub trait Run {
    /// Runs to the end, and fails unless the program succeeded.
    fn run(&mut self) -> Result<()>;
    /// The same, returning its standard output without the final line break.
    fn read(&mut self) -> Result<String>;
    /// The same, returning what it used.
    fn measure(&mut self) -> Result<Cost>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start `{}`", line(self)))?;
        ensure!(status.success(), "`{}` failed ({status})", line(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start `{}`", line(self)))?;
        ensure!(output.status.success(), "`{}` failed ({})", line(self), output.status);
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    fn measure(&mut self) -> Result<Cost> {
        let ended = self.spawn()?.wait4()?;
        ensure!(ended.status.success(), "`{}` failed ({})", line(self), ended.status);
        let cpu_seconds = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
        Ok(Cost { cpu_seconds, peak_megabytes: ended.rusage.maxrss / 1_000_000 })
    }
}

fn line(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
