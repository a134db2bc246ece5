//! A used key with other bytes: the same request in another order, and a different request.

use serde_json::Value;
use surefoot::contract::{BodyEncoding, CodeRole, Conflict};

use super::{Keyed, Written};
use crate::arguments::Arguments;
use crate::check;
use crate::findings::{Checked, broken, held, unchecked};
use crate::identity::Likeness;

impl<'s> Keyed<'s> {
    /// Only the standard profile promises to compare requests by their meaning.
    pub(super) async fn reordered(&self, Written { call, reply: first, .. }: &Written<'_>) {
        let is_json = self
            .operation
            .descriptor
            .body
            .as_ref()
            .is_some_and(|body| body.encoding == BodyEncoding::Json);
        let members =
            call.arguments().body.as_ref().and_then(Value::as_object).map_or(0, |body| body.len());
        if !(self.session.is_standard() && is_json && members > 1) {
            return;
        }
        let probe = async {
            let reversed = Arguments { is_reversed: true, ..call.arguments().clone() };
            let again = self.session.send(&call.clone().with_arguments(reversed)).await?;
            Ok(match self.repeats(first, &again)? {
                true => {
                    held("The same JSON in another order gave the first result.", [first, &again])
                }
                false => broken(
                    "The same JSON in another order was taken for another request.",
                    [first, &again],
                ),
            })
        };
        self.session.check(self.operation, check::KEY_ORDER, probe).await;
    }

    pub(super) async fn changed_body(&self, written: &mut Written<'s>) -> Checked {
        let (session, first) = (self.session, &written.reply);
        let arguments = written.series.changed(self.operation, written.call.arguments()).await?;
        let call = written.call.clone().with_arguments(arguments);
        let reply = session.send(&call).await?;
        if reply.succeeded() {
            let result = match self.compare(first, &reply) {
                Likeness::Same => "and answered with the first request's result",
                Likeness::Different => "and made another object",
                Likeness::Unknown => "with a success",
            };
            let what = format!("A changed body under a used key was accepted, {result}.");
            return match self.promises_records() {
                true => Ok(broken(what, [first, &reply])),
                false => Err(unchecked(
                    format!("{what} The document does not promise a refusal."),
                    [first, &reply],
                )),
            };
        }
        if reply.role(session.contract()) != Some(CodeRole::KeyReused) {
            if !reply.is_refusal() {
                return Err(session.refused(&reply));
            }
            // The refusal is about the key only if the body is good.
            let context = "A changed body was refused, and then tried with a new key.";
            session.succeed(&call.with_new_key()).await.map_err(|why| why.during(context))?;
        }
        self.conflicts.borrow_mut().push((Conflict::KeyReused, reply.clone()));
        Ok(held(
            format!("A changed body under a used key got {}.", session.answer(&reply)),
            [first, &reply],
        ))
    }
}
