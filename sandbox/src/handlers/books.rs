use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempPath;

use crate::Conditions;
use crate::document::API;
use crate::identity::Caller;
use crate::problem::Problem;
use crate::seal::Unsealed;
use crate::shared::{Region, Shared};
use crate::store::{self, Queries, Store};

/// The document's work unit.
pub const SKIPPED_ROW: u64 = 1;
pub const RETURNED_ROW: u64 = 8;
const WRITE: u64 = 10;

const RELEASE: &str = "rel";

/// One tenant's data in one region and mode, inside a transaction, with a meter on it.
pub struct Books<'a> {
    pub db: &'a Connection,
    pub book: i64,
    /// A query sees nothing after this position, and a write is made at it.
    pub position: i64,
    pub conditions: &'a Conditions,
    pub work: u64,
    pub work_limit: u64,
    pub rows_returned: i64,
    /// The bytes that the payload's `file` describes.
    pub upload: Option<TempPath>,
    /// The failure that test mode asks for.
    pub rehearsal: Option<&'static str>,
    /// Effects that cannot be rolled back, and so wait for the commit.
    pub afterwards: Vec<Effect>,
    shared: &'a Shared,
    region: Region,
    caller: &'a Caller,
}

type Effect = Box<dyn FnOnce(&Shared)>;

impl<'a> Books<'a> {
    pub fn open(
        shared: &'a Shared,
        conditions: &'a Conditions,
        region: Region,
        caller: &'a Caller,
        db: &'a Connection,
        book: i64,
        position: i64,
    ) -> Self {
        Self {
            db,
            book,
            position,
            conditions,
            work: 0,
            work_limit: u64::MAX,
            rows_returned: 0,
            upload: None,
            rehearsal: None,
            afterwards: Vec::new(),
            shared,
            region,
            caller,
        }
    }

    pub fn store(&self) -> &'a Store {
        &self.shared.store
    }

    pub fn count_skipped(&mut self) {
        self.work += SKIPPED_ROW;
    }

    pub fn count_returned(&mut self) {
        self.work += RETURNED_ROW;
        self.rows_returned += 1;
    }

    pub fn count_write(&mut self) {
        self.work += WRITE;
    }

    /// The position of the latest write, for what is read from the primary.
    pub fn head(&self) -> rusqlite::Result<i64> {
        store::head(self.db, self.region)
    }

    /// Changes up to this position have been expired, whatever their age.
    pub fn horizon(&self) -> rusqlite::Result<i64> {
        self.db.number("SELECT horizon FROM regions WHERE name = ?", [self.region.name()])
    }

    fn holder(&self) -> String {
        format!("{} {}", self.caller.test, self.caller.tenant)
    }

    /// An opaque value that only these books accept back.
    pub fn mint(&self, kind: &str, numbers: &[i64]) -> String {
        self.shared.seal.wrap(kind, self.region, &self.holder(), numbers)
    }

    pub fn redeem<const N: usize>(
        &self,
        kind: &str,
        field: &str,
        text: &str,
    ) -> Result<[i64; N], Problem> {
        self.shared.seal.open(kind, self.region, &self.holder(), text).map_err(|why| match why {
            Unsealed::Forged => {
                Problem::invalid(field, "was not issued to this tenant for this use")
            }
            Unsealed::OtherRegion => {
                let other = self.region.other().name();
                Problem::new("wrong_region", format!("`{field}` was issued by {other}."))
                    .with("field", field)
                    .with("region", other)
            }
        })
    }

    /// A release names a position for good.
    pub fn release(&self, position: i64) -> String {
        self.mint(RELEASE, &[position])
    }

    pub fn position_of(&self, release: &str) -> Result<i64, Problem> {
        self.redeem(RELEASE, "release", release).map(|[position]| position)
    }

    pub fn resynchronise(&self) -> rusqlite::Result<Problem> {
        let detail = "List the payments at the named release, then read the feed from it.";
        Ok(Problem::new("resynchronise_required", detail)
            .with("release", self.release(self.head()?)))
    }

    /// An earlier request, under the same authority that making it needed.
    pub fn archived(&mut self, id: &str) -> Result<Value, Problem> {
        let found =
            self.shared.archive.find(id, self.region, &self.caller.tenant, self.caller.test)?;
        let request = found.ok_or_else(|| Problem::not_found("request"))?;
        if let Some(operation) = request.operation.as_deref().and_then(|name| API.operation(name)) {
            self.caller.require(&operation.scopes)?;
        }
        self.count_returned();
        Ok(json!(request))
    }
}
