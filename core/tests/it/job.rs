//! A job that keeps being killed, and is run again each time.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use surefoot::contract::Contract;
use surefoot::journal::{Journal, SqliteJournal};
use surefoot::{Client, Outcome};
use surefoot_chaos::{Faults, Proxy};

use crate::fixtures::{charge, part, passed, rerun, sandbox};
use crate::journal::{pending_ids, place};
use crate::processes::{start, until_input_ends};
use crate::support::*;

const ORDERS: usize = 100;

/// The recipe in docs/journal.md. `paid` is the job's own record, a file for each order.
async fn pay_orders(client: &Client, paid: &Path) {
    for number in 0..ORDERS {
        let order = format!("order-{number}");
        if paid.join(&order).exists() {
            continue;
        }
        println!("calling {number}");
        let result = charge(client, &order).idempotency_key(format!("pay-{order}")).await;
        println!("returned");
        // A real record takes time to write, and a kill then is the case that keys are for.
        tokio::time::sleep(Duration::from_millis(10)).await;
        match result {
            Ok(_) => fs::write(paid.join(&order), "").unwrap(),
            Err(error) if error.outcome == Outcome::Applied => {
                fs::write(paid.join(&order), "").unwrap()
            }
            Err(error) => assert_eq!(error.outcome, Outcome::Unknown, "{error}"),
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_job_that_is_killed_a_hundred_times_pays_each_order_once() {
    if let Some(settings) = part() {
        let settings: Value = serde_json::from_str(&settings).unwrap();
        let text = |name: &str| settings[name].as_str().unwrap();
        let client =
            quick(contract(settings["contract"].clone()), text("url")).token(text("token"));
        let client = client.journal(SqliteJournal::open(text("journal")).unwrap()).build().unwrap();
        pay_orders(&client, Path::new(text("paid"))).await;
        println!("finished");
        return until_input_ends();
    }
    let sandbox = sandbox(|c| (c.execution_delay_ms, c.reply_delay_ms) = (10, 10));
    let faults = Faults {
        lose_reply: 0.1,
        reset: 0.05,
        cut: 0.05,
        unavailable: 0.05,
        retry_after: None,
        ..Faults::default()
    };
    let proxy =
        Proxy::to(&sandbox.info().regions[0].url).seed(5).faults(faults).start().await.unwrap();
    let ((_folder, path), paid) = (place(), tempfile::tempdir().unwrap());
    let settings = json!({
        "url": proxy.url(), "token": sandbox.info().token, "journal": path, "paid": paid.path(),
        "contract": Contract { discovery: None, ..sandbox.contract() },
    });
    let test = "job::a_job_that_is_killed_a_hundred_times_pays_each_order_once";
    let job = || rerun(test, &settings.to_string());
    let recorded = || fs::read_dir(paid.path()).unwrap().count();

    let (mut moments, mut during_calls, mut unrecorded) = (fastrand::Rng::with_seed(9), 0, 0);
    for kill in 0..100 {
        // The kills are spread over the orders, each a seeded time after a call begins.
        let (mut running, mut lines) = start(job());
        let order = |line: &str| line.strip_prefix("calling ")?.parse::<usize>().ok();
        let cue = lines.find(|line| order(line) >= Some(kill * 9 / 10) || line == "finished");
        std::thread::sleep(Duration::from_micros(moments.u64(0..60_000)));
        running.kill().unwrap();
        assert_eq!(running.wait().unwrap().signal(), Some(9));
        during_calls += usize::from(order(&lines.last().or(cue).unwrap()).is_some());
        let journal = SqliteJournal::open_existing(&path).unwrap();
        let pending = journal.pending().await.unwrap();
        assert!(
            pending.iter().all(|intent| !paid.path().join(&intent.key().unwrap()[4..]).exists())
        );
        unrecorded += usize::from(sandbox.ledger().unwrap().payments.len() > recorded());
    }
    let paid_between_kills = recorded();
    for _ in 0..20 {
        if recorded() < ORDERS {
            passed(job()).await;
        }
    }

    let payments = sandbox.ledger().unwrap().payments;
    let orders: BTreeSet<_> = payments.iter().map(|payment| &payment.reference).collect();
    assert_eq!((recorded(), payments.len(), orders.len()), (ORDERS, ORDERS, ORDERS));
    assert!(pending_ids(&SqliteJournal::open(&path).unwrap()).await.is_empty());
    let counts = proxy.counts();
    println!(
        "of 100 kills, {during_calls} landed in a call and {unrecorded} left a payment unrecorded; \
         {paid_between_kills} orders were done by the last; {counts:?}"
    );
    assert!(during_calls >= 20 && counts.lost_replies >= 5);
}
