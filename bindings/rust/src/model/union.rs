//! Chooses the variant of a union from the generator's table, by the rules in `docs/decoding.md`.
//!
//! Choices are remembered while an outer union is still trying its own variants, so the time for
//! nested unions does not grow exponentially with their depth.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::misfit::{Misfit, Problem, Read};
use super::number::Decimal;
use super::object::Shape;
use super::reader::{OBJECT, Reader};
use super::view::{Slot, View};
use super::{Json, Model};

#[doc(hidden)]
pub struct Table {
    /// The member whose value names the variant.
    pub discriminator: Option<&'static str>,
    pub variants: &'static [Variant],
}

/// How a variant is recognised.
pub struct Variant {
    /// The statuses of the replies that have this type.
    pub statuses: &'static [u16],
    /// The values of the discriminator that name it.
    pub tags: &'static [Literal],
    /// The kind of JSON that it is.
    pub kind: Kind,
    /// If there are any, the value is one of these.
    pub values: &'static [Literal],
    /// The members that the object has.
    pub required: &'static [&'static str],
    /// The members that, where the object has them, have these values.
    pub constants: &'static [(&'static str, Literal)],
    /// The fields that it declares, if it is a struct.
    pub shape: Option<&'static Shape>,
}

#[doc(hidden)]
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

/// A string, a number or a boolean.
#[derive(Clone, Copy)]
pub struct Literal {
    kind: Kind,
    /// A string's content, or else JSON text.
    text: &'static str,
}

/// An enum that is read as a union.
pub trait Union {
    /// Becomes a blank of the variant at this index, and gives the value to fill, if it has one.
    fn select(&mut self, index: usize) -> Option<&mut dyn Slot>;
    /// Becomes the variant that keeps what no other takes.
    fn set_unrecognised(&mut self, value: Json);
}

/// What a union made of a value.
#[derive(Clone, Copy)]
pub(super) enum Choice {
    Variant(usize),
    /// It is like none of the variants, as when the API has gained one.
    Unknown,
    /// It is like some of them, and none of those decodes.
    Undecodable,
}

/// Choices, by the address of the union's table and the offset of the value.
pub(super) type Choices = BTreeMap<(usize, usize), Choice>;

impl Variant {
    /// A variant that takes any value of one kind. Its constructor only gives its type.
    pub const fn of<T: Model, U>(kind: Kind, _constructor: fn(T) -> U) -> Self {
        Self { shape: T::SHAPE, ..Self::any(kind) }
    }

    /// A variant that is one fixed value.
    pub const fn fixed(value: &'static [Literal; 1]) -> Self {
        Self { values: value, ..Self::any(value[0].kind) }
    }

    const fn any(kind: Kind) -> Self {
        let (statuses, tags, values, required, constants) = (&[], &[], &[], &[], &[]);
        Self { statuses, tags, kind, values, required, constants, shape: None }
    }

    /// A shallow test, which looks no deeper than an object's own members.
    fn fits(&self, value: &Outline<'_>) -> bool {
        let is_whole = || Decimal::of(value.scalar).is_some_and(|number| number.is_whole());
        let has_kind = match self.kind {
            Kind::Integer => value.kind == Some(Kind::Number) && is_whole(),
            kind => value.kind == Some(kind),
        };
        has_kind
            && (self.values.is_empty() || self.values.iter().any(|v| v.matches(value.scalar)))
            && self.required.iter().all(|name| value.member(name).is_some())
            && self.constants.iter().all(|(name, constant)| {
                value.member(name).is_none_or(|found| constant.matches(found))
            })
    }

    /// How many of the value's members it declares.
    fn declared(&self, value: &Outline<'_>) -> usize {
        let names = self.shape.into_iter().flat_map(Shape::names);
        names.filter(|name| value.member(name).is_some()).count()
    }
}

impl Literal {
    /// From a Rust literal, as `stringify!` and `concat!` give it.
    pub const fn new(source: &str, text: &'static str) -> Self {
        let kind = match source.as_bytes() {
            [b'-' | b'0'..=b'9', ..] => Kind::Number,
            [b't' | b'f', ..] => Kind::Boolean,
            _ => Kind::String,
        };
        Self { kind, text }
    }

    /// The value, for writing.
    pub fn view(self) -> View<'static> {
        if self.kind == Kind::String { View::Text(self.text) } else { View::Literal(self.text) }
    }

    fn matches(&self, json: &str) -> bool {
        match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            None => self.kind != Kind::String && super::json::equal(self.text, json),
            Some(_) if self.kind != Kind::String => false,
            Some(plain) if !plain.contains('\\') => plain == self.text,
            Some(_) => serde_json::from_str::<String>(json).is_ok_and(|text| text == self.text),
        }
    }
}

/// The top level of a value.
#[derive(Default)]
struct Outline<'a> {
    /// `None` for null. Every number is a `Number`.
    kind: Option<Kind>,
    /// Its JSON, unless it is a list or an object.
    scalar: &'a str,
    /// An object's members, each with its JSON.
    members: Vec<(Cow<'a, str>, &'a str)>,
}

