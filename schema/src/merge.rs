//! Changes a value as far as its schema allows.

use serde_json::Value;

use crate::check::Reading;
use crate::misfit::child;
use crate::{Direction, SchemaId, Spec};

impl Spec {
    /// Writes `wanted` over `value`, objects member by member, and keeps only the changes after which
    /// the value still fits. A member that the schema does not provide for is left out.
    pub fn merge(&self, schema: SchemaId, direction: Direction, value: &mut Value, wanted: &Value) {
        let is_exact = self.fits(schema, direction, Reading::Exact, value);
        let reading = if is_exact { Reading::Exact } else { Reading::Fair };
        // A value that never fitted may keep its misfits.
        let before = if is_exact { Vec::new() } else { self.check(schema, direction, value) };
        let accepts = |value: &Value| match reading {
            Reading::Exact => self.fits(schema, direction, reading, value),
            Reading::Fair => {
                self.check(schema, direction, value).iter().all(|it| before.contains(it))
            }
        };
        let wanted = self.declared(&[schema], direction, wanted);
        apply(value, "", &wanted, &accepts);
    }

    /// The value without the members that these schemas do not provide for.
    fn declared(&self, ids: &[SchemaId], direction: Direction, value: &Value) -> Value {
        let possible = self.schemas.possible(ids);
        let is_free = possible.iter().all(|id| self[*id].properties.is_empty());
        match value {
            Value::Object(members) => {
                let kept = members.iter().filter_map(|(name, member)| {
                    let ids = self.schemas.member(&possible, name);
                    let is_absent = ids.iter().any(|id| self.schemas.is_absent(*id, direction));
                    let is_kept = !is_absent && (is_free || !ids.is_empty());
                    is_kept.then(|| (name.clone(), self.declared(&ids, direction, member)))
                });
                kept.collect()
            }
            Value::Array(items) => {
                let item =
                    |(at, it)| self.declared(&self.schemas.item(&possible, at), direction, it);
                items.iter().enumerate().map(item).collect()
            }
            _ => value.clone(),
        }
    }
}

/// Tries the whole change at a place, and then each of its parts.
fn apply(root: &mut Value, pointer: &str, wanted: &Value, accepts: &dyn Fn(&Value) -> bool) {
    let mut changed = root.clone();
    if let Some(place) = place(&mut changed, pointer) {
        lay_over(place, wanted);
    }
    if changed == *root || accepts(&changed) {
        *root = changed;
        return;
    }
    match (wanted, root.pointer(pointer)) {
        (Value::Object(members), Some(Value::Object(_))) => {
            for (name, member) in members {
                apply(root, &child(pointer, name), member, accepts);
            }
        }
        // The items that were there may have members that the wanted ones lack.
        (Value::Array(items), Some(Value::Array(old))) if !old.is_empty() && !items.is_empty() => {
            let resized = old.iter().cycle().take(items.len()).cloned().collect();
            let mut changed = root.clone();
            place(&mut changed, pointer).into_iter().zip([resized]).for_each(|(at, new)| *at = new);
            if accepts(&changed) {
                *root = changed;
                for (index, item) in items.iter().enumerate() {
                    apply(root, &child(pointer, &index.to_string()), item, accepts);
                }
            }
        }
        _ => {}
    }
}

/// The value at a pointer, which is added as null if its object lacks it.
fn place<'v>(root: &'v mut Value, pointer: &str) -> Option<&'v mut Value> {
    let Some((parent, last)) = pointer.rsplit_once('/') else { return Some(root) };
    match root.pointer_mut(parent)? {
        Value::Object(members) => {
            Some(members.entry(last.replace("~1", "/").replace("~0", "~")).or_insert(Value::Null))
        }
        other => other.get_mut(last.parse::<usize>().ok()?),
    }
}

fn lay_over(value: &mut Value, wanted: &Value) {
    match (value, wanted) {
        (Value::Object(members), Value::Object(wanted)) => {
            for (name, member) in wanted {
                lay_over(members.entry(name).or_insert(Value::Null), member);
            }
        }
        (value, _) => value.clone_from(wanted),
    }
}
