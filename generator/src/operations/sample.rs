//! Makes the arguments of a short, valid call, for reference pages.

use std::cell::{Cell, RefCell};

use surefoot_contract::BodyEncoding;

use super::Builder;
use super::arguments::Arguments;
use crate::document::{Node, Value, json_number};
use crate::model::{
    IntegerFormat, Json, JsonKind, Literal, Name, Sample, Shape, StringFormat, Type,
};
use crate::schema::{holds_files, kind_named, type_names};
use crate::values::{Dice, Limits};

/// Longer examples make poor reading.
const MAX_EXAMPLE_BYTES: usize = 600;
const MAX_DEPTH: usize = 12;
/// A schema that asks for more items does not get them.
const MAX_COUNT: f64 = 16.0;

struct Sampler<'a, 'd> {
    builder: &'a Builder<'a, 'd>,
    /// How many more values may be tried, since required fields can lead round in circles.
    fuel: Cell<usize>,
    /// Plain, but for the later items of a list, which may have to differ from the first.
    dice: RefCell<Dice>,
    /// The body is a form, in which an empty object is not sent at all.
    is_form: bool,
}

impl<'d> Builder<'_, 'd> {
    pub(super) fn sample(&self, arguments: &Arguments<'d>) -> Sample {
        let is_form =
            arguments.body.as_ref().is_some_and(|it| it.wire.encoding == BodyEncoding::Form);
        let sampler =
            Sampler { builder: self, fuel: Cell::new(5000), dice: Dice::plain().into(), is_form };
        let given = arguments.parameters.iter().map(|argument| {
            let typed = &argument.typed;
            typed
                .required
                .then(|| sampler.value(&typed.ty, &typed.name, &argument.sources, 0))
                .flatten()
        });
        let given = given.collect();
        let body = arguments.body.as_ref().and_then(|body| {
            let (ty, filled) = (body.typed.content.ty()?, &body.typed.filled);
            let shown = sampler
                .shown(ty, &body.sources)
                .filter(|example| !filled.iter().any(|wire| example.has(wire)));
            shown
                .map(Node::to_json)
                .or_else(|| sampler.made(ty, &Name::new("body"), &body.sources, 0))
        });
        Sample { arguments: given, body }
    }
}

