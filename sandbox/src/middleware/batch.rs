//! A batch is its items, each run as the single operation would be, under its own key.

use serde_json::{Value, json};
use surefoot_contract::Batch;

use super::execute::Unit;
use super::{Answer, Call};
use crate::Promise;
use crate::api::Operation;
use crate::problem::{Failure, Problem};
use crate::service::{Content, Payload, put, take};

impl Call<'_> {
    pub(super) async fn execute_batch(
        &self,
        operation: &Operation,
        batch: &Batch,
        Payload { parameters, mut body, estimate, reservation: _held, .. }: Payload,
    ) -> Result<Answer, Problem> {
        let api = &self.shared.api;
        let each = operation.server.each.as_deref().and_then(|name| api.operation(name));
        let each = each.unwrap_or(operation);
        // Otherwise a batch would be a way round a switch.
        self.check_switches(each, each.server.work.base)?;
        if let Some(problem) = self.envelope.test_failure.problem(api).filter(|it| !api.stores(it))
        {
            return Err(problem);
        }
        let Value::Array(items) = take(&mut body, &batch.items) else {
            return Err(Problem::invalid(batch.items.as_str(), "must be a list"));
        };
        if let Some(most) = batch.max_items.filter(|most| items.len() > *most) {
            let detail = format!("Send at most {most} items.");
            return Err(Problem::new("request_too_large", detail).with("limit", most));
        }

        let charge = self.admit(estimate)?;
        if let Err(problem) = self.delay(operation).await {
            self.settle(charge, 0);
            return Err(problem);
        }
        let ignores_keys = self.conditions.breaks(Promise::BatchKeys, Some(operation));
        let (mut work, mut wrote, mut position, mut replayed) = (0, false, self.view, true);
        let mut results = Vec::new();
        for (index, mut item) in items.into_iter().enumerate() {
            let key = take(&mut item, &batch.key);
            let unit = Unit {
                operation: each,
                key: key.as_str().filter(|_| !ignores_keys),
                payload: Payload {
                    parameters: parameters.clone(),
                    body: item,
                    ..Payload::default()
                },
                is_item: true,
                shed_if_new: index % 2 == 1 && self.envelope.test_failure.is("flaky-batch"),
            };
            let answer = self.execute(unit).await.unwrap_or_else(Answer::from);
            work = answer.work.saturating_add(work);
            wrote |= answer.wrote;
            replayed &= answer.replayed;
            position = position.max(answer.position.unwrap_or(0));
            results.push(self.result(batch, each, key, answer));
        }
        self.settle(charge, work);

        let mut reply = json!({});
        put(&mut reply, &batch.results, results.into());
        let content = Content::Json(self.shared.service.finish_batch(operation, reply));
        let result = Ok(super::Success { status: operation.status, headers: Vec::new(), content });
        Ok(Answer { result, position: Some(position), work, replayed, wrote })
    }

    fn result(&self, batch: &Batch, each: &Operation, key: Value, answer: Answer) -> Value {
        let (status, place, value) = match answer.result {
            Ok(success) => (success.status, &batch.value, json!(success.content.json())),
            Err(problem) => {
                let failure = Failure::new(&self.shared.api, Some(each), &problem, self.id);
                let (details, reply) =
                    (failure.details(), self.shared.explain(self.conditions, failure));
                (reply.status, &batch.error, reply.content.map_or(details, |(_, body)| body))
            }
        };
        let mut result = json!({});
        put(&mut result, place, value);
        put(&mut result, &batch.status, status.into());
        if !key.is_null() {
            put(&mut result, &batch.key, key);
        }
        if let Some(replayed) = &batch.replayed {
            put(&mut result, replayed, answer.replayed.into());
        }
        result
    }
}
