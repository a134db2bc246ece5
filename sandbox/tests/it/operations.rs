use std::time::{Duration, Instant};

use surefoot_sandbox::{Kind, Switch};

use crate::support::*;

#[tokio::test]
async fn test_mode_provokes_every_declared_error_and_charges_nothing() {
    let api = start(|_| {});
    let codes = api.sandbox.contract().errors.codes;
    assert!(codes.len() > 20);
    for code in codes.keys() {
        for request in [api.test_mode().pay(1).key(code), api.test_mode().get("/changes")] {
            let reply = request.provoke(code).await;
            assert_eq!(reply.text("/code"), code);
            match &**code {
                "quota_exceeded" | "overloaded" => assert_eq!(reply.header("retry-after"), "1"),
                "resynchronise_required" => {
                    assert!(reply.text("/params/release").starts_with("rel_"))
                }
                _ => {}
            }
        }
    }
    assert_eq!(api.sandbox.ledger().unwrap().executions, []);
}

#[tokio::test]
async fn a_provoked_error_treats_its_key_as_the_real_one_would() {
    let fixture = start(|_| {});
    let api = fixture.test_mode();
    api.pay(1).key("stored").provoke("payment_declined").await;
    assert_eq!(api.pay(1).key("stored").await.error(), (402, "payment_declined"));
    api.pay(1).key("refused").provoke("quota_exceeded").await;
    assert_eq!(api.pay(1).key("refused").await.status, 201);
    assert!(api.pay(1).key("refused").provoke("quota_exceeded").await.replayed());
}

#[tokio::test]
async fn test_mode_loses_a_reply_or_takes_its_time() {
    let fixture = start(|_| {});
    let api = fixture.as_client("merchant-test").await;
    assert!(api.pay(1).key("k").provoke("lost-reply").try_send().await.is_err());
    assert!(api.pay(1).key("k").provoke("lost-reply").await.replayed());
    let started = Instant::now();
    assert_eq!(api.get("/payments").provoke("slow").await.status, 200);
    assert!(started.elapsed() >= Duration::from_secs(2));
    assert_eq!(api.pay(1).provoke("slwo").await.error(), (400, "invalid_request"));
}

#[tokio::test]
async fn the_credential_chooses_test_mode_which_has_its_own_data() {
    let api = start(|_| {});
    assert_eq!(api.pay(1).provoke("slow").await.error(), (403, "permission_denied"));
    api.test_mode().pay(1).await;
    assert_eq!(api.get("/payments").await.json["data"], json!([]));
    assert!(api.sandbox.ledger().unwrap().payments[0].test);
}

#[tokio::test]
async fn a_switch_turns_off_what_it_matches_until_it_is_removed() {
    let api = start(|_| {});
    let (stranger, agent) = (api.as_client("other").await, api.as_client("agent").await);
    let some = |text: &str| Some(text.to_owned());
    let none = Switch::default;
    let batch = json!({ "items": [{ "amount": 1, "currency": "usd" }] });
    for (switch, off, on) in [
        (Switch { operation: some("payments.create"), ..none() }, api.pay(1), api.get("/payments")),
        (
            Switch { operation: some("payments.create"), ..none() },
            api.post("/payments/batch", batch),
            api.get("/balance"),
        ),
        (Switch { kind: Some(Kind::Subscription), ..none() }, api.get("/events"), api.pay(1)),
        (Switch { region: some("us-east"), ..none() }, api.other_region().pay(1), api.pay(1)),
        (Switch { tenant: some("ten_ZZZZZZ"), ..none() }, stranger.pay(1), api.pay(1)),
        (Switch { principal: some("agent"), ..none() }, agent.pay(1), api.pay(1)),
        (
            Switch { min_work: Some(400), ..none() },
            api.get("/payments"),
            api.get("/payments?limit=49"),
        ),
    ] {
        api.configure(|c| c.switches = vec![switch.clone()]);
        assert_eq!(off.await.error(), (503, "operation_unavailable"), "{switch:?}");
        assert!(on.await.status < 300, "{switch:?}");
    }
    api.configure(|c| c.switches.clear());
    assert_eq!((api.get("/payments").await.status, api.charges()), (200, 4));
}

