//! Prism, which refuses any request that does not fit the document.

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpStream;
use std::process::{Command, Stdio};

use super::{Sdk, free_port, outside};
use crate::support::{Process, Ran, wait_until};

/// Sends the example of every operation in the SDK's own reference, and `more`. Then sends an empty
/// object to `strict_path`, which Prism must refuse.
fn validate(name: &'static str, document: &str, more: &[&str], strict_path: &str) {
    let sdk = Sdk::generate(name, document, None);
    let reference = fs::read_to_string(sdk.folder.join("REFERENCE.md")).unwrap();
    let examples =
        reference.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let examples: Vec<_> = examples.collect();
    // Prism answers every page with the same items, so a listing has no end.
    let calls = examples.iter().chain(more).map(|call| call.replace("while let", "if let"));
    let calls: String = calls.map(|call| format!("attempt! {{\n{call}}}\n")).collect();
    let source =
        include_str!("../../programs/examples.rs").replace("// The calls go here.", &calls);
    let mut program = sdk.program(&format!("{source}\nuse {name} as sdk;\n"));

    let port = free_port();
    let mut prism = Command::new(outside("SUREFOOT_PRISM"));
    prism.args([
        "mock",
        "--host",
        "127.0.0.1",
        "--port",
        &port.to_string(),
        "--multiprocess=false",
    ]);
    prism.arg(outside("SUREFOOT_CORPUS").join(document)).env("SCARF_ANALYTICS", "false");
    let _prism = Process(prism.stdout(Stdio::null()).spawn().unwrap());
    wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());

    program.args([&format!("http://127.0.0.1:{port}"), strict_path]).current_dir(&sdk.folder);
    let ran = Ran::of(&mut program).exits(0);
    let mut attempts = ran.lines();
    let control = attempts.pop().unwrap();
    assert!(control["status"] == 400 || control["status"] == 422, "{control}");
    let refused: Vec<_> = attempts
        .iter()
        .filter(|attempt| !matches!(attempt["status"].as_u64(), Some(200..300)))
        .collect();
    assert!(refused.is_empty(), "{refused:#?}\n{}", ran.stderr);
    let operations: BTreeSet<_> = attempts.iter().map(|each| each["operation"].as_str()).collect();
    assert_eq!(
        (operations.len(), attempts.len()),
        (examples.len(), examples.len() + more.len()),
        "{}",
        ran.stderr
    );
    println!(
        "{document}: {} requests to {} operations passed\n{}",
        attempts.len(),
        operations.len(),
        ran.stderr
    );
}

#[test]
#[ignore = "slow: compiles an SDK and runs Prism"]
fn prism_accepts_every_museum_operation() {
    let with_a_query = r#"client.special_events().list()
        .start_date(sdk::Date::from_text("2024-02-01"))
        .end_date(sdk::Date::from_text("2024-02-29"))
        .page(2)
        .limit(5)
        .await?;"#;
    validate("museum", "museum.yaml", &[with_a_query], "/tickets");
}

#[test]
#[ignore = "slow: compiles an SDK and runs Prism"]
fn prism_accepts_every_adyen_operation() {
    validate("adyen", "adyen-checkout.json", &[], "/payments");
}
