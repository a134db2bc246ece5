use serde::{Deserialize, Serialize};

use crate::{Pointer, record};

/// A request that carries several writes, each with its own key and result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Batch {
    /// The list of items in the request.
    pub items: Pointer,
    /// The key within an item. A result that has this field is matched by it; others by position.
    pub key: Pointer,
    /// The list of results in the reply.
    pub results: Pointer,
    /// The HTTP status within a result.
    pub status: Pointer,
    /// The value within a successful result.
    pub value: Pointer,
    /// The error within a failed result, in the API's error shape.
    pub error: Pointer,
    /// A boolean within a result that marks it as a stored reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replayed: Option<Pointer>,
    /// The most items that the server takes at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_items: Option<usize>,
}

record! {
    Batch;
    required: items, key, results, status, value, error;
    optional: replayed, max_items;
    others: Refused;
}
