//! `surefoot audit`, against the sandbox, the mock and a small shop whose faults each test chooses.

mod guards;
mod mends;
mod mock;
mod reports;
mod sandbox;
mod shop;
mod verdicts;

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::Value;

use crate::support::Ran;

/// The report that `--json` prints.
pub struct Audited {
    pub status: Option<i32>,
    pub report: Value,
}

impl Audited {
    #[track_caller]
    pub fn by(command: &mut Command) -> Self {
        let ran = Ran::of(command.arg("--json"));
        let report = ran.json();
        assert!(report["findings"].is_array(), "{ran:#?}");
        Self { status: ran.status, report }
    }

    pub fn findings(&self) -> &[Value] {
        self.report["findings"].as_array().unwrap()
    }

    /// The checks with this verdict, on any operation.
    pub fn checks(&self, verdict: &str) -> BTreeSet<&str> {
        let findings = self.findings().iter().filter(|finding| finding["verdict"] == verdict);
        findings.map(|finding| finding["check"].as_str().unwrap()).collect()
    }

    /// The findings without their exchanges, for a failed assertion.
    pub fn summary(&self) -> String {
        let line = |one: &Value| {
            format!(
                "{} {} {}: {}\n",
                one["operation"], one["check"], one["verdict"], one["evidence"]
            )
        };
        self.findings().iter().map(line).collect::<String>()
            + &self.report["incomplete"].to_string()
    }

    /// The finding has this verdict, and its evidence these words.
    #[track_caller]
    pub fn finds(&self, operation: &str, check: &str, verdict: &str, words: &str) -> &Value {
        let is_it = |one: &&Value| one["operation"] == operation && one["check"] == check;
        let found = self.findings().iter().find(is_it).filter(|one| {
            one["verdict"] == verdict && one["evidence"].as_str().unwrap().contains(words)
        });
        found.unwrap_or_else(|| {
            panic!("{operation} {check} is not {verdict} with {words:?}:\n{}", self.summary())
        })
    }

    /// Exactly these checks are broken, and the exit status says so.
    #[track_caller]
    pub fn breaks(self, checks: &[&str]) -> Self {
        let expected =
            (BTreeSet::from_iter(checks.iter().copied()), Some(i32::from(!checks.is_empty())));
        assert_eq!((self.checks("broken"), self.status), expected, "{}", self.summary());
        self
    }

    /// The suggested lines as an overlay, with the comments taken up. `None` if there are none.
    pub fn overlay(&self) -> Option<String> {
        let mends: Vec<_> =
            self.findings().iter().map(|one| one["overlay"].as_array().unwrap()).collect();
        let firsts = mends.iter().enumerate().filter(|(at, mend)| !mends[..*at].contains(mend));
        let lines = firsts.flat_map(|(_, mend)| mend.iter()).map(|line| line.as_str().unwrap());
        let actions: String =
            lines.map(|line| format!("  {}\n", line.strip_prefix("# ").unwrap_or(line))).collect();
        let head = "overlay: 1.1.0\ninfo: { title: Mends, version: 1.0.0 }\nactions:\n";
        (!actions.is_empty()).then(|| head.to_owned() + &actions)
    }

    pub fn made(&self, field: &str) -> Vec<&str> {
        self.report["made"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|made| made[field].as_str())
            .collect()
    }
}

/// A new token for one of the sandbox's or the mock's clients. `info` is its first line.
fn token_for(info: &Value, client: &str) -> String {
    let url = info["token_url"].as_str().unwrap().strip_prefix("http://").unwrap();
    let (address, path) = url.split_once('/').unwrap();
    let secret = info["clients"][client]["secrets"][0].as_str().unwrap();
    let form = format!("grant_type=client_credentials&client_id={client}&client_secret={secret}");
    let mut socket = TcpStream::connect(address).unwrap();
    let head = format!("Host: {address}\r\nConnection: close\r\nContent-Length: {}", form.len());
    let kind = "Content-Type: application/x-www-form-urlencoded";
    write!(socket, "POST /{path} HTTP/1.1\r\n{head}\r\n{kind}\r\n\r\n{form}").unwrap();
    let mut reply = String::new();
    socket.read_to_string(&mut reply).unwrap();
    let body: Value = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
    body["access_token"].as_str().unwrap().to_owned()
}

/// Gives a command a credential for test mode, a second of the same caller, and another caller's.
fn sign(command: &mut Command, info: &Value) {
    command.env("SUREFOOT_TOKEN", token_for(info, "merchant-test")).arg("--test-credential");
    command.env("SUREFOOT_SECOND_TOKEN", token_for(info, "merchant-test"));
    command.env("SUREFOOT_OTHER_TOKEN", token_for(info, "other"));
}
