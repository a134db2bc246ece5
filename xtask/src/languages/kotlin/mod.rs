//! The Kotlin runtime, its jar, and SDKs generated for it.

mod glue;
mod samples;
mod tools;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use self::tools::{SHORT_RUN, folder, property, stage_for_release, stage_for_tests};
pub use self::tools::{Tools, repository};
use super::{Driver, Language};
use crate::bench::Section;
use crate::cli::{self, PAYMENTS};
use crate::corpus::Sdk;
use crate::dist::{self, JAR, Kit};
use crate::platform::Platform;
use crate::shell::{Run, command, root};
use crate::steps::Steps;
use crate::{ffi, files, release, toolchains};

const GRADLE: &str = "gradle=9.3.1";

const SOURCES: &str = "benches/kotlin/src bindings/kotlin/src bindings/kotlin/tests/src \
    conformance/drivers/kotlin examples/kotlin";

/// The first is built from its own `pom.xml`, and the others with the tests.
const SDKS: [(&str, &str); 6] = [
    (PAYMENTS, "payments"),
    ("conformance/openapi.yaml", "conformance"),
    ("generator/tests/fixtures/ledger.yaml", "ledger"),
    ("generator/tests/fixtures/operations.yaml", "operations"),
    ("generator/tests/rust/shapes.yaml", "shapes"),
    ("bindings/kotlin/tests/awkward.yaml", "awkward"),
];

pub struct Kotlin;

impl Language for Kotlin {
    fn names(&self) -> &'static [&'static str] {
        &["kotlin", "jar"]
    }

    fn hosts(&self) -> &'static [&'static str] {
        &["Kotlin", "Kotlin over OkHttp"]
    }

    fn test(&self, steps: &mut Steps, slow: bool) -> Option<Vec<Driver>> {
        ffi::check(steps);
        let kotlin = steps.run("Kotlin tools", Tools::install)?;
        let prebuilt = steps.run("Kotlin glue", stage_for_tests)?;
        let sdks = steps.run("Kotlin SDKs", generate_for_tests)?;
        steps.run("ktlint", || {
            let own = SOURCES.split_whitespace().map(|path| root().join(path));
            kotlin.lint(&own.chain(sdks.iter().map(|sdk| sdk.join("src"))).collect::<Vec<_>>())
        });

        let tests = |arguments: &[String]| {
            let modules = [sdks[0].clone(), root().join("bindings/kotlin/tests")];
            files::empty(&folder().join("tests"))?;
            let mut maven = kotlin.with_runtime(&prebuilt, &modules)?;
            maven
                .arg(property("surefoot.binary", &cli::path()))
                .arg(property("surefoot.maven", &kotlin.maven));
            let scratch = tempfile::tempdir()?;
            maven
                .arg(property("surefoot.scratch", scratch.path()))
                .args(arguments)
                .arg("package")
                .run()
        };
        let built = steps.run("Kotlin build and tests", || {
            tests(&["-DexcludedGroups=slow".into()])?;
            let mut drivers = vec![driver(&kotlin, &[])?];
            drivers.extend(slow.then(|| driver(&kotlin, &["okhttp"])).transpose()?);
            Ok(drivers)
        });
        if slow {
            steps.run("slow Kotlin tests", || {
                let gradle = toolchains::conda("gradle", &[GRADLE])?.join("gradle");
                let jar = property("surefoot.jar", &dist::for_host(&["kotlin"])?.join(JAR));
                tests(&["-Dgroups=slow".into(), property("surefoot.gradle", &gradle), jar])
            });
        }
        built
    }

    /// The jar. It keeps the libraries of other platforms that the kit's jar has.
    fn dist(&self, kit: &Kit) -> Result<()> {
        let (kotlin, jar) = (Tools::install()?, kit.folder.join(JAR));
        let prebuilt = stage_for_release(&kit.platforms, |resources| match jar.exists() {
            true => kotlin.extract_libraries(&jar, resources),
            false => Ok(()),
        })?;
        kotlin.with_runtime(&prebuilt, &[])?.args(["--quiet", "package"]).run()?;
        release::ensure_anonymous(&folder().join("runtime/classes"))?;
        let glue = kit.folder.join("source/bindings/kotlin/prebuilt/kotlin");
        files::mirror(&prebuilt.join("kotlin"), &glue)?;
        files::mirror(&folder().join("runtime").join(JAR), &jar)
    }

    /// Beside OkHttp with kotlinx.serialization.
    fn bench(&self, server: &str, _: Option<&Path>) -> Result<Section> {
        let (kotlin, bench) = (Tools::install()?, root().join("benches/kotlin"));
        cli::build()?;
        let modules = [generate(PAYMENTS.as_ref(), "payments")?, bench.clone()];
        let prebuilt = stage_for_release(&[Platform::host()?], |_| Ok(()))?;
        kotlin.with_runtime(&prebuilt, &modules)?.args(["--quiet", "install"]).run()?;
        let classpath = kotlin.classpath(&bench)?;
        Section::read(command(&kotlin.java).args(["-classpath", &classpath, "BenchKt", server]))
    }

    fn prepare_corpus(&self) -> Result<PathBuf> {
        Tools::install()?
            .with_runtime(&stage_for_tests()?, &[])?
            .args(["--quiet", "install"])
            .run()?;
        Ok(root().to_owned())
    }

    fn smoke(&self, sdk: &Path) -> Result<Command> {
        let kotlin = Tools::install()?;
        kotlin.lint(&[sdk.join("src/test")])?;
        let mut maven = kotlin.maven(sdk);
        maven.args(["test", "-Dtest=SmokeIT"]);
        Ok(maven)
    }

    fn corpus(&self, sdk: &Sdk) -> Result<String> {
        let (kotlin, sources) = (Tools::install()?, sdk.folder.join("src/main/kotlin"));
        if sdk.lint {
            let packages = fs::read_dir(&sources)?.flatten().map(|entry| entry.path());
            kotlin.lint(&packages.filter(|path| path.is_dir()).collect::<Vec<_>>())?;
        }
        samples::of_sdk(&sdk.folder, &sources)?;

        let log = sdk.folder.join("compile.log");
        let unclean = format!("it does not compile cleanly; see {}", log.display());
        let cost = kotlin.maven(&sdk.folder).arg("compile").stdout(File::create(&log)?).measure();
        let seconds = cost.context(unclean.clone())?.cpu_seconds;
        let is_warning = |line: &str| line.contains("[WARNING]") && line.contains(".kt");
        ensure!(!fs::read_to_string(&log)?.lines().any(is_warning), unclean);

        let examples = sdk.tally(|| {
            let classpath = kotlin.classpath(&sdk.folder)?;
            command(&kotlin.java)
                .args(SHORT_RUN)
                .args(["-classpath", &classpath, "Examples"])
                .read()
        })?;
        Ok(format!("{examples} | {seconds:.0} s"))
    }
}

