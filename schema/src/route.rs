//! Finds the operation that a request is for.

use std::cmp::Reverse;
use std::sync::OnceLock;

use regex::Regex;
use surefoot_contract::{Location, Operation};

use crate::wire::{decode, pairs};
use crate::{Endpoint, Spec};

/// Why a request is for no operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoRoute {
    /// No operation has the path.
    Path,
    /// The path has only these methods.
    Method(Vec<String>),
}

pub(crate) struct Route {
    method: String,
    /// The text round the variables, of which there is one fewer. Escapes are undone.
    literals: Vec<String>,
    /// Each one's name, and whether it may span segments.
    variables: Vec<(String, bool)>,
    /// The names and values that the template fixes in the query.
    fixed: Vec<(String, String)>,
    /// For each segment: 3 if it is literal, 2 if partly so, 1 for a variable, and 0 if that spans.
    precision: Vec<u8>,
    regex: OnceLock<Option<Regex>>,
}

impl Spec {
    /// The operation for a method and a target: the path under the base URL and the query, both as
    /// they were sent. A literal segment outranks a variable.
    pub fn route(&self, method: &str, target: &str) -> Result<&Endpoint, NoRoute> {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query: Vec<_> = pairs(query).map(|(name, text)| (name, decode(text, true))).collect();
        let matching = self.routes.iter().zip(&self.endpoints).filter(|(route, _)| {
            route.fixed.iter().all(|pair| query.contains(pair)) && route.variables(path).is_some()
        });
        let matching: Vec<_> = matching.collect();
        let allowed = matching.iter().filter(|(route, _)| route.method == method);
        let best = allowed.min_by_key(|(route, _)| Reverse((&route.precision, route.fixed.len())));
        best.map(|(_, endpoint)| *endpoint).ok_or_else(|| {
            let mut methods: Vec<_> = matching.iter().map(|(it, _)| it.method.clone()).collect();
            methods.sort();
            methods.dedup();
            if methods.is_empty() { NoRoute::Path } else { NoRoute::Method(methods) }
        })
    }

    pub(crate) fn route_of(&self, endpoint: &Endpoint) -> &Route {
        &self.routes[self.endpoints.partition_point(|other| other.id() < endpoint.id())]
    }
}

impl Route {
    pub fn new(descriptor: &Operation, endpoint: &Endpoint) -> Self {
        let (path, query) = descriptor.path.split_once('?').unwrap_or((&descriptor.path, ""));
        let spans = |name: &str| {
            let mut all = endpoint.parameters.iter().map(|parameter| &parameter.wire);
            all.any(|it| it.location == Location::Path && it.name == name && it.allow_reserved)
        };
        let (mut literals, mut variables, mut rest) = (Vec::new(), Vec::new(), path);
        while let Some((before, after)) = rest.split_once('{')
            && let Some((name, after)) = after.split_once('}')
        {
            literals.push(decode(before, false));
            variables.push((name.to_owned(), spans(name)));
            rest = after;
        }
        literals.push(decode(rest, false));
        let precision = |segment: &str| {
            let name = segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            match name.filter(|name| !name.contains('{')) {
                Some(name) => u8::from(!spans(name)),
                None => 3 - u8::from(segment.contains('{')),
            }
        };
        let fixed = pairs(query).filter(|(_, text)| !text.contains('{'));
        Self {
            method: descriptor.method.clone(),
            literals,
            variables,
            fixed: fixed.map(|(name, text)| (name, decode(text, true))).collect(),
            precision: path.split('/').map(precision).collect(),
            regex: OnceLock::new(),
        }
    }

    /// Each variable's name and its text as it was sent, if the path is this route's.
    pub fn variables<'p>(&self, path: &'p str) -> Option<Vec<(&str, &'p str)>> {
        // Most routes are ruled out here, and so are never compiled.
        let decoded = decode(path, false);
        if !self.literals.iter().all(|literal| decoded.contains(literal)) {
            return None;
        }
        let found = self.regex.get_or_init(|| self.compile()).as_ref()?.captures(path)?;
        let texts = found.iter().skip(1).flatten().map(|text| text.as_str());
        Some(self.variables.iter().map(|(name, _)| name.as_str()).zip(texts).collect())
    }

    fn compile(&self) -> Option<Regex> {
        let mut source = "^".to_owned();
        for (at, literal) in self.literals.iter().enumerate() {
            for character in literal.chars() {
                let text = character.to_string();
                source += &if character == '/' || character.is_ascii_alphanumeric() {
                    text
                } else {
                    let escaped: String = text.bytes().map(|byte| format!("%{byte:02X}")).collect();
                    format!("(?:{}|(?i-u:{escaped}))", regex::escape(&text))
                };
            }
            source += match self.variables.get(at) {
                Some((_, true)) => "(.+)",
                Some((_, false)) => "([^/]+)",
                None => "$",
            };
        }
        Regex::new(&source).ok()
    }
}
