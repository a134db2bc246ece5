//! Which writes are sent, and what goes wrong with each.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// What the upstream does with a write. It is named in the write's path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fault {
    None,
    /// Refuses it with 402.
    Decline,
    /// Closes the connection without running it, the first time.
    LoseRequest,
    /// Commits and closes the connection, the first time.
    LoseReply,
    /// The same every time, until the driver begins to resume.
    LoseEveryReply,
    /// Commits, and keeps its key in progress for longer than `retry-on` waits.
    Linger,
    /// Commits, and waits to be killed.
    Die,
    /// Commits, and holds the reply while the proxy is told to reload.
    Reload,
}

impl Fault {
    pub const ALL: [Self; 7] = [
        Self::Decline,
        Self::LoseRequest,
        Self::LoseReply,
        Self::LoseEveryReply,
        Self::Linger,
        Self::Die,
        Self::Reload,
    ];

    /// The periods are prime, so that each fault meets every kind of write in turn.
    fn of(number: usize) -> Self {
        match (number % 331, number % 251, number % 199) {
            (330, _, _) => Self::Die,
            (_, 250, _) => Self::Reload,
            (_, _, 10 | 40 | 70 | 100 | 130 | 160) => Self::LoseReply,
            (_, _, 25 | 125) => Self::LoseRequest,
            (_, _, 55 | 155) => Self::Decline,
            (_, _, 85) => Self::LoseEveryReply,
            (_, _, 185) => Self::Linger,
            _ => Self::None,
        }
    }
}

/// The contract of the client that sends a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Api {
    Unkeyed,
    /// Takes keys, and declares that a 409 means "in progress".
    Keyed,
    /// Takes keys, and does not say what a 409 means.
    Vague,
}

impl Api {
    pub const ALL: [Self; 3] = [Self::Unkeyed, Self::Keyed, Self::Vague];

    pub fn contract(self) -> Value {
        let marker = "Idempotent-Replayed";
        match self {
            Self::Unkeyed => json!({}),
            Self::Keyed => {
                json!({ "idempotency": { "replay_marker": marker, "conflict": "in-progress" } })
            }
            Self::Vague => json!({ "idempotency": { "replay_marker": marker } }),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Write {
    pub number: usize,
    pub api: Api,
    pub method: &'static str,
    pub path: String,
    pub body: Option<Value>,
    /// Whether it has `If-None-Match: *`, so that a second copy gets 412.
    pub create_only: bool,
    pub fault: Fault,
}

impl Write {
    pub fn new(number: usize) -> Self {
        let body = Some(json!({ "amount": number }));
        let (api, method, body, create_only) = match number % 10 {
            0 | 5 => (Api::Keyed, "POST", body, false),
            1 | 6 => (Api::Unkeyed, "POST", body, false),
            2 => (Api::Vague, "POST", body, false),
            3 => (Api::Unkeyed, "POST", None, false),
            4 => (Api::Keyed, "DELETE", None, false),
            7 => (Api::Unkeyed, "DELETE", None, false),
            8 => (Api::Unkeyed, "PUT", body, false),
            _ => (Api::Unkeyed, "PUT", body, true),
        };
        let fault = Fault::of(number);
        Self { number, api, method, path: path(number, fault), body, create_only, fault }
    }

    pub fn is_keyed(&self) -> bool {
        self.api != Api::Unkeyed
    }

    pub fn is_unprotected(&self) -> bool {
        !self.is_keyed() && self.method == "POST"
    }
}

pub fn path(number: usize, fault: Fault) -> String {
    format!("/writes/{number}/{fault:?}")
}

pub fn parse_path(path: &str) -> Option<(usize, Fault)> {
    let (number, fault) = path.strip_prefix("/writes/")?.split_once('/')?;
    Some((number.parse().ok()?, serde_json::from_value(fault.into()).ok()?))
}
