//! What a stranger would do: install in an empty folder outside the checkout, and run.
//!
//! What is installed from git is the checkout's last commit.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use wiremock::matchers::{method, query_param};
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::support::{Api, Folder, PAYMENT, Ran, builds, cargo, checkout, outside};

fn git_url() -> String {
    format!("file://{}", checkout().display())
}

/// Generates an SDK, and pays once through a binary that is not the tests' own.
fn does_the_main_job(binary: &Path, api: &Api) {
    let run = |arguments: &[&str]| {
        let mut command = Command::new(binary);
        command.args(arguments).current_dir(api.folder.path(""));
        Ran::of(command.env("SUREFOOT_TOKEN", &api.sandbox.info().token)).exits(0)
    };
    run(&["generate", "api.yaml", "--lang", "all", "--out", "sdks"]);
    assert!(api.folder.path("sdks/rust/src/lib.rs").is_file());

    let url = &api.sandbox.info().url;
    let pay = ["call", "api.yaml", "payments.create", "--body", PAYMENT, "--base-url", url];
    let pay = [&pay[..], &["--idempotency-key", "order-17", "--journal", "writes.db"]].concat();
    assert_eq!(run(&pay).json(), run(&pay).json());
    assert_eq!(api.payments(), 1);
}

/// A new project in `app`, with each of `dependencies` given to `cargo add`.
fn program(folder: &Folder, dependencies: &[&str], source: &str) -> Command {
    Ran::of(cargo(&folder.path("")).args(["new", "app", "--vcs", "none"])).exits(0);
    let app = folder.path("app");
    fs::write(app.join("src/main.rs"), source).unwrap();
    // The versions that the checkout has tested.
    fs::copy(checkout().join("Cargo.lock"), app.join("Cargo.lock")).unwrap();
    for words in dependencies {
        Ran::of(cargo(&app).arg("add").args(shlex::split(words).unwrap())).exits(0);
    }
    Ran::of(cargo(&app).arg("build")).exits(0);
    Command::new(builds().join("debug/app"))
}

#[test]
#[ignore = "slow: needs `cargo xtask dist cli`"]
fn the_released_binary_runs_alone() {
    let (api, name) = (Api::new(), format!("surefoot{EXE_SUFFIX}"));
    fs::copy(checkout().join("dist").join(&name), api.folder.path(&name)).unwrap();
    does_the_main_job(&api.folder.path(&name), &api);
}

#[test]
#[ignore = "slow: compiles the command"]
fn the_command_installs_from_git() {
    let api = Api::new();
    let mut install = cargo(&api.folder.path(""));
    install.args(["install", "surefoot-cli", "--locked", "--debug", "--root", ".", "--git"]);
    Ran::of(install.arg(git_url())).exits(0);
    does_the_main_job(&api.folder.path("bin/surefoot"), &api);
}

#[test]
#[ignore = "slow: compiles the runtime"]
fn the_runtime_works_as_a_git_dependency() {
    let api = Api::new();
    let runtime = format!("surefoot --git '{}'", git_url());
    let tokio = "tokio --features macros,rt-multi-thread";
    let mut app = program(&api.folder, &[&runtime, tokio], include_str!("../programs/bare.rs"));
    let info = api.sandbox.info();
    assert_eq!(Ran::of(app.args([&info.regions[0].url, &info.token])).exits(0).stdout, "201\n");
    assert_eq!(api.payments(), 1);
}

