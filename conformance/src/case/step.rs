//! The application's side of a case.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{Case, Pattern, RouteName, Server, Tally};
use crate::protocol::{Command, Feature};

/// One thing to do, and what must come of it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[schemars(extend("unevaluatedProperties" = false))]
pub struct Step {
    /// A name under which the result can be used as a variable.
    #[serde(rename = "as")]
    pub name: Option<String>,
    /// Go on without waiting. A later `join` step waits, and judges the result.
    #[serde(default)]
    pub background: bool,
    /// Do it this many times, with `${i}` counting from 0.
    pub repeat: Option<usize>,
    /// How many of the repeats run at once. Default 1.
    pub parallel: Option<usize>,
    /// What the result must match. Unless it mentions `error`, there must be none.
    pub expect: Option<Pattern>,
    /// What replaces `expect` for a driver that lacks a feature.
    #[serde(default)]
    pub lacking: BTreeMap<Feature, Pattern>,
    /// What the results of the repeats must add up to.
    #[serde(default)]
    pub tally: Vec<Tally>,
    #[serde(flatten)]
    pub action: Action,
}

/// Who takes a step.
#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
pub enum Action {
    Driver(Box<Command>),
    Runner(Control),
}

/// A step that the runner takes itself.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
// In the schema, the step that holds it refuses unknown fields.
#[schemars(!deny_unknown_fields)]
pub enum Control {
    Sleep {
        ms: u64,
    },
    /// Wait until a route has had this many requests.
    Arrived {
        route: RouteName,
        count: usize,
    },
    /// Fail unless a route has had exactly this many requests.
    Count {
        route: RouteName,
        is: usize,
    },
    /// Let the replies behind a gate go.
    Release {
        gate: String,
    },
    /// Wait for the background step with this name.
    Join {
        /// The name that the step was given with `as`.
        step: String,
    },
    /// Refuse connections.
    Stop {
        server: Server,
    },
    /// Accept connections again.
    Start {
        server: Server,
    },
    /// Write a file under `${dir}`.
    WriteFile {
        name: String,
        text: String,
    },
    /// Kill the driver and start another, which has no clients.
    Crash {},
}

impl Control {
    const NAMES: [&str; 9] =
        ["sleep", "arrived", "count", "release", "join", "stop", "start", "write_file", "crash"];
}

// An untagged derive would report only that neither variant fits.
impl<'de> Deserialize<'de> for Action {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = Value::deserialize(deserializer)?;
        let action = if Control::NAMES.iter().any(|name| fields["do"] == *name) {
            Control::deserialize(fields).map(Self::Runner)
        } else {
            Box::deserialize(fields).map(Self::Driver)
        };
        action.map_err(D::Error::custom)
    }
}

impl Step {
    pub(super) fn validate(&self, case: &Case) -> Result<(), String> {
        let judged = self.expect.is_some() || !self.lacking.is_empty();
        let repeated = self.repeat.is_some();
        if !repeated && (self.parallel.is_some() || !self.tally.is_empty()) {
            return Err("`parallel` and `tally` need `repeat`".into());
        }
        if self.repeat == Some(0) || self.parallel == Some(0) {
            return Err("`repeat` and `parallel` must be at least 1".into());
        }
        if repeated && self.name.is_some() {
            return Err("a step with `repeat` has no single result to name with `as`".into());
        }
        match &self.action {
            Action::Driver(_) if self.background && (self.name.is_none() || judged) => {
                Err("a background step needs `as`, and its `expect` goes on the `join`".into())
            }
            Action::Driver(_) if self.background => {
                let ends = |other: &Self| match &other.action {
                    Action::Runner(Control::Join { step }) => self.name.as_ref() == Some(step),
                    Action::Runner(Control::Crash {}) => true,
                    _ => false,
                };
                let found = case.steps.iter().any(ends);
                found.then_some(()).ok_or("this background step is never joined".into())
            }
            Action::Driver(_) => Ok(()),
            Action::Runner(_) if self.background || repeated || self.name.is_some() => {
                Err("`as`, `background` and `repeat` apply only to a driver's commands".into())
            }
            Action::Runner(Control::Join { step }) => {
                let started = |other: &Self| other.background && other.name.as_ref() == Some(step);
                let found = case.steps.iter().any(started);
                found.then_some(()).ok_or(format!("no background step is named `{step}`"))
            }
            Action::Runner(_) if judged => Err("this step has no result to `expect`".into()),
            Action::Runner(Control::Arrived { route, .. } | Control::Count { route, .. })
                if !case.routes.contains_key(route) =>
            {
                Err(format!("`{route}` is not among the case's `routes`"))
            }
            Action::Runner(Control::WriteFile { name, .. }) if name.contains(['/', '\\', ':']) => {
                Err(format!("`{name}` is a path; give a bare file name"))
            }
            Action::Runner(_) => Ok(()),
        }
    }
}
