//! Describes a document to the middleware.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use surefoot_contract::Period;
use surefoot_generator::model::Status;
use surefoot_sandbox::server::{Api, Limits, Operation, Rules, Scope, Work};
use surefoot_sandbox::{Client, Role};
use surefoot_schema::{Endpoint, Spec};

use crate::Settings;

/// A body is held in memory while it is checked, so these bind whatever the document allows.
const MAX_BODY_BYTES: u64 = 4 << 20;
const MAX_UPLOAD_BYTES: u64 = 64 << 20;
const MAX_ARCHIVE_RETENTION: Duration = Duration::from_secs(60 * 60);

pub fn api(spec: &Spec, settings: &Settings) -> Api {
    let server = &spec.root["x-surefoot"]["server"];
    let operations = spec.endpoints().iter().enumerate();
    let operations: Vec<_> = operations.map(|(at, it)| Arc::new(operation(spec, at, it))).collect();
    let scopes = scopes(&server["scopes"], &operations);
    let all: Vec<_> = scopes.keys().map(String::as_str).collect();
    let reads = operations.iter().filter(|operation| !operation.writes());
    let mut reading: Vec<_> = reads.flat_map(|operation| needed(operation)).collect();
    reading.sort_unstable();
    reading.dedup();
    let limit = |name, most: u64| server[name].as_u64().map_or(most, |limit| limit.min(most));
    let retention = Period::deserialize(&server["archive_retention"]).map(|period| period.0);
    Api {
        realm: "resources".into(),
        contract: spec.model.api.contract.clone(),
        security: spec.model.api.security.clone(),
        clients: Client::built_in(&all, &all, &reading),
        limits: Limits {
            max_body_bytes: limit("max_body_bytes", MAX_BODY_BYTES),
            max_upload_bytes: limit("max_upload_bytes", MAX_UPLOAD_BYTES),
            archive_retention: retention.unwrap_or(Duration::MAX).min(MAX_ARCHIVE_RETENTION),
            cache: server["cache"].as_str().unwrap_or("no-store").into(),
        },
        scopes,
        operations,
        accepts_any_credential: !settings.strict_credentials,
        is_breakable: true,
    }
}

fn operation(spec: &Spec, index: usize, endpoint: &Endpoint) -> Operation {
    let model = &spec.model[endpoint.id()];
    let (cost, declared) = (model.cost, &endpoint.declared["x-surefoot"]["server"]);
    let each = declared["each"].as_str().and_then(|wanted| {
        let mut all = spec.model.primary_operations();
        all.find(|it| it.descriptor.name == wanted || it.id.as_deref() == Some(wanted))
    });
    let (base, per_item) = (cost.work.base.unwrap_or(0), cost.work.per_item.unwrap_or(0));
    Operation {
        index,
        descriptor: model.descriptor.clone(),
        status: match endpoint.success().map(|reply| reply.status) {
            Some(Status::Exact(status)) => status,
            Some(Status::Range(3)) => 303,
            _ => 200,
        },
        server: Rules {
            work: Work { base, per_item, max: cost.work.max },
            default_page: cost.page.default,
            max_page: cost.page.max,
            each: each.map(|each| each.descriptor.name.clone()),
            metered: cost.metered,
            cache: declared["cache"].as_str().map(str::to_owned),
            deprecated_since: model.deprecation.as_ref().and_then(|it| it.since),
            sunset: model.deprecation.as_ref().and_then(|it| it.sunset),
        },
    }
}

fn needed(operation: &Operation) -> impl Iterator<Item = &str> {
    operation.security.iter().flatten().flat_map(BTreeMap::values).flatten().map(String::as_str)
}

/// Those that `x-surefoot` describes, and those that operations need.
fn scopes(declared: &Value, operations: &[Arc<Operation>]) -> BTreeMap<String, Scope> {
    let described = declared.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    let names = described.chain(operations.iter().flat_map(|operation| needed(operation)));
    let scope = |declared: &Value| Scope {
        implies: Vec::deserialize(&declared["implies"]).unwrap_or_default(),
        // The mock has only these two kinds of principal. Where others are named, both may grant.
        granted_by: Vec::deserialize(&declared["granted_by"])
            .unwrap_or_else(|_| vec![Role::Merchant, Role::Agent]),
    };
    names.map(|name| (name.to_owned(), scope(&declared[name]))).collect()
}
