//! A JSON value that knows where it was written, and keeps its order and its digits.

use indexmap::IndexMap;

use crate::model::Json;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub value: Value,
    /// For a member of a map, the place of its key.
    pub mark: Mark,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    /// As written, since `version: 1.10` and `enum: [007]` are often meant as text.
    Number(Box<str>),
    String(Box<str>),
    List(Vec<Node>),
    Map(Box<IndexMap<Box<str>, Node>>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mark {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// A node's identity, which holds for as long as its tree is borrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(usize);

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Node {
    pub fn id(&self) -> NodeId {
        NodeId(std::ptr::from_ref(self).addr())
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        match &self.value {
            Value::Map(members) => members.get(key),
            _ => None,
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// A member of a map or, by its index, an item of a list.
    pub fn child(&self, step: &str) -> Option<&Node> {
        self.get(step).or_else(|| self.items().get(step.parse::<usize>().ok()?))
    }

    pub fn child_mut(&mut self, step: &str) -> Option<&mut Node> {
        match &mut self.value {
            Value::Map(members) => members.get_mut(step),
            Value::List(items) => items.get_mut(step.parse::<usize>().ok()?),
            _ => None,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// Empty unless this is a map.
    pub fn members(&self) -> impl Iterator<Item = (&str, &Node)> {
        let members = if let Value::Map(members) = &self.value { Some(members) } else { None };
        members.into_iter().flat_map(|members| members.iter()).map(|(key, node)| (&**key, node))
    }

    /// The members of a map or the items of a list.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.members().map(|(_, node)| node).chain(self.items())
    }

    /// The text of any scalar but null.
    pub fn as_text(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) | Value::Number(text) => Some(text),
            Value::Bool(value) => Some(if *value { "true" } else { "false" }),
            _ => None,
        }
    }

    /// Where only a boolean makes sense, quoted ones and those of YAML 1.1 count too.
    pub fn as_bool(&self) -> Option<bool> {
        let text = self.as_text()?;
        let among = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        among(["true", "yes", "on"])
            .then_some(true)
            .or(among(["false", "no", "off"]).then_some(false))
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }

    /// Text for people: trimmed, with plain line ends, and never empty.
    pub fn prose(&self, key: &str) -> Option<String> {
        let text = self.text(key)?.trim();
        (!text.is_empty()).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key).and_then(Node::as_bool) == Some(true)
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.text(key)?.parse().ok()
    }

    pub fn list(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// The scalars of a list, or a lone scalar that stands where a list should.
    pub fn texts(&self, key: &str) -> impl Iterator<Item = &str> {
        self.list(key).iter().filter_map(Node::as_text).chain(self.text(key))
    }

    pub fn entries(&self, key: &str) -> impl Iterator<Item = (&str, &Node)> + use<'_> {
        self.get(key).into_iter().flat_map(Node::members)
    }

    /// Roughly the bytes that a copy takes, and how deep it nests.
    pub fn extent(&self) -> (usize, usize) {
        let keys: usize = self.members().map(|(key, _)| key.len()).sum();
        let own = 96 + keys + self.as_text().map_or(0, str::len);
        let nests = usize::from(matches!(self.value, Value::List(_) | Value::Map(_)));
        self.children()
            .map(Node::extent)
            .fold((own, nests), |(bytes, depth), child| (bytes + child.0, depth.max(child.1 + 1)))
    }

    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Null => Json("null".to_owned()),
            Value::Bool(value) => Json(value.to_string()),
            Value::Number(text) => json_number(text).map_or_else(|| Json::string(text), Json),
            Value::String(text) => Json::string(text),
            Value::List(items) => Json::array(items.iter().map(Node::to_json)),
            Value::Map(_) => Json::object(self.members().map(|(key, node)| (key, node.to_json()))),
        }
    }

    /// For libraries that take `serde_json` values. Long numbers lose digits.
    pub fn to_serde(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Bool(value) => (*value).into(),
            Value::Number(text) => json_number(text)
                .and_then(|number| serde_json::from_str(&number).ok())
                .unwrap_or_else(|| (**text).into()),
            Value::String(text) => (**text).into(),
            Value::List(items) => items.iter().map(Node::to_serde).collect(),
            Value::Map(_) => self.members().map(|(key, node)| (key, node.to_serde())).collect(),
        }
    }
}

/// A number of YAML's core schema in JSON's spelling, with every digit kept.
pub(crate) fn json_number(text: &str) -> Option<String> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return u128::from_str_radix(digits, radix).ok().map(|value| value.to_string());
        }
    }
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let sign = if text.starts_with('-') { "-" } else { "" };
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if !digits(whole) || !digits(fraction) || text.parse::<f64>().is_err() {
        return None;
    }
    let whole = Some(whole.trim_start_matches('0')).filter(|rest| !rest.is_empty()).unwrap_or("0");
    let point = if fraction.is_empty() { "" } else { "." };
    Some(format!("{sign}{whole}{point}{fraction}{exponent}"))
}

#[cfg(test)]
mod tests {
    use super::json_number;

    #[test]
    fn yaml_numbers_become_json_numbers_with_the_same_value() {
        let long = "123456789012345678901234567890.10";
        for (yaml, json) in [
            ("+1", "1"),
            ("-.5", "-0.5"),
            ("007", "7"),
            ("1.e3", "1e3"),
            ("0x1F", "31"),
            (long, long),
        ] {
            assert_eq!(json_number(yaml).as_deref(), Some(json));
        }
        for text in ["", ".", "-", "1.2.3", "e5", "1e", "inf", "nan", "2024-01-01", "1_000"] {
            assert_eq!(json_number(text), None, "{text}");
        }
    }
}
