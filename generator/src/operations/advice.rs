//! Notices what a document may have left undeclared. Nothing here changes how a call behaves.

use surefoot_contract::{Idempotency, Kind, RetryClass};

use super::arguments::Arguments;
use super::{Builder, Found};
use crate::model::{Name, Operation};
use crate::names::words::{among, is_reading, is_verb, singular};

/// Names that some APIs give to their keys. `X-Request-Id` and `client-request-id` are not among
/// them, since they nearly always serve only for tracing.
const LIKELY_KEYS: &str = "requestid paypalrequestid clienttoken clientrequesttoken idempotencytoken \
    idempotencekey repeatabilityrequestid deduplicationid dedupkey";

/// Whether an operation is named as one that changes nothing, and its replies do not say otherwise.
pub(super) fn looks_like_read(found: &Found<'_>, resource: &[Name], name: &Name) -> bool {
    let Some((verb, rest)) = name.words().split_first() else { return false };
    // `get_or_create` and `check_out` write.
    let writes_too = rest.iter().any(|word| {
        among("and or in out", word) || (is_verb(word) && !is_reading(word) && word != "run")
    });
    // In `checks.check_deposit` the check is a thing.
    let is_thing = among("check estimate", verb)
        && resource.iter().flat_map(Name::words).any(|word| singular(word) == *verb);
    let creates = found.node.get("responses").is_some_and(|responses| responses.has("201"));
    is_reading(verb) && !writes_too && !is_thing && !creates
}

impl<'d> Builder<'_, 'd> {
    pub(super) fn advise(
        &self,
        found: &Found<'d>,
        operation: &mut Operation,
        arguments: &Arguments<'d>,
    ) {
        let (declared, descriptor) = (&found.settings, &operation.descriptor);
        let reads = looks_like_read(found, &operation.resource, &operation.name);
        let undeclared = declared.kind.is_none() && declared.retry.is_none();
        operation.advice.looks_like_read =
            reads && undeclared && descriptor.method == "POST" && descriptor.kind == Kind::Mutation;
        if descriptor.retry == RetryClass::Unprotected
            && declared.retry.is_none()
            && declared.idempotency.is_none()
        {
            let likely =
                self.key_named(arguments, &|name: &Name| among(LIKELY_KEYS, &name.run_together()));
            let usual = || Idempotency {
                header: Some("Idempotency-Key".to_owned()),
                ..Idempotency::default()
            };
            operation.advice.key = Some(likely.unwrap_or_else(usual));
        }
    }
}
