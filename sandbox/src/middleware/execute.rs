//! Runs one unit of work at most once: claim its key, admit it, then commit it with its record.

use std::sync::atomic::Ordering;
use std::time::Duration;

use rusqlite::Connection;
use surefoot_contract::{CodeRole, KeyScope};

use super::records::{self, Claim, Record};
use super::{Answer, Call, Success, limiter};
use crate::Promise;
use crate::api::Operation;
use crate::problem::Problem;
use crate::quota::Charge;
use crate::service::{Context, Payload};
use crate::shared::lock;
use crate::store::{self, Queries};

/// How often a request that waits for its key looks again.
const KEY_POLL: Duration = Duration::from_millis(10);

/// A request, or one item of a batch.
pub struct Unit<'a> {
    pub operation: &'a Operation,
    pub key: Option<&'a str>,
    pub payload: Payload,
    /// Its batch was admitted as a whole.
    pub is_item: bool,
    pub shed_if_new: bool,
}

impl Call<'_> {
    pub(super) async fn execute(&self, unit: Unit<'_>) -> Result<Answer, Problem> {
        let Unit { operation, key, .. } = unit;
        let breaks = |promise| self.conditions.breaks(promise, Some(operation));
        let is_shared = breaks(Promise::KeyIsolation);
        let tenant = if is_shared { "" } else { &self.caller.tenant };
        let fingerprint = unit.payload.fingerprint(&operation.name, tenant);
        let takes_keys = unit.is_item || operation.idempotency.is_some();
        if key.is_none() && takes_keys && self.conditions.require_keys && operation.writes() {
            let field = operation.idempotency.as_ref().and_then(|keys| keys.body.as_ref());
            let name = field.map(|field| field.as_str()).or(operation.key_header());
            return Err(Problem::invalid(name.unwrap_or("Each item's key"), "is required"));
        }
        let Some(key) = key.filter(|_| unit.is_item || !breaks(Promise::Replay)) else {
            return self.admit_and_run(unit, &fingerprint, None).await;
        };

        let scope = operation.idempotency.as_ref().map(|keys| keys.scope);
        let principals = &match (is_shared, &self.caller) {
            (true, _) => String::new(),
            (_, caller) if scope == Some(KeyScope::Credential) || breaks(Promise::KeyScope) => {
                format!("{} {}", caller.chain(), caller.credential)
            }
            (_, caller) => caller.chain(),
        };
        let (record, first) = loop {
            let (record, claim) = self.shared.store.transact_in_task(|db| {
                records::expire(db, self.conditions.key_retention_ms)?;
                let book = if is_shared { 0 } else { self.book(db)? };
                let record = Record { book, principals, operation, key };
                let claim = record.claim(db, &fingerprint, &self.shared.api, self.conditions)?;
                Ok::<_, Problem>((record, claim))
            })?;
            match claim {
                Claim::Acquired { first } => break (record, first),
                Claim::Answered(answer) => return Ok(answer),
                Claim::Wait => self.in_time(tokio::time::sleep(KEY_POLL)).await?,
            }
        };
        let ran = if first && unit.shed_if_new {
            Err(Problem::new("overloaded", "Test mode shed this item."))
        } else {
            self.admit_and_run(unit, &fingerprint, Some(&record)).await
        };
        if !ran.as_ref().is_ok_and(|answer| answer.is_stored(&self.shared.api)) {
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
        if unit.is_item {
            return self.commit(unit, fingerprint, record);
        }
        let charge = self.admit(unit.payload.estimate)?;
        let waited = self.delay(unit.operation).await;
        let ran = waited.and_then(|()| self.commit(unit, fingerprint, record));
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
        Unit { operation, key, payload, .. }: Unit<'_>,
        fingerprint: &str,
        record: Option<&Record<'_>>,
    ) -> Result<Answer, Problem> {
        let Self { shared, conditions, region, caller, view, .. } = *self;
        let (answer, after_commit) = shared.store.transact_in_task(|db| {
            let mut context =
                Context::open(shared, conditions, region, caller, operation, db, view)?;
            db.run("SAVEPOINT handler", [])?;
            let writes = operation.writes();
            if writes {
                context.position = store::advance(db, region)?;
            }
            let (book, position) = (context.book, context.position);
            context.test_failure = self.envelope.test_failure.name();

            let result = self.handle(&mut context, payload);
            if result.is_err() {
                db.run("ROLLBACK TO handler", [])?;
                context.after_commit.clear();
                if writes {
                    context.position = store::head(db, region)?;
                }
            } else if writes || operation.server.metered {
                let (chain, position) = (caller.chain(), writes.then_some(position));
                let row = (book, position, chain, &operation.name, key, fingerprint);
                db.run("INSERT INTO executions VALUES (?, ?, ?, ?, ?, ?)", row)?;
            }
            let answer = Answer {
                // A page may show an older snapshot, but its token must not take a client back.
                position: Some(context.position.max(view)),
                work: context.work,
                replayed: false,
                wrote: writes && result.is_ok(),
                result,
            };
            if let Some(record) = record {
                if context.breaks(Promise::LostReply) && self.hung_up.load(Ordering::Relaxed) {
                    record.abandon(db)?;
                } else if answer.is_stored(&shared.api) {
                    record.complete(db, &answer, &shared.api)?;
                }
            }
            // The last moment at which a missed deadline can still mean that nothing happened.
            self.envelope.check_deadline()?;
            Ok::<_, Problem>((answer, context.after_commit))
        })?;
        if let Some(position) = answer.position.filter(|_| answer.wrote) {
            shared.committed(region, position);
        }
        after_commit.into_iter().for_each(|effect| effect(shared));
        Ok(answer)
    }

    fn handle(&self, context: &mut Context, payload: Payload) -> Result<Success, Problem> {
        let api = &self.shared.api;
        if let Some(problem) = self.envelope.test_failure.problem(api) {
            return Err(match api.contract.code(&problem.code).role {
                Some(CodeRole::Resynchronise) => context.resynchronise()?,
                _ => problem,
            });
        }
        let content = self.shared.service.handle(context, payload)?;
        if context.operation.server.metered {
            self.meter(context.db, context.book, context.rows_returned)?;
        }
        Ok(Success {
            status: context.status,
            headers: std::mem::take(&mut context.headers),
            content,
        })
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
