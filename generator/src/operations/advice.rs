//! Notices what a document may have left undeclared. Nothing here changes how a call behaves.

use surefoot_contract::{Idempotency, Kind, RetryClass};

use super::arguments::Arguments;
use super::{Builder, Found};
use crate::model::{Name, Operation};
use crate::names::words::{among, is_reading, is_verb};

/// Names that some APIs give to their keys, and others to things that are not keys.
const LIKELY_KEYS: &str = "requestid xrequestid clienttoken clientrequesttoken clientrequestid idempotencytoken \
    idempotencekey repeatabilityrequestid deduplicationid dedupkey";

impl<'d> Builder<'_, 'd> {
    pub(super) fn advise(
        &self,
        found: &Found<'d>,
        operation: &mut Operation,
        arguments: &Arguments<'d>,
    ) {
        let (declared, descriptor) = (&found.settings, &operation.descriptor);
        let words = operation.name.words();
        // `get_or_create` and `check_out` write.
        let writes_too = words.iter().skip(1).any(|word| {
            among("and or in out", word) || (is_verb(word) && !is_reading(word) && word != "run")
        });
        let reads = words.first().is_some_and(|word| is_reading(word)) && !writes_too;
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
