//! The format of a case file. `case.schema.json` is made from these types.

mod route;
mod step;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

pub(crate) use crate::pattern::Pattern;
use crate::protocol::{ClientOptions, Feature};
pub(crate) use route::{Chunk, Content, End, Fault, Range, Reply, Route, RouteName, Server};
pub(crate) use step::{Action, Control, Step};

/// A file of conformance cases.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CaseFile {
    /// The version of this format.
    #[schemars(range(min = 1, max = 1))]
    #[expect(dead_code, reason = "it is checked before the rest is read")]
    format: u32,
    /// A place for YAML anchors. The runner does not read it.
    #[serde(default)]
    #[expect(dead_code)]
    define: Value,
    /// The cases, each of which stands alone.
    pub cases: Vec<Case>,
}

/// What servers say, what the client is asked to do, and what each side must see.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// The behaviour, in words. It is reported as `FILE/NAME`.
    pub name: String,
    /// The requirements that the case checks.
    #[schemars(length(min = 1))]
    pub checks: Vec<String>,
    /// Features that the case needs, besides those that its steps imply.
    #[serde(default)]
    pub(crate) needs: BTreeSet<Feature>,
    /// The options of the client `main`, which is opened before the first step.
    #[serde(default)]
    pub(crate) client: ClientOptions,
    /// The servers that speak HTTPS, with a certificate signed by `${ca}`.
    #[serde(default)]
    pub(crate) tls: BTreeSet<Server>,
    /// The script, by `[SERVER] METHOD PATH`. A request that is not scripted fails the case.
    #[serde(default)]
    pub(crate) routes: BTreeMap<RouteName, Route>,
    pub(crate) steps: Vec<Step>,
    /// The events that the application must have been given by the end.
    #[serde(default)]
    pub(crate) events: Vec<Tally>,
    /// Text that must be in no file under `${dir}` at the end.
    #[serde(default)]
    pub(crate) never_stored: Vec<String>,
}

/// How many of a number of events or results must match a pattern.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tally {
    #[serde(rename = "match")]
    pub pattern: Pattern,
    /// Default: at least one.
    #[serde(default = "Range::at_least_one")]
    pub count: Range,
    /// A field that must not be the same in all that match.
    pub varies: Option<String>,
    /// In `events`, a feature without which a driver is not held to this.
    pub needs: Option<Feature>,
}

impl Case {
    /// Every feature that a driver must have to run the case.
    pub fn features(&self) -> BTreeSet<Feature> {
        let mut needs = self.needs.clone();
        self.client.add_needs(&mut needs);
        needs.extend((!self.events.is_empty()).then_some(Feature::Events));
        needs.extend((!self.tls.is_empty()).then_some(Feature::Tls));
        for step in &self.steps {
            if let Action::Driver(command) = &step.action {
                command.add_needs(&mut needs);
            }
        }
        needs
    }

    /// Refuses what the types allow but the runner could not play, or would silently skip.
    pub(crate) fn validate(&self) -> Result<(), String> {
        if self.checks.is_empty() {
            return Err("`checks` is empty; name the requirement that the case checks".into());
        }
        if self.steps.is_empty() {
            return Err("`steps` is empty; give the client something to do".into());
        }
        for (name, route) in &self.routes {
            route.validate().map_err(|problem| format!("route `{name}`: {problem}"))?;
        }
        for (index, step) in self.steps.iter().enumerate() {
            step.validate(self).map_err(|problem| format!("step {}: {problem}", index + 1))?;
        }
        Ok(())
    }
}

/// The JSON Schema of a case file.
pub fn schema() -> Value {
    schemars::schema_for!(CaseFile).to_value()
}
