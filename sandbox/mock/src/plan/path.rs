//! A path template as the names of collections and the ids of their objects.

use serde_json::{Map, Value, json};

use crate::values::{is_among, text};

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Path(pub Vec<Step>);

#[derive(Clone, PartialEq, Eq)]
pub enum Step {
    Name(String),
    /// A segment with a variable, as it is written.
    Id(String),
}

/// Where an object is kept.
#[derive(Clone)]
pub struct Address {
    /// Its collection's path, with the ids of the objects above it.
    pub place: String,
    /// Empty for the one object at a path such as `/settings`.
    pub id: String,
}

impl Path {
    pub fn parse(template: &str) -> Self {
        let path = template.split(['?', '#']).next().unwrap_or_default();
        let path = path.strip_suffix(".json").unwrap_or(path);
        // A colon sets off an action, as in `/jobs/{id}:cancel`.
        let segments = path.split(['/', ':']).filter(|segment| !segment.is_empty());
        let step =
            |it: &str| if it.contains('{') { Step::Id(it.into()) } else { Step::Name(it.into()) };
        Self(segments.map(step).collect())
    }

    /// The same for paths that differ only in the names of their variables.
    pub fn template(&self) -> String {
        let steps = self.0.iter().map(|step| match step {
            Step::Name(name) => format!("/{name}"),
            Step::Id(_) => "/{}".into(),
        });
        steps.collect()
    }

    pub fn parent(&self) -> Self {
        Self(self.0.split_last().map_or(Vec::new(), |(_, before)| before.into()))
    }

    /// The collection and the variable, if the path ends in an id.
    pub fn split_id(&self) -> Option<(Self, &str)> {
        let Step::Id(segment) = self.0.last()? else { return None };
        Some((self.parent(), segment.split(['{', '}']).nth(1)?))
    }

    pub fn last_name(&self) -> Option<&str> {
        match self.0.last()? {
            Step::Name(name) => Some(name),
            Step::Id(_) => None,
        }
    }

    pub fn ends_in_name(&self) -> bool {
        self.last_name().is_some()
    }

    pub fn ends_in(&self, words: &str) -> bool {
        self.last_name().is_some_and(|name| is_among(words, name))
    }

    /// What one of the things at this path is called.
    pub fn noun(&self) -> String {
        let name = self.0.iter().rev().find_map(|step| match step {
            Step::Name(name) => Some(name.to_lowercase().replace(['-', '_'], " ")),
            Step::Id(_) => None,
        });
        let name = name.unwrap_or_else(|| "object".into());
        let endings =
            [("ies", "y"), ("sses", "ss"), ("ches", "ch"), ("ss", "ss"), ("us", "us"), ("s", "")];
        let singular = |(plural, one)| Some(format!("{}{one}", name.strip_suffix(plural)?));
        endings.into_iter().find_map(singular).unwrap_or_else(|| name.clone())
    }

    /// The paths of the objects above this one, outermost first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        let ends = (1..self.0.len()).filter(|end| matches!(self.0[end - 1], Step::Id(_)));
        ends.map(|end| Self(self.0[..end].into()))
    }

    /// This path in one request, as the name of a collection.
    pub fn place(&self, parameters: &Map<String, Value>) -> String {
        json!(self.0.iter().map(|step| step.fill(parameters)).collect::<Vec<_>>()).to_string()
    }

    /// This path in one request, as the address of an object.
    pub fn address(&self, parameters: &Map<String, Value>) -> Address {
        match self.0.last() {
            Some(id @ Step::Id(_)) => {
                Address { place: self.parent().place(parameters), id: id.fill(parameters) }
            }
            _ => Address { place: self.place(parameters), id: String::new() },
        }
    }
}

impl Step {
    fn fill(&self, parameters: &Map<String, Value>) -> String {
        let (Self::Name(segment) | Self::Id(segment)) = self;
        let parts = segment.split(['{', '}']).enumerate().map(|(at, part)| match at % 2 {
            0 => part.to_owned(),
            _ => parameters.get(part).map(text).unwrap_or_default(),
        });
        parts.collect()
    }
}
