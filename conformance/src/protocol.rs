//! What the runner says to a driver. `docs/conformance.md` describes the answers.

mod feature;
mod options;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use feature::Feature;
pub use options::{CallOptions, ClientOptions, Credential, Retry};

/// The version of the protocol, which a driver's `hello` must match.
pub const VERSION: u32 = 1;

/// One line of a driver's input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// The answer repeats it.
    pub id: String,
    /// What to do.
    #[serde(flatten)]
    pub command: Command,
}

/// A driver's answer to [`Command::Hello`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello {
    /// The version that it speaks.
    pub protocol: u32,
    /// The heading of this driver's column in the matrix.
    pub name: String,
    /// Cases that need any of these are not run.
    #[serde(default)]
    pub lacks: Vec<Feature>,
}

fn main_client() -> String {
    "main".to_owned()
}

/// Something for a driver to do with the SDK.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
// In the schema, the step that holds it refuses unknown fields.
#[schemars(!deny_unknown_fields)]
#[allow(missing_docs, reason = "docs/conformance.md describes each command's fields")]
pub enum Command {
    /// The first command that a driver gets.
    #[schemars(skip)]
    Hello {},
    /// The case is over: stop what is running and drop every client.
    #[schemars(skip)]
    Reset {},
    /// Make a client.
    Open {
        client: String,
        #[serde(default)]
        options: Box<ClientOptions>,
    },
    /// Make a copy of a client with other options.
    Copy {
        #[serde(default = "main_client")]
        client: String,
        to: String,
        #[serde(default)]
        options: CallOptions,
    },
    /// Call an operation and report its reply.
    Call(Invocation),
    /// Read a listing, feed or stream.
    Iterate(Invocation),
    /// Call with no document, on a client that was opened with a `contract`.
    Request {
        #[serde(default = "main_client")]
        client: String,
        method: String,
        path: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        json: Option<Value>,
        #[serde(default)]
        options: CallOptions,
    },
    /// Fetch a thing and pass the model, untouched, to `things.replace`.
    RoundTrip {
        #[serde(default = "main_client")]
        client: String,
        thing: String,
    },
    /// Call an operation of `samples`, and report what was read from its reply.
    Decode {
        #[serde(default = "main_client")]
        client: String,
        operation: String,
    },
    /// Attach to a saved long-running operation, and wait for it, poll it or cancel it.
    Follow {
        #[serde(default = "main_client")]
        client: String,
        operation: String,
        handle: String,
        action: FollowAction,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        timeout_ms: Option<u64>,
    },
    /// Cancel a running command, as the language cancels a call.
    Cancel { target: String },
    /// Import an intent and send it again.
    Resume {
        #[serde(default = "main_client")]
        client: String,
        intent: String,
    },
    /// List the unresolved intents.
    Pending {
        #[serde(default = "main_client")]
        client: String,
    },
    /// Drop an unresolved intent.
    Dismiss {
        #[serde(default = "main_client")]
        client: String,
        intent: String,
    },
    /// Fail over to another region, and name the new client.
    Failover {
        #[serde(default = "main_client")]
        client: String,
        region: String,
        to: String,
    },
    /// Report a client's session as text.
    ExportSession {
        #[serde(default = "main_client")]
        client: String,
    },
    /// Make a copy of a client that continues an exported session.
    ImportSession {
        #[serde(default = "main_client")]
        client: String,
        session: String,
        to: String,
    },
    /// Forget the session's state tokens.
    ResetSession {
        #[serde(default = "main_client")]
        client: String,
    },
    /// Replace a client's credential.
    Rotate {
        #[serde(default = "main_client")]
        client: String,
        credential: Credential,
    },
}

/// An operation of `openapi.yaml` and its arguments.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
// In the schema, the step that holds it refuses unknown fields.
#[schemars(!deny_unknown_fields)]
pub struct Invocation {
    /// The client's name. Default `main`.
    #[serde(default = "main_client")]
    pub client: String,
    /// The dotted name, such as `things.create`.
    pub operation: String,
    /// The parameters, by their names in the document.
    #[serde(default)]
    pub params: Map<String, Value>,
    /// The body, or the fields beside a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
    /// What to upload.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<FileSource>,
    /// Settings for this call alone.
    #[serde(default)]
    pub options: CallOptions,
    /// For `iterate`: read by page, and report each page's position.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pages: bool,
    /// For `iterate`: stop after this many items or pages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub take: Option<usize>,
    /// For `iterate`: a position, reported earlier, to continue from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// For `iterate`: go on after an error of kind `decode`, and report each in `errors`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_on: bool,
}

/// The content of an upload.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs, reason = "each variant describes its one field")]
pub enum FileSource {
    /// Bytes in memory.
    Bytes { text: String },
    /// A file on disk.
    Path { path: String },
    /// A stream that can be read only once.
    Once { text: String },
}

/// What to do with a long-running operation.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FollowAction {
    /// Wait until it settles.
    Wait,
    /// Fetch its status once.
    Poll,
    /// Ask the server to stop it.
    Cancel,
}
