//! The clients under test. Each sends a job's writes, resumes what is pending, and reports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use surefoot::contract::Contract;
use surefoot::native::NetworkSettings;
use surefoot::{Client, Error, Intent, Outcome, Response};

use crate::plan::{Api, Write};

#[derive(Serialize)]
pub struct Job {
    pub url: String,
    pub root_certificate: String,
    pub contracts: BTreeMap<Api, Value>,
    pub writes: Vec<Write>,
    /// How many calls are open at once.
    pub lanes: usize,
    /// To create when the writes have been sent.
    pub calm_file: PathBuf,
    /// How often to resume a write that stays unknown.
    pub resumes: usize,
    pub limit_seconds: u64,
}

#[derive(Deserialize)]
pub struct Report {
    /// In the order of the job's writes.
    pub endings: Vec<CallResult>,
    /// How the resuming ended, for the id of each intent that was pending.
    pub resumed: BTreeMap<String, CallResult>,
    pub still_pending: Vec<String>,
}

/// What a caller was told. A success is `Applied`.
#[derive(Debug, Deserialize)]
pub struct CallResult {
    pub outcome: Outcome,
    pub status: Option<u16>,
    pub attempts: u32,
    pub intent: Option<String>,
    pub error: Option<String>,
}

impl From<Result<Response, Error>> for CallResult {
    fn from(result: Result<Response, Error>) -> Self {
        match result {
            Ok(reply) => Self {
                outcome: Outcome::Applied,
                status: Some(reply.status()),
                attempts: reply.meta().attempts(),
                intent: None,
                error: None,
            },
            Err(error) => Self {
                outcome: error.outcome,
                status: error.status,
                attempts: error.attempts,
                error: Some(error.to_string()),
                intent: match error {
                    Error::UnknownOutcome(unknown) => Some(unknown.intent.id().into()),
                    _ => None,
                },
            },
        }
    }
}

#[tokio::main(worker_threads = 2)]
pub async fn native(job: &Job) -> Report {
    let root_certificates = vec![job.root_certificate.clone().into()];
    let network = NetworkSettings { root_certificates, ..NetworkSettings::default() };
    let client = |contract: &Value| {
        let contract: Contract = serde_json::from_value(contract.clone()).unwrap();
        Client::builder(contract).base_url(&job.url).network(network.clone()).build().unwrap()
    };
    let clients: BTreeMap<_, _> = job.contracts.iter().map(|(api, c)| (*api, client(c))).collect();

    let work = async {
        let calls = job.writes.iter().map(|write| send(&clients[&write.api], write));
        let mut endings: Vec<_> = stream::iter(calls).buffer_unordered(job.lanes).collect().await;
        endings.sort_by_key(|(number, _)| *number);
        let endings = endings.into_iter().map(|(_, result)| result).collect();

        fs::write(&job.calm_file, "").unwrap();
        let mut report = Report { endings, resumed: BTreeMap::new(), still_pending: Vec::new() };
        for client in clients.values() {
            for intent in client.pending().await.unwrap() {
                let result = resume(client, &intent, job.resumes).await;
                report.resumed.insert(intent.id().into(), result);
            }
            let left = client.pending().await.unwrap();
            report.still_pending.extend(left.iter().map(|intent| intent.id().to_owned()));
        }
        report
    };
    tokio::time::timeout(Duration::from_secs(job.limit_seconds), work).await.expect("out of time")
}

async fn send(client: &Client, write: &Write) -> (usize, CallResult) {
    let mut request = client.request(write.method, &write.path);
    if let Some(body) = &write.body {
        request = request.json(body);
    }
    if write.create_only {
        request = request.header("If-None-Match", "*");
    }
    (write.number, request.await.into())
}

async fn resume(client: &Client, intent: &Intent, times: usize) -> CallResult {
    let mut result = CallResult::from(client.resume(intent).await);
    for _ in 1..times {
        if result.outcome == Outcome::Unknown && result.attempts > 0 {
            tokio::time::sleep(Duration::from_millis(200)).await;
            result = client.resume(intent).await.into();
        }
    }
    result
}

pub fn node(job: &Job) -> Report {
    let core = Path::new(env!("CARGO_MANIFEST_DIR"));
    let own = || core.join("../bindings/wasm");
    let package = env::var_os("SUREFOOT_NPM_PACKAGE").map_or_else(own, PathBuf::from);
    let advice = "build it with `cargo xtask dist wasm`, or name another in SUREFOOT_NPM_PACKAGE";
    assert!(package.join("dist/node.js").is_file(), "no npm package in {package:?}; {advice}");

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, serde_json::to_vec(job).unwrap()).unwrap();
    let mut node = Command::new("node");
    node.arg(core.join("tests/proxies/driver.mjs")).arg(package).arg(file.path());
    let output = node.stderr(Stdio::inherit()).output().expect("node is on PATH");
    assert!(output.status.success(), "the driver failed: {}", output.status);
    serde_json::from_slice(&output.stdout).unwrap()
}
