//! The sandbox behind a fault proxy, and descriptors for its operations.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use surefoot::contract::{Contract, Operation};
use surefoot::{BudgetPolicy, Client, RetryPolicy};
use surefoot_chaos::{Faults, Proxy};
use surefoot_sandbox::{REGIONS, Sandbox, Settings};

use crate::support::operation;

pub struct Rig {
    pub sandbox: Sandbox,
    /// In front of the home region.
    pub proxy: Proxy,
}

impl Rig {
    pub async fn start(faults: Faults) -> Self {
        let sandbox = Sandbox::start(Settings::default()).unwrap();
        let home = &sandbox.info().regions[0].url;
        let proxy = Proxy::to(home).seed(7).faults(faults).start().await.unwrap();
        let url = proxy.url().to_owned();
        sandbox
            .configure(|conditions| drop(conditions.advertise.insert(REGIONS[0].into(), url)))
            .unwrap();
        Self { sandbox, proxy }
    }

    pub fn client(&self) -> Client {
        persistent(self.sandbox.contract(), &self.sandbox.info().url, &self.sandbox.info().token)
    }

    pub fn test_client(&self) -> Client {
        let info = self.sandbox.info();
        persistent(self.sandbox.contract(), &info.url, &info.test_token)
    }

    pub fn seed(&self, payments: u64) {
        self.sandbox.seed_payments(REGIONS[0], payments).unwrap();
    }

    pub fn executions(&self, operation: &str) -> usize {
        let executions = self.sandbox.ledger().unwrap().executions;
        executions.iter().filter(|execution| execution.operation == operation).count()
    }

    /// The status of each request for an operation that reached the sandbox.
    pub fn statuses(&self, operation: &str) -> Vec<u16> {
        let mut requests = self.sandbox.requests().unwrap();
        requests.retain(|request| request.operation.as_deref() == Some(operation));
        requests.iter().map(|request| request.status).collect()
    }
}

/// A client that outlasts far more faults than the defaults would.
pub fn persistent(contract: Contract, url: &str, token: &str) -> Client {
    let (base, cap) = (Duration::from_millis(1), Duration::from_millis(50));
    Client::builder(contract)
        .base_url(url)
        .token(token)
        .retry(RetryPolicy { max_attempts: 20, base, cap })
        .budget(BudgetPolicy { reserve: 1000, ..BudgetPolicy::default() })
        .build()
        .unwrap()
}

pub fn value(json: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(json.as_ref()).unwrap()
}

fn keys() -> Value {
    json!({ "retention": "24h", "replay_marker": "Idempotent-Replayed" })
}

fn by_id(method: &str, path: &str, mut fields: Value) -> Arc<Operation> {
    fields["parameters"] = json!([{ "name": "id", "in": "path", "required": true }]);
    operation(method, path, fields)
}

pub fn list_payments() -> Arc<Operation> {
    let paging = json!({
        "style": "cursor", "items": "/data", "request": { "query": "cursor" }, "next": "/next_cursor",
    });
    operation("GET", "/payments", json!({ "name": "payments.list", "paging": paging }))
}

pub fn list_changes() -> Arc<Operation> {
    let paging = json!({
        "style": "feed", "items": "/changes", "request": { "query": "cursor" },
        "next": "/checkpoint", "has_more": "/has_more", "release": "/release",
    });
    let fields = json!({ "name": "changes.list", "retry": "keyed", "idempotency": keys(), "paging": paging });
    operation("GET", "/changes", fields)
}

pub fn subscribe() -> Arc<Operation> {
    operation("GET", "/events", json!({ "kind": "subscription", "stream": { "resume": true } }))
}

pub fn create_export() -> Arc<Operation> {
    let follow = |method, path, fields| json!({ "operation": by_id(method, path, fields), "id_parameter": "id" });
    let watch = json!({ "kind": "subscription", "stream": { "end_events": ["settled"] } });
    let long_running = json!({
        "poll": follow("GET", "/exports/{id}", json!({})),
        "wait": follow("GET", "/exports/{id}/events", watch),
        "cancel": follow("POST", "/exports/{id}/cancel", json!({ "retry": "keyed", "idempotency": keys() })),
        "lifecycle": { "states": { "failed": { "terminal": true, "retryable": true } } },
    });
    let fields = json!({
        "name": "exports.create", "kind": "long-running", "retry": "keyed", "idempotency": keys(),
        "long_running": long_running,
    });
    operation("POST", "/exports", fields)
}

pub fn create_payments() -> Arc<Operation> {
    let batch = json!({
        "items": "/items", "key": "/idempotency_key", "results": "/results", "status": "/status",
        "value": "/payment", "error": "/error", "replayed": "/replayed", "max_items": 100,
    });
    operation("POST", "/payments/batch", json!({ "retry": "keyed", "batch": batch }))
}
