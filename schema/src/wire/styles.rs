//! Reads OpenAPI's parameter styles, which also serve the fields of forms.

use std::collections::BTreeMap;

use serde_json::Value;
use surefoot_contract::{BodyField, Style};

use super::typing::Untyped;
use super::{decode, pairs};
use crate::{Kind, SchemaId, Spec};

/// The most brackets in one name.
const MAX_DEPTH: usize = 32;

/// Names, decoded, and their values.
pub(super) type Pairs = Vec<(String, Sent)>;

/// Text as it was sent. It is split before it is decoded, since an escaped comma separates nothing.
#[derive(Clone)]
pub(super) struct Sent {
    text: String,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    Path,
    Query,
    /// A part that says that it is JSON.
    Json,
    /// The name of a file, which stands for it.
    File,
}

/// How one named value is read.
pub(super) struct Field<'a> {
    pub spec: &'a Spec,
    pub name: &'a str,
    /// The value fits one of these.
    pub ids: Vec<SchemaId>,
    pub style: Style,
    pub explode: bool,
}

impl Sent {
    pub fn plain(text: String) -> Self {
        Self { text, form: Form::Plain }
    }

    pub fn json(text: String) -> Self {
        Self { text, form: Form::Json }
    }

    pub fn file(name: String) -> Self {
        Self { text: name, form: Form::File }
    }

    pub fn in_path(text: &str) -> Self {
        Self { text: text.to_owned(), form: Form::Path }
    }

    pub fn in_query(text: &str) -> Self {
        Self { text: text.to_owned(), form: Form::Query }
    }

    fn with(&self, text: &str) -> Self {
        Self { text: text.to_owned(), form: self.form }
    }

    fn decoded(&self) -> String {
        match self.form {
            Form::Path | Form::Query => decode(&self.text, self.form == Form::Query),
            _ => self.text.clone(),
        }
    }

    fn whole(&self) -> Untyped {
        match self.form {
            Form::Json => self.parsed(),
            Form::File => Untyped::Known(self.text.as_str().into()),
            _ => Untyped::Text(self.decoded()),
        }
    }

    /// As JSON, or else as text.
    fn parsed(&self) -> Untyped {
        let text = self.decoded();
        Untyped::Known(serde_json::from_str(&text).unwrap_or(Value::String(text)))
    }

    fn split(&self, delimiter: char) -> Vec<Self> {
        // Many clients escape the delimiter too.
        let whole =
            if self.text.contains(delimiter) { self.clone() } else { Self::plain(self.decoded()) };
        let items = whole.text.split(delimiter).filter(|_| !whole.text.is_empty());
        items.map(|item| whole.with(item.trim())).collect()
    }
}

impl Field<'_> {
    /// The value from one text, as a path or a header has it.
    pub fn joined(&self, sent: &Sent) -> Untyped {
        let bare = |prefix| sent.with(sent.text.strip_prefix(prefix).unwrap_or(&sent.text));
        match self.style {
            Style::Matrix => {
                let pairs = sent.text.split(';').skip(1);
                let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
                let pairs = pairs.map(|(name, text)| (decode(name, false), sent.with(text)));
                self.among(&pairs.collect(), &[]).unwrap_or_else(|| sent.whole())
            }
            Style::Label => self.delimited(&bare('.'), if self.explode { '.' } else { ',' }),
            _ => self.one(sent),
        }
    }

    /// The value from names and values, as a query, cookies or a form have it. `others` are the names
    /// of the other fields there.
    pub fn among(&self, pairs: &Pairs, others: &[&str]) -> Option<Untyped> {
        let own = pairs.iter().filter(|(name, _)| name == self.name);
        let own: Vec<_> = own.map(|(_, sent)| sent).collect();
        match own[..] {
            [] => {}
            [one] if !self.explode => return Some(self.one(one)),
            _ if !self.explode && self.kinds().contains(&Kind::Array) => {
                let items = own.iter().flat_map(|sent| sent.split(self.delimiter()));
                return Some(Untyped::List(items.map(|item| item.whole()).collect()));
            }
            [one] if self.style == Style::Json && self.kinds() != [Kind::Array] => {
                return Some(one.parsed());
            }
            _ if self.style == Style::Json => {
                return Some(Untyped::List(own.iter().map(|sent| sent.parsed()).collect()));
            }
            [one] => return Some(one.whole()),
            _ => return Some(Untyped::List(own.iter().map(|sent| sent.whole()).collect())),
        }
        let nested = pairs.iter().filter(|(name, _)| !others.contains(&name.as_str()));
        let nested = nested.filter_map(|(name, sent)| {
            Some((name.strip_prefix(self.name).filter(|rest| rest.starts_with('['))?, sent))
        });
        let nested = tree(nested.map(|(brackets, sent)| (steps(brackets), sent)));
        nested.or_else(|| {
            let members = pairs.iter().filter(|(name, _)| self.has_member(stem(name), others));
            tree(members.map(|(name, sent)| (path(name), sent)))
        })
    }

    /// Whether a name is one of this field's members, which an exploded object spreads.
    fn has_member(&self, name: &str, others: &[&str]) -> bool {
        let schemas = &self.spec.schemas;
        self.explode
            && self.style != Style::DeepObject
            && !others.contains(&name)
            && !schemas.member(&schemas.possible(&self.ids), name).is_empty()
    }

    fn kinds(&self) -> Vec<Kind> {
        self.spec.schemas.kinds(&self.spec.schemas.possible(&self.ids))
    }

    fn delimiter(&self) -> char {
        match self.style {
            Style::SpaceDelimited => ' ',
            Style::PipeDelimited => '|',
            Style::TabDelimited => '\t',
            _ => ',',
        }
    }

    fn one(&self, sent: &Sent) -> Untyped {
        match self.style {
            Style::Json => sent.parsed(),
            Style::Text => sent.whole(),
            Style::Urlencoded => {
                let text = sent.decoded();
                let pairs = pairs(&text).map(|(name, text)| (name, Sent::in_query(text)));
                self.spec.form(self.ids[0], &BTreeMap::new(), &pairs.collect())
            }
            _ => self.delimited(sent, self.delimiter()),
        }
    }

    fn delimited(&self, sent: &Sent, delimiter: char) -> Untyped {
        let (kinds, items) = (self.kinds(), sent.split(delimiter));
        let may_be_scalar = kinds.iter().any(|kind| (Kind::Boolean..=Kind::String).contains(kind));
        if (may_be_scalar && items.len() < 2) || matches!(sent.form, Form::Json | Form::File) {
            return sent.whole();
        }
        if kinds.contains(&Kind::Array) {
            return Untyped::List(items.iter().map(Sent::whole).collect());
        }
        let members: Option<Vec<_>> = if self.explode {
            let member = |item: &Sent| {
                item.text.split_once('=').map(|(name, text)| (item.with(name), item.with(text)))
            };
            items.iter().map(member).collect()
        } else {
            items.chunks(2).map(|pair| Some((pair[0].clone(), pair.get(1)?.clone()))).collect()
        };
        match members.filter(|_| kinds.contains(&Kind::Object)) {
            Some(members) => Untyped::Map(
                members.iter().map(|(name, it)| (name.decoded(), it.whole())).collect(),
            ),
            None => sent.whole(),
        }
    }
}

