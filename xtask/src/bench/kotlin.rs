//! The Kotlin SDK beside OkHttp with kotlinx.serialization.

use anyhow::Result;

use super::Section;
use crate::kotlin::{self, Kotlin};
use crate::shell::{Run, command, root};

pub fn compare(server: &str) -> Result<Section> {
    let (kotlin, bench) = (Kotlin::install()?, root().join("benches/kotlin"));
    let document = root().join("examples/payments/openapi.yaml");
    let sdk = kotlin::generate(&kotlin::binary()?, &document, "payments")?;
    let mut maven = kotlin.with_runtime(&kotlin::stage_for_release()?, &[sdk, bench.clone()])?;
    maven.args(["--quiet", "install"]).run()?;
    let classpath = kotlin.classpath(&bench)?;
    Section::read(command(&kotlin.java).args(["-classpath", &classpath, "BenchKt", server]))
}
