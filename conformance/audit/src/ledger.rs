//! What the audit has made, or may have.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use surefoot::Outcome;
use surefoot::contract::CodeRole;

use crate::exchange::Exchange;
use crate::identity::Ids;
use crate::operation::Operation;
use crate::plan::Plan;
use crate::{Made, Progress};

pub type Listener = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

pub struct Ledger {
    plan: Arc<Plan>,
    listener: Listener,
    /// An entry that is settled leaves a gap, so that the others keep their numbers.
    entries: Mutex<Vec<Option<Made>>>,
}

impl Ledger {
    pub fn new(plan: Arc<Plan>, listener: Listener) -> Self {
        Self { plan, listener, entries: Mutex::default() }
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Option<Made>>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Enters a write before it is sent. It stays unknown unless it is [closed](Self::close).
    pub fn open(&self, operation: Operation<'_>, request: &Exchange, key: Option<&str>) -> usize {
        let made = self.entry(operation, request, key);
        let mut entries = self.entries();
        entries.push(Some(made));
        entries.len() - 1
    }

    fn entry(&self, operation: Operation<'_>, request: &Exchange, key: Option<&str>) -> Made {
        let secrets = &self.plan.secrets;
        let path = request.target.split('?').next().unwrap_or_default();
        Made {
            operation: secrets.text(operation.name().to_owned()),
            id: None,
            outcome: Outcome::Unknown,
            request: secrets.text(format!("{} {path}", request.method)),
            idempotency_key: key.map(str::to_owned),
            caller: request.caller.label(),
        }
    }

    /// The write was certainly not sent.
    pub fn discard(&self, number: usize) {
        self.entries()[number] = None;
    }

    /// Enters what came of a write.
    pub fn close(&self, number: usize, operation: Operation<'_>, exchange: &Exchange) {
        let contract = &self.plan.spec.model.api.contract;
        let role = exchange.role(contract);
        // A gateway's 504 is not the failure that was asked for.
        let is_declared = |code: String| contract.errors.codes.contains_key(&code);
        let was_refused = (matches!(exchange.status, 400..500)
            && !matches!(exchange.status, 408 | 499))
            || matches!(role, Some(CodeRole::Refused | CodeRole::Quota | CodeRole::Overload))
            || (exchange.is_provoked && exchange.code(contract).is_some_and(is_declared));
        if !was_refused && !exchange.succeeded() {
            return;
        }
        let Some(entry) = self.entries()[number].take().filter(|_| !was_refused) else { return };
        let declared = self.plan.input(operation).id.as_ref();
        let ids = match &operation.descriptor.batch {
            None => vec![Ids::of_reply(exchange, declared)],
            Some(batch) => {
                let results =
                    exchange.json.pointer(batch.results.as_str()).and_then(Value::as_array);
                let values = results
                    .into_iter()
                    .flatten()
                    .filter_map(|one| one.pointer(batch.value.as_str()));
                values.map(|value| Ids::of(value, exchange, declared)).collect()
            }
        };
        if ids.is_empty() {
            self.add(entry.clone(), None);
        }
        for ids in ids {
            self.add(entry.clone(), (!ids.is_empty()).then(|| ids.describe()));
        }
    }

    /// Enters an object that a listing shows the write to have made.
    pub fn found(&self, operation: Operation<'_>, request: &Exchange, key: &str, id: String) {
        self.add(self.entry(operation, request, Some(key)), Some(id));
    }

    /// All that the writes with this key made has been entered.
    pub fn resolve(&self, key: &str) {
        for entry in self.entries().iter_mut() {
            entry.take_if(|made| {
                made.outcome == Outcome::Unknown && made.idempotency_key.as_deref() == Some(key)
            });
        }
    }

    fn add(&self, entry: Made, id: Option<String>) {
        let id = id.map(|id| self.plan.secrets.text(id));
        let made = Made { id, outcome: Outcome::Applied, ..entry };
        let is_same = |other: &Made| match made.id {
            Some(_) => (&other.id, &other.request) == (&made.id, &made.request),
            None => *other == made && made.idempotency_key.is_some(),
        };
        let mut entries = self.entries();
        if !entries.iter().flatten().any(is_same) {
            entries.push(Some(made.clone()));
            drop(entries);
            (self.listener)(Progress::Made(&made));
        }
    }

    pub fn made(&self) -> Vec<Made> {
        let mut made: Vec<_> = self.entries().iter().flatten().cloned().collect();
        // Copies with one key are looked for as one.
        made.dedup_by(|next, one| next == one && one.idempotency_key.is_some());
        made
    }
}
