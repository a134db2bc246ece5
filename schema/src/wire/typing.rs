//! Gives text from a URL or a form the types that its schema asks for.

use std::collections::BTreeMap;

use serde_json::{Number, Value};

use crate::check::Reading;
use crate::{Direction, Kind, SchemaId, Spec};

/// A value whose structure is known, and the types of whose leaves may not be.
pub(super) enum Untyped {
    Text(String),
    Known(Value),
    List(Vec<Untyped>),
    /// An object, or a list whose items were sent with their indices.
    Map(BTreeMap<String, Untyped>),
}

impl Spec {
    /// The value as one of these schemas would have it. Text that has no such reading stays text,
    /// for the check to refuse.
    pub(super) fn typed(&self, ids: &[SchemaId], direction: Direction, sent: Untyped) -> Value {
        let possible = self.schemas.possible(ids);
        let kinds = self.schemas.kinds(&possible);
        let item = |(at, item)| self.typed(&self.schemas.item(&possible, at), direction, item);
        let is_index = |key: &String| key.parse::<usize>().is_ok();
        let readings = match sent {
            Untyped::List(items) => return items.into_iter().enumerate().map(item).collect(),
            Untyped::Map(members)
                if kinds.contains(&Kind::Array) && members.keys().all(is_index) =>
            {
                let mut items: Vec<_> = members.into_iter().collect();
                items.sort_by_key(|(index, _)| index.parse::<usize>().ok());
                return items.into_iter().map(|(_, it)| it).enumerate().map(item).collect();
            }
            Untyped::Map(members) => {
                let member = |(name, member): (String, _)| {
                    let value =
                        self.typed(&self.schemas.member(&possible, &name), direction, member);
                    (name, value)
                };
                return members.into_iter().map(member).collect();
            }
            Untyped::Known(value) => {
                let is_item = kinds.contains(&Kind::Array) && !value.is_array();
                let listed = is_item.then(|| vec![value.clone()].into());
                // A document may call a field a string, so that it is given JSON ready made.
                let is_text = kinds.contains(&Kind::String) && !value.is_string();
                let text = is_text.then(|| value.to_string().into());
                [Some(value), listed, text].into_iter().flatten().collect()
            }
            Untyped::Text(text) => {
                // A list of lists is not looked for, since a schema may be its own item.
                let items =
                    self.schemas.kinds(&self.schemas.possible(&self.schemas.item(&possible, 0)));
                let listed = readings(&text, &items).into_iter().map(|item| vec![item].into());
                let mut all = readings(&text, &kinds);
                if kinds.contains(&Kind::Array) {
                    let at = all.len() - usize::from(!kinds.contains(&Kind::String));
                    all.splice(at..at, listed);
                }
                all
            }
        };
        let fits = |it: &Value| ids.iter().any(|id| self.fits(*id, direction, Reading::Fair, it));
        let best = if readings.len() > 1 { readings.iter().position(fits) } else { None };
        readings.into_iter().nth(best.unwrap_or(0)).unwrap_or_default()
    }
}

/// What text may stand for, the likeliest first. The last is the text itself.
fn readings(text: &str, kinds: &[Kind]) -> Vec<Value> {
    let reading = |kind: &Kind| match kind {
        Kind::Null => matches!(text, "" | "null").then_some(Value::Null),
        Kind::Boolean => text.to_ascii_lowercase().parse::<bool>().ok().map(Value::from),
        Kind::Integer | Kind::Number => text.parse::<Number>().ok().map(Value::from),
        Kind::String => None,
        Kind::Array => serde_json::from_str(text).ok().filter(Value::is_array),
        Kind::Object => serde_json::from_str(text).ok().filter(Value::is_object),
    };
    let is_text = kinds.contains(&Kind::String);
    let kinds = kinds.iter().filter(|kind| !is_text || **kind != Kind::Null);
    kinds.filter_map(reading).chain([text.into()]).collect()
}
