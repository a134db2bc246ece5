//! Each promise is kept until it is broken.

use std::io::BufReader;
use std::net::TcpStream;

use surefoot_mock::{Broken, Promise};

use super::served::*;
use crate::support::wait_until;

/// Sends a write, and returns once it holds its key and has been charged for its work.
fn hold(api: &Served, write: &Request, delay_ms: u64) -> BufReader<TcpStream> {
    let work_left = || {
        let refused = api.get("/payments?limit=0");
        refused.header("ratelimit").unwrap().rsplit(';').nth(1).unwrap().to_owned()
    };
    api.configure(|now| (now.quota.window_seconds, now.execution_delay_ms) = (3600, delay_ms))
        .unwrap();
    let (before, connection) = (work_left(), write.open());
    wait_until(|| work_left() != before);
    api.configure(|now| now.execution_delay_ms = 0).unwrap();
    connection
}

/// The ids in the first five pages, and whether the listing ended.
fn pages(api: &Served) -> (Vec<Value>, bool) {
    let (mut listed, mut cursor) = (Vec::new(), String::new());
    for _ in 0..5 {
        let page = api.get(&format!("/payments?limit=4{cursor}"));
        listed.extend(page.ids("/data"));
        let Some(next) = page.json["next_cursor"].as_str() else { return (listed, true) };
        cursor = format!("&cursor={next}");
    }
    (listed, false)
}

fn is_kept(api: &Served, promise: Promise) -> bool {
    let (key, before) = (api.requests().unwrap().len().to_string(), api.executions());
    let pay = api.pay(&key, 5);
    let runs = |requests: &[Request]| {
        requests.iter().for_each(|request| drop(request.send()));
        api.executions() - before
    };
    let payments = || api.get("/payments");
    let missing = || api.request("GET", "/payments?limit=0").send_unchecked();
    match promise {
        Promise::Replay => runs(&[pay.clone(), pay]) == 1,
        Promise::ReplayBody => pay.send().json == pay.send().json,
        Promise::ReplayMarker => {
            [pay.send(), pay.send()][1].header("idempotent-replayed").is_some()
        }
        Promise::KeyReuse => [pay.send(), api.pay(&key, 6).send()][1].status == 409,
        Promise::KeyOrder => {
            let reordered =
                pay.clone().body("application/json", r#"{"currency":"usd","amount":5}"#);
            let ordered = pay.body("application/json", r#"{"amount":5,"currency":"usd"}"#);
            ordered.send().json == reordered.send().json
        }
        Promise::KeyLock | Promise::Conflict => {
            let _first = hold(api, &pay, AN_HOUR_MS);
            pay.send().json["code"] == "idempotency_in_progress"
        }
        Promise::LostReply => {
            drop(hold(api, &pay, 200));
            wait_until(|| api.executions() > before);
            runs(&[pay]) == 1
        }
        Promise::KeyScope => {
            let secret = &api.info().clients["merchant"].secrets[0];
            let form =
                format!("grant_type=client_credentials&client_id=merchant&client_secret={secret}");
            let grant =
                api.bare("POST", "/oauth/token").body("application/x-www-form-urlencoded", form);
            runs(&[pay.clone(), pay.token(grant.send().text("/access_token"))]) == 1
        }
        Promise::KeyIsolation => pay.send().json != pay.token(&api.tokens()["other"]).send().json,
        Promise::BatchKeys => {
            let items = json!([{ "idempotency_key": key, "amount": 1, "currency": "usd" }]);
            let batch = api.post("/payments/batch", json!({ "items": items }));
            runs(&[batch.clone(), batch]) == 1
        }
        Promise::PagingEnd => pages(api).1,
        Promise::PagingShort | Promise::PagingGap => distinct(&pages(api).0) == 9,
        Promise::PagingRepeat => pages(api).0.len() == 9,
        Promise::PagingTotal => api.get("/books").json["total"] == 9,
        Promise::PageLimit => api.get("/payments?limit=626").status != 200,
        Promise::ReplySchema => api.request("GET", "/payments").send_unchecked().misfits.is_empty(),
        Promise::ErrorSchema => missing().misfits.is_empty() || missing().json["code"].is_null(),
        Promise::ErrorStatus => missing().status == 400,
        Promise::RequestId => payments().header("x-request-id").is_some(),
        Promise::StateToken => payments().header("x-state-token").is_some(),
        Promise::StateTokenCheck => pay.header("X-State-Token", "st_forged").send().status == 400,
        Promise::ReadYourWrites => {
            api.configure(|now| now.replica_lag_ms = AN_HOUR_MS).unwrap();
            let paid = pay.send();
            let read = api.request("GET", &format!("/payments/{}", paid.text("/id")));
            read.header("X-State-Token", paid.header("x-state-token").unwrap()).send().status == 200
        }
        Promise::Region => payments().header("x-region") == Some("eu-west"),
        Promise::Deprecation => api.get("/balance").header("sunset").is_some(),
        Promise::StreamResume => {
            let subscribe = api.request("GET", "/events");
            let first = subscribe.events().next().unwrap();
            subscribe.header("Last-Event-ID", &first.0).events().next().unwrap() != first
        }
        Promise::OperationStates => {
            api.configure(|now| now.export_step_ms = AN_HOUR_MS).unwrap();
            let export = api.post("/exports", json!({ "format": "csv" })).send();
            let poll =
                |()| api.get(&format!("/exports/{}", export.text("/id"))).text("/state").to_owned();
            [(); 2].map(poll) != ["uploading", "queued"]
        }
        Promise::TestFailures => {
            pay.token(&api.info().test_token).header("X-Test-Failure", "overloaded").send().status
                == 503
        }
        Promise::Authentication => api.bare("GET", "/payments").send().status == 401,
        Promise::Scopes => pay.token(&api.tokens()["auditor"]).send().status == 403,
        other => panic!("`{other}` has no probe"),
    }
}

#[test]
fn each_promise_is_kept_until_it_is_broken() {
    let manual = include_str!("../../../../docs/mock.md");
    for &promise in Promise::ALL {
        assert!(manual.contains(&format!("| `{promise}` | {} |", promise.breach())), "{promise}");
        let api = if promise == Promise::PagingTotal { LIBRARY.serve() } else { PAYMENTS.serve() };
        assert!(is_kept(&api, promise), "`{promise}` was never kept");
        api.configure(|now| now.broken = vec![promise.into()]).unwrap();
        // A busy machine may hang up too late, so that one probe may need another try.
        let tries = if promise == Promise::LostReply { 50 } else { 1 };
        assert!((0..tries).any(|_| !is_kept(&api, promise)), "`{promise}` is still kept");
    }
}

#[test]
fn a_promise_can_be_broken_for_one_operation() {
    let api = PAYMENTS.serve();
    let broken = ["replay=cards.create", "request-id=cards.create"];
    api.configure(|now| now.broken = broken.map(|it| it.parse::<Broken>().unwrap()).into())
        .unwrap();
    assert!(is_kept(&api, Promise::Replay) && is_kept(&api, Promise::RequestId));
    let card = api.post("/cards", json!({ "number": "4242424242424242", "cvc": "737" }));
    let [first, second] = [(); 2].map(|()| card.clone().header("Idempotency-Key", "c").send());
    assert_ne!(first.json["id"], second.json["id"]);
    assert_eq!(first.header("x-request-id"), None);
}
