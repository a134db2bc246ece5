//! What a release rests on beside the code: the workflow, and the dependencies' terms.

use crate::shell::{Run, command};
use crate::steps::Steps;
use crate::toolchains;

pub fn run(steps: &mut Steps) {
    let Some(bin) = steps.run("release tools", toolchains::release_tools) else {
        return;
    };
    steps.run("actionlint", || {
        let shellcheck = bin.join("shellcheck");
        command(&shellcheck).arg(".ci/run").run()?;
        let mut actionlint = command(bin.join("actionlint"));
        actionlint.arg("-shellcheck").arg(shellcheck).arg(".github/workflows/release.yml").run()
    });
    steps.run("cargo deny", || {
        let check = ["--locked", "--workspace", "check", "licenses", "bans", "sources"];
        command(bin.join("cargo-deny")).args(check).run()
    });
}
