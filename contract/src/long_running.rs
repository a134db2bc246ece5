use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Operation, Pointer, is_default, record};

/// How to follow the work that a call starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LongRunning {
    /// How to tell the operation's state from its resource.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lifecycle: Lifecycle,
    /// Fetches the operation resource.
    pub poll: Follow,
    /// Streams the operation resource as it changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait: Option<Follow>,
    /// Asks the server to stop the operation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cancel: Option<Follow>,
}

record! {
    LongRunning;
    required: poll;
    optional: lifecycle, wait, cancel;
    others: Refused;
}

/// A call about a running operation. Its other path parameters are those of the starting call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Follow {
    /// The descriptor of the call to make.
    pub operation: Operation,
    /// The parameter that takes the operation's id.
    pub id_parameter: String,
}

record! {
    Follow;
    required: operation, id_parameter;
    optional:;
    others: Refused;
}

/// Where an operation resource keeps its facts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Lifecycle {
    /// The id, in the reply that starts the operation. Default `/id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Pointer>,
    /// A header of that reply with the URL to poll, such as `Location`, in place of an id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url_header: Option<String>,
    /// Default `/state`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Pointer>,
    /// Default `/settled`. Where the resource has no such field, `states` decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settled: Option<Pointer>,
    /// Default `/succeeded`. Where the resource has no such field, `states` decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub succeeded: Option<Pointer>,
    /// Default `/progress`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Pointer>,
    /// Default `/result`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Pointer>,
    /// Default `/error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Pointer>,
    /// The state in which the operation starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initial: Option<String>,
    /// The state machine.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub states: BTreeMap<String, OperationState>,
}

record! {
    Lifecycle;
    required:;
    optional: id, url_header, state, settled, succeeded, progress, result, error, initial, states;
    others: Refused;
}

/// One state of a long-running operation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct OperationState {
    /// The states that can follow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<String>,
    /// The operation has ended in this state.
    #[serde(skip_serializing_if = "is_default")]
    pub terminal: bool,
    /// Ending in this state is a success.
    #[serde(skip_serializing_if = "is_default")]
    pub succeeded: bool,
    /// Starting the operation again may succeed.
    #[serde(skip_serializing_if = "is_default")]
    pub retryable: bool,
}

record! {
    OperationState;
    required:;
    optional: to, terminal, succeeded, retryable;
    others: Refused;
}
