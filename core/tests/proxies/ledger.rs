//! The upstream's record of every request, in a SQLite file that its servers share and outlive.

use std::path::Path;
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, Params};
use serde::{Deserialize, Serialize};

use crate::plan::Fault;

/// One copy of a write, as it reached a server.
#[derive(Debug, Serialize, Deserialize)]
pub struct Arrival {
    pub number: usize,
    pub key: Option<String>,
    pub ran: bool,
    /// The answer, which a fault may then have lost. A lost request has none.
    pub status: Option<u16>,
    pub fault: Fault,
    /// Until then, another copy with the same key gets 409.
    pub busy_until: SystemTime,
    /// The server's port.
    pub server: u16,
    pub reused_connection: bool,
    /// The proxy's id for the client's request. Copies that the proxy resent share it.
    pub exchange: String,
    /// What the client spoke to the proxy.
    pub protocol: String,
    /// The id of the proxy's process, which a reload changes.
    pub worker: String,
}

pub struct Ledger(Connection);

impl Ledger {
    pub fn create(folder: &Path) -> Self {
        let ledger = Self::open(folder);
        let schema = "PRAGMA journal_mode = WAL;
            CREATE TABLE arrivals (number INTEGER, key TEXT, arrival TEXT);
            CREATE INDEX by_number ON arrivals (number);
            CREATE INDEX by_key ON arrivals (key)";
        ledger.0.execute_batch(schema).unwrap();
        ledger
    }

    pub fn open(folder: &Path) -> Self {
        let connection = Connection::open(folder.join("ledger.db")).unwrap();
        connection.busy_timeout(Duration::from_secs(60)).unwrap();
        // A commit has to survive its process, and not the machine.
        connection.pragma_update(None, "synchronous", "OFF").unwrap();
        Self(connection)
    }

    /// Commits what `decide` makes of the ledger, which no other server changes meanwhile.
    pub fn record(&self, decide: impl FnOnce() -> Arrival) -> Arrival {
        self.0.execute_batch("BEGIN IMMEDIATE").unwrap();
        let arrival = decide();
        let row = (arrival.number as i64, &arrival.key, serde_json::to_string(&arrival).unwrap());
        let insert = "INSERT INTO arrivals VALUES (?, ?, ?)";
        self.0.prepare_cached(insert).unwrap().execute(row).unwrap();
        self.0.execute_batch("COMMIT").unwrap();
        arrival
    }

    pub fn arrivals_of(&self, number: usize) -> Vec<Arrival> {
        self.select("number = ?", [number as i64])
    }

    pub fn arrivals_with(&self, key: &str) -> Vec<Arrival> {
        self.select("key = ?", [key])
    }

    pub fn arrivals_after(&self, count: usize) -> Vec<Arrival> {
        self.select("rowid > ?", [count as i64])
    }

    fn select(&self, condition: &str, values: impl Params) -> Vec<Arrival> {
        let query = format!("SELECT arrival FROM arrivals WHERE {condition} ORDER BY rowid");
        let mut statement = self.0.prepare_cached(&query).unwrap();
        let rows = statement.query_map(values, |row| row.get::<_, String>(0)).unwrap();
        rows.map(|row| serde_json::from_str(&row.unwrap()).unwrap()).collect()
    }
}
