use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempPath;

use crate::Conditions;
use crate::document::API;
use crate::identity::Caller;
use crate::problem::Problem;
use crate::shared::{Region, Shared};
use crate::signing::BadSignature;
use crate::store::{self, Queries, Store};

/// Costs, in the document's units of work.
pub const SKIPPED_ROW: u64 = 1;
pub const RETURNED_ROW: u64 = 8;
const WRITE: u64 = 10;

const RELEASE: &str = "rel";

/// What a handler works with: a transaction, the caller's data, and a count of the work done.
pub struct Context<'a> {
    pub db: &'a Connection,
    /// The id of the tenant's data in this region and mode.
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
    pub test_failure: Option<&'static str>,
    /// Effects that cannot be rolled back, and so wait for the commit.
    pub after_commit: Vec<Effect>,
    shared: &'a Shared,
    region: Region,
    caller: &'a Caller,
}

type Effect = Box<dyn FnOnce(&Shared)>;

impl<'a> Context<'a> {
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
            test_failure: None,
            after_commit: Vec::new(),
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
    pub fn expired_through(&self) -> rusqlite::Result<i64> {
        self.db.number("SELECT horizon FROM regions WHERE name = ?", [self.region.name()])
    }

    fn owner(&self) -> String {
        format!("{} {}", self.caller.test, self.caller.tenant)
    }

    /// An opaque value that is accepted back only from this tenant, in this region and mode.
    pub fn sign(&self, kind: &str, numbers: &[i64]) -> String {
        self.shared.signer.sign(kind, self.region, &self.owner(), numbers)
    }

    pub fn verify<const N: usize>(
        &self,
        kind: &str,
        field: &str,
        text: &str,
    ) -> Result<[i64; N], Problem> {
        self.shared.signer.verify(kind, self.region, &self.owner(), text).map_err(|why| match why {
            BadSignature::Forged => {
                Problem::invalid(field, "was not issued to this tenant for this use")
            }
            BadSignature::OtherRegion => {
                let other = self.region.other().name();
                Problem::new("wrong_region", format!("`{field}` was issued by {other}."))
                    .with("field", field)
                    .with("region", other)
            }
        })
    }

    /// A release is the API's name for a snapshot: a signed position, which never expires.
    pub fn release(&self, position: i64) -> String {
        self.sign(RELEASE, &[position])
    }

    pub fn position_of(&self, release: &str) -> Result<i64, Problem> {
        self.verify(RELEASE, "release", release).map(|[position]| position)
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
