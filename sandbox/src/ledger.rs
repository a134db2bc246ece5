//! What really happened, read from the primary and not through the API.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::shared::{Region, Shared, lock};
use crate::store::{self, Queries, json_in};

/// The server's own record of what happened, against which a client's claims are checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ledger {
    /// Every payment in both regions, oldest first.
    pub payments: Vec<LedgerPayment>,
    /// Every committed write and metered result, oldest first.
    pub executions: Vec<Execution>,
    /// Each region's figures, by its name.
    pub regions: BTreeMap<String, RegionUsage>,
    /// By the token endpoint, since the sandbox started.
    pub tokens_issued: u64,
    /// The subscription period, counted from 1.
    pub period: i64,
}

/// A payment, as the server holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LedgerPayment {
    /// The region that holds it.
    pub region: String,
    /// The tenant that it belongs to.
    pub tenant: String,
    /// Whether it was made in test mode.
    pub test: bool,
    /// Its id in the API.
    pub id: String,
    /// In the currency's smallest unit.
    pub amount: i64,
    /// The currency's code.
    pub currency: String,
    /// The caller's own reference.
    pub reference: Option<String>,
    /// `succeeded` or `refunded`.
    pub status: String,
    /// The idempotency key that it was made with.
    pub key: Option<String>,
}

/// One time that the server carried a request out. A replay is not one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Execution {
    /// The region that carried it out.
    pub region: String,
    /// The tenant that it was for.
    pub tenant: String,
    /// Whether it was in test mode.
    pub test: bool,
    /// The operation's name.
    pub operation: String,
    /// The idempotency key, if it had one.
    pub key: Option<String>,
    /// A digest of the request, which tells a repeat from another use of its key.
    pub fingerprint: String,
    /// The subject, then each party acting for it.
    pub principals: Vec<String>,
}

/// A region's traffic since the sandbox started, and its metering in this period.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegionUsage {
    /// Whether it accepts connections now.
    pub running: bool,
    /// Attempts that reached the API. Discovery and tokens are not counted.
    pub requests: u64,
    /// Attempts that were answered with a stored reply.
    pub replays: u64,
    /// Attempts that were refused for quota.
    pub throttled: u64,
    /// Attempts that were refused for overload.
    pub shed: u64,
    /// The units of work that were measured.
    pub work: u64,
    /// By how much measurements have passed their estimates.
    pub work_over_estimate: u64,
    /// Metered results.
    pub allowance_used: u64,
    /// The rows in those results.
    pub data_units: u64,
}

impl Ledger {
    pub(crate) fn read(shared: &Shared) -> Result<Self, Error> {
        // Read outside the transaction: a region that is stopping waits for tasks that need one.
        let traffic = Region::ALL.map(|region| {
            let state = shared.region(region);
            let running = state.listener.is_open();
            (region.name(), RegionUsage { running, ..lock(&state.usage).clone() })
        });
        shared.store.transact(|db| {
            let period = store::period(db)?;
            let mut regions = BTreeMap::new();
            for (name, mut usage) in traffic {
                let sum = |column| {
                    let sql = format!(
                        "SELECT sum({column}) FROM metering JOIN books USING (book)
                         WHERE region = ? AND period = ?"
                    );
                    db.number(&sql, (name, period)).map(i64::unsigned_abs)
                };
                (usage.allowance_used, usage.data_units) = (sum("results")?, sum("data_units")?);
                regions.insert(name.into(), usage);
            }
            Ok(Self {
                payments: payments(db)?,
                executions: executions(db)?,
                regions,
                tokens_issued: shared.tokens_issued.load(Ordering::Relaxed),
                period,
            })
        })
    }
}

fn payments(db: &Connection) -> rusqlite::Result<Vec<LedgerPayment>> {
    let sql = "SELECT region, tenant, test, id, amount, currency, reference,
                      iif(refunded IS NULL, 'succeeded', 'refunded'), key
               FROM payments JOIN books USING (book)
               LEFT JOIN executions ON executions.book = payments.book AND position = created
               ORDER BY number";
    db.all(sql, [], |row| {
        let (region, tenant, test, id, amount, currency, reference, status, key) =
            row.try_into()?;
        Ok(LedgerPayment { region, tenant, test, id, amount, currency, reference, status, key })
    })
}

fn executions(db: &Connection) -> rusqlite::Result<Vec<Execution>> {
    let sql = "SELECT region, tenant, test, operation, key, fingerprint, principals
               FROM executions JOIN books USING (book) ORDER BY executions.rowid";
    db.all(sql, [], |row| {
        let (region, tenant, test, operation, key, fingerprint) = row.try_into()?;
        let principals = json_in(row, 6)?;
        Ok(Execution { region, tenant, test, operation, key, fingerprint, principals })
    })
}
