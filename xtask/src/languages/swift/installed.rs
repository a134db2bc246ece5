//! Slow tests: what `dist` makes, used in an empty folder as its users would use it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::servers::{self, Sandbox};
use super::{Toolchain, generate, package};
use crate::cli::PAYMENTS;
use crate::dist;
use crate::files::{mirror, put};
use crate::shell::{Run, root};
use crate::steps::Steps;

const PUBLISHED: &str = "bindings/swift/Tests/Published";

pub fn run(steps: &mut Steps, swift: &Toolchain) {
    let dist = || Ok(dist::for_host(&["swift"])?.join(package::NAME));
    let Some(runtime) = steps.run("the Swift package", dist) else { return };
    steps.run("the Swift example, installed", || example(&swift.outside(), &runtime));
    steps.run("two bundled Swift SDKs", || published(&swift.outside()));
}

fn example(swift: &Toolchain, runtime: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [copy, sdk, program] = ["surefoot-swift", "payments", "pay"].map(|n| folder.path().join(n));
    mirror(runtime, &copy)?;
    generate(PAYMENTS, &copy, &sdk).read()?;
    mirror(&root().join("examples/swift"), &program)?;

    let sandbox = Sandbox::start()?;
    let mut pay = swift.command(&program, "run --quiet pay");
    let printed = pay.args(sandbox.arguments()).read()?;
    for line in ["paid 2500 usd as ", "declined: notApplied", " for order-1", ",2500,usd,"] {
        ensure!(printed.contains(line), "the example did not print {line:?}:\n{printed}");
    }
    Ok(())
}

/// Svix's SDK and the payments SDK, each bundled, in one program that knows of nothing else.
fn published(swift: &Toolchain) -> Result<()> {
    let corpus = env::var_os("SUREFOOT_CORPUS").map(PathBuf::from);
    let corpus = corpus.context("set SUREFOOT_CORPUS to a folder that holds svix.json")?;
    let folder = tempfile::tempdir()?;
    let [svix, payments, program] = ["svix", "payments", "program"].map(|n| folder.path().join(n));
    let generate_svix = || {
        let mut generate = generate(corpus.join("svix.json"), root(), &svix);
        generate.args(["--bundle", "--overlay", "examples/overlays/svix.yaml"]);
        generate.args(["--overlay", "examples/overlays/svix-tenant.yaml"]);
        generate
    };
    generate_svix().read()?;
    let helper = svix.join("Sources/Svix/Custom/Helpers.swift");
    mirror(&root().join(PUBLISHED).join("Helpers.swift"), &helper)?;
    generate_svix().read()?;
    generate_svix().arg("--check").read()?;
    let reference = fs::read_to_string(svix.join("REFERENCE.md"))?;
    ensure!(reference.contains("/api/v1/app`"), "a public operation is missing");
    ensure!(!reference.contains("/api/v1/auth/whoami"), "an internal operation was published");
    generate(PAYMENTS, root(), &payments).arg("--bundle").read()?;

    for (name, place) in [("Package.swift", "Package.swift"), ("main.swift", "Sources/main.swift")]
    {
        let text = fs::read_to_string(root().join(PUBLISHED).join(name))?;
        ensure!(!text.to_lowercase().contains("surefoot"), "{name} names the runtime");
        put(&program.join(place), text)?;
    }
    call(swift, &program)
}

fn call(swift: &Toolchain, program: &Path) -> Result<()> {
    let application = |name: &str| {
        let at = "2030-01-31T09:30:00Z";
        json!({ "id": "app_1", "name": name, "metadata": {}, "createdAt": at, "updatedAt": at })
    };
    let page = |name, next: Option<&str>| {
        Some(json!({ "data": [application(name)], "iterator": next, "done": next.is_none() }))
    };
    let replies = vec![None, Some(application("made")), page("one", Some("i2")), page("two", None)];
    let ((url, requests), sandbox) = (servers::scripted(replies)?, Sandbox::start()?);
    let mut run = swift.command(program, "run --quiet program");
    run.args(sandbox.arguments()).env("SVIX_AUTH_TOKEN", "testsk").env("SVIX_SERVER_URL", url);

    let printed = run.read()?;
    let expected = "svix retries\nMADE\npaid 2500\n[\"one\", \"two\"]";
    ensure!(printed == expected, "the program printed:\n{printed}");
    let seen: Vec<_> = requests.try_iter().collect();
    let [lost, retry, _, last] = seen.as_slice() else { bail!("the server saw {seen:#?}") };
    let key = lost.lines().find(|line| line.starts_with("idempotency-key: "));
    ensure!(key.is_some_and(|key| retry.contains(key)), "the key was not kept: {seen:#?}");
    for part in ["authorization: bearer testsk", "user-agent: svix/", "\"costCentre\":7"] {
        ensure!(retry.contains(part), "{part:?} is not in {retry}");
    }
    ensure!(last.contains("iterator=i2"), "the listing did not go on: {last}");
    Ok(())
}
