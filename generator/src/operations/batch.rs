//! Declared batches.

use surefoot_contract::Pointer;

use super::arguments::Arguments;
use super::{Builder, Found};
use crate::model::{Operation, Reply, Type};
use crate::settings;

impl<'d> Builder<'_, 'd> {
    pub(super) fn batch(
        &mut self,
        found: &Found<'d>,
        operation: &mut Operation,
        arguments: &Arguments<'d>,
    ) {
        let Some(batch) = &found.settings.batch else { return };
        let place = |key| settings::place(found.node, &["batch", key]);
        let (Some(request), Reply::Json { ty: reply, .. }) =
            (arguments.body_type(), &operation.reply)
        else {
            let remedy = "declare both in `application/json`";
            return self.document.report.error(
                place(""),
                "a batch needs a request body and a reply",
                remedy,
            );
        };
        let item = self.expect_list(request, &batch.items, place("items"), "the request");
        self.expect(&item, &batch.key, place("key"), "an item");
        let result = self.expect_list(reply, &batch.results, place("results"), "the reply");
        let value = self.expect(&result, &batch.value, place("value"), "a result");
        let others = [
            ("status", Some(&batch.status)),
            ("error", Some(&batch.error)),
            ("replayed", batch.replayed.as_ref()),
        ];
        for (key, pointer) in others {
            pointer.map(|pointer| self.expect(&result, pointer, place(key), "a result"));
        }
        let mut steps: Vec<_> = batch.key.segments().collect();
        if let Some(last) = steps.pop() {
            let holder = self.at(&item, &Pointer::to(steps)).unwrap_or(Type::Json);
            self.types.make_optional(&holder, &last);
        }
        operation.batch_value = Some(value.non_null().clone());
        operation.descriptor.batch = Some(batch.clone());
    }
}
