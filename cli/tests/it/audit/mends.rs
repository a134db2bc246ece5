//! Each overlay line that the audit suggests makes its finding go away. `mock.rs` has more.

use serde_json::{Value, json};

use super::Audited;
use super::shop::{Shop, header, is, reply};
use super::verdicts::forgetful;
use crate::support::Ran;

const WRITE: &str = "--writes orders.create --only settings";

#[track_caller]
fn assert_mended(shop: &Shop, line: &str, checks: &[&str]) -> Audited {
    let audit =
        |line: &str| Audited::by(shop.command(line).env("SUREFOOT_SECOND_TOKEN", "second-secret"));
    let before = audit(line).breaks(checks);
    shop.folder.write("mends.yaml", before.overlay().expect("a mend is suggested"));
    audit(&format!("{line} --overlay mends.yaml")).breaks(&[]);
    let inspected = shop.folder.run("inspect api.yaml --overlay mends.yaml").exits(0);
    assert!(!inspected.stderr.contains("mends.yaml"), "{inspected:#?}");
    before
}

/// The check's mend is only a comment, since no probe can show that it is safe.
#[track_caller]
fn assert_left_to_the_user(audited: &Audited, operation: &str, check: &str) {
    let lines = audited.finds(operation, check, "broken", "")["overlay"].as_array().unwrap();
    assert!(lines.iter().all(|line| line.as_str().unwrap().starts_with('#')), "{lines:?}");
}

fn with_root(shop: Shop, settings: &str) -> Shop {
    shop.declaring("paths:", &format!("x-surefoot: {settings}\npaths:"))
}

#[test]
fn a_key_that_is_ignored_is_undeclared_by_the_overlay_in_the_text_report() {
    let shop = Shop::new(|books, request| {
        is(request, "POST /orders").then(|| reply(201, books.add(request)))
    })
    .declaring("name: orders.create", "name: orders.create\n        retry: keyed");
    let report = Ran::of(&mut shop.command(WRITE)).exits(1).stdout;
    let overlay = report.split("\n\n").find(|part| part.starts_with("overlay:")).unwrap();
    shop.folder.write("mends.yaml", overlay);
    shop.audit(&format!("{WRITE} --overlay mends.yaml")).breaks(&[]).finds(
        "orders.create",
        "replay",
        "not_checked",
        "--try-key",
    );
}

#[test]
fn a_key_that_is_lost_with_its_object() {
    assert_mended(&forgetful(), &format!("{WRITE} --writes orders.delete"), &["late-replay"]);
}

#[test]
fn two_faults_of_one_key_are_mended_together() {
    let shop = Shop::new(|books, request| {
        let is_second = header(request, "authorization") == Some("Bearer second-secret");
        is_second.then(|| reply(201, books.add(request)))
    });
    let shop = shop.declaring("Idempotency-Key }", "Idempotency-Key, replay_marker: Replayed }");
    assert_mended(&shop, WRITE, &["key-scope", "replay-marker"]);
}

#[test]
fn a_409_that_means_something_else() {
    let refusing = |error: Value| {
        Shop::new(move |books, request| {
            let (body, _) = books.keys.get(header(request, "idempotency-key")?)?;
            (*body != request.body).then(|| reply(409, error.clone()))
        })
    };
    let bare = refusing(json!({}))
        .declaring("Idempotency-Key }", "Idempotency-Key, conflict: in-progress }");
    let audited = assert_mended(&bare, WRITE, &["conflict"]);
    assert_left_to_the_user(&audited, "orders.create", "conflict");
    let coded = with_root(
        refusing(json!({ "code": "key.used" })),
        "{ errors: { codes: { key.used: { role: in-progress } } } }",
    );
    let audited = assert_mended(&coded, WRITE, &["conflict"]);
    assert_left_to_the_user(&audited, "orders.create", "conflict");
}

#[test]
fn replies_that_depart_from_their_schema() {
    for version in ["3.1.0", "3.0.3"] {
        let shop = Shop::honest().declaring("3.1.0", version);
        shop.books.lock().unwrap().orders[1] =
            json!({ "id": "odd", "note": null, "state": "lost" });
        let before = assert_mended(&shop, "--only orders.list", &["reply-schema"]);
        let finding =
            before.finds("orders.list", "reply-schema", "broken", "`/data/1/amount` is required");
        assert_eq!(finding["overlay"].as_array().unwrap().len(), 3);
    }
}

#[test]
fn a_total_that_is_wrong() {
    let shop = Shop::new(|books, request| {
        let mut page = books.page(request);
        page["total"] = json!(7);
        header(request, "authorization").map(|_| reply(200, page))
    });
    assert_mended(&shop, "--only orders.list", &["paging"]).finds(
        "orders.list",
        "paging",
        "broken",
        "6 items, but its total is 7",
    );
}

#[test]
fn a_read_that_needs_no_credential() {
    let shop = Shop::new(|_, _| Some(wiremock::ResponseTemplate::new(200)));
    assert_mended(&shop, "--only settings", &["authentication"]);
}

#[test]
fn an_envelope_that_is_not_in_use() {
    let shop = with_root(Shop::honest(), "{ profile: standard }");
    let audited =
        assert_mended(&shop, "--only settings", &["region", "request-id", "state-token", "tenant"]);
    assert_left_to_the_user(&audited, "*", "tenant");
}

#[test]
fn facts_that_differ_from_their_declarations() {
    let shop = Shop::new(|_, request| {
        Some(match header(request, "authorization") {
            None => reply(401, json!({ "code": "who", "retryable": true })),
            Some(_) if request.url.path() != "/settings" => {
                reply(404, json!({ "code": "missing" }))
            }
            Some(_) => reply(200, json!({}))
                .insert_header("server-timing", "work;desc=\"9\"")
                .insert_header("sunset", "Sat, 01 Jun 2030 00:00:00 GMT"),
        })
    });
    let envelope =
        "envelope: { request_id: false, state_token: false, region: false, tenant: false }";
    let shop = with_root(shop, &format!("{{ profile: standard, {envelope}, errors: {{ codes: {{ who: {{ retryable: false }} }} }} }}"))
        .declaring("name: settings.get", "name: settings.get, server: { work: { max: 2 }, deprecation: { sunset: 2031-01-01 } }");
    assert_mended(
        &shop,
        "--only settings --only orders.get",
        &["cost", "deprecation", "error-codes"],
    );
}
