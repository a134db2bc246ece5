mod across;
mod faults;
mod judging;
mod misbehaviour;
mod suite;

use surefoot_conformance::{DriverCommand, Report, Settings, Suite};

const FAULTY: &str = env!("CARGO_BIN_EXE_faulty-driver");

async fn run(suite: &Suite, program: &str, arguments: &[&str], settings: &Settings) -> Report {
    let command = DriverCommand::new(program, arguments);
    surefoot_conformance::run(suite, &command, settings, |_| {}).await.unwrap()
}
