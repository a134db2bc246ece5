//! Applies an OpenAPI Overlay, version 1.0 or 1.1.

use serde_json_path::{JsonPath, PathElement};

use super::node::{Node, Value};
use super::parse::{CopyBudget, Fault};
use crate::suggest::did_you_mean;

/// The keys and indexes from the root to a node.
type Location = Vec<String>;

/// The document, and a copy of it in the form that JSONPath reads, which is kept in step.
struct Subject<'a> {
    root: &'a mut Node,
    mirror: serde_json::Value,
}

/// Runs the actions in order. Returns a fault for each whose target matched nothing, or for having none.
pub(super) fn apply(
    overlay: &Node,
    root: &mut Node,
    budget: &mut CopyBudget,
) -> Result<Vec<Fault>, Fault> {
    let mut subject = Subject { mirror: root.to_serde(), root };
    let mut unmatched = Vec::new();
    let actions = actions(overlay)?;
    if actions.is_empty() {
        let remedy = "add one, or uncomment those that are true of the API";
        unmatched.push(Fault::new(overlay.mark, "the overlay has no actions", remedy));
    }
    for action in actions {
        known_keys(action, &["target", "description", "update", "remove", "copy"])?;
        let target = action.get("target").ok_or_else(|| {
            Fault::new(
                action.mark,
                "this action has no `target`",
                "add one, such as `target: $.paths['/pets'].get`",
            )
        })?;
        let locations = subject.find(target)?;
        let change = subject.change(action)?;
        if locations.is_empty() {
            let message =
                format!("the target `{}` matches nothing", target.as_text().unwrap_or_default());
            let remedy = "correct it or remove the action; to add a key, target the object that will hold it";
            unmatched.push(Fault::new(target.mark, message, remedy));
        }
        // Last first, so that a removal moves none of the locations still to come.
        for location in locations.iter().rev() {
            match &change {
                Some(update) => subject.update(location, update, budget)?,
                None => subject.remove(location, target)?,
            }
        }
    }
    Ok(unmatched)
}

fn actions(overlay: &Node) -> Result<&[Node], Fault> {
    let Some(version) = overlay.get("overlay") else {
        let remedy = "begin it with `overlay: 1.1.0`, and list its changes under `actions:`";
        return Err(Fault::new(overlay.mark, "this is not an overlay", remedy));
    };
    if version.as_text().and_then(|text| text.split('.').next()) != Some("1") {
        return Err(Fault::new(
            version.mark,
            "this version of overlay is not supported",
            "use `overlay: 1.1.0`",
        ));
    }
    known_keys(overlay, &["overlay", "info", "extends", "actions"])?;
    match overlay.get("actions").map(|actions| &actions.value) {
        Some(Value::List(actions)) => Ok(actions),
        Some(Value::Null) => Ok(&[]),
        _ => {
            let mark = overlay.get("actions").unwrap_or(overlay).mark;
            Err(Fault::new(
                mark,
                "the overlay has no list of `actions`",
                "begin each action with `- target:`",
            ))
        }
    }
}

fn known_keys(node: &Node, known: &[&str]) -> Result<(), Fault> {
    let is_extension =
        |key: &str| key.starts_with('$') || (key.starts_with("x-") && key != "x-surefoot");
    match node.members().find(|(key, _)| !known.contains(key) && !is_extension(key)) {
        None => Ok(()),
        Some((key, member)) => {
            let otherwise = "what is to be added to the document goes under an action's `update:`";
            let remedy = did_you_mean(key, known.iter().copied(), otherwise);
            Err(Fault::new(member.mark, format!("an overlay has no key `{key}` here"), remedy))
        }
    }
}

