//! Runs the smoke test of each language's payments SDK against `surefoot mock`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::cli::{self, PAYMENTS};
use crate::files;
use crate::languages::Language;
use crate::shell::{Run, command, target_dir};

/// The test must pass against a sound mock, and fail against one with a fault.
pub fn run(language: &dyn Language, runtime: &Path) -> Result<()> {
    let (name, folder) = (language.names()[0], target_dir().join("smoke"));
    let (sdk, overlay) = (folder.join(name), folder.join("overlay.json"));
    let update = json!({ "x-surefoot": { "package": { "smoke_test": true } } });
    let actions = json!([{ "target": "$", "update": update }]);
    files::empty(&sdk)?;
    fs::write(&overlay, json!({ "overlay": "1.0.0", "actions": actions }).to_string())?;
    let mut generate = cli::generate(name, PAYMENTS, &sdk);
    generate.arg("--overlay").arg(overlay).arg("--runtime").arg(runtime).read()?;

    let mut test = language.smoke(&sdk)?;
    let sound = Mock::start(&[])?;
    test.env("SMOKE_BASE_URL", &sound.url).run()?;
    // TypeScript has no types at run time, so there the mock refuses the credential instead.
    let fault = match name {
        "typescript" => "--strict-credentials",
        _ => "--break=reply-schema=balance.get",
    };
    let broken = Mock::start(&[fault])?;
    let ran = test.env("SMOKE_BASE_URL", &broken.url).output()?;
    let said = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
    let noticed = !ran.status.success() && said.contains("balance.get: ");
    ensure!(noticed, "it did not notice `{fault}`:\n{said}");
    Ok(())
}

struct Mock {
    url: String,
    process: Child,
}

impl Mock {
    fn start(arguments: &[&str]) -> Result<Self> {
        let mut mock = command(cli::path());
        mock.args(["mock", PAYMENTS]).args(arguments).stdout(Stdio::piped());
        let mut mock = Self { url: String::new(), process: mock.spawn()? };
        let mut line = String::new();
        BufReader::new(mock.process.stdout.take().context("no output")?).read_line(&mut line)?;
        let info: Value = serde_json::from_str(&line).context("the mock did not start")?;
        mock.url = info["url"].as_str().context("the mock has no URL")?.to_owned();
        Ok(mock)
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
