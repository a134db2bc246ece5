//! Why a command failed, how that is shown, and the exit status that follows from it.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::json;
use surefoot::{ErrorKind, Outcome};
use surefoot_generator::{Diagnostics, GenerateError};

use crate::output::{self, note};

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

pub struct Failure {
    cause: Cause,
    help: Option<String>,
    /// `None` for a failure that knows nothing of any write. Its command then says what is known.
    verdict: Option<Verdict>,
}

enum Cause {
    Document(Diagnostics),
    Call(surefoot::Error),
    Own { kind: Kind, message: String },
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    InvalidInput,
    /// Some of several writes did not succeed.
    Incomplete,
    /// The command's own work failed, such as writing its output.
    Local,
    /// The command has printed its result, which says why.
    Reported,
}

/// What happened to the write, and how that is known.
#[derive(Clone, Copy)]
pub struct Verdict {
    outcome: Outcome,
    reason: &'static str,
}

impl Verdict {
    pub const NEVER_SENT: Self = Self::new(Outcome::NotApplied, "never sent");
    pub const ACCEPTED: Self = Self::new(Outcome::Applied, "the server accepted it");
    pub const OWN_KEY: Self = Self::new(Outcome::Unknown, "an earlier run may have used the key");
    pub const NOT_RESUMED: Self = Self::new(Outcome::Unknown, "the journal was not resumed");
    pub const NOT_ATTACHED: Self = Self::new(Outcome::Unknown, "the operation was not looked up");

    pub const fn new(outcome: Outcome, reason: &'static str) -> Self {
        Self { outcome, reason }
    }
}

impl Failure {
    pub fn input(message: impl Display) -> Self {
        Self::own(Kind::InvalidInput, message)
    }

    pub fn failed(message: impl Display) -> Self {
        Self::own(Kind::Local, message)
    }

    pub fn reported() -> Self {
        Self::own(Kind::Reported, "")
    }

    pub fn incomplete(verdict: Verdict, message: impl Display) -> Self {
        Self::own(Kind::Incomplete, message).judged(verdict)
    }

    pub fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::input(format!("cannot read {}: {error}", path.display()))
    }

    /// An error from building a client, which cannot know what the client was for.
    pub fn of_setup(error: surefoot::Error) -> Self {
        Self { cause: Cause::Call(error), help: None, verdict: None }
    }

    fn own(kind: Kind, message: impl Display) -> Self {
        Self { cause: Cause::Own { kind, message: message.to_string() }, help: None, verdict: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Says what happened to the write, unless that has been said.
    pub fn judged(self, verdict: Verdict) -> Self {
        Self { verdict: self.verdict.or(Some(verdict)), ..self }
    }

    /// A failure of the command's own does not undo the write that came before it.
    pub fn after_write(self) -> Self {
        self.judged(Verdict::ACCEPTED)
    }

    /// The call's error, unless there is advice on it already.
    pub fn unadvised(&self) -> Option<&surefoot::Error> {
        match (&self.cause, &self.help) {
            (Cause::Call(error), None) => Some(error),
            _ => None,
        }
    }

    fn status(&self, outcome: Outcome) -> u8 {
        let bad_input = match &self.cause {
            Cause::Document(_) => true,
            Cause::Call(error) => {
                matches!(error.kind, ErrorKind::InvalidInput | ErrorKind::ForeignRegion)
            }
            Cause::Own { kind, .. } => matches!(kind, Kind::InvalidInput),
        };
        match outcome {
            Outcome::NotApplied if bad_input => 2,
            Outcome::NotApplied => 1,
            Outcome::Unknown => 3,
            Outcome::Applied => 4,
        }
    }

    /// `unsent` is what holds if the command has sent nothing.
    pub fn report(self, json: bool, unsent: Verdict) -> ExitCode {
        let verdict = self.verdict.as_ref().unwrap_or(&unsent);
        let is_reported = matches!(self.cause, Cause::Own { kind: Kind::Reported, .. });
        if !is_reported && (!json || self.print_json(verdict).is_err()) {
            self.print_text(verdict);
        }
        ExitCode::from(self.status(verdict.outcome))
    }

    fn message(&self, verdict: &Verdict) -> String {
        let message = match &self.cause {
            Cause::Document(diagnostics) => diagnostics.to_string(),
            // These say what happened themselves.
            Cause::Call(error) if error.outcome == verdict.outcome => return error.to_string(),
            Cause::Own { kind: Kind::Incomplete, message } => return message.clone(),
            Cause::Call(error) => error.to_string(),
            Cause::Own { message, .. } => message.clone(),
        };
        let gap = if message.contains('\n') { "\n" } else { ". " };
        match verdict.outcome {
            Outcome::NotApplied => message,
            Outcome::Applied => format!("{message}{gap}The write was applied."),
            Outcome::Unknown => {
                format!("{message}{gap}The outcome is unknown: {}.", verdict.reason)
            }
        }
    }

    fn print_text(&self, verdict: &Verdict) {
        let label = if matches!(self.cause, Cause::Document(_)) { "" } else { "error: " };
        note!("{label}{}", self.message(verdict));
        if let Some(help) = &self.help {
            note!("  help: {help}");
        }
    }

    fn print_json(&self, verdict: &Verdict) -> Result {
        #[derive(Serialize)]
        struct Record<'a, T> {
            #[serde(flatten)]
            error: T,
            help: &'a Option<String>,
        }

        let help = &self.help;
        let mut error = match &self.cause {
            Cause::Call(error) if error.outcome == verdict.outcome => {
                return output::json(&Record { error, help });
            }
            Cause::Call(error) => json!({ "kind": error.kind }),
            Cause::Document(diagnostics) => {
                json!({ "kind": Kind::InvalidInput, "diagnostics": diagnostics })
            }
            Cause::Own { kind, .. } => json!({ "kind": kind }),
        };
        error["outcome"] = json!(verdict.outcome);
        error["outcome_reason"] = json!(verdict.reason);
        error["message"] = json!(self.message(verdict));
        output::json(&Record { error, help })
    }
}

impl From<Diagnostics> for Failure {
    fn from(diagnostics: Diagnostics) -> Self {
        Self { cause: Cause::Document(diagnostics), help: None, verdict: None }
    }
}

impl From<GenerateError> for Failure {
    fn from(error: GenerateError) -> Self {
        match error {
            GenerateError::Refused(diagnostic) => Diagnostics::from(*diagnostic).into(),
            GenerateError::Tool { .. } => Self::failed(error),
            _ => Self::input(error),
        }
    }
}

impl From<surefoot::Error> for Failure {
    fn from(error: surefoot::Error) -> Self {
        let verdict = Verdict::new(error.outcome, "as the call's error says");
        Self::of_setup(error).judged(verdict)
    }
}
