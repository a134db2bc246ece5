//! The middleware, following a plain document with names of its own.

use std::thread;

use super::served::*;
use crate::support::wait_until;

const NOTES: &str = "/books/5b0e7a52-6c1d-4f3a-9e88-0a1b2c3d4e5f/notes";

#[test]
fn only_the_declared_envelope_is_sent() {
    let api = LIBRARY.serve();
    let reply = api
        .request("GET", "/books")
        .header("Library-Request", "mine")
        .header("X-Deadline-Ms", "0")
        .send();
    assert_eq!((reply.status, reply.header("library-request")), (200, Some("mine")));
    assert_eq!(reply.header("library-left"), Some("99999"));
    for name in ["x-request-id", "x-state-token", "x-region"] {
        assert_eq!(reply.header(name), None);
    }
    assert!(reply.header("access-control-expose-headers").unwrap().contains("Next-Cursor"));
}

#[test]
fn a_key_in_the_body_replays_and_a_copy_waits_where_a_conflict_is_ordinary() {
    let api = LIBRARY.serve();
    api.configure(|now| now.execution_delay_ms = 200).unwrap();
    let create = api.post("/books", json!({ "title": "Salt", "requestId": "r1" }));
    let replies = thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| create.send())).map(|it| it.join().unwrap())
    });
    for reply in &replies {
        assert_eq!((reply.status, &reply.json), (201, &replies[0].json));
        assert_eq!(reply.header("location"), replies[0].header("location"));
    }
    assert_eq!(
        api.post("/books", json!({ "title": "Mace", "requestId": "r1" })).send().status,
        422
    );
    let ledger = api.ledger().unwrap();
    assert_eq!((ledger.executions.len(), ledger.regions["eu-west"].replays), (1, 3));
    assert_eq!(ledger.executions[0].key.as_deref(), Some("r1"));

    // The document has no code for an expired key, so its server forgets one.
    api.expire_keys().unwrap();
    assert_ne!(create.send().json, replies[0].json);
}

#[test]
fn a_key_that_is_scoped_to_a_credential_is_unknown_with_another() {
    let api = LIBRARY.serve();
    let note = api.bare("POST", NOTES).json(json!({})).header("Note-Key", "n");
    // Both are the user `ann`, with the passwords `1` and `2`.
    for encoded in ["YW5uOjE=", "YW5uOjE=", "YW5uOjI="] {
        note.clone().header("Authorization", &format!("Basic {encoded}")).send();
    }
    let executions = api.ledger().unwrap().executions;
    assert_eq!(executions.len(), 2);
    assert_eq!(executions[0].principals, executions[1].principals);
}

#[test]
fn any_credential_will_do_unless_they_are_strict_and_none_is_recorded() {
    let book = json!({ "title": "Salt", "pin": "4417" });
    for (strict, status) in [(false, 201), (true, 401)] {
        let api = LIBRARY.serve_with(|it| it.strict_credentials = strict);
        let create = api.bare("POST", "/books").json(book.clone());
        assert!(create.send().text("/error/text").contains("Library-Key"));
        assert_eq!(create.clone().header("Library-Key", "hunter2").send().status, status);
        assert_eq!(create.token(&api.tokens()["other"]).send().status, 201);
        assert_eq!(api.get("/books").json["total"], 9 + u8::from(!strict));
        assert_eq!(api.bare("GET", "/settings").send().status, 200);

        let requests = api.requests().unwrap();
        assert_eq!(requests[2].payload.as_ref().unwrap()["pin"], "[redacted]");
        assert!(!json!([requests, api.ledger().unwrap()]).to_string().contains("hunter2"));
    }
}

#[test]
fn an_error_has_the_code_with_its_role_in_the_declared_places() {
    let api = LIBRARY.serve();
    let create = api.post("/books", json!({ "title": "Salt" }));
    assert_eq!(create.clone().header("Prefer", "code=401").send().status, 401);
    assert!(
        create.clone().header("Prefer", "code=418").send().text("/error/text").contains("Prefer")
    );

    api.configure(|now| (now.quota.requests, now.quota.window_seconds) = (0, 600)).unwrap();
    let refused = create.send();
    assert_eq!((refused.status, refused.text("/error/reason")), (429, "slow_down"));
    assert_eq!(refused.header("library-retry"), Some("true"));
    assert_eq!(refused.header("retry-after").unwrap(), refused.json["error"]["pause"].to_string());
    assert_eq!((api.executions(), api.ledger().unwrap().regions["eu-west"].throttled), (0, 1));
}

#[test]
fn the_runtime_recovers_a_lost_reply_and_meets_a_declared_failure() {
    let api = LIBRARY.serve();
    api.configure(|now| now.lose_replies = 1).unwrap();
    let book = api.call(r#"books.create --body '{"title": "Salt"}'"#).exits(0).json();
    assert_eq!(book["data"]["title"], "Salt");
    assert_eq!((api.requests().unwrap().len(), api.executions()), (2, 1));

    let api = PAYMENTS.serve();
    let declined = api.pay("k", 1).token("sk_test_1").header("X-Test-Failure", "payment_declined");
    assert_eq!(
        (declined.send().status, declined.send().header("idempotent-replayed")),
        (402, Some("true"))
    );
    assert_eq!(declined.token("sk_live_1").send().status, 403);
}

#[test]
fn the_base_url_can_be_cut_off_while_the_controls_answer() {
    let api = LIBRARY.serve();
    let address = api.info().url.replace("http://", "");
    api.stop_region("eu-west").unwrap();
    assert!(std::net::TcpStream::connect(&address).is_err());
    assert!(!api.info().control.contains(&address));
    api.restore_region("eu-west").unwrap();
    wait_until(|| api.get("/books").status == 200);
}