impl<'a> Outline<'a> {
    /// Looks at the next value without moving past it.
    fn peek(reader: &mut Reader<'a>) -> Read<Self> {
        let start = reader.mark();
        let kind = match reader.peek() {
            Some(b'{') => Some(Kind::Object),
            Some(b'[') => Some(Kind::Array),
            Some(b'"') => Some(Kind::String),
            Some(b't' | b'f') => Some(Kind::Boolean),
            Some(b'n') => None,
            _ => Some(Kind::Number),
        };
        let mut outline = Self { kind, ..Self::default() };
        if !matches!(kind, Some(Kind::Object | Kind::Array)) {
            outline.scalar = reader.skip()?.get();
        }
        let mut more = kind == Some(Kind::Object) && reader.open(OBJECT)?;
        while more {
            // A name that is not Unicode is that of no field. Reading a variant reports it.
            let name = match reader.string() {
                Err(misfit) if reader.peek() == Some(b':') && !misfit.is_fatal() => Cow::default(),
                name => name?,
            };
            reader.colon()?;
            outline.members.push((name, reader.skip()?.get()));
            more = reader.advance(OBJECT)?;
        }
        reader.rewind(start);
        Ok(outline)
    }

    /// Of a repeated member the last counts, as it does in a struct.
    fn member(&self, name: &str) -> Option<&'a str> {
        self.members.iter().rfind(|(key, _)| key == name).map(|(_, json)| *json)
    }
}

#[doc(hidden)]
pub fn read_union(reader: &mut Reader<'_>, table: &Table, union: &mut dyn Union) -> Read {
    let place = (std::ptr::from_ref(table).addr(), reader.offset());
    if let Some(&choice) = reader.choices.get(&place) {
        return read_as(choice, reader, union);
    }
    let variants = table.variants;
    let mut candidates = Vec::from_iter(0..variants.len());
    if let Some(status) = reader.status_of_whole_value() {
        let listed = narrow(&mut candidates, |index| variants[index].statuses.contains(&status));
        if listed == 1 {
            return read_as(Choice::Variant(candidates[0]), reader, union);
        }
    }
    let value = Outline::peek(reader)?;
    if let Some(tag) = table.discriminator.and_then(|name| value.member(name)) {
        match narrow(&mut candidates, |index| variants[index].tags.iter().any(|t| t.matches(tag))) {
            0 => candidates.retain(|&index| variants[index].tags.is_empty()),
            1 => return read_as(Choice::Variant(candidates[0]), reader, union),
            _ => {}
        }
    }
    let choice = read_best(&rank(variants, &candidates, &value), reader, union)?;
    if reader.trials > 0 {
        reader.choices.insert(place, choice);
    }
    Ok(())
}

/// Keeps the candidates that pass a test, unless none does, and says how many passed.
fn narrow(candidates: &mut Vec<usize>, test: impl Fn(usize) -> bool) -> usize {
    let passed = candidates.iter().filter(|&&index| test(index)).count();
    candidates.retain(|&index| passed == 0 || test(index));
    passed
}

/// A variant that a value fits.
struct Ranked {
    index: usize,
    /// How many of the value's members it declares.
    declared: usize,
}

/// The candidates that a value fits, best first.
fn rank(variants: &[Variant], candidates: &[usize], value: &Outline<'_>) -> Vec<Ranked> {
    let fitting = candidates.iter().filter(|&&index| variants[index].fits(value));
    let mut ranked: Vec<_> =
        fitting.map(|&index| Ranked { index, declared: variants[index].declared(value) }).collect();
    ranked.sort_by_key(|variant| Reverse(variant.declared));
    ranked
}

/// Reads the value as a variant of the best rank that has one which decodes. Within a rank, one
/// with no misfit comes first.
fn read_best(ranked: &[Ranked], reader: &mut Reader<'_>, union: &mut dyn Union) -> Read<Choice> {
    let start = reader.mark();
    let mut choice = if ranked.is_empty() { Choice::Unknown } else { Choice::Undecodable };
    for rank in ranked.chunk_by(|a, b| a.declared == b.declared) {
        for variant in rank {
            let trial = Choice::Variant(variant.index);
            reader.trials += 1;
            let result = read_as(trial, reader, union);
            reader.trials -= 1;
            match result {
                Ok(()) if rank.len() == 1 || !reader.has_misfit_since(start) => return Ok(trial),
                Ok(()) if matches!(choice, Choice::Undecodable) => choice = trial,
                Err(misfit) if misfit.is_fatal() => return Err(misfit),
                _ => {}
            }
            reader.rewind(start);
        }
        if matches!(choice, Choice::Variant(_)) {
            break;
        }
    }
    read_as(choice, reader, union).map(|()| choice)
}

fn read_as(choice: Choice, reader: &mut Reader<'_>, union: &mut dyn Union) -> Read {
    match choice {
        Choice::Variant(index) => match union.select(index) {
            Some(value) => value.read_into(reader),
            None => reader.skip().map(drop),
        },
        Choice::Unknown | Choice::Undecodable => {
            if matches!(choice, Choice::Undecodable) {
                reader.note(*Misfit::new(Problem::NoVariant));
            }
            reader.keep().map(|json| union.set_unrecognised(json))
        }
    }
}