impl Spec {
    /// A form as an object, with the fields that its schema lacks too.
    pub(super) fn form(
        &self,
        schema: SchemaId,
        encodings: &BTreeMap<String, BodyField>,
        pairs: &Pairs,
    ) -> Untyped {
        let possible = self.schemas.possible(&[schema]);
        let declared = self.properties(schema);
        let sent_as =
            |name| encodings.get(name).and_then(|it| it.sent_as.as_deref()).unwrap_or(name);
        let names: Vec<_> = declared.iter().map(|property| sent_as(property.name)).collect();
        let mut members = BTreeMap::new();
        let mut rest: Vec<_> = pairs.iter().filter(|(name, _)| !names.contains(&&**name)).collect();
        for (property, name) in declared.iter().zip(&names) {
            let encoding = encodings.get(property.name).cloned().unwrap_or_default();
            let style = encoding.style.unwrap_or(Style::Form);
            let explode = encoding.explode.unwrap_or(style.explodes());
            let ids = self.schemas.member(&possible, property.name);
            let field = Field { spec: self, name, ids, style, explode };
            let others: Vec<_> = names.iter().copied().filter(|other| other != name).collect();
            // Without a declared style, an object is one value of JSON and spreads nothing.
            let spreads = encoding.style.is_some() || encoding.explode.is_some();
            let is_own = |sent: &str| {
                sent == *name
                    || stem(sent) == *name
                    || spreads && field.has_member(stem(sent), &names)
            };
            let own: Pairs = pairs.iter().filter(|(sent, _)| is_own(sent)).cloned().collect();
            rest.retain(|(sent, _)| !is_own(sent));
            members.extend(field.among(&own, &others).map(|it| (property.name.to_owned(), it)));
        }
        if let Some(Untyped::Map(rest)) = tree(rest.into_iter().map(|(name, it)| (path(name), it)))
        {
            members.extend(rest);
        }
        Untyped::Map(members)
    }
}

/// A name without its brackets.
fn stem(name: &str) -> &str {
    name.split_once('[').map_or(name, |(stem, _)| stem)
}

/// The keys in `[a][0][]`.
fn steps(brackets: &str) -> Vec<&str> {
    brackets.splitn(MAX_DEPTH, '[').skip(1).map(|step| step.trim_end_matches(']')).collect()
}

/// The name and the keys in `name[a][0]`.
fn path(name: &str) -> Vec<&str> {
    [stem(name)].into_iter().chain(steps(&name[stem(name).len()..])).collect()
}

/// Nests values by their keys. An empty key, or a repeated name, adds to a list.
fn tree<'a>(leaves: impl Iterator<Item = (Vec<&'a str>, &'a Sent)>) -> Option<Untyped> {
    fn add(place: Option<Untyped>, steps: &[&str], leaf: Untyped) -> Untyped {
        match (place, steps) {
            (None, []) => leaf,
            (None, ["", rest @ ..]) => Untyped::List(vec![add(None, rest, leaf)]),
            (Some(Untyped::List(mut items)), [] | ["", ..]) => {
                items.push(add(None, steps.get(1..).unwrap_or_default(), leaf));
                Untyped::List(items)
            }
            (Some(other), [] | ["", ..]) => Untyped::List(vec![other, leaf]),
            (place, [key, rest @ ..]) => {
                let mut members =
                    if let Some(Untyped::Map(it)) = place { it } else { BTreeMap::new() };
                let member = add(members.remove(*key), rest, leaf);
                members.insert((*key).to_owned(), member);
                Untyped::Map(members)
            }
        }
    }
    leaves.fold(None, |tree, (steps, sent)| Some(add(tree, &steps, sent.whole())))
}
