//! Finds `format: password`, which a type alone can lose: on a number, or in a merged union.

use std::collections::HashSet;

use super::Types;
use crate::document::Node;

impl<'d> Types<'d> {
    /// Whether a value of these schemas may be a password, or a list or map of them. Its named
    /// properties are not looked into, since each is a field that answers for itself.
    pub fn is_password(&self, schemas: &[&'d Node]) -> bool {
        let (mut open, mut seen) = (schemas.to_vec(), HashSet::new());
        while let Some(schema) = open.pop() {
            if !seen.insert(schema.id()) {
                continue;
            }
            if schema.text("format") == Some("password") {
                return true;
            }
            open.extend(self.document.step(schema).map(|target| target.node));
            for (keyword, value) in schema.members() {
                match keyword {
                    "allOf" | "anyOf" | "oneOf" | "prefixItems" | "patternProperties" => {
                        open.extend(value.children())
                    }
                    "items" | "additionalProperties" | "then" | "else" => open.push(value),
                    _ => {}
                }
            }
        }
        false
    }
}
