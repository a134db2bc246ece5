//! The address of a running operation, and the calls that are made to it.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::contract::record;
use crate::contract::{Follow, Location, LongRunning, Parameter};
use crate::state::context::Context;
use crate::values::cursor::Scope;
use crate::wire::{json, versioned};
use crate::{Error, Meta, Request, Url};

const FORMAT: u32 = 1;

/// Names a long-running operation, with the tenant and region that it belongs to.
#[derive(Clone, PartialEq, Eq)]
pub struct SavedOperation {
    pub(super) scope: Scope,
    id: Option<String>,
    pub(super) url: Option<Url>,
    arguments: Vec<Inherited>,
}

/// An argument of the starting call that later calls need too, such as a project in the path.
#[derive(Clone, PartialEq, Eq, Serialize)]
struct Inherited {
    name: String,
    #[serde(rename = "in")]
    location: Location,
    json: String,
}

record! {
    Inherited;
    required: name, location = "in", json;
    optional:;
    others: Ignored;
}

#[derive(Serialize)]
struct Stored {
    format: u32,
    scope: Scope,
    id: Option<String>,
    url: Option<Url>,
    arguments: Vec<Inherited>,
}

record! {
    Stored;
    required: format, scope, arguments;
    optional: id, url;
    others: Ignored;
}

impl SavedOperation {
    pub(super) fn new(
        start: &Request,
        declared: &LongRunning,
        id: Option<String>,
        url: Option<Url>,
    ) -> Self {
        let follows = [Some(&declared.poll), declared.wait.as_ref(), declared.cancel.as_ref()];
        let mut arguments = arguments_of(start);
        arguments.retain(|argument| follows.iter().flatten().any(|follow| argument.serves(follow)));
        Self { scope: start.scope(), id, url, arguments }
    }

    /// `None` where the server gives only a URL to poll.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The name of the operation that started it, such as `exports.create`.
    pub fn operation(&self) -> &str {
        &self.scope.operation
    }

    /// The only region in which it is valid, if the API has regions.
    pub fn region(&self) -> Option<&str> {
        self.scope.region()
    }

    /// Versioned JSON, which any language's runtime can import.
    pub fn export(&self) -> String {
        let Self { scope, id, url, arguments } = self.clone();
        json::write(&Stored { format: FORMAT, scope, id, url, arguments })
    }

    /// Reads what [`export`](Self::export) wrote.
    pub fn import(json: &str) -> Result<Self, Error> {
        let Stored { scope, id, url, arguments, .. } =
            versioned::read(json.as_bytes(), "handle", FORMAT)
                .map_err(|error| super::unconfirmed(error.into()))?;
        Ok(Self { scope, id, url, arguments })
    }

    /// In the region that gave this reply.
    pub(super) fn at(mut self, meta: &Meta) -> Self {
        self.scope.place = Some(meta.place.clone());
        self
    }

    /// A copy to store. Headers and cookies are left out, because they may hold credentials.
    pub(super) fn without_headers(&self) -> Self {
        let mut saved = self.clone();
        saved.arguments.retain(|argument| !argument.is_header());
        saved
    }

    pub(super) fn with_headers_of(&self, request: &Request) -> Self {
        let mut saved = self.clone();
        saved.arguments.extend(arguments_of(request).into_iter().filter(Inherited::is_header));
        saved
    }

    pub(super) fn request(&self, context: &Context, follow: &Follow) -> Request {
        let mut request =
            Request::new(context.clone(), Arc::new(follow.operation.clone())).in_scope(&self.scope);
        for argument in self.arguments.iter().filter(|argument| argument.serves(follow)) {
            request = request.param_json(&argument.name, Some(argument.location), &argument.json);
        }
        match &self.id {
            Some(id) => request.param_json(&follow.id_parameter, None, json::quote(id)),
            None => request,
        }
    }
}

fn arguments_of(request: &Request) -> Vec<Inherited> {
    let located = request.located_arguments().into_iter();
    located
        .filter_map(|given| {
            Some(Inherited { location: given.location?, name: given.name, json: given.json })
        })
        .collect()
}

impl Inherited {
    fn is_header(&self) -> bool {
        matches!(self.location, Location::Header | Location::Cookie)
    }

    /// Whether a later call needs this argument. Optional query parameters are not passed on, since
    /// one such as `fields` would change what a poll returns.
    fn serves(&self, follow: &Follow) -> bool {
        let takes_it = |parameter: &Parameter| {
            parameter.location == self.location
                && parameter.name.eq_ignore_ascii_case(&self.name)
                && (parameter.required || self.is_header())
        };
        self.name != follow.id_parameter && follow.operation.parameters.iter().any(takes_it)
    }
}

impl fmt::Debug for SavedOperation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SavedOperation")
            .field("operation", &self.operation())
            .field("id", &self.id)
            .field("region", &self.region())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read_and_written() {
        let json = concat!(
            r#"{"format":1,"scope":{"operation":"exports.create","tenant":null,"place":"#,
            r#"{"api":"https://a.example","endpoint":"https://eu.a.example","region":"eu"}},"#,
            r#""id":"op_1","url":null,"arguments":[{"name":"project","in":"path","json":"\"p\""}]}"#,
        );
        let saved = SavedOperation::import(json).unwrap();
        assert_eq!((saved.id(), saved.region()), (Some("op_1"), Some("eu")));
        assert_eq!(saved.export(), json);
    }
}
