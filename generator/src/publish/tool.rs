//! The compilers that packaging cannot do without.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::stage::Stage;
use crate::diagnostic::printable;
use crate::{GenerateError, Target};

/// How much of a failed tool's output is shown.
const LINES: usize = 60;

pub struct Tool {
    name: &'static str,
    program: PathBuf,
}

impl Tool {
    pub fn npm(target: &Target) -> Result<Self, GenerateError> {
        Self::find("npm", "Node.js 20.19 or later", target)
    }

    pub fn maven(target: &Target) -> Result<Self, GenerateError> {
        Self::find("mvn", "Maven, and Java 17 or later", target)
    }

    fn find(name: &'static str, install: &str, target: &Target) -> Result<Self, GenerateError> {
        let endings: &[&str] = if cfg!(windows) { &[".cmd", ".exe"] } else { &[""] };
        let path = env::var_os("PATH").unwrap_or_default();
        let places = env::split_paths(&path)
            .flat_map(|folder| endings.iter().map(move |end| folder.join(format!("{name}{end}"))));
        // It is run from another folder.
        let mut found =
            places.filter(|it| it.is_file()).filter_map(|it| std::path::absolute(it).ok());
        found.next().map(|program| Self { name, program }).ok_or_else(|| {
            let problem = format!("compiling this SDK needs `{name}`, which is not on PATH");
            let remedy = format!("install {install}, or choose other languages with `--lang`");
            GenerateError::refused(&target.out, problem, remedy)
        })
    }

    /// Runs it in the stage with `words`, which are split at spaces. Only a failure is shown.
    pub fn run(&self, stage: &Stage, words: &str) -> Result<(), GenerateError> {
        let mut command = Command::new(&self.program);
        command.args(words.split(' ')).current_dir(stage.folder()).stdin(Stdio::null());
        let ran = command.output().map_err(GenerateError::io("run", &self.program))?;
        if ran.status.success() {
            return Ok(());
        }
        let text = stage.as_original(&String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()));
        let lines: Vec<_> =
            text.trim().lines().take(LINES).map(|it| printable(&it.replace('\t', "  "))).collect();
        Err(GenerateError::Tool {
            command: format!("{} {words}", self.name),
            folder: stage.original().to_owned(),
            output: lines.join("\n"),
        })
    }
}
