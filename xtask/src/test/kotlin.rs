//! The Kotlin runtime, and SDKs generated for it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::conformance::{Driver, Host};
use crate::kotlin::{self, Kotlin, SHORT_RUN, folder, property, samples};
use crate::shell::{Run, command, root};
use crate::steps::Steps;

const SOURCES: &str = "benches/kotlin/src bindings/kotlin/src bindings/kotlin/tests/src \
    conformance/drivers/kotlin examples/kotlin/src";

/// The first is built from its own `pom.xml`, and the others with the tests.
const SDKS: [(&str, &str); 5] = [
    ("examples/payments/openapi.yaml", "payments"),
    ("conformance/openapi.yaml", "conformance"),
    ("generator/tests/fixtures/operations.yaml", "operations"),
    ("generator/tests/rust/shapes.yaml", "shapes"),
    ("bindings/kotlin/tests/awkward.yaml", "awkward"),
];

pub fn run(steps: &mut Steps, slow: bool, drivers: &mut Vec<Driver>) {
    let Some(kotlin) = steps.run("Kotlin tools", Kotlin::install) else { return };
    let Some(prebuilt) = steps.run("Kotlin glue", kotlin::stage_for_tests) else { return };
    let Some((binary, sdks)) = steps.run("Kotlin SDKs", generate) else { return };
    steps.run("ktlint", || {
        let own = SOURCES.split_whitespace().map(|path| root().join(path));
        kotlin.lint(&own.chain(sdks.iter().map(|sdk| sdk.join("src"))).collect::<Vec<_>>())
    });

    let tests = |groups: &str| {
        let modules = [sdks[0].clone(), root().join("bindings/kotlin/tests")];
        kotlin::empty(&folder().join("tests"))?;
        let mut maven = kotlin.with_runtime(&prebuilt, &modules)?;
        maven
            .arg(property("surefoot.binary", &binary))
            .arg(property("surefoot.maven", &kotlin.maven));
        let scratch = tempfile::tempdir()?;
        maven.arg(property("surefoot.scratch", scratch.path())).args([groups, "package"]).run()
    };
    let built = steps.run("Kotlin build and tests", || {
        tests("-DexcludedGroups=slow").and_then(|()| driver(&kotlin))
    });
    drivers.extend(built.map(|driver| (Host::Kotlin, driver)));
    if slow {
        steps.run("slow Kotlin tests", || {
            kotlin::dist(&root().join("dist"))?;
            tests("-Dgroups=slow")
        });
    }
}

fn generate() -> Result<(PathBuf, Vec<PathBuf>)> {
    let (binary, out) = (kotlin::binary()?, folder().join("samples"));
    kotlin::empty(&out)?;
    samples::of_manual(&out)?;
    let crowded = folder().join("crowded.json");
    fs::write(&crowded, crowded_document().to_string())?;
    let documents = SDKS.map(|(document, package)| (root().join(document), package));
    let sdks = documents.into_iter().chain([(crowded, "crowded")]).map(|(document, package)| {
        let sdk = kotlin::generate(&binary, &document, package)?;
        samples::of_sdk(&sdk, &out).map(|()| sdk)
    });
    let sdks = sdks.collect::<Result<_>>()?;
    Ok((binary, sdks))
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
fn driver(kotlin: &Kotlin) -> Result<Command> {
    let built = folder().join("tests");
    let classpath = kotlin::classpath(&built.join("test-classes"), &built.join("classpath"))?;
    let mut java = command(&kotlin.java);
    java.args(SHORT_RUN).args(["-classpath", &classpath, "driver.MainKt"]);
    Ok(java)
}
