//! A write that one language left unknown is settled by another. `cargo xtask test` names each
//! language's driver in `SUREFOOT_DRIVERS`, as a JSON list; the two in Rust always take part.

use std::time::Duration;

use serde_json::{Value, json};
use surefoot::contract::Contract;
use surefoot_chaos::{Fault, Proxy};
use surefoot_conformance::{Driver, DriverCommand};
use surefoot_sandbox::{Sandbox, Settings};

const PATIENCE: Duration = Duration::from_secs(120);

/// Its journal is not SQLite.
const APART: &str = "Node";

struct Language {
    name: String,
    driver: Driver,
}

struct Bank {
    sandbox: Sandbox,
    network: Proxy,
}

async fn languages() -> Vec<Language> {
    let own = [env!("CARGO_BIN_EXE_sdk-driver"), env!("CARGO_BIN_EXE_bridge-driver")];
    let named = std::env::var("SUREFOOT_DRIVERS").unwrap_or("[]".into());
    let named: Vec<String> = serde_json::from_str(&named).unwrap();
    let commands = own.iter().map(|program| DriverCommand::new(program, &[]));
    let mut languages = Vec::new();
    for command in commands.chain(named.iter().map(|line| line.parse().unwrap())) {
        let (driver, hello) = Driver::start(&command, PATIENCE).await.unwrap();
        languages.push(Language { name: hello.name, driver });
    }
    languages
}

fn pairs(languages: &[Language]) -> impl Iterator<Item = (&Language, &Language)> {
    let all = languages.iter().flat_map(|from| languages.iter().map(move |to| (from, to)));
    all.filter(|(from, to)| from.name != to.name)
}

impl Language {
    async fn ask(&self, mut command: Value) -> Value {
        command["client"] = "main".into();
        self.driver.ask(command, PATIENCE).await.unwrap()
    }

    async fn open(&self, bank: &Bank, journal: Option<&str>) {
        self.driver.ask(json!({ "do": "reset" }), PATIENCE).await.unwrap();
        // With discovery, calls would go round the faulty network.
        let contract = Contract { discovery: None, ..bank.sandbox.contract() };
        let mut options = json!({
            "base_url": bank.network.url(),
            "contract": contract,
            "credential": { "type": "bearer", "token": bank.sandbox.info().token },
            "retry": { "max_attempts": 1 },
        });
        if let Some(journal) = journal {
            options["journal"] = journal.into();
        }
        let answer = self.ask(json!({ "do": "open", "options": options })).await;
        assert!(answer["error"].is_null(), "{}: {answer}", self.name);
    }

    /// Pays and loses the reply. Returns the intent.
    async fn pay_in_doubt(&self, bank: &Bank, reference: &str) -> Value {
        let lost = bank.network.counts().lost_replies;
        bank.network.script([Fault::LoseReply]);
        let payment = json!({ "amount": 2500, "currency": "usd", "reference": reference });
        let pay = json!({ "do": "request", "method": "POST", "path": "/payments", "json": payment, "options": {} });
        let answer = self.ask(pay).await;
        assert_eq!(answer["error"]["outcome"], "unknown", "{reference}: {answer}");
        assert_eq!(bank.network.counts().lost_replies, lost + 1);
        answer["error"]["intent"].clone()
    }

    async fn resume(&self, bank: &Bank, intent: &Value, reference: &str) {
        let answer = self.ask(json!({ "do": "resume", "intent": intent["saved"] })).await;
        let mut charges = bank.sandbox.ledger().unwrap().payments;
        charges.retain(|charge| charge.reference.as_deref() == Some(reference));
        let [charge] = charges.as_slice() else { panic!("{reference}: {charges:?}") };
        assert_eq!(answer["value"]["id"], charge.id, "{reference}: {answer}");
        assert_eq!(
            (&answer["meta"]["replayed"], &intent["key"]),
            (&json!(true), &json!(charge.key))
        );
        println!("{reference}: one charge");
    }
}

impl Bank {
    async fn start() -> Self {
        let sandbox = Sandbox::start(Settings::default()).unwrap();
        let network = Proxy::to(&sandbox.info().regions[0].url).start().await.unwrap();
        Self { sandbox, network }
    }
}

#[tokio::test]
async fn an_exported_intent_is_resumed_in_every_other_language_with_one_charge() {
    let (bank, languages) = (Bank::start().await, languages().await);
    for (from, to) in pairs(&languages) {
        let reference = format!("{} to {}", from.name, to.name);
        from.open(&bank, None).await;
        let intent = from.pay_in_doubt(&bank, &reference).await;
        to.open(&bank, None).await;
        to.resume(&bank, &intent, &reference).await;
    }
    let count = languages.len();
    assert_eq!(bank.sandbox.ledger().unwrap().payments.len(), count * (count - 1));
}

#[tokio::test]
async fn one_journal_file_serves_every_native_language() {
    let (bank, mut languages) = (Bank::start().await, languages().await);
    languages.retain(|language| !language.name.contains(APART));
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal.db").display().to_string();
    for (from, to) in pairs(&languages) {
        let reference = format!("{} to {}, by journal", from.name, to.name);
        from.open(&bank, Some(&journal)).await;
        from.pay_in_doubt(&bank, &reference).await;

        to.open(&bank, Some(&journal)).await;
        let pending = to.ask(json!({ "do": "pending" })).await;
        let [intent] = pending["intents"].as_array().unwrap().as_slice() else {
            panic!("{reference}: {pending}")
        };
        to.resume(&bank, intent, &reference).await;
        assert_eq!(from.ask(json!({ "do": "pending" })).await["intents"], json!([]));
    }
}