#[tokio::test]
async fn the_archive_finds_a_request_by_id_with_its_secrets_redacted() {
    let api = start(|_| {});
    let card = json!({ "number": "4242424242424242", "cvc": "987", "holder": "Test" });
    let saved = api.post("/cards", card).key("k").header("X-Request-Id", "mine").await;
    assert_eq!((saved.text("/last4"), saved.header("x-request-id")), ("4242", "mine"));
    let mut found = api.get("/requests/mine").await.json;
    found["received_at"].take();
    assert_eq!(
        found,
        json!({
            "id": "mine", "region": "eu-west", "operation": "cards.create", "method": "POST",
            "path": "/cards", "status": 201, "tenant": "ten_7Q2XW9", "principals": ["merchant"],
            "envelope": { "idempotency-key": "k", "x-request-id": "mine" },
            "payload": { "number": "[redacted]", "cvc": "[redacted]", "holder": "Test" },
            "work": 10, "replayed": false, "received_at": null,
        })
    );
}

#[tokio::test]
async fn an_archived_request_needs_the_access_that_making_it_did() {
    let api = start(|_| {});
    let lookup = |reply: Reply| format!("/requests/{}", reply.header("x-request-id"));
    let (read, write) = (lookup(api.get("/payments/none").await), lookup(api.pay(1).await));
    let auditor = api.as_client("auditor").await;
    assert_eq!(auditor.get(&read).await.text("/code"), "not_found");
    assert_eq!(auditor.get(&write).await.error(), (403, "permission_denied"));
    for outsider in [api.as_client("other").await, api.test_mode(), api.other_region()] {
        assert_eq!(outsider.get(&write).await.status, 404);
    }
}

#[tokio::test]
async fn only_the_deprecated_operation_says_when_it_ends() {
    let api = start(|_| {});
    let reply = api.get("/balance").await;
    assert_eq!(reply.header("deprecation"), "@1780272000");
    assert_eq!(reply.header("sunset"), "Sat, 01 Jun 2030 00:00:00 GMT");
    assert!(!api.get("/payments").await.headers.contains_key("deprecation"));
}

#[tokio::test]
async fn a_client_is_told_whether_its_version_is_supported() {
    let api = start(|c| {
        c.client_support.current = "2.10.0".into();
        c.client_support.deprecated_below = Some("2.9.0".into());
        c.client_support.unsupported_below = Some("1.0.0".into());
    });
    for (version, expected) in [
        ("2.10.0", r#"supported;current="2.10.0";upgrade=optional"#),
        ("1.0.0", r#"deprecated;current="2.10.0";upgrade=optional"#),
        ("0.9.0", r#"unsupported;current="2.10.0";upgrade=required"#),
    ] {
        let reply = api.get("/payments").header("X-Client-Version", version).await;
        assert_eq!(reply.header("x-client-support"), expected);
    }
}

#[tokio::test]
async fn a_page_on_another_origin_can_send_and_read_the_whole_envelope() {
    let api = start(|_| {});
    let asked = "authorization,dpop,idempotency-key,x-state-token";
    for url in
        [format!("{}/payments", api.url), api.info().token_url.clone(), api.info().control.clone()]
    {
        let preflight = api.anonymous().at(&url).request("OPTIONS", "");
        let preflight = preflight.header("Access-Control-Request-Method", "POST");
        let allowed = preflight.header("Access-Control-Request-Headers", asked).await;
        assert_eq!((allowed.status, allowed.header("access-control-allow-headers")), (204, asked));
    }

    api.pay(1).key("k").await;
    let trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let traced =
        api.get("/balance").header("traceparent", trace).header("X-Client-Version", "1.0.0").await;
    assert_eq!(traced.header("traceparent"), trace);
    for reply in [
        traced,
        api.pay(1).key("k").await,
        api.anonymous().pay(1).header("DPoP", "x").await,
        api.test_mode().pay(1).provoke("quota_exceeded").await,
    ] {
        assert_eq!(reply.header("access-control-allow-origin"), "*");
        let exposed = reply.header("access-control-expose-headers").to_lowercase();
        for name in reply.headers.keys().map(|name| name.as_str()) {
            let needs_no_leave = ["access-control-", "timing-allow-", "content-", "cache-control"];
            let visible = needs_no_leave.iter().any(|start| name.starts_with(start));
            assert!(visible || exposed.split(", ").any(|it| it == name), "{name} is hidden");
        }
    }
}

#[tokio::test]
async fn the_served_document_differs_only_in_its_address() {
    let api = start(|_| {});
    let served = api.anonymous().at(&api.info().url).get("/openapi.yaml").await.bytes;
    let mut served: Value = serde_saphyr::from_slice(&served).unwrap();
    let mut source: Value = serde_saphyr::from_str(surefoot_sandbox::DOCUMENT).unwrap();
    assert_eq!(served["servers"][0]["url"].take(), api.info().url);
    source["servers"][0]["url"].take();
    assert_eq!(served, source);
}
