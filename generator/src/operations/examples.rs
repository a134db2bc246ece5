//! The document's own examples.

use super::Builder;
use crate::document::{Document, Node};
use crate::model::{Example, Type};

/// The examples on a schema, a parameter or a media type.
pub(crate) fn examples_of<'d>(document: &Document<'d>, holder: &'d Node) -> Vec<&'d Node> {
    let named = holder.entries("examples").filter_map(|(key, example)| {
        // Swagger 2.0 lists bare values by media type.
        if document.is_swagger() {
            return key.contains("json").then_some(example);
        }
        let example = document.follow(example)?.node;
        example.get("dataValue").or(example.get("value"))
    });
    let single = holder.get("example").or(holder.get("x-example"));
    single.into_iter().chain(holder.list("examples")).chain(named).collect()
}

impl<'d> Builder<'_, 'd> {
    pub(super) fn examples(&self, holder: &'d Node) -> Vec<&'d Node> {
        examples_of(self.document, holder)
    }

    pub(super) fn collect_examples(&mut self, holder: &'d Node, ty: &Type, subject: &str) {
        for value in self.examples(holder) {
            self.model.examples.push(Example {
                ty: ty.clone(),
                value: value.to_json(),
                subject: subject.to_owned(),
            });
        }
    }
}
