//! The request archive: buffered in memory, and written in batches to a database of its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::shared::{Region, Shared, lock};
use crate::store::{self, Queries, json_in};
use crate::{Error, time};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"SFar");
const BATCH_INTERVAL: Duration = Duration::from_millis(200);
/// If the database stalls, records past this many are dropped, and requests carry on.
const MAX_BUFFERED: usize = 50_000;

/// One request to a region. It holds no credential, and its sensitive fields are redacted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArchivedRequest {
    /// The request id.
    pub id: String,
    /// The region that received it.
    pub region: String,
    /// The operation's name, if the request matched one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// The HTTP method.
    pub method: String,
    /// The path that was asked for.
    pub path: String,
    /// The reply's status.
    pub status: u16,
    /// The error's code, if it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The tenant, if that was established.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    /// The subject, then each party acting for it.
    pub principals: Vec<String>,
    /// The envelope's headers, by their names in lower case.
    pub envelope: BTreeMap<String, String>,
    /// The body and the parameters, if they fitted the document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<Value>,
    /// The units of work that it was measured at.
    pub work: u64,
    /// Whether it was answered with a stored reply.
    pub replayed: bool,
    /// When it arrived.
    pub received_at: String,
}

pub struct Archive {
    buffer: Mutex<Vec<(ArchivedRequest, bool)>>,
    connection: Mutex<Connection>,
    retention_ms: u64,
}

impl Archive {
    pub fn open(data: Option<&Path>, retention: Duration) -> Result<Self, Error> {
        let path = data.map(|data| store::beside(data, "-archive"));
        let connection = store::open_database(path.as_deref(), APPLICATION_ID, |db| {
            db.execute_batch(
                "CREATE TABLE requests (id TEXT, region TEXT, tenant TEXT, test, at, record TEXT);
                 CREATE INDEX requests_by_id ON requests (id);
                 CREATE INDEX requests_by_age ON requests (at);",
            )
        })?;
        let retention_ms = retention.as_millis().try_into().unwrap_or(u64::MAX);
        Ok(Self { buffer: Mutex::default(), connection: Mutex::new(connection), retention_ms })
    }

    /// Never waits for the database.
    pub fn append(&self, request: ArchivedRequest, test: bool) {
        let mut buffer = lock(&self.buffer);
        if buffer.len() < MAX_BUFFERED {
            buffer.push((request, test));
        }
    }

    pub fn find(
        &self,
        id: &str,
        region: Region,
        tenant: &str,
        test: bool,
    ) -> rusqlite::Result<Option<ArchivedRequest>> {
        self.flush()?;
        let sql = "SELECT record FROM requests
                   WHERE id = ? AND region = ? AND tenant = ? AND test = ? ORDER BY rowid";
        lock(&self.connection).find(sql, (id, region.name(), tenant, test), |row| json_in(row, 0))
    }

    pub fn all(&self) -> rusqlite::Result<Vec<ArchivedRequest>> {
        self.flush()?;
        let sql = "SELECT record FROM requests ORDER BY rowid";
        lock(&self.connection).all(sql, [], |row| json_in(row, 0))
    }

    /// Retention is enforced by the step that writes, so it cannot stop while writing goes on.
    fn flush(&self) -> rusqlite::Result<()> {
        let mut connection = lock(&self.connection);
        let batch = std::mem::take(&mut *lock(&self.buffer));
        let db = connection.transaction()?;
        for (request, test) in batch {
            let record = serde_json::json!(request).to_string();
            let row = (request.id, request.region, request.tenant, test, time::now(), record);
            db.run("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?)", row)?;
        }
        db.run("DELETE FROM requests WHERE at < ?", [time::ago(self.retention_ms)])?;
        db.commit()
    }
}

impl Drop for Archive {
    fn drop(&mut self) {
        let _ = self.flush();
    }
}

pub async fn run(shared: Arc<Shared>) {
    loop {
        tokio::time::sleep(BATCH_INTERVAL).await;
        if let Err(error) = tokio::task::block_in_place(|| shared.archive.flush()) {
            eprintln!("sandbox: a batch of requests was not archived: {error}");
        }
    }
}