#[test]
#[ignore = "slow: compiles every crate from its package"]
fn every_public_crate_builds_from_its_package() {
    let metadata = ["metadata", "--no-deps", "--format-version=1"];
    let metadata = Ran::of(cargo(checkout()).args(metadata)).exits(0).json();
    let packages = metadata["packages"].as_array().unwrap().iter();
    let public = packages.filter(|package| package["publish"].is_null());
    let names = public.filter_map(|package| package["name"].as_str());
    let names: Vec<_> = names.filter(|name| name.starts_with("surefoot")).collect();
    assert!(names.contains(&"surefoot-cli"));

    // Cargo's own verification would reuse the crates of its last run, which have the same version.
    let mut package = cargo(checkout());
    package.args(["package", "--allow-dirty", "--no-verify"]);
    Ran::of(package.args(names.iter().flat_map(|name| ["-p", name]))).exits(0);

    let folder = Folder::new();
    let mut workspace = "[workspace]\nresolver = '3'\nmembers = ['surefoot*']\n".to_owned();
    for name in names {
        let unpacked = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        let mut tar = Command::new("tar");
        tar.arg("-xzmf").arg(builds().join(format!("package/{unpacked}.crate")));
        Ran::of(tar.current_dir(folder.path(""))).exits(0);
        assert!(folder.path(&unpacked).join("LICENSE-MIT").is_file(), "{name} has no licence");
        workspace += &format!("[patch.crates-io.{name}]\npath = '{unpacked}'\n");
    }
    folder.write("Cargo.toml", workspace);
    fs::copy(checkout().join("Cargo.lock"), folder.path("Cargo.lock")).unwrap();
    Ran::of(cargo(&folder.path("")).arg("check")).exits(0);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: compiles Svix's SDK and its bundled runtime"]
async fn a_teams_bundled_crate_keeps_its_own_code_and_works_alone() {
    let (folder, document) = (Folder::new(), outside("SUREFOOT_CORPUS").join("svix.json"));
    let generate = || {
        let mut generate = folder.command("generate --lang rust --out sdk --bundle --runtime");
        generate.arg(checkout()).arg(&document);
        for overlay in ["svix.yaml", "svix-tenant.yaml"] {
            generate.arg("--overlay").arg(checkout().join("examples/overlays").join(overlay));
        }
        Ran::of(&mut generate).exits(0).stdout
    };
    let read = |name: &str| fs::read_to_string(folder.path(name)).unwrap();
    generate();
    folder.write("sdk/src/custom.rs", include_str!("../programs/svix_custom.rs"));
    let printed = generate();

    let reference = read("sdk/REFERENCE.md").replace('\n', " ");
    let document: Value = serde_json::from_slice(&fs::read(&document).unwrap()).unwrap();
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let is_listed = reference.contains(&format!("`{} {path}`", method.to_uppercase()));
            assert_eq!(is_listed, operation["x-internal"] != true, "{method} {path}");
        }
    }

    let source = include_str!("../programs/svix.rs");
    let commands = printed.lines().filter_map(|line| line.trim().strip_prefix("cargo add "));
    let mut app = program(&folder, &commands.collect::<Vec<_>>(), source);
    assert!(!(read("app/Cargo.lock") + source).to_lowercase().contains("surefoot"));

    let server = svix().await;
    app.env("SVIX_AUTH_TOKEN", "t0ken").env("SVIX_SERVER_URL", server.uri());
    assert_eq!(Ran::of(&mut app).exits(0).stdout, "FIRST Some(7) [\"a\", \"b\"]\n");
    let write = &server.received_requests().await.unwrap()[0];
    assert_eq!(write.body_json::<Value>().unwrap(), json!({ "name": "first", "costCentre": 7 }));
    assert_eq!(write.headers["authorization"], "Bearer t0ken");
    assert!(write.headers["idempotency-key"].len() >= 32);
    assert!(write.headers["user-agent"].as_bytes().starts_with(b"svix/"));

    // As docs/publishing.md says, the SDK and its runtime go to a registry together.
    folder.write("sdk/Cargo.toml", read("sdk/Cargo.toml") + "\n[workspace]\n");
    generate();
    let package = ["package", "--workspace", "--no-verify"];
    Ran::of(cargo(&folder.path("sdk")).args(package)).exits(0).says("Packaging svix-runtime v");
}

/// Creates an application, and lists two pages of them.
async fn svix() -> MockServer {
    let application = |name| {
        let time = "2026-01-02T03:04:05Z";
        json!({
            "id": "app_1", "name": name, "costCentre": 7, "metadata": {},
            "createdAt": time, "updatedAt": time,
        })
    };
    let page = |name, iterator, done| {
        let page = json!({ "data": [application(name)], "iterator": iterator, "done": done });
        ResponseTemplate::new(200).set_body_json(page)
    };
    let made = ResponseTemplate::new(201).set_body_json(application("first"));
    let server = MockServer::start().await;
    for mock in [
        Mock::given(method("POST")).respond_with(made),
        Mock::given(query_param("iterator", "next")).respond_with(page("b", "end", true)),
        Mock::given(method("GET")).respond_with(page("a", "next", false)),
    ] {
        mock.expect(1).mount(&server).await;
    }
    server
}
