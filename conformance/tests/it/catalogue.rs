//! The built-in cases are complete, and the published schema is current.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use surefoot_conformance::{Suite, case};

fn folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn every_requirement_has_a_case_and_every_case_a_known_requirement() {
    let suite = Suite::built_in();
    let listed: BTreeSet<_> = suite.requirements().iter().map(|known| &known.id).collect();
    let checked: BTreeSet<_> = suite.cases().iter().flat_map(|case| &case.checks).collect();
    let unchecked: Vec<_> = listed.difference(&checked).collect();
    assert!(unchecked.is_empty(), "no case checks {unchecked:?}");
    let unlisted: Vec<_> = checked.difference(&listed).collect();
    assert!(unlisted.is_empty(), "requirements.yaml lacks {unlisted:?}");
}

#[test]
fn the_catalogue_has_every_requirement_that_the_specification_puts_on_a_client() {
    let ranges = [3..=4, 6..=10, 12..=15, 17..=20, 25..=49, 68..=70, 76..=82, 110..=111];
    let suite = Suite::built_in();
    for number in ranges.into_iter().flatten().chain([23, 60, 85, 102, 104, 113]) {
        let id = format!("R{number}");
        assert!(suite.requirements().iter().any(|known| known.id == id), "{id} is missing");
    }
}

#[test]
fn every_case_file_is_built_in() {
    let mut on_disk = Suite::default();
    on_disk.add_folder(&folder().join("cases")).unwrap();
    let names = |suite: &Suite| suite.cases().iter().map(|case| case.name.clone()).collect();
    let (on_disk, built_in): (BTreeSet<_>, BTreeSet<_>) =
        (names(&on_disk), names(&Suite::built_in()));
    assert_eq!(on_disk.difference(&built_in).next(), None, "add its file to src/suite.rs");
}

#[test]
fn the_published_schema_is_current() {
    let path = folder().join("case.schema.json");
    if std::env::var_os("SUREFOOT_UPDATE").is_some() {
        fs::write(&path, format!("{:#}\n", case::schema())).unwrap();
    }
    let published: serde_json::Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    assert!(published == case::schema(), "run this test with SUREFOOT_UPDATE=1");
}
