//! A verdict needs evidence: what looks like a fault, or like a kept promise, is often neither.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;
use wiremock::ResponseTemplate;

use super::Audited;
use super::shop::{Shop, header, is, reply};

const WRITE: &str = "--writes orders.create --only settings";
const KEY: &str = "idempotency: { header: Idempotency-Key }";

#[test]
fn an_honest_server_holds_and_all_that_was_made_is_listed() {
    let shop = Shop::honest();
    let audited = shop.audit("--writes orders.create").breaks(&[]);
    let held = [
        "authentication",
        "key-lock",
        "key-reuse",
        "lost-reply",
        "paging",
        "read-your-writes",
        "replay",
        "reply-schema",
    ];
    assert_eq!(Vec::from_iter(audited.checks("held")), held, "{}", audited.summary());
    audited.finds("orders.create", "key-scope", "not_checked", "SUREFOOT_SECOND_TOKEN");
    assert_eq!(audited.made("id"), shop.new_orders());
    assert_eq!(audited.report["requests"], shop.lines().len());
}

#[test]
fn an_equal_reply_with_no_id_does_not_show_that_a_key_is_honoured() {
    let shop = Shop::new(|_, request| {
        is(request, "POST /orders").then(|| reply(201, json!({ "id": "same", "amount": 5 })))
    });
    let audited =
        shop.audit(&format!("{WRITE} --skip key-reuse --skip read-your-writes")).breaks(&[]);
    audited.finds("orders.create", "replay", "not_checked", "so did a new key");
    audited.finds("orders.create", "key-lock", "not_checked", "");
}

#[test]
fn a_replay_may_differ_in_all_but_its_id() {
    let count = AtomicUsize::new(0);
    let shop = Shop::new(move |books, request| {
        let (body, mut order) = books.keys.get(header(request, "idempotency-key")?)?.clone();
        order["request_id"] = count.fetch_add(1, SeqCst).into();
        (body == request.body).then(|| reply(200, order))
    });
    shop.audit(WRITE).breaks(&[]).finds("orders.create", "replay", "held", "made another object");
}

#[test]
fn a_passing_failure_is_no_broken_promise() {
    let shop = Shop::new(|books, request| {
        let is_replay =
            header(request, "idempotency-key").is_some_and(|key| books.keys.contains_key(key));
        let is_later_page = request.url.query().is_some_and(|query| query.contains("offset"));
        (is_replay || is_later_page).then(|| ResponseTemplate::new(502).set_body_string("<html>"))
    })
    .declaring(
        "        \"201\": { $ref",
        "        default: { $ref: \"#/components/responses/Order\" }\n        \"201\": { $ref",
    );
    let audited = shop.audit("--writes orders.create").breaks(&[]);
    audited.finds("orders.create", "replay", "not_checked", "502");
    audited.finds("orders.list", "paging", "not_checked", "502");
}

#[test]
fn a_changed_body_that_is_refused_for_itself_shows_nothing() {
    let shop =
        Shop::new(|_, request| request.body.ends_with(b"-1}").then(|| reply(422, json!({}))));
    let audited =
        shop.with_inputs("orders.create: { changed: { amount: -1 } }").audit(WRITE).breaks(&[]);
    audited.finds("orders.create", "key-reuse", "not_checked", "tried with a new key");
}

#[test]
fn a_changed_body_may_be_accepted_where_no_refusal_is_promised() {
    let accepting = |name: &'static str| {
        let shop = Shop::new(move |books, request| {
            let key = header(request, name)?.to_owned();
            let order = books
                .keys
                .get(&key)
                .map(|(_, order)| order.clone())
                .unwrap_or_else(|| books.add(request));
            books.keys.insert(key, (Vec::new(), order.clone()));
            Some(reply(201, order))
        });
        shop.declaring("header: Idempotency-Key", &format!("header: {name}")).audit(WRITE)
    };
    accepting("Idempotency-Key").breaks(&["key-reuse"]);
    accepting("Client-Token").breaks(&[]).finds(
        "orders.create",
        "key-reuse",
        "not_checked",
        "does not promise a refusal",
    );
}

