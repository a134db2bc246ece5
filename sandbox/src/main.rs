//! The sandbox as a process of its own, for tests that do not need the whole `surefoot` command.

use std::process::ExitCode;

use surefoot_sandbox::{Sandbox, Settings};

const USAGE: &str =
    r#"usage: surefoot-sandbox ['{"port": 8400, "data": "FILE", "conditions": {}}']"#;

fn main() -> ExitCode {
    let Err(error) = serve();
    eprintln!("error: {error}");
    ExitCode::from(2)
}

fn serve() -> Result<std::convert::Infallible, Box<dyn std::error::Error>> {
    let settings = match std::env::args_os().skip(1).collect::<Vec<_>>().as_slice() {
        [] => Settings::default(),
        [json] => serde_json::from_slice(json.as_encoded_bytes())
            .map_err(|error| format!("cannot read the settings: {error}\n{USAGE}"))?,
        _ => return Err(format!("give the settings as one argument\n{USAGE}").into()),
    };
    let sandbox = Sandbox::start(settings)?;
    println!("{}", serde_json::to_string(sandbox.info())?);
    loop {
        std::thread::park();
    }
}