impl<'d> Sampler<'_, 'd> {
    fn value(&self, ty: &Type, name: &Name, sources: &[&'d Node], depth: usize) -> Option<Json> {
        self.shown(ty, sources).map(Node::to_json).or_else(|| self.made(ty, name, sources, depth))
    }

    /// An example or default from the document that fits.
    fn shown(&self, ty: &Type, sources: &[&'d Node]) -> Option<&'d Node> {
        let examples = sources.iter().flat_map(|source| self.builder.examples(source));
        let defaults = sources.iter().filter_map(|source| source.get("default"));
        let is_short = |node: &&Node| {
            node.as_text() != Some("") && node.to_json().as_str().len() <= MAX_EXAMPLE_BYTES
        };
        examples.chain(defaults).filter(is_short).find(|example| self.fits(ty, sources, example))
    }

    fn burn(&self) -> Option<()> {
        self.fuel.get().checked_sub(1).map(|left| self.fuel.set(left))
    }

    fn made(&self, ty: &Type, name: &Name, sources: &[&'d Node], depth: usize) -> Option<Json> {
        self.burn().filter(|()| depth < MAX_DEPTH)?;
        Some(match ty {
            Type::Map(item) if self.least_members(sources, depth) > 0 => {
                let sources = self.within(sources, "additionalProperties");
                Json::object([("key", self.made(item, name, &sources, depth + 1)?)])
            }
            Type::Json | Type::Map(_) => Json::object([]),
            Type::Boolean => Literal::Boolean(true).to_json(),
            Type::Integer(_) | Type::Number | Type::Decimal => {
                let is_whole = matches!(ty, Type::Integer(_));
                let kind = if is_whole { JsonKind::Integer } else { JsonKind::Number };
                Json(
                    limits(&self.scalar(sources, kind))
                        .number(is_whole, &mut self.dice.borrow_mut())
                        .to_string(),
                )
            }
            Type::String(format) => {
                let sources = &self.scalar(sources, JsonKind::String);
                Json::string(&text(*format, name, sources, &mut self.dice.borrow_mut()))
            }
            Type::File => Json::string("file.bin"),
            Type::Const(value) => value.to_json(),
            Type::Nullable(inner) => self.made(inner, name, sources, depth)?,
            Type::List(item) => {
                let (inner, least) = (self.within(sources, "items"), count(sources, "minItems"));
                let one = |index: usize| {
                    let later = (index > 0).then(|| self.dice.replace(Dice::seeded(index as u64)));
                    let made = self.made(item, name, &inner, depth + 1);
                    later.into_iter().for_each(|earlier| *self.dice.borrow_mut() = earlier);
                    made
                };
                Json::array((0..least.max(usize::from(depth < 4))).filter_map(one))
            }
            Type::Named(id) => match &self.builder.types[*id] {
                Shape::Enum(choices) => {
                    let is_real = |value: &&Literal| {
                        !value.to_string().is_empty() && !value.to_string().ends_with("UNSPECIFIED")
                    };
                    choices
                        .members
                        .iter()
                        .map(|member| &member.value)
                        .find(is_real)
                        .unwrap_or(&choices.members[0].value)
                        .to_json()
                }
                Shape::Union(union) => union.variants.iter().find_map(|variant| {
                    let tag = union.discriminator.as_deref().zip(variant.tags.first());
                    tag.map_or_else(
                        || {
                            self.made(
                                &variant.ty,
                                name,
                                &self.branch(sources, variant.fit.kind),
                                depth + 1,
                            )
                        },
                        |_| self.object(&variant.ty, tag, &[], depth + 1),
                    )
                })?,
                Shape::Struct(_) => self.object(ty, None, sources, depth)?,
            },
        })
    }

    fn least_members(&self, sources: &[&Node], depth: usize) -> usize {
        count(sources, "minProperties").max(usize::from(self.is_form && depth > 0))
    }

    /// The schemas that these give for their items, or for their other members.
    fn within(&self, sources: &[&'d Node], keyword: &str) -> Vec<&'d Node> {
        let inner = sources.iter().filter_map(|source| source.get(keyword));
        inner.flat_map(|schema| self.builder.types.parts(schema)).collect()
    }

    /// A union of scalars of one kind has a plain type, but its values must still fit a branch.
    fn scalar(&self, sources: &[&'d Node], kind: JsonKind) -> Vec<&'d Node> {
        let is_union = branches(sources).next().is_some();
        let branch = if is_union { self.branch(sources, kind) } else { Vec::new() };
        [&branch, sources].concat()
    }

    /// The schemas of the first branch of a union, however deep, that is of this kind.
    fn branch(&self, sources: &[&'d Node], kind: JsonKind) -> Vec<&'d Node> {
        let is_kind = |part: &&Node| type_names(part).any(|name| kind_named(name) == Some(kind));
        let mut parts = branches(sources).map(|branch| self.builder.types.parts(branch));
        let found = parts.find_map(|parts| {
            self.burn()?;
            let parts = if parts.iter().any(is_kind) { parts } else { self.branch(&parts, kind) };
            Some(parts).filter(|parts| !parts.is_empty())
        });
        found.unwrap_or_else(|| sources.iter().copied().filter(is_kind).collect())
    }

    /// A struct with its required fields, its tag if it is a variant, and its first file.
    fn object(
        &self,
        ty: &Type,
        tag: Option<(&str, &Literal)>,
        sources: &[&'d Node],
        depth: usize,
    ) -> Option<Json> {
        // A struct may need one of several sets of fields, or just some number of them.
        let chosen: Vec<_> =
            branches(sources).take(1).flat_map(|it| it.texts("required")).collect();
        let required = self.builder.types.fields(ty).filter(|(field, _)| field.required).count();
        let lacking = self.least_members(sources, depth).saturating_sub(required);
        let mut members: Vec<_> =
            tag.map(|(wire, value)| (wire, value.to_json())).into_iter().collect();
        let fields = || self.builder.types.fields(ty);
        let file = fields()
            .find(|(field, _)| depth == 0 && holds_files(&field.ty))
            .map(|(field, _)| &field.wire);
        for (field, sources) in
            fields().filter(|(field, _)| tag.is_none_or(|(wire, _)| wire != field.wire))
        {
            let is_wanted =
                field.required || chosen.contains(&&*field.wire) || members.len() < lacking;
            if (is_wanted && !field.read_only) || file == Some(&field.wire) {
                members
                    .push((&field.wire, self.value(&field.ty, &field.name, sources, depth + 1)?));
            }
        }
        Some(Json::object(members))
    }

    /// Stricter than decoding: no nulls, no undeclared members, no values outside an enum.
    fn fits(&self, ty: &Type, sources: &[&'d Node], node: &Node) -> bool {
        let is = |value: &Literal| value.to_json() == node.to_json();
        let number = || node.as_text().and_then(json_number).unwrap_or_default();
        let is_within = match &node.value {
            Value::Number(_) => number().parse().is_ok_and(|it| limits(sources).admits_number(it)),
            Value::String(text) => {
                let limits = limits(sources);
                limits.admits_text(text)
                    && (limits.format.as_deref() != Some("uri") || is_uri(text))
            }
            Value::List(items) => items.len() >= count(sources, "minItems"),
            _ => true,
        };
        self.burn().is_some()
            && is_within
            && match (ty.non_null(), &node.value) {
                (_, Value::Null) => false,
                (Type::Json, _)
                | (Type::Boolean, Value::Bool(_))
                | (Type::Number | Type::Decimal, Value::Number(_)) => true,
                (Type::Integer(IntegerFormat::I32), Value::Number(_)) => {
                    number().parse::<i32>().is_ok()
                }
                (Type::Integer(IntegerFormat::U53 | IntegerFormat::U64), Value::Number(_)) => {
                    number().parse::<u64>().is_ok()
                }
                (Type::Integer(_), Value::Number(_)) => number().parse::<i64>().is_ok(),
                (Type::String(format), Value::String(text)) => has_format(*format, text),
                (Type::Const(value), _) => is(value),
                (Type::List(item), Value::List(items)) => {
                    let sources = self.within(sources, "items");
                    items.iter().all(|one| self.fits(item, &sources, one))
                }
                (Type::Map(item), Value::Map(_)) => {
                    node.children().all(|one| self.fits(item, &[], one))
                }
                (Type::Named(id), _) => match &self.builder.types[*id] {
                    Shape::Enum(choices) => choices.members.iter().any(|member| is(&member.value)),
                    Shape::Union(union) => union.variants.iter().any(|variant| {
                        let tag = union
                            .discriminator
                            .as_ref()
                            .and_then(|wire| node.get(wire))
                            .map(Node::to_json);
                        (variant.tags.is_empty()
                            || variant.tags.iter().any(|one| Some(one.to_json()) == tag))
                            && self.fits(&variant.ty, &[], node)
                    }),
                    Shape::Struct(object) => {
                        let declared = |(wire, member)| {
                            let mut fields = self.builder.types.fields(ty);
                            fields.find(|(field, _)| field.wire == wire).is_some_and(
                                |(field, sources)| {
                                    !field.read_only && self.fits(&field.ty, sources, member)
                                },
                            )
                        };
                        let mut needed =
                            object.fields.iter().filter(|field| field.required && !field.read_only);
                        node.is_map()
                            && needed.all(|field| node.has(&field.wire))
                            && node.members().all(declared)
                    }
                },
                _ => false,
            }
    }
}

fn branches<'d>(sources: &[&'d Node]) -> impl Iterator<Item = &'d Node> {
    sources.iter().flat_map(|source| source.list("oneOf").iter().chain(source.list("anyOf")))
}

fn is_uri(text: &str) -> bool {
    text.contains(':') && !text.contains([' ', '{', '<'])
}

fn has_format(format: StringFormat, text: &str) -> bool {
    match format {
        StringFormat::Plain => true,
        StringFormat::Date => humantime::parse_rfc3339(&format!("{text}T00:00:00Z")).is_ok(),
        StringFormat::DateTime => humantime::parse_rfc3339(text).is_ok(),
        StringFormat::Uuid => {
            text.replace(|c: char| c.is_ascii_hexdigit(), "0")
                == "00000000-0000-0000-0000-000000000000"
        }
        StringFormat::Base64 => false,
    }
}

/// What all of these schemas ask of a string or a number.
fn limits(sources: &[&Node]) -> Limits {
    sources.iter().rev().fold(Limits::default(), |all, source| all.and(&Limits::read(source)))
}

fn count(sources: &[&Node], keyword: &str) -> usize {
    let counts = sources.iter().filter_map(|source| source.number(keyword));
    counts.fold(0.0, f64::max).min(MAX_COUNT) as usize
}

fn text(format: StringFormat, name: &Name, sources: &[&Node], dice: &mut Dice) -> String {
    let typed = match format {
        StringFormat::Plain => None,
        StringFormat::Date => Some("date"),
        StringFormat::DateTime => Some("date-time"),
        StringFormat::Uuid => Some("uuid"),
        StringFormat::Base64 => Some("byte"),
    };
    let typed = Limits { format: typed.map(str::to_owned), ..Limits::default() };
    typed.and(&limits(sources)).text(name, dice)
}
