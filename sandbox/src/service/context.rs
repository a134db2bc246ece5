use rusqlite::Connection;

use crate::api::Operation;
use crate::identity::Caller;
use crate::problem::Problem;
use crate::shared::{Region, Shared};
use crate::signing::BadSignature;
use crate::store::{self, Queries};
use crate::{Conditions, Promise};

const RELEASE: &str = "rel";

/// What a handler works with: a transaction, the caller's data, and a count of the work done.
pub struct Context<'a> {
    /// What is called.
    pub operation: &'a Operation,
    /// The transaction.
    pub db: &'a Connection,
    /// The id of the tenant's data in this region and mode.
    pub book: i64,
    /// A query sees nothing after this position, and a write is made at it.
    pub position: i64,
    /// How the server is to behave.
    pub conditions: &'a Conditions,
    /// The units of work done so far.
    pub work: u64,
    /// The rows in a metered result.
    pub rows_returned: i64,
    /// The failure that test mode asks for.
    pub test_failure: Option<&'a str>,
    /// The status of a success.
    pub status: u16,
    /// The header fields of a success, which are replayed with it.
    pub headers: Vec<(String, String)>,
    /// Effects that cannot be rolled back, and so wait for the commit.
    pub(crate) after_commit: Vec<Effect>,
    pub(crate) shared: &'a Shared,
    pub(crate) region: Region,
    pub(crate) caller: &'a Caller,
}

type Effect = Box<dyn FnOnce(&Shared)>;

impl<'a> Context<'a> {
    pub(crate) fn open(
        shared: &'a Shared,
        conditions: &'a Conditions,
        region: Region,
        caller: &'a Caller,
        operation: &'a Operation,
        db: &'a Connection,
        position: i64,
    ) -> rusqlite::Result<Self> {
        Ok(Self {
            operation,
            db,
            book: store::book(db, region, &caller.tenant, caller.test)?,
            position,
            conditions,
            work: 0,
            rows_returned: 0,
            test_failure: None,
            status: operation.status,
            headers: Vec::new(),
            after_commit: Vec::new(),
            shared,
            region,
            caller,
        })
    }

    /// Whether a promise is broken for this request.
    pub fn breaks(&self, promise: Promise) -> bool {
        self.conditions.breaks(promise, Some(self.operation))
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

    /// The numbers in such a value, which arrived as `field`.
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

    /// The position that a release names.
    pub fn position_of(&self, release: &str) -> Result<i64, Problem> {
        self.verify(RELEASE, "release", release).map(|[position]| position)
    }

    /// The refusal of a checkpoint that is past retention.
    pub fn resynchronise(&self) -> rusqlite::Result<Problem> {
        let realm = &self.shared.api.realm;
        let detail = format!("List the {realm} at the named release, then read the feed from it.");
        Ok(Problem::new("resynchronise_required", detail)
            .with("release", self.release(self.head()?)))
    }
}