/// Generates an SDK, and returns its folder.
fn generate(document: &Path, package: &str) -> Result<PathBuf> {
    let out = folder().join("sdks").join(package);
    files::empty(&out)?;
    cli::generate("kotlin", document, &out).args(["--package", package]).read()?;
    Ok(out)
}

fn generate_for_tests() -> Result<Vec<PathBuf>> {
    cli::build()?;
    let out = folder().join("samples");
    files::empty(&out)?;
    samples::of_manual(&out)?;
    let crowded = folder().join("crowded.json");
    fs::write(&crowded, crowded_document().to_string())?;
    let documents = SDKS.map(|(document, package)| (root().join(document), package));
    let sdks = documents.into_iter().chain([(crowded, "crowded")]).map(|(document, package)| {
        let sdk = generate(&document, package)?;
        samples::of_sdk(&sdk, &out).map(|()| sdk)
    });
    sdks.collect()
}

/// An API that passes the JVM's limits on arguments, on a method's code and on a constant.
fn crowded_document() -> Value {
    let number = json!({ "type": "integer" });
    let fields: Map<_, _> = (0..300).map(|n| (format!("f{n}"), number.clone())).collect();
    let required: Vec<_> = fields.keys().take(100).collect();
    let parameters =
        (0..260).map(|n| json!({ "name": format!("p{n}"), "in": "query", "schema": number }));
    let members: Vec<_> = (0..5000).map(|n| format!("m{n}")).collect();
    let wide = json!({ "application/json": { "schema": { "$ref": "#/components/schemas/Wide" } } });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Crowded", "version": "1.0.0" },
        "paths": { "/wide": { "put": {
            "x-surefoot": { "name": "wide.set" },
            "parameters": parameters.collect::<Vec<_>>(),
            "requestBody": { "required": true, "content": wide },
            "responses": { "200": { "description": "The same.", "content": wide } },
        } } },
        "components": {
            "securitySchemes": { "key": { "type": "apiKey", "in": "query", "name": "k".repeat(70_000) } },
            "schemas": {
                "Wide": { "type": "object", "required": required, "properties": fields },
                "Many": { "type": "string", "enum": members },
            },
        },
    })
}

/// The command that starts the conformance driver, once the tests have been built.
fn driver(kotlin: &Tools, arguments: &[&str]) -> Result<Driver> {
    let built = folder().join("tests");
    let classpath = tools::classpath(&built.join("test-classes"), &built.join("classpath"))?;
    let mut java = command(&kotlin.java);
    java.args(SHORT_RUN).args(["-classpath", &classpath, "driver.MainKt"]).args(arguments);
    Ok(java.into())
}
