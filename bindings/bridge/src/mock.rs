//! Scripted replies, for users' own tests.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use surefoot::contract::{record, words};
use surefoot::testing::{self, Reply};
use surefoot::{ClientBuilder, Error};

use crate::record;

/// A transport that answers from a script. Clones share the script and the record of requests.
#[derive(Clone, Default)]
pub struct Mock(testing::Mock);

struct Scripted {
    fault: Option<Fault>,
    status: Option<u16>,
    headers: Option<BTreeMap<String, String>>,
    body: Option<String>,
}

record! {
    Scripted;
    required:;
    optional: fault, status, headers, body;
    others: Refused;
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fault {
    Lost,
    Refused,
}

words!(Fault::Lost);

#[derive(Serialize)]
struct Seen {
    method: String,
    path: String,
    query: String,
    headers: BTreeMap<String, String>,
    body: String,
}

impl Mock {
    /// `replies` is a list of `{ status, headers, body }` or `{ fault: "lost" | "refused" }`,
    /// used in turn. The last repeats.
    pub fn on(&self, method: &str, path: &str, replies: &str) -> Result<(), Error> {
        let replies: Vec<Scripted> = record::read(replies, "mock's replies")?;
        self.0.on(method, path, replies.into_iter().map(Into::into));
        Ok(())
    }

    /// A list of `{ method, path, query, headers, body }`, retries included.
    pub fn requests_json(&self) -> String {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let seen = self.0.requests().into_iter().map(|seen| Seen {
            method: seen.method.to_string(),
            headers: record::map_of(
                seen.headers.iter().map(|(n, v)| (n.to_string(), text(v.as_bytes()))),
            ),
            body: text(&seen.body),
            path: seen.path,
            query: seen.query,
        });
        record::write(&seen.collect::<Vec<_>>())
    }

    /// Makes a client talk to this mock in place of the network.
    pub fn install(&self, builder: ClientBuilder) -> ClientBuilder {
        builder.mock(&self.0)
    }
}

impl From<Scripted> for Reply {
    fn from(scripted: Scripted) -> Self {
        let reply = match scripted.fault {
            Some(Fault::Lost) => Self::lost(),
            Some(Fault::Refused) => Self::refused(),
            None => Self::new(scripted.status.unwrap_or(200), scripted.body.unwrap_or_default()),
        };
        let headers = scripted.headers.into_iter().flatten();
        headers.fold(reply, |reply, (name, value)| reply.header(name, value))
    }
}
