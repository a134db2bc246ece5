//! The workspace's default members.

use super::conformance::{Driver, Host};
use crate::shell::{Run, cargo, command, target_dir};
use crate::steps::Steps;
use crate::{dist, toolchains, wasm};

/// `core/tests/proxies` is built only there.
const TESTS_PROXIES: bool = cfg!(target_os = "linux");

pub fn run(steps: &mut Steps, slow: bool, drivers: &mut Vec<Driver>) {
    steps.run("rustfmt", || cargo("fmt --all --check").run());
    // These select the same packages, so features resolve alike: macros and C libraries are built
    // once for all of them, and the slow tests are already compiled.
    steps.run("clippy", || cargo("clippy --all-targets -- -D warnings").run());
    let built = steps.run("Rust build", || cargo("test --no-run").run());
    let haproxy = TESTS_PROXIES.then(|| steps.run("HAProxy", toolchains::haproxy)).flatten();
    if built.is_some() {
        steps.run("Rust tests", || cargo("test --no-fail-fast").envs(haproxy.clone()).run());
        drivers.push((Host::Rust, command(target_dir().join("debug/sdk-driver"))));
    }

    if let Some(wasm) = steps.run("wasm32 toolchain", toolchains::Wasm::install) {
        let check = "check -p surefoot --no-default-features --target wasm32-unknown-unknown";
        steps.run("core for wasm32", || wasm.cargo(check).run());
    }

    if slow
        && built.is_some()
        && let Some(mut programs) = steps.run("programs for slow tests", toolchains::third_party)
    {
        steps.run("the surefoot binary", || dist::cli(&dist::folder()?));
        if TESTS_PROXIES {
            programs.extend(haproxy);
            programs.extend(steps.run("nginx", toolchains::nginx));
            steps.run("npm package", wasm::prepare);
        }
        // One at a time, since some measure memory and others compile in one shared folder.
        let tests = "test --tests --no-fail-fast -- --ignored --test-threads 1 --nocapture";
        steps.run("slow Rust tests", || cargo(tests).envs(programs).run());
    }
}
