//! A batch is its items, each run as the single operation would be, under its own key.

use serde_json::{Value, json};
use surefoot_contract::{Batch, Pointer};

use super::execute::Unit;
use super::payload::Payload;
use super::{Answer, Call};
use crate::document::{API, Operation};
use crate::handlers::Content;
use crate::problem::Problem;

impl Call<'_> {
    pub(super) async fn execute_batch(
        &self,
        operation: &Operation,
        batch: &Batch,
        Payload { mut value, estimate, .. }: Payload,
    ) -> Result<Answer, Problem> {
        let each = operation.server.each.as_deref().and_then(|name| API.operation(name));
        let each = each.ok_or_else(|| Problem::internal("the batch names no operation"))?;
        // Otherwise a batch would be a way round a switch.
        self.check_switches(each, each.server.work.base)?;
        if let Some(problem) = self.envelope.test_failure.problem().filter(|it| !it.is_stored()) {
            return Err(problem);
        }
        let items: Vec<Value> = serde_json::from_value(take(&mut value, &batch.items))?;

        let charge = self.admit(estimate)?;
        if let Err(problem) = self.delay().await {
            self.settle(charge, 0);
            return Err(problem);
        }
        let (mut work, mut wrote, mut position, mut replayed) = (0, false, self.view, true);
        let mut results = Vec::new();
        for (index, mut item) in items.into_iter().enumerate() {
            let key = take(&mut item, &batch.key);
            let unit = Unit {
                operation: each,
                key: key.as_str(),
                payload: item,
                upload: None,
                estimate: None,
                shed_if_new: index % 2 == 1 && self.envelope.test_failure.is("flaky-batch"),
            };
            let answer = self.execute(unit).await.unwrap_or_else(Answer::from);
            work += answer.work;
            wrote |= answer.wrote;
            replayed &= answer.replayed;
            position = position.max(answer.position.unwrap_or(0));
            results.push(self.result(batch, key, answer));
        }
        self.settle(charge, work);

        let content = Ok(Content::Json(json!({ member(&batch.results): results })));
        let position = Some(position);
        Ok(Answer { status: operation.status, content, position, work, replayed, wrote })
    }

    fn result(&self, batch: &Batch, key: Value, answer: Answer) -> Value {
        let mut result = json!({ member(&batch.status): answer.status });
        if !key.is_null() {
            result[member(&batch.key)] = key;
        }
        if let Some(replayed) = &batch.replayed {
            result[member(replayed)] = answer.replayed.into();
        }
        match answer.content {
            Ok(content) => result[member(&batch.value)] = json!(content.json()),
            Err(problem) => result[member(&batch.error)] = problem.to_json(self.id),
        }
        result
    }
}

/// The document's batch pointers each name one member.
fn member(pointer: &Pointer) -> &str {
    pointer.as_str().trim_start_matches('/')
}

fn take(object: &mut Value, pointer: &Pointer) -> Value {
    object.as_object_mut().and_then(|object| object.remove(member(pointer))).unwrap_or_default()
}