#[test]
fn a_listing_that_changes_while_it_is_read_is_not_broken() {
    // Each request adds an order at the front, so that offsets repeat items.
    let shop = Shop::new(|books, _| {
        let order = json!({ "id": format!("ord_other{}", books.orders.len()), "amount": 1 });
        books.orders.insert(0, order);
        None
    });
    shop.audit("--only orders.list").breaks(&[]).finds(
        "orders.list",
        "paging",
        "not_checked",
        "may have been changing",
    );
}

#[test]
fn a_listing_of_one_page_shows_nothing_of_paging() {
    let shop = Shop::honest();
    shop.books.lock().unwrap().orders.truncate(1);
    shop.audit("--only orders.list").breaks(&[]).finds(
        "orders.list",
        "paging",
        "not_checked",
        "too few items",
    );
}

#[test]
fn an_audit_in_which_nothing_succeeds_does_not_pass() {
    let audited = Audited::by(Shop::honest().command("").env_remove("SUREFOOT_TOKEN"));
    assert_eq!((audited.status, audited.checks("held").len()), (Some(3), 0));
    audited.finds("orders.list", "paging", "not_checked", "401");
}

#[test]
fn a_tried_key_is_suggested_only_if_it_alone_kept_a_second_object_from_being_made() {
    let line = format!("{WRITE} --try-key Idempotency-Key");
    let shop = Shop::honest().declaring(KEY, "idempotency: false");
    let audited = shop.audit(&line).breaks(&[]);
    let lines =
        audited.finds("orders.create", "undeclared-key", "held", "")["overlay"].as_array().unwrap();
    assert!(
        lines.len() > 1 && lines.iter().all(|line| line.as_str().unwrap().starts_with('#')),
        "{lines:?}"
    );
    shop.folder.write("mends.yaml", audited.overlay().unwrap());
    shop.audit(&format!("{WRITE} --overlay mends.yaml")).breaks(&[]).finds(
        "orders.create",
        "replay",
        "held",
        "",
    );

    let ignoring = Shop::new(|books, request| {
        is(request, "POST /orders").then(|| reply(201, books.add(request)))
    });
    let upserting = Shop::new(|books, request| {
        is(request, "POST /orders").then(|| reply(201, books.orders[0].clone()))
    });
    for (shop, words) in
        [(ignoring, "did not give the first result"), (upserting, "made no second object")]
    {
        let audited = shop.declaring(KEY, "idempotency: false").audit(&line).breaks(&[]);
        audited.finds("orders.create", "undeclared-key", "not_checked", words);
        assert_eq!(audited.overlay(), None);
    }

    let audited = forgetful()
        .declaring(KEY, "idempotency: false")
        .audit(&format!("{line} --writes orders.delete"));
    audited.finds("orders.create", "undeclared-key", "not_checked", "after `orders.delete`");
    assert_eq!(audited.overlay(), None);
}

/// It keeps a key in the order that the key made, and so loses it with the order.
pub fn forgetful() -> Shop {
    let shop = Shop::new(|books, request| {
        let id =
            request.url.path().strip_prefix("/orders/").filter(|_| request.method == "DELETE")?;
        books.keys.retain(|_, (_, order)| order["id"] != id);
        None
    });
    shop.with_inputs("orders.create: { between: [{ call: orders.delete }, { wait: 1ms }] }")
}

#[test]
fn a_late_replay_is_judged_only_within_the_keys_retention() {
    let line = format!("{WRITE} --writes orders.delete");
    let steps = "orders.create: { between: [{ call: orders.delete }, { wait: 100ms }] }";
    let audited = Shop::honest().with_inputs(steps).audit(&line).breaks(&[]);
    audited.finds(
        "orders.create",
        "late-replay",
        "held",
        "after `orders.delete` and a wait of 100ms",
    );

    let shop = forgetful()
        .with_inputs(steps)
        .declaring("Idempotency-Key }", "Idempotency-Key, retention: 100ms }");
    shop.audit(&line).breaks(&[]).finds("orders.create", "late-replay", "not_checked", "retention");
}
