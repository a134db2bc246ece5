//! Compiles a generated Kotlin SDK with its manual, and passes its document's examples through it.

use std::fs::{self, File};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use wait4::Wait4;

use crate::kotlin::{self, Kotlin, SHORT_RUN, samples};
use crate::shell::{Run, command};

static HAS_RUNTIME: AtomicBool = AtomicBool::new(false);

/// The cells for its examples and for the cost of compiling it.
pub fn compile(sdk: &Path, has_examples: bool, lint: bool) -> Result<String> {
    let kotlin = Kotlin::install()?;
    if !HAS_RUNTIME.load(Ordering::Relaxed) {
        kotlin
            .with_runtime(&kotlin::stage_for_tests()?, &[])?
            .args(["--quiet", "install"])
            .run()?;
        HAS_RUNTIME.store(true, Ordering::Relaxed);
    }
    let sources = sdk.join("src/main/kotlin");
    if lint {
        let packages = fs::read_dir(&sources)?.flatten().map(|entry| entry.path());
        kotlin.lint(&packages.filter(|path| path.is_dir()).collect::<Vec<_>>())?;
    }
    samples::of_sdk(sdk, &sources)?;

    let log = sdk.join("compile.log");
    let build = kotlin.maven(sdk).arg("compile").stdout(File::create(&log)?).spawn()?.wait4()?;
    let printed = fs::read_to_string(&log)?;
    let has_warned = printed.lines().any(|line| line.contains("[WARNING]") && line.contains(".kt"));
    ensure!(
        build.status.success() && !has_warned,
        "it does not compile cleanly; see {}",
        log.display()
    );
    let seconds = (build.rusage.utime + build.rusage.stime).as_secs_f64();

    let examples = if has_examples {
        let mut java = command(&kotlin.java);
        java.args(SHORT_RUN).args(["-classpath", &kotlin.classpath(sdk)?, "Examples"]);
        super::rust::tally(sdk, &java.read()?)?
    } else {
        "none".into()
    };
    Ok(format!("{examples} | {seconds:.0} s"))
}
