//! OpenAPI's parameter styles, which also serve the fields of forms.
//!
//! Nulls and empty collections write nothing, and an empty string writes `name=`. Together with
//! indexed brackets, that is what Stripe's libraries send.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::escape::Escape;
use super::form;
use crate::contract::{BodyField, Parameter, Style};
use crate::util::invalid::Invalid;
use crate::wire::json::Node;

const MAX_DEPTH: usize = 32;

/// Escaped names and values.
pub(super) type Pairs = Vec<(String, String)>;

/// How one named value is written.
pub(super) struct Field<'a> {
    name: &'a str,
    pub style: Style,
    explode: bool,
    escape: Escape,
    /// For a value that is itself a form.
    fields: Option<&'a BTreeMap<String, BodyField>>,
    /// An exploded object that nests goes in brackets under its own name.
    nests_whole: bool,
}

/// A value with at most one level, escaped.
enum Flat {
    One(String),
    List(Vec<String>),
    Object(Pairs),
}

impl<'a> Field<'a> {
    pub fn of(parameter: &'a Parameter, escape: Escape) -> Self {
        let field = Self::new(&parameter.name, parameter.style(), parameter.explode, escape);
        Self { fields: Some(&parameter.fields), ..field }
    }

    pub fn new(name: &'a str, style: Style, explode: Option<bool>, escape: Escape) -> Self {
        Self {
            name,
            style,
            explode: explode.unwrap_or(style.explodes()),
            escape,
            fields: None,
            nests_whole: false,
        }
    }

    /// As a descriptor of this format writes it.
    pub fn in_format(self, format: u32) -> Self {
        Self { nests_whole: format == 1, ..self }
    }

    /// The value as one text, for a path or a header. `None` for an empty collection.
    pub fn joined(&self, value: &RawValue) -> Result<Option<String>, Invalid> {
        let nested = || self.refuse("cannot nest lists or objects in its style; flatten it");
        let flat = self.flat(value)?.ok_or_else(nested)?;
        let (prefix, separator) = match self.style {
            Style::Matrix => {
                let part = |(name, text): (String, String)| match text.as_str() {
                    "" => format!(";{name}"),
                    _ => format!(";{name}={text}"),
                };
                let text: String = self.flat_pairs(flat).into_iter().map(part).collect();
                return Ok(Some(text).filter(|text| !text.is_empty()));
            }
            Style::Label => (".", if self.explode { "." } else { "," }),
            _ => ("", self.delimiter()),
        };
        let items = match flat {
            Flat::Object(pairs) if self.explode => {
                pairs.into_iter().map(|(name, text)| format!("{name}={text}")).collect()
            }
            flat => flat.into_items(),
        };
        Ok((!items.is_empty()).then(|| [prefix, &items.join(separator)].concat()))
    }

    /// The value as names and values, for a query, a cookie or a form.
    pub fn pairs(&self, value: &RawValue) -> Result<Pairs, Invalid> {
        if self.style != Style::DeepObject
            && let Some(flat) = self.flat(value)?
        {
            return Ok(self.flat_pairs(flat));
        }
        let mut pairs = Vec::new();
        match self.node(value)? {
            // Each member keeps its own name, whatever the others hold.
            Node::Object(members)
                if self.explode && self.style != Style::DeepObject && !self.nests_whole =>
            {
                for (name, member) in &members {
                    let style =
                        if member.get().starts_with('{') { Style::DeepObject } else { self.style };
                    pairs.append(
                        &mut Field::new(name, style, Some(true), self.escape).pairs(member)?,
                    );
                }
            }
            _ => self.brackets(self.name, value, 0, &mut pairs)?,
        }
        Ok(pairs)
    }

