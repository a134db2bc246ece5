//! Runs one unit of work at most once: claim its key, admit it, then commit it with its record.

use rusqlite::Connection;
use serde_json::Value;
use tempfile::TempPath;

use super::records::{self, Claim, Record};
use super::{Answer, Call, limiter, payload};
use crate::document::Operation;
use crate::handlers::{self, Context};
use crate::problem::Problem;
use crate::quota::Charge;
use crate::shared::lock;
use crate::store::{self, Queries};

/// A request, or one item of a batch.
pub struct Unit<'a> {
    pub operation: &'a Operation,
    pub key: Option<&'a str>,
    pub payload: Value,
    pub upload: Option<TempPath>,
    /// None for an item, since its batch was admitted as a whole.
    pub estimate: Option<u64>,
    pub shed_if_new: bool,
}

impl Call<'_> {
    pub(super) async fn execute(&self, unit: Unit<'_>) -> Result<Answer, Problem> {
        let Unit { operation, key, .. } = unit;
        let fingerprint = payload::fingerprint(&operation.name, &self.caller.tenant, &unit.payload);
        let Some(key) = key else {
            if self.conditions.require_keys && operation.writes() {
                return Err(Problem::invalid("Idempotency-Key", "is required"));
            }
            return self.admit_and_run(unit, &fingerprint, None).await;
        };

        let principals = &self.caller.chain();
        let (record, claim) = self.shared.store.transact_in_task(|db| {
            records::expire(db, self.conditions.key_retention_ms)?;
            let record =
                Record { book: self.book(db)?, principals, operation: &operation.name, key };
            let claim = record.claim(db, &fingerprint, operation.server.metered)?;
            Ok::<_, Problem>((record, claim))
        })?;
        let ran = match claim {
            Claim::Answered(answer) => return Ok(answer),
            Claim::Acquired { first: true } if unit.shed_if_new => {
                Err(Problem::new("overloaded", "Test mode shed this item."))
            }
            Claim::Acquired { .. } => self.admit_and_run(unit, &fingerprint, Some(&record)).await,
        };
        if !ran.as_ref().is_ok_and(Answer::is_stored) {
            self.shared.store.transact_in_task(|db| record.abandon(db))?;
        }
        ran
    }

    async fn admit_and_run(
        &self,
        unit: Unit<'_>,
        fingerprint: &str,
        record: Option<&Record<'_>>,
    ) -> Result<Answer, Problem> {
        let Some(estimate) = unit.estimate else { return self.commit(unit, fingerprint, record) };
        let charge = self.admit(estimate)?;
        let ran = self.delay().await.and_then(|()| self.commit(unit, fingerprint, record));
        self.settle(charge, ran.as_ref().map_or(0, |answer| answer.work));
        ran
    }

    pub(super) fn admit(&self, estimate: u64) -> Result<Charge, Problem> {
        limiter(self.shared.region(self.region), self.conditions, self.caller).admit(estimate)
    }

    pub(super) fn settle(&self, charge: Charge, measured: u64) {
        let state = self.shared.region(self.region);
        lock(&state.usage).work_over_estimate += measured.saturating_sub(charge.estimate);
        limiter(state, self.conditions, self.caller).settle(charge, measured);
    }

    fn book(&self, db: &Connection) -> rusqlite::Result<i64> {
        store::book(db, self.region, &self.caller.tenant, self.caller.test)
    }

    /// The write, its place in history, its metering and its record commit together or not at all.
    fn commit(
        &self,
        Unit { operation, key, payload, upload, .. }: Unit<'_>,
        fingerprint: &str,
        record: Option<&Record<'_>>,
    ) -> Result<Answer, Problem> {
        let (answer, after_commit) = self.shared.store.transact_in_task(|db| {
            let book = self.book(db)?;
            db.run("SAVEPOINT handler", [])?;
            let writes = operation.writes();
            let position = if writes { store::advance(db, self.region)? } else { self.view };
            let Self { shared, conditions, region, caller, .. } = *self;
            let mut context = Context::open(shared, conditions, region, caller, db, book, position);
            context.upload = upload;
            context.work_limit = operation.server.work.max;
            context.test_failure = self.envelope.test_failure.name();

            let content = match self.envelope.test_failure.problem() {
                Some(problem) if problem.code == "resynchronise_required" => {
                    Err(context.resynchronise()?)
                }
                Some(problem) => Err(problem),
                None => handlers::handle(&operation.name, &mut context, payload),
            };
            let content = content.and_then(|content| {
                if operation.server.metered {
                    self.meter(db, book, context.rows_returned)?;
                }
                Ok(content)
            });

            if content.is_err() {
                db.run("ROLLBACK TO handler", [])?;
                context.after_commit.clear();
                if writes {
                    context.position = store::head(db, self.region)?;
                }
            } else if writes || operation.server.metered {
                let (chain, position) = (self.caller.chain(), writes.then_some(position));
                let row = (book, position, chain, &operation.name, key, fingerprint);
                db.run("INSERT INTO executions VALUES (?, ?, ?, ?, ?, ?)", row)?;
            }
            let answer = Answer {
                status: content.as_ref().err().map_or(operation.status, Problem::status),
                // A page may show an older snapshot, but its token must not take a client back.
                position: Some(context.position.max(self.view)),
                work: context.work,
                replayed: false,
                wrote: writes && content.is_ok(),
                content,
            };
            if let Some(record) = record.filter(|_| answer.is_stored()) {
                record.complete(db, &answer)?;
            }
            // The last moment at which a missed deadline can still mean that nothing happened.
            self.envelope.check_deadline()?;
            Ok::<_, Problem>((answer, context.after_commit))
        })?;
        if let Some(position) = answer.position.filter(|_| answer.wrote) {
            self.shared.committed(self.region, position);
        }
        after_commit.into_iter().for_each(|effect| effect(self.shared));
        Ok(answer)
    }

    /// Charges one logical result. A replay never gets here, so it is never charged again.
    fn meter(&self, db: &Connection, book: i64, rows: i64) -> Result<(), Problem> {
        let period = store::period(db)?;
        let sql = "INSERT INTO metering VALUES (?1, ?2, 1, ?3) ON CONFLICT DO UPDATE
                   SET results = results + 1, data_units = data_units + ?3 RETURNING results";
        let used = db.number(sql, (book, period, rows))?.unsigned_abs();
        match self.conditions.allowance {
            Some(allowance) if used > allowance => {
                let detail = format!("This period's {allowance} results have been used.");
                Err(Problem::new("allowance_exhausted", detail).with("limit", allowance))
            }
            _ => Ok(()),
        }
    }
}
