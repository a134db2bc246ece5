//! The generated Rust SDK passes every case, and the bridge every one that needs no models.

use std::path::Path;

use surefoot_conformance::{Settings, Suite};
use surefoot_generator::{Language, Target, generate, load};

use crate::run;

/// Returns how many cases need a feature that the driver lacks.
async fn assert_conforms(driver: &str) -> usize {
    let suite = Suite::built_in();
    let report = run(&suite, driver, &[], &Settings::default()).await;
    println!("{report}");
    let totals = report.totals();
    assert_eq!(totals.passed + totals.unsupported, suite.cases().len());
    totals.unsupported
}

#[tokio::test]
async fn the_rust_sdk_conforms() {
    assert_eq!(assert_conforms(env!("CARGO_BIN_EXE_sdk-driver")).await, 0);
}

#[tokio::test]
async fn the_bridge_conforms() {
    assert_conforms(env!("CARGO_BIN_EXE_bridge-driver")).await;
}

#[test]
fn the_committed_sdk_is_what_the_generator_writes() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).unwrap();
    let loaded = load(&root.join("conformance/openapi.yaml"), &[], &Default::default()).unwrap();
    assert!(loaded.warnings.is_empty());
    let out = root.join("conformance/sdk");
    let target =
        Target { language: Language::Rust, out, runtime: Some(root.to_owned()), bundle: false };
    assert!(
        generate(&loaded.model, &[target]).unwrap().is_current(),
        "run `cargo run -p surefoot-cli -- generate conformance/openapi.yaml --lang rust \
         --out conformance/sdk --runtime .`"
    );
}
