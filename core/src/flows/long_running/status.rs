//! Reads an operation resource.

use bytes::Bytes;

use crate::contract::{Lifecycle, Pointer};
use crate::wire::json::{self, Node};

/// The resource of an operation whose start was answered with no body.
pub(super) const NO_MEMBERS: &[u8] = b"{}";

/// A long-running operation, as the server described it at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OperationStatus {
    /// The whole resource, as JSON.
    pub resource: Bytes,
    /// A state of the operation's own state machine.
    pub state: Option<String>,
    /// The operation has ended, in one way or another.
    pub settled: bool,
    /// Known once it has settled.
    pub succeeded: Option<bool>,
    /// It ended in a state from which starting it again may succeed.
    pub retryable: bool,
    /// JSON, as are the result and the error.
    pub progress: Option<Bytes>,
    /// The JSON of what it produced.
    pub result: Option<Bytes>,
    /// The JSON of why it failed.
    pub error: Option<Bytes>,
}

/// `None` if the JSON does not tell whether the operation has settled.
pub(super) fn read(lifecycle: &Lifecycle, resource: &Bytes) -> Option<OperationStatus> {
    let root = Node::parse(resource)?;
    let field = |declared: &Option<Pointer>, default: &str| match declared {
        Some(pointer) if pointer.as_str().is_empty() => json::at(resource, pointer),
        Some(pointer) => root.at(pointer),
        None => root.at(&Pointer::to([default])),
    };
    let flag = |declared, default| json::boolean(field(declared, default)?);
    let part = |declared, default| {
        field(declared, default).map(|value| resource.slice_ref(value.get().as_bytes()))
    };

    let state = field(&lifecycle.state, "state").and_then(json::text);
    let known = state.as_ref().and_then(|state| lifecycle.states.get(state));
    let state_tells = state.is_some() && !lifecycle.states.is_empty();
    let settled = match flag(&lifecycle.settled, "settled") {
        Some(settled) => settled,
        // A state that is newer than the document cannot be taken for the end.
        None if state_tells => known.is_some_and(|state| state.terminal),
        // Protocol Buffers leave out a flag that is false.
        None if lifecycle.settled.is_some() && matches!(root, Node::Object(_)) => false,
        None => return None,
    };
    let error = part(&lifecycle.error, "error");
    let succeeded = settled.then(|| {
        let by_state = state_tells.then(|| known.is_some_and(|state| state.succeeded));
        flag(&lifecycle.succeeded, "succeeded").or(by_state).unwrap_or(error.is_none())
    });
    Some(OperationStatus {
        resource: resource.clone(),
        retryable: succeeded == Some(false) && known.is_some_and(|state| state.retryable),
        state,
        settled,
        succeeded,
        progress: part(&lifecycle.progress, "progress"),
        result: part(&lifecycle.result, "result"),
        error,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(lifecycle: &str, resource: &'static str) -> Option<OperationStatus> {
        read(&serde_json::from_str(lifecycle).unwrap(), &resource.into())
    }

    fn verdict(lifecycle: &str, resource: &'static str) -> Option<(bool, Option<bool>)> {
        status(lifecycle, resource).map(|status| (status.settled, status.succeeded))
    }

    const STATES: &str = r#"{"state":"/status","states":{"running":{},
        "done":{"terminal":true,"succeeded":true},"lost":{"terminal":true,"retryable":true}}}"#;

    #[test]
    fn the_common_lifecycle_outranks_the_state() {
        assert_eq!(verdict(STATES, r#"{"status":"done","settled":false}"#), Some((false, None)));
        let novel = r#"{"status":"novel","settled":true,"succeeded":true}"#;
        assert_eq!(verdict(STATES, novel), Some((true, Some(true))));
        assert_eq!(verdict(STATES, r#"{"settled":true}"#), Some((true, Some(true))));
    }

    #[test]
    fn a_status_field_is_enough() {
        assert_eq!(verdict(STATES, r#"{"status":"running"}"#), Some((false, None)));
        assert_eq!(verdict(STATES, r#"{"status":"novel"}"#), Some((false, None)));
        assert_eq!(verdict(STATES, r#"{"status":"done"}"#), Some((true, Some(true))));
        let lost = status(STATES, r#"{"status":"lost","error":{"n":1.0},"result":null}"#).unwrap();
        assert_eq!((lost.succeeded, lost.retryable), (Some(false), true));
        assert_eq!((lost.error, lost.result), (Some(r#"{"n":1.0}"#.into()), None));
    }

    #[test]
    fn without_states_an_error_means_failure() {
        let done = r#"{"settled":"/done"}"#;
        assert_eq!(verdict(done, "{}"), Some((false, None)));
        assert_eq!(verdict(done, r#"{"done":true}"#), Some((true, Some(true))));
        assert_eq!(verdict(done, r#"{"done":true,"error":{}}"#), Some((true, Some(false))));
    }

    #[test]
    fn a_resource_that_could_never_settle_is_not_a_status() {
        for resource in ["", "ping", "{}", r#"{"state":"done"}"#] {
            assert_eq!(verdict("{}", resource), None, "{resource}");
            assert_eq!(verdict(STATES, resource), None, "{resource}");
        }
    }
}
