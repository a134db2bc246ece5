//! The error of a request that is refused before it becomes a call. Nothing was sent, but under
//! the caller's own key an earlier run may have made the write.

use std::sync::Arc;

use futures_util::FutureExt;
use surefoot_rules::{Ledger, Situation};

use super::batch::first_given_key;
use super::message;
use super::request::Request;
use crate::contract::{Operation, PagingStyle, RetryClass};
use crate::state::context::Context;
use crate::state::region::Route;
use crate::values::cursor::Scope;
use crate::values::intent::{self, Data, Key};
use crate::wire::encode;
use crate::{Error, Failure, Intent, Invalid, Outcome};

impl Request {
    /// The error that [`refuse`](Self::refuse) would give on sending, for a caller that wants it now.
    pub fn refusal(&self, message: impl Into<String>) -> Error {
        self.failure(Invalid(message.into()).into())
    }

    /// A failure of this request before anything was sent.
    pub(crate) fn failure(&self, failure: Box<Failure>) -> Error {
        refuse(self.clone(), failure)
    }

    /// Refuses a way of calling that the operation's descriptor does not provide for.
    pub(crate) fn undeclared(&self, setting: &str) -> Error {
        let fault =
            format!("no `{setting}` is declared; add it to `x-surefoot`, or make a plain call");
        self.failure(Invalid(fault).into())
    }

    /// Refuses a cursor or handle of another operation or tenant. `what` says which it is.
    pub(crate) fn check_scope(&self, scope: &Scope, what: &str) -> Result<(), Error> {
        let fault = if scope.operation != self.operation.name {
            format!("the {what} is from `{}`; use it there", scope.operation.escape_default())
        } else if scope.tenant != self.context.options.tenant {
            format!("the {what} is another tenant's; use a client for that one")
        } else {
            return Ok(());
        };
        Err(self.failure(Invalid(fault).into()))
    }
}

/// What is known of a call before its first attempt.
pub(super) fn situation(context: &Context, operation: &Operation, key: Option<&Key>) -> Situation {
    Situation {
        writes: operation.kind.writes(),
        class: operation.retry,
        deletes: operation.method == "DELETE",
        caller_key: operation.retry == RetryClass::Keyed && key.is_some_and(|key| key.from_caller),
        sent_before: false,
        overlapped: false,
        resent_unseen: context.shared.transport.may_resend(),
        feed: operation.paging.as_ref().is_some_and(|paging| paging.style == PagingStyle::Feed),
        conflict: context.shared.idempotency_of(operation).and_then(|keys| keys.conflict),
    }
}

pub(super) fn refuse(mut request: Request, mut failure: Box<Failure>) -> Error {
    request.add_client_parameters();
    message::resolve_retry_class(&mut request);
    // No earlier run can have sent a key that is itself unusable.
    let is_usable = |key: &Key| !key.text.trim().is_empty() && !key.text.contains(char::is_control);
    let key = message::given_key(&request).filter(is_usable);
    // Making a batch again would give its other items new keys, unless the call has its own.
    let is_whole = key.is_some();
    let key = key.or_else(|| {
        let text =
            first_given_key(request.operation.batch.as_ref()?, encode::fields(&request.body)?)?;
        Some(Key { text: text.into(), from_caller: true })
    });
    let Request { context, operation, arguments, body, .. } = request;
    let ledger = Ledger::new(situation(&context, &operation, key.as_ref()));
    failure.name_call(&operation, Some(context.base_url(&operation).as_base()));
    let mut failure = failure.judged(ledger.verdict());
    let Some(key) = key.filter(|_| failure.outcome == Outcome::Unknown) else {
        return Error::Failed(failure);
    };
    failure.idempotency_key = Some(key.text.to_string());
    failure.catchable_by_kind =
        is_whole && ledger.is_catchable_as(failure.kind) && is_unused(&context, &key.text);
    // The id is the one that the write would have had, so that the two can be matched.
    let (base, tenant) = (&context.shared.base_url, context.options.tenant.clone());
    let api = &Route::new(base, base.clone(), None).place.api;
    let path = encode::path(&operation, &arguments, &body).unwrap_or(operation.path.clone());
    let scope = tenant.as_deref().unwrap_or_default();
    failure.in_doubt(Intent(Arc::new(Data {
        id: intent::id_for_key(api, &operation.method, &path, scope, &key.text).into(),
        operation,
        key: Some(key),
        tenant,
        origin: None,
        first_sent: context.shared.clock.wall(),
        message: None,
        fingerprints: Default::default(),
    })))
}

/// Whether it is certain, without storing anything, that no earlier call used this key. It never is
/// with a durable journal, which also holds settled keys that it does not list.
pub(super) fn is_unused(context: &Context, key: &str) -> bool {
    let journal = &context.shared.journal;
    let pending = (!journal.is_durable()).then(|| journal.pending().now_or_never()?.ok());
    pending.flatten().is_some_and(|all| all.iter().all(|intent| intent.key() != Some(key)))
}
