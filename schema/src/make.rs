//! Makes values that fit a schema.

mod choose;
mod fill;

use serde_json::Value;
use surefoot_generator::model::Name;
use surefoot_generator::values::Dice;

use crate::check::Reading;
use crate::{Content, Direction, Parameter, SchemaId, Spec};

/// Required members can lead round in circles, so making stops at this depth or this many values.
const MAX_DEPTH: usize = 24;
const FUEL: usize = 20_000;
/// How often a value that does not fit is made again.
const TRIES: usize = 6;

/// What kind of value to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// Which way it will go.
    pub direction: Direction,
    /// The same seed gives the same value.
    pub seed: u64,
    /// Whether optional members are filled too, near the top of the value.
    pub optional: bool,
    /// Whether the document's examples and defaults are used where they fit.
    pub examples: bool,
}

/// A value that was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Made {
    /// The value.
    pub value: Value,
    /// The places, as JSON Pointers, whose values are the document's examples or defaults. An id in
    /// such a place may be that of a real object.
    pub from_examples: Vec<String>,
    /// False if no value that fits was found, as when the schema contradicts itself.
    pub fits: bool,
}

impl Recipe {
    /// A request's value, with only what is required.
    pub fn request(seed: u64) -> Self {
        Self { direction: Direction::Request, seed, optional: false, examples: true }
    }

    /// A reply's value, with optional members too.
    pub fn reply(seed: u64) -> Self {
        Self { direction: Direction::Reply, seed, optional: true, examples: true }
    }
}

impl Made {
    /// Whether the value at a JSON Pointer is an example, or lies within one.
    pub fn is_from_example(&self, pointer: &str) -> bool {
        self.from_examples.iter().any(|place| {
            pointer.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    }
}

impl Spec {
    /// A value for a schema.
    pub fn make(&self, schema: SchemaId, recipe: Recipe) -> Made {
        self.make_named(schema, self.name(schema).unwrap_or_default(), &[], recipe)
    }

    /// A value for a body, which is one of its own examples if one fits.
    pub fn make_content(&self, content: &Content, recipe: Recipe) -> Made {
        self.make_named(content.schema, "", &content.examples, recipe)
    }

    /// A value for a parameter or a reply's header, which is one of its own examples if one fits.
    pub fn make_parameter(&self, parameter: &Parameter, recipe: Recipe) -> Made {
        self.make_named(parameter.schema, &parameter.wire.name, &parameter.examples, recipe)
    }

    fn make_named(&self, id: SchemaId, name: &str, examples: &[Value], recipe: Recipe) -> Made {
        let fits = |reading, value: &Value| self.fits(id, recipe.direction, reading, value);
        let mut examples = examples.iter().filter(|_| recipe.examples);
        if let Some(example) = examples.find(|it| !it.is_null() && fits(Reading::Exact, it)) {
            return Made { value: example.clone(), from_examples: vec![String::new()], fits: true };
        }
        // Most values fit at once. Only if one does not is each of its parts checked as it is made.
        let mut fallback: Option<Made> = None;
        for check in [None, Some(Reading::Exact), Some(Reading::Fair)] {
            let mut maker = Maker {
                spec: self,
                recipe,
                check,
                dice: Dice::seeded(recipe.seed),
                fuel: FUEL,
                within: Vec::new(),
                from_examples: Vec::new(),
            };
            let place = Place { pointer: String::new(), name: Name::new(name), depth: 0, tries: 0 };
            let (value, _) = maker.value(&[id], &place);
            let is_exact = fits(Reading::Exact, &value);
            let fits = is_exact || fits(Reading::Fair, &value);
            let made = Made { value, from_examples: maker.from_examples, fits };
            if is_exact {
                return made;
            }
            fallback = fallback.filter(|earlier| earlier.fits).or(Some(made));
            if check.is_some() && fallback.as_ref().is_some_and(|made| made.fits) {
                break;
            }
        }
        fallback.expect("there was a pass")
    }
}

struct Maker<'a> {
    spec: &'a Spec,
    recipe: Recipe,
    /// How each part is checked as it is made, if it is.
    check: Option<Reading>,
    dice: Dice,
    fuel: usize,
    /// The schemas of the values round the one that is being made.
    within: Vec<SchemaId>,
    from_examples: Vec<String>,
}

/// Where a value goes.
#[derive(Clone)]
struct Place {
    pointer: String,
    /// What the value is called, from which text is made.
    name: Name,
    /// How many objects are round it.
    depth: usize,
    /// How many values for it were turned down.
    tries: usize,
}

impl Maker<'_> {
    /// A value for all of these schemas, and whether it passed the check.
    fn value(&mut self, ids: &[SchemaId], place: &Place) -> (Value, bool) {
        let (known, mut place) = (self.from_examples.len(), place.clone());
        let last = place.tries + TRIES + self.branch_count(ids);
        loop {
            if self.fuel == 0 || place.pointer.matches('/').count() > MAX_DEPTH {
                return (Value::Null, false);
            }
            self.fuel -= 1;
            let value = self.attempt(ids, &place);
            let fits = self.check.is_none_or(|reading| self.fits(ids, reading, &value));
            place.tries += 1;
            if fits || place.tries == last || self.fuel == 0 {
                return (value, fits);
            }
            self.from_examples.truncate(known);
        }
    }

    fn attempt(&mut self, ids: &[SchemaId], place: &Place) -> Value {
        let parts = self.spec.schemas.parts(ids);
        if let Some(example) = self.example(ids, &parts, place) {
            return example;
        }
        let chosen = self.choose(parts.clone(), place);
        if let Some(example) = self.example(ids, &chosen[parts.len()..], place) {
            return example;
        }
        let outer = self.within.len();
        self.within.extend(&chosen);
        let value = self.fill(&chosen, place);
        self.within.truncate(outer);
        value
    }

    /// An example or a default of one of the parts, if one fits.
    fn example(&mut self, ids: &[SchemaId], parts: &[SchemaId], place: &Place) -> Option<Value> {
        if !self.recipe.examples || place.tries > 0 {
            return None;
        }
        let examples = parts.iter().flat_map(|id| &self.spec[*id].examples);
        let defaults = parts.iter().filter_map(|id| self.spec[*id].default.as_ref());
        // An empty default shows nothing, and a form cannot even send it.
        let shows = |value: &&Value| match value {
            Value::Null => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(members) => !members.is_empty(),
            _ => true,
        };
        let mut candidates = examples.chain(defaults).filter(shows);
        let example = candidates.find(|it| self.fits(ids, Reading::Exact, it))?.clone();
        self.from_examples.push(place.pointer.clone());
        Some(example)
    }

    fn fits(&self, ids: &[SchemaId], reading: Reading, value: &Value) -> bool {
        ids.iter().all(|id| self.spec.fits(*id, self.recipe.direction, reading, value))
    }
}
