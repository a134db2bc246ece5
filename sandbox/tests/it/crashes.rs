use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::future::join_all;
use surefoot_sandbox::{Info, Ledger, Settings};

use crate::support::*;

const PROGRAM: &str = env!("CARGO_BIN_EXE_surefoot-sandbox");
const WRITERS: usize = 16;

struct Process {
    child: Child,
    info: Info,
}

impl Process {
    fn start(settings: Value) -> Self {
        let mut command = Command::new(PROGRAM);
        let mut child = command.arg(settings.to_string()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, info: serde_json::from_str(&line).unwrap() }
    }

    /// The payment ids under each key.
    async fn charges(&self) -> BTreeMap<String, Vec<String>> {
        let ledger = Api::of(&self.info).at(&self.info.control).get("/ledger").await.json;
        let mut charges = BTreeMap::<_, Vec<_>>::new();
        for payment in serde_json::from_value::<Ledger>(ledger).unwrap().payments {
            // The reference is the key, as the caller sent it and not as the server recorded it.
            charges.entry(payment.reference.unwrap()).or_default().push(payment.id);
        }
        charges
    }
}

/// On Unix this is `kill -9`.
impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

fn pay(api: &Api, key: &str) -> Request {
    api.post("/payments", json!({ "amount": 1, "currency": "usd", "reference": key })).key(key)
}

/// Pays until the server dies. Returns the ids that it was told, and a key that got no reply.
async fn write(
    api: Api,
    name: String,
    paid: Arc<AtomicUsize>,
) -> (Vec<(String, String)>, Option<String>) {
    let mut acknowledged = Vec::new();
    loop {
        let key = format!("{name}-{}", acknowledged.len());
        match pay(&api, &key).try_send().await {
            Ok(reply) => acknowledged.push((key, reply.text("/id").to_owned())),
            Err(error) => return (acknowledged, (!error.is_connect()).then_some(key)),
        }
        paid.fetch_add(1, Ordering::Relaxed);
    }
}

#[tokio::test]
async fn killing_the_server_under_load_leaves_each_key_executed_once() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("sandbox.db");
    let mut told = BTreeMap::new();
    let (mut kills, mut cut_before_commit, mut cut_after_commit) = (0, 0, 0);

    // The test goes on until kills have landed on both sides of a commit.
    while kills < 6 || cut_before_commit == 0 || cut_after_commit == 0 {
        assert!(kills < 40, "{cut_before_commit} cut before a commit, {cut_after_commit} after");
        // With no delay the kill tends to land inside a transaction; with one, beside it.
        let (before, after) = [(0, 0), (30, 0), (0, 30)][kills % 3];
        let conditions = json!({ "execution_delay_ms": before, "reply_delay_ms": after });
        let server = Process::start(json!({ "data": data, "conditions": conditions }));
        let (api, paid) = (Api::of(&server.info), Arc::new(AtomicUsize::new(0)));
        let writer = |n| tokio::spawn(write(api.clone(), format!("{kills}-{n}"), paid.clone()));
        let writers: Vec<_> = (0..WRITERS).map(writer).collect();
        eventually(async || paid.load(Ordering::Relaxed) >= 2 * WRITERS + kills).await;
        drop(server);
        kills += 1;

        let mut unanswered = BTreeSet::new();
        for writer in join_all(writers).await {
            let (acknowledged, cut) = writer.unwrap();
            told.extend(acknowledged);
            unanswered.extend(cut);
        }
        let server = Process::start(json!({ "data": data }));
        let survived = server.charges().await;
        assert!(
            told.keys().all(|key| survived.contains_key(key)),
            "an acknowledged write was lost"
        );
        let api = Api::of(&server.info);
        for key in unanswered {
            let (reply, committed) = (pay(&api, &key).await, survived.contains_key(&key));
            assert_eq!((reply.status, reply.replayed()), (201, committed), "{key}");
            *(if committed { &mut cut_after_commit } else { &mut cut_before_commit }) += 1;
            told.insert(key, reply.text("/id").to_owned());
        }
    }

    let server = Process::start(json!({ "data": data }));
    let api = Api::of(&server.info);
    for (key, id) in &told {
        assert_eq!(pay(&api, key).await.text("/id"), id);
    }
    println!(
        "{kills} kills, {} keys: {cut_before_commit} cut before their commit, {cut_after_commit} after",
        told.len()
    );
    let once: BTreeMap<_, _> = told.into_iter().map(|(key, id)| (key, vec![id])).collect();
    assert_eq!(server.charges().await, once);
}

#[test]
fn the_program_explains_settings_that_it_cannot_read() {
    let output = Command::new(PROGRAM).arg(r#"{"prot":1}"#).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(message.contains("unknown field `prot`") && message.contains("usage:"), "{message}");
}

#[tokio::test]
async fn stopping_under_load_panics_no_thread_and_frees_the_data_file() {
    static PANICS: AtomicUsize = AtomicUsize::new(0);
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let ours = std::thread::current().name() == Some("sandbox");
        PANICS.fetch_add(ours.into(), Ordering::Relaxed);
        report(panic);
    }));
    let folder = tempfile::tempdir().unwrap();
    let mut settings = Settings { data: Some(folder.path().join("data")), ..Settings::default() };
    settings.conditions.reply_delay_ms = 1;
    for round in 0..5 {
        let (api, paid) = (start_with(settings.clone()), Arc::new(AtomicUsize::new(0)));
        let writer = |n| tokio::spawn(write(api.clone(), format!("{round}-{n}"), paid.clone()));
        let writers: Vec<_> = (0..WRITERS).map(writer).collect();
        eventually(async || paid.load(Ordering::Relaxed) >= WRITERS).await;
        drop(api);
        assert!(join_all(writers).await.iter().all(Result::is_ok));
    }
    assert_eq!(PANICS.load(Ordering::Relaxed), 0);
}
