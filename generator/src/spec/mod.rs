//! What a document declares of each request and reply, with every constraint kept.
//!
//! The [model](crate::model) simplifies schemas into types. This does not: it is for programs that
//! check values or make them, and is the same whichever version of OpenAPI it was read from.

mod read;
mod schema;

use std::collections::BTreeMap;

use serde_json::Value;
use surefoot_contract::{self as contract, BodyField};

pub(crate) use self::read::Reader;
pub use self::schema::{Condition, Discriminator, Kind, Schema, SchemaId};
use crate::model::{OperationId, Status};
pub use crate::operations::{Format, format_of};

/// The operations of a document, and the schemas that they reach.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// The document's top level after its overlays, without paths and webhooks. Of the components,
    /// it has only the security schemes.
    pub root: Value,
    /// In the order of the model's operations.
    pub endpoints: Vec<Endpoint>,
    /// By [`SchemaId`].
    pub schemas: Vec<Schema>,
}

/// One operation of the document.
#[derive(Clone, Debug)]
pub struct Endpoint {
    /// Its method in the model, and then the alternatives to that.
    pub operations: Vec<OperationId>,
    /// All that it declares, including those that an SDK fills in.
    pub parameters: Vec<Parameter>,
    /// The bodies that it takes, the best first.
    pub bodies: Vec<Content>,
    /// Whether a request must have a body.
    pub body_required: bool,
    /// Exact statuses first, then ranges, then the default.
    pub replies: Vec<Reply>,
    /// Its own extensions and `security`, as they are written.
    pub declared: Value,
}

/// A parameter of a request, or a header of a reply.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name, place and style.
    pub wire: contract::Parameter,
    /// What its value must fit.
    pub schema: SchemaId,
    /// Its own examples. The schema may have more.
    pub examples: Vec<Value>,
}

/// One declared response.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The statuses that it covers.
    pub status: Status,
    /// The headers that it declares.
    pub headers: Vec<Parameter>,
    /// Its bodies, the best first. Empty if it declares none.
    pub contents: Vec<Content>,
}

/// A body in one media type.
#[derive(Clone, Debug)]
pub struct Content {
    /// It may have parameters and wildcards.
    pub media_type: String,
    /// How it is encoded.
    pub format: Format,
    /// What its value must fit.
    pub schema: SchemaId,
    /// For a stream of JSON, what a line or an event's data must fit.
    pub item: Option<SchemaId>,
    /// Its own examples. The schema may have more.
    pub examples: Vec<Value>,
    /// The fields of a form that depart from the default encoding.
    pub fields: BTreeMap<String, BodyField>,
}

impl Endpoint {
    /// Its main method in the model.
    pub fn id(&self) -> OperationId {
        self.operations[0]
    }

    /// The response that covers a status.
    pub fn reply(&self, status: u16) -> Option<&Reply> {
        self.replies.iter().find(|reply| match reply.status {
            Status::Exact(exact) => exact == status,
            Status::Range(class) => u16::from(class) == status / 100,
            Status::Default => true,
        })
    }

    /// The first 2xx response, or else the first 3xx, or else the default.
    pub fn success(&self) -> Option<&Reply> {
        let rank = |reply: &Reply| match reply.status {
            Status::Exact(200..=299) | Status::Range(2) => Some(0),
            Status::Exact(300..=399) | Status::Range(3) => Some(1),
            Status::Default => Some(2),
            _ => None,
        };
        self.replies.iter().filter(|reply| rank(reply).is_some()).min_by_key(|reply| rank(reply))
    }
}
