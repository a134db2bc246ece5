//! Whether each item of a batch runs once under its own key, whatever batch it is sent in.

use serde_json::Value;
use surefoot::contract::{Batch, RetryClass};

use super::Written;
use crate::exchange::Shared;
use crate::findings::{Checked, broken, held, unchecked};
use crate::identity::{Ids, Likeness};
use crate::mend::Mend;
use crate::operation::Operation;
use crate::session::{Call, Session};
use crate::{arguments, random};

fn items<'v>(batch: &Batch, body: &'v mut Option<Value>) -> Option<&'v mut Vec<Value>> {
    body.as_mut()?.pointer_mut(batch.items.as_str())?.as_array_mut()
}

fn give_new_key(batch: &Batch, item: &mut Value) {
    arguments::set(item, &batch.key, random::key(None).into());
}

/// The call with a new key on each of its items, if it is a batch.
pub fn with_item_keys<'s>(operation: Operation<'_>, call: Call<'s>) -> Call<'s> {
    let Some(batch) = &operation.descriptor.batch else { return call };
    let mut arguments = call.arguments().clone();
    items(batch, &mut arguments.body)
        .into_iter()
        .flatten()
        .for_each(|item| give_new_key(batch, item));
    call.with_arguments(arguments)
}

/// Sends the first item again, behind a copy that has a new key.
pub async fn resend(
    session: &Session<'_>,
    operation: Operation<'_>,
    written: Written<'_>,
) -> Checked {
    let Written { call, reply: first, .. } = written;
    let batch = operation
        .descriptor
        .batch
        .as_ref()
        .filter(|_| operation.descriptor.retry == RetryClass::Keyed);
    let batch = batch.ok_or("The document does not say that its items can be sent again.")?;
    let mut arguments = call.arguments().clone();
    let items = items(batch, &mut arguments.body).filter(|items| !items.is_empty());
    let items = items.ok_or("The body has no items; give some with `--inputs`.")?;
    let (old, mut new) = (items[0].clone(), items[0].clone());
    give_new_key(batch, &mut new);
    *items = vec![new.clone(), old.clone()];

    let declared = session.plan.input(operation).id.as_ref();
    let result = |reply: &Shared, item: &Value, position: usize| {
        let results = reply.json.pointer(batch.results.as_str())?.as_array()?;
        let key = |one: &Value| one.pointer(batch.key.as_str()).cloned();
        let result =
            results.iter().find(|result| key(result) == key(item)).or(results.get(position))?;
        let status = result.pointer(batch.status.as_str())?.as_u64()?;
        let value = result.pointer(batch.value.as_str());
        Some((status, value.map(|value| Ids::of(value, reply, declared)).unwrap_or_default()))
    };
    let Some((200..300, original)) = result(&first, &old, 0) else {
        return Err(unchecked("The batch's first item has no successful result.", [&first]));
    };

    let second = session.succeed(&call.with_arguments(arguments).with_new_key()).await?;
    let shown = [&first, &second];
    let mend = Mend::replace(operation, "idempotency", false)
        .and(Mend::merge(operation, serde_json::json!({ "retry": RetryClass::Unprotected })));
    let (again, control) = result(&second, &old, 1)
        .zip(result(&second, &new, 0))
        .ok_or_else(|| unchecked("An item has no result.", shown))?;
    let is_refusal = |status| matches!(status, 400 | 404 | 409 | 410 | 412 | 422);
    let key_matters = is_refusal(control.0) || original.compare(&control.1) == Likeness::Different;
    match (again.0, original.compare(&again.1)) {
        (200..300, Likeness::Different) => {
            let (first, second) = (original.describe(), again.1.describe());
            Ok(broken(
                format!(
                    "An item that was sent again with its key ran again: {first}, then {second}."
                ),
                shown,
            )
            .mended_by(mend))
        }
        (200..300, Likeness::Same) if key_matters => Ok(held(
            "An item that was sent again in another batch got its first result, and a new key did not.",
            shown,
        )),
        (200..300, _) => {
            Err(unchecked("The results have no id that tells one execution from another.", shown))
        }
        (status, _) if is_refusal(status) => Ok(broken(
            format!(
                "An item that was sent again with its key got {status}, and not its first result."
            ),
            shown,
        )
        .mended_by(mend)),
        (status, _) => Err(unchecked(format!("The item that was sent again got {status}."), shown)),
    }
}
