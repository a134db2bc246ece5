//! Why a command failed, how that is shown, and the exit status that follows from it.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;
use surefoot::{ErrorKind, Outcome};
use surefoot_generator::Diagnostics;

use crate::output::{self, note};

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

pub struct Failure {
    cause: Cause,
    help: Option<String>,
}

enum Cause {
    Document(Diagnostics),
    Call(surefoot::Error),
    Own { kind: Kind, outcome: Outcome, message: String },
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    InvalidInput,
    /// Some of several writes did not succeed.
    Incomplete,
    /// The command's own work failed, such as writing its output.
    Local,
}

impl Failure {
    pub fn input(message: impl Display) -> Self {
        Self::own(Kind::InvalidInput, Outcome::NotApplied, message)
    }

    pub fn failed(message: impl Display) -> Self {
        Self::own(Kind::Local, Outcome::NotApplied, message)
    }

    pub fn incomplete(outcome: Outcome, message: impl Display) -> Self {
        Self::own(Kind::Incomplete, outcome, message)
    }

    pub fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::input(format!("cannot read {}: {error}", path.display()))
    }

    fn own(kind: Kind, outcome: Outcome, message: impl Display) -> Self {
        Self { cause: Cause::Own { kind, outcome, message: message.to_string() }, help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// A failure of the command's own does not undo the write that came before it.
    pub fn after_write(mut self) -> Self {
        if let Cause::Own { kind: Kind::Local, outcome, message } = &mut self.cause {
            *outcome = Outcome::Applied;
            message.push_str(". The write was applied.");
        }
        self
    }

    /// The call's error, unless there is advice on it already.
    pub fn unadvised(&self) -> Option<&surefoot::Error> {
        match (&self.cause, &self.help) {
            (Cause::Call(error), None) => Some(error),
            _ => None,
        }
    }

    fn status(&self) -> u8 {
        let (outcome, bad_input) = match &self.cause {
            Cause::Document(_) => (Outcome::NotApplied, true),
            Cause::Call(error) => (
                error.outcome,
                matches!(error.kind, ErrorKind::InvalidInput | ErrorKind::ForeignRegion),
            ),
            Cause::Own { kind, outcome, .. } => (*outcome, matches!(kind, Kind::InvalidInput)),
        };
        match outcome {
            Outcome::NotApplied if bad_input => 2,
            Outcome::NotApplied => 1,
            Outcome::Unknown => 3,
            Outcome::Applied => 4,
        }
    }

    pub fn report(&self, json: bool) -> ExitCode {
        if !json || self.print_json().is_err() {
            self.print_text();
        }
        ExitCode::from(self.status())
    }

    fn print_text(&self) {
        match &self.cause {
            Cause::Document(diagnostics) => note!("{diagnostics}"),
            Cause::Call(error) => note!("error: {error}"),
            Cause::Own { message, .. } => note!("error: {message}"),
        }
        if let Some(help) = &self.help {
            note!("  help: {help}");
        }
    }

    fn print_json(&self) -> Result {
        #[derive(Serialize)]
        struct Record<'a, T> {
            #[serde(flatten)]
            error: T,
            help: &'a Option<String>,
        }

        let help = &self.help;
        let error = match &self.cause {
            Cause::Call(error) => return output::json(&Record { error, help }),
            Cause::Document(diagnostics) => serde_json::json!({
                "kind": Kind::InvalidInput,
                "outcome": Outcome::NotApplied,
                "message": diagnostics.to_string(),
                "diagnostics": diagnostics,
            }),
            Cause::Own { kind, outcome, message } => {
                serde_json::json!({ "kind": kind, "outcome": outcome, "message": message })
            }
        };
        output::json(&Record { error, help })
    }
}

impl From<Diagnostics> for Failure {
    fn from(diagnostics: Diagnostics) -> Self {
        Self { cause: Cause::Document(diagnostics), help: None }
    }
}

impl From<surefoot::Error> for Failure {
    fn from(error: surefoot::Error) -> Self {
        Self { cause: Cause::Call(error), help: None }
    }
}