    pub fn node<'v>(&self, value: &'v RawValue) -> Result<Node<'v>, Invalid> {
        Node::of(value)
            .ok_or_else(|| self.refuse("holds half a surrogate pair; give valid Unicode"))
    }

    pub fn refuse(&self, fault: &str) -> Invalid {
        Invalid(format!("`{}` {fault}", self.name))
    }

    fn flat_pairs(&self, flat: Flat) -> Pairs {
        let name = self.escape.name(self.name);
        match flat {
            Flat::One(text) => vec![(name, text)],
            Flat::Object(pairs) if self.explode => pairs,
            Flat::List(items) if self.explode => {
                items.into_iter().map(|text| (name.clone(), text)).collect()
            }
            flat => match flat.into_items() {
                items if items.is_empty() => Vec::new(),
                items => vec![(name, items.join(self.delimiter()))],
            },
        }
    }

    /// `None` if the value has more than one level.
    fn flat(&self, value: &RawValue) -> Result<Option<Flat>, Invalid> {
        if self.style == Style::Json {
            return Ok(Some(Flat::One(self.escape.json(value.get()))));
        }
        let mut flat = Vec::new();
        Ok(Some(match self.node(value)? {
            Node::Null => Flat::List(flat),
            Node::Object(members) if self.style == Style::Urlencoded => {
                Flat::One(self.escape.apply(&form::encode(&members, self.fields)?))
            }
            Node::List(items) => {
                for item in items.iter().filter(|item| item.get() != "null") {
                    let Some(text) = self.text(&self.node(item)?) else { return Ok(None) };
                    flat.push(text);
                }
                Flat::List(flat)
            }
            Node::Object(members) => {
                let mut pairs = Vec::new();
                for (name, member) in members.iter().filter(|member| member.1.get() != "null") {
                    let Some(text) = self.text(&self.node(member)?) else { return Ok(None) };
                    pairs.push((self.escape.name(name), text));
                }
                Flat::Object(pairs)
            }
            node => return Ok(self.text(&node).map(Flat::One)),
        }))
    }

    /// A scalar, escaped.
    fn text(&self, node: &Node) -> Option<String> {
        scalar(node).map(|text| self.escape.apply(&text))
    }

    fn brackets(
        &self,
        name: &str,
        value: &RawValue,
        depth: usize,
        pairs: &mut Pairs,
    ) -> Result<(), Invalid> {
        if depth > MAX_DEPTH {
            return Err(self.refuse(&format!("nests more than {MAX_DEPTH} levels; flatten it")));
        }
        match self.node(value)? {
            Node::List(items) => {
                for (index, item) in items.into_iter().enumerate() {
                    self.brackets(&format!("{name}[{index}]"), item, depth + 1, pairs)?;
                }
            }
            Node::Object(members) => {
                for (key, member) in members {
                    // Servers decode a name before they split it, so escaping would not help.
                    if key.contains(['[', ']']) {
                        return Err(self.refuse("has a key with a square bracket; rename the key"));
                    }
                    self.brackets(&format!("{name}[{key}]"), member, depth + 1, pairs)?;
                }
            }
            node => pairs.extend(self.text(&node).map(|text| (self.escape.name(name), text))),
        }
        Ok(())
    }

    fn delimiter(&self) -> &'static str {
        let (plain, escaped) = match self.style {
            Style::SpaceDelimited => (" ", "%20"),
            Style::PipeDelimited => ("|", "%7C"),
            Style::TabDelimited => ("\t", "%09"),
            _ => (",", ","),
        };
        if self.escape.is_verbatim() { plain } else { escaped }
    }
}

impl Flat {
    fn into_items(self) -> Vec<String> {
        match self {
            Self::One(text) => vec![text],
            Self::List(items) => items,
            Self::Object(pairs) => pairs.into_iter().flat_map(<[String; 2]>::from).collect(),
        }
    }
}

pub(super) fn query(pairs: &Pairs) -> String {
    let mut query = String::new();
    for (name, text) in pairs {
        query.extend([if query.is_empty() { "" } else { "&" }, name, "=", text]);
    }
    query
}

pub(super) fn scalar<'a>(node: &'a Node) -> Option<Cow<'a, str>> {
    match node {
        Node::Text(text) => Some(Cow::Borrowed(text)),
        Node::Literal(text) => {
            Some(without_exponent(text).map_or(Cow::Borrowed(*text), Cow::Owned))
        }
        _ => None,
    }
}

/// JSON writers turn 0.00001 into `1e-5`, which many servers refuse outside JSON. Moving the
/// point keeps every digit.
fn without_exponent(number: &str) -> Option<String> {
    let (mantissa, exponent) = number.split_once(['e', 'E'])?;
    let exponent = exponent.parse::<isize>().ok().filter(|power| (-400..=400).contains(power))?;
    let (sign, mantissa) = mantissa.split_at(usize::from(mantissa.starts_with('-')));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let zeros = "0".repeat(exponent.unsigned_abs());
    let (digits, point) = match exponent {
        ..0 => ([&zeros, whole, fraction].concat(), whole.len()),
        _ => ([whole, fraction, &zeros].concat(), whole.len() + zeros.len()),
    };
    let (whole, fraction) = digits.split_at(point);
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let whole = if whole.is_empty() { "0" } else { whole };
    Some([sign, whole, if fraction.is_empty() { "" } else { "." }, fraction].concat())
}
