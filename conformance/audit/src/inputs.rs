//! The user's file of arguments.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use surefoot::contract::{Period, Pointer};

use crate::Invalid;

/// What to send to each operation, in place of the document's examples.
#[derive(Debug, Default)]
pub struct Inputs(pub(crate) BTreeMap<String, Input>);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Input {
    pub parameters: BTreeMap<String, Value>,
    pub body: Option<Value>,
    /// Another valid body, to send under a key that has been used.
    pub changed: Option<Value>,
    /// Where a reply has the id that the server made.
    pub id: Option<Pointer>,
    /// The write only makes new objects, though the document does not show that.
    pub creates: bool,
    /// What happens between the write and a late replay of it.
    pub between: Vec<Step>,
}

/// Either a call or a wait.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Step {
    pub call: Option<String>,
    pub parameters: BTreeMap<String, Value>,
    pub body: Option<Value>,
    pub wait: Option<Period>,
}

impl Inputs {
    /// Reads YAML or JSON.
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let read: Result<Option<_>, _> = serde_saphyr::from_str(text);
        // The lines after the first quote the file, which may hold secrets.
        let first_line = |error: String| error.lines().next().unwrap_or_default().to_owned();
        let read = read.map_err(|error| Invalid(first_line(error.to_string())))?;
        Ok(Self(read.unwrap_or_default()))
    }
}
