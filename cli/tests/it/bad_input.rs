//! Bad input is status 2, names its place and remedy, and neither sends nor writes anything.

use crate::support::{Api, Folder, PAYMENT};

#[test]
fn a_call_that_does_not_fit_sends_nothing() {
    let api = Api::new();
    api.folder.write("broken.json", "{\n  \"amount\": 1,\n}");
    api.folder.write("utf16.json", b"\xff\xfe{\0}\0");
    let pay = |options| format!("payments.create --body '{PAYMENT}' {options}");
    let cases = [
        ("payments.creat".into(), "payments.create"),
        ("payments.get".into(), "add `-p id=VALUE`"),
        ("payments.get -p id=..".into(), "`id`"),
        ("payments.get -p id".into(), "`=`"),
        ("payments.list -p limt=3".into(), "`limit`"),
        ("payments.list -p limit=many".into(), "an integer"),
        ("payments.list --body {}".into(), "takes no body"),
        ("payments.list --wait".into(), "not a long-running operation"),
        ("payments.list --checkpoint c".into(), "`--all`"),
        ("payments.list --all --checkpoint broken.json".into(), "broken.json"),
        ("payments.list --idempotency-key k".into(), "not known to honour a key"),
        ("payments.list --deadline 30".into(), "unit"),
        ("payments.create".into(), "add `--body"),
        ("payments.create -p amount=1".into(), "go in `--body`"),
        ("payments.create --body {amount:1}".into(), "line 1 column 2"),
        ("payments.create --body @broken.json".into(), "broken.json is not JSON"),
        ("payments.create --body @utf16.json".into(), "save it as UTF-8"),
        ("payments.create --body @absent.json".into(), "cannot read absent.json"),
        ("files.upload --file file=absent.bin".into(), "cannot read absent.bin"),
        (pay("--file file=broken.json"), "no multipart body"),
        (pay("--all"), "no known paging"),
        (pay("--provoke meteor"), "meteor"),
        (pay("--idempotency-key ''"), "empty"),
        (pay("-H no-colon"), "NAME: VALUE"),
        (pay("-o absent/reply.json"), "cannot write absent/reply.json"),
        (pay("-o ."), "cannot write ."),
        (pay("--journal broken.json"), "broken.json"),
    ];
    for (line, words) in cases {
        assert_eq!(api.call(&line).exits(2).says(words).stdout, "");
    }
    assert_eq!(api.requests(), 0);
    assert_eq!(api.folder.names(), ["api.yaml", "broken.json", "utf16.json"]);
}

#[test]
fn with_json_every_kind_of_bad_input_is_one_object() {
    let folder = Folder::new();
    let lines = [
        "inspect --json",
        "inspect absent.yaml --json",
        "call api.yaml nothing --json",
        "call api.yaml payments.list --base-url nowhere --json",
        "pending --journal absent.db --json",
    ];
    for line in lines {
        let ran = folder.run(line).exits(2);
        let error = ran.json();
        assert_eq!([&error["kind"], &error["outcome"]], ["invalid_input", "not_applied"], "{line}");
        assert!(error["message"].is_string() && ran.stderr.is_empty(), "{ran:?}");
    }
}

#[test]
fn a_mistyped_journal_is_not_taken_for_an_empty_one() {
    let folder = Folder::new();
    folder.run("pending --journal typo.db").exits(2).says("typo.db");
    folder.run("resume api.yaml --journal typo.db").exits(3).says("typo.db");
    assert_eq!(folder.names(), ["api.yaml"]);
}

#[test]
fn a_document_without_a_server_asks_for_a_base_url() {
    let folder = Folder::new();
    folder.write("plain.yaml", include_str!("../fixtures/plain.yaml"));
    folder.run("call plain.yaml addNote -p book=b").exits(2).says("--base-url");
}

#[test]
fn servers_refuse_settings_that_would_rehearse_nothing() {
    let folder = Folder::new();
    let chaos = "chaos --upstream http://127.0.0.1:1";
    folder.run(&format!("{chaos} --lose-reply 10")).exits(2).says("10%");
    folder.run(&format!("{chaos} --cut 60% --reset 0.6")).exits(2).says("add up");
    folder.run("chaos --upstream localhost:80").exits(2).says("such as http://");
    folder.run(r#"sandbox --conditions '{"lag":1}'"#).exits(2).says("`lag`");
    folder.run("sandbox --advertise mars=http://127.0.0.1:1").exits(2).says("mars");
}
