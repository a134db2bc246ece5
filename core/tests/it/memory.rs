//! Memory does not grow with the size of a file or a listing.
//!
//! Each test runs itself again as the client, so that the servers' memory is not counted.

use std::io::{Read, Write};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use surefoot::{Body, Client};
use surefoot_chaos::{Fault, Faults};

use crate::rig::{Rig, list_payments, persistent, value};

const ORDERS: &str = "SUREFOOT_MEMORY_TEST";
const MB: u64 = 1_000_000;

/// The client, in the process that is measured.
fn measured_client() -> Option<Client> {
    let orders: Value = value(std::env::var(ORDERS).ok()?);
    let contract = serde_json::from_value(orders["contract"].clone()).unwrap();
    Some(persistent(contract, orders["url"].as_str()?, orders["token"].as_str()?))
}

async fn run_measured(test: &str, rig: &Rig) {
    let info = rig.sandbox.info();
    let orders =
        json!({ "contract": rig.sandbox.contract(), "url": info.url, "token": info.token });
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--nocapture", "--exact", test]).env(ORDERS, orders.to_string());
    assert!(
        tokio::task::spawn_blocking(move || command.status()).await.unwrap().unwrap().success()
    );
}

/// The most that this process has had resident, in bytes.
fn peak() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() * 1024
}

fn hash(path: &Path) -> Vec<u8> {
    let (mut file, mut hasher, mut buffer) =
        (std::fs::File::open(path).unwrap(), Sha256::new(), [0; 1 << 16]);
    while let read @ 1.. = file.read(&mut buffer).unwrap() {
        hasher.update(&buffer[..read]);
    }
    hasher.finalize().to_vec()
}

#[tokio::test]
#[ignore = "slow: moves a gigabyte each way"]
async fn a_gigabyte_passes_each_way_in_under_64_mb() {
    let Some(client) = measured_client() else {
        let rig = Rig::start(Faults::default()).await;
        rig.proxy.script([Some(Fault::LoseReply), None, Some(Fault::Cut), None]);
        run_measured("memory::a_gigabyte_passes_each_way_in_under_64_mb", &rig).await;
        let counts = rig.proxy.counts();
        return assert_eq!(
            (counts.lost_replies, counts.cuts, rig.executions("files.upload")),
            (1, 1, 1)
        );
    };
    let folder = tempfile::tempdir().unwrap();
    let [source, copy] = ["source", "copy"].map(|name| folder.path().join(name));
    let mut file = std::fs::File::create(&source).unwrap();
    for block in 0..1u32 << 14 {
        file.write_all(&block.to_le_bytes().repeat(1 << 14)).unwrap();
    }

    let form = Body::multipart("{}", vec![("file".into(), Body::file(&source))]);
    let stored = value(client.request("POST", "/files").body(form).await.unwrap().body());
    let request = client.request("GET", &format!("/files/{}", stored["id"].as_str().unwrap()));
    assert_eq!(request.download().await.unwrap().save(&copy).await.unwrap(), 1 << 30);
    assert_eq!(hash(&copy), hash(&source));
    println!("peak: {:.1} MB", peak() as f64 / MB as f64);
    assert!(peak() < 64 * MB);
}

#[tokio::test]
#[ignore = "slow: lists a million payments"]
async fn a_million_items_are_listed_in_flat_memory() {
    let Some(client) = measured_client() else {
        let rig = Rig::start(Faults { lose_reply: 0.01, cut: 0.01, ..Faults::default() }).await;
        (0..10).for_each(|_| rig.seed(100_000));
        run_measured("memory::a_million_items_are_listed_in_flat_memory", &rig).await;
        println!("{:?}", rig.proxy.counts());
        return assert!(rig.proxy.counts().faults() >= 10);
    };
    let mut payments = client.call(list_payments()).query("limit", &625).pages().items();
    let (mut count, mut early) = (0, 0);
    while payments.next().await.unwrap().is_some() {
        count += 1;
        if count == 100_000 {
            early = peak();
        }
    }
    let [early_mb, late_mb] = [early, peak()].map(|bytes| bytes as f64 / MB as f64);
    println!("peak: {early_mb:.1} MB after 100,000 items, {late_mb:.1} MB after {count}");
    assert_eq!(count, 1_000_000);
    assert!(peak() - early < 4 * MB);
}