impl Subject<'_> {
    /// Distinct, with each parent before its children and the items of a list in order.
    fn find(&self, query: &Node) -> Result<Vec<Location>, Fault> {
        let text = query.as_text().unwrap_or_default().trim();
        let path = JsonPath::parse(text).map_err(|error| {
            let remedy =
                "start at `$`, and put keys with `/` or `-` in brackets: `$.paths['/pets'].get`";
            Fault::new(
                query.mark,
                format!("`{text}` is not a JSONPath (RFC 9535): {error}"),
                remedy,
            )
        })?;
        let step = |element: &PathElement<'_>| match element {
            PathElement::Name(name) => (*name).to_owned(),
            PathElement::Index(index) => index.to_string(),
        };
        let found = path.query_located(&self.mirror);
        let mut locations: Vec<Location> =
            found.locations().map(|at| at.iter().map(step).collect()).collect();
        locations.sort_by_cached_key(|at| {
            at.iter().map(|step| (step.len(), step.clone())).collect::<Vec<_>>()
        });
        locations.dedup();
        Ok(locations)
    }

    /// What to merge into each target, or nothing if they are to be removed.
    fn change(&self, action: &Node) -> Result<Option<Node>, Fault> {
        if action.flag("remove") {
            return Ok(None);
        }
        match (action.get("update").filter(|update| !update.is_null()), action.get("copy")) {
            (Some(update), None) => Ok(Some(update.clone())),
            (None, Some(copy)) => match self.find(copy)?.as_slice() {
                [location] => {
                    let source =
                        location.iter().try_fold(&*self.root, |node, step| node.child(step));
                    Ok(Some(source.unwrap_or(self.root).clone()))
                }
                found => {
                    let message = format!("`copy` matches {} values", found.len());
                    Err(Fault::new(copy.mark, message, "make it match exactly one"))
                }
            },
            _ => {
                let remedy = "check that the new values are indented under `update:`";
                Err(Fault::new(
                    action.mark,
                    "an action needs one of `update`, `copy` and `remove: true`",
                    remedy,
                ))
            }
        }
    }

    fn at(&mut self, location: &[String]) -> Option<(&mut Node, &mut serde_json::Value)> {
        location.iter().try_fold((&mut *self.root, &mut self.mirror), |(node, mirror), step| {
            let mirror = match mirror {
                serde_json::Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
                other => other.get_mut(step),
            };
            node.child_mut(step).zip(mirror)
        })
    }

    fn update(
        &mut self,
        location: &[String],
        update: &Node,
        budget: &mut CopyBudget,
    ) -> Result<(), Fault> {
        let Some((node, mirror)) = self.at(location) else { return Ok(()) };
        budget.spend(update, location.len() + 1, update.mark)?;
        match &mut node.value {
            Value::Map(_) if !update.is_map() => {
                let remedy = "give `key: value` lines, or target the value that is to be replaced";
                return Err(Fault::new(
                    update.mark,
                    "the target is an object, and this is not",
                    remedy,
                ));
            }
            Value::Map(_) => {
                merge(node, update);
                for (key, _) in update.members() {
                    mirror[key] = node.get(key).map(Node::to_serde).unwrap_or_default();
                }
                return Ok(());
            }
            Value::List(items) if !matches!(update.value, Value::List(_)) => {
                items.push(update.clone())
            }
            _ => merge(node, update),
        }
        *mirror = node.to_serde();
        Ok(())
    }

    fn remove(&mut self, location: &[String], target: &Node) -> Result<(), Fault> {
        let (last, parent) = location.split_last().ok_or_else(|| {
            Fault::new(target.mark, "the whole document cannot be removed", "target a part of it")
        })?;
        let Some((node, mirror)) = self.at(parent) else { return Ok(()) };
        match (&mut node.value, mirror, last.parse::<usize>()) {
            (Value::Map(members), serde_json::Value::Object(mirror), _) => {
                members.shift_remove(last.as_str());
                mirror.remove(last);
            }
            (Value::List(items), serde_json::Value::Array(mirror), Ok(index)) => {
                items.remove(index);
                mirror.remove(index);
            }
            _ => {}
        }
        Ok(())
    }
}

/// Objects merge, lists are joined, and anything else is replaced.
fn merge(node: &mut Node, update: &Node) {
    match (&mut node.value, &update.value) {
        (Value::Map(members), Value::Map(updates)) => {
            for (key, update) in updates.iter() {
                match members.get_mut(key) {
                    Some(member) => merge(member, update),
                    None => drop(members.insert(key.clone(), update.clone())),
                }
            }
        }
        (Value::List(items), Value::List(more)) => items.extend(more.iter().cloned()),
        _ => *node = update.clone(),
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use crate::document::Files;

    #[test]
    #[ignore = "slow: needs the Overlay Specification's compliant sets in $SUREFOOT_VECTORS/overlay"]
    fn the_specifications_vectors_give_their_outputs() {
        let folder = PathBuf::from(std::env::var_os("SUREFOOT_VECTORS").expect("SUREFOOT_VECTORS"));
        let cases = folder.join("overlay").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let cases: Vec<_> = cases.filter(|path| path.is_dir()).collect();
        assert!(!cases.is_empty());
        for case in cases {
            let applied =
                Files::read(&case.join("openapi.yaml"), &[case.join("overlay.yaml")], &[]);
            let expected = Files::read(&case.join("output.yaml"), &[], &[]).unwrap();
            assert_eq!(applied.unwrap().root().to_serde(), expected.root().to_serde(), "{case:?}");
        }
    }
}
