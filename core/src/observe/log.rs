//! Events as lines of text, which is what `SUREFOOT_LOG` prints in every language.

use std::fmt;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use crate::Event;
use crate::host::platform::Clock;
use crate::wire::json::Node;

/// How much an event matters. A logger at one level also gets those above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Every attempt, and every wait for pacing.
    Debug,
    /// Retries and failover.
    Info,
    /// What somebody should look into.
    Warn,
}

impl Level {
    /// Reads a level's name in any case. Anything else, such as `off`, is no level.
    pub fn parse(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "trace" | "debug" => Some(Self::Debug),
            "info" => Some(Self::Info),
            "warn" | "warning" | "error" => Some(Self::Warn),
            _ => None,
        }
    }

    /// The level in `SUREFOOT_LOG`. WebAssembly has no environment, so its host reads that.
    pub fn from_environment() -> Option<Self> {
        if cfg!(target_family = "wasm") {
            return None;
        }
        Self::parse(&std::env::var("SUREFOOT_LOG").ok()?)
    }

    /// In lower case, as [`parse`](Self::parse) reads it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Debug => "debug",
            Self::Info => "info",
            Self::Warn => "warn",
        }
    }
}

impl Event {
    /// The level at which it is logged.
    pub fn level(&self) -> Level {
        match self {
            Self::Attempt { .. } | Self::AttemptEnded { .. } | Self::Paced { .. } => Level::Debug,
            Self::Retry { .. } | Self::Failover { .. } | Self::Misfit { .. } => Level::Info,
            _ => Level::Warn,
        }
    }
}

/// One line: the event's type, then `name=value` for each field that has one. A value that is
/// more than a word stays JSON, so a server's text cannot start a line of its own.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let json = serde_json::to_vec(self).map_err(|_| fmt::Error)?;
        let Some(Node::Object(fields)) = Node::parse(&json) else { return Err(fmt::Error) };
        let in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"._-:/".contains(&byte);
        for (name, value) in fields {
            let text = value.get().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            let word = text.filter(|text| !text.is_empty() && text.bytes().all(in_word));
            let value = word.unwrap_or(value.get());
            match (&*name, value) {
                ("type", _) => f.write_str(value)?,
                (_, "null") => {}
                _ => write!(f, " {name}={value}")?,
            }
        }
        Ok(())
    }
}

/// A listener that writes lines to standard error, with the time of day in UTC.
pub(crate) fn printer(level: Level, clock: Arc<dyn Clock>) -> impl Fn(&Event) {
    move |event| {
        if event.level() >= level {
            print(clock.wall(), event);
        }
    }
}

fn print(wall: Duration, event: &Event) {
    let (seconds, millis) = (wall.as_secs(), wall.subsec_millis());
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    let level = event.level().name();
    let line = format!("{hour:02}:{minute:02}:{second:02}.{millis:03}Z surefoot {level} {event}\n");
    // A closed pipe must not fail a call.
    drop(std::io::stderr().write_all(line.as_bytes()));
}
