//! The example overlays, on their real documents, against mocks of what each server documents.

use std::collections::HashMap;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use surefoot_chaos::{Fault, Proxy};
use wiremock::{Mock, MockServer, Request, Respond, ResponseTemplate, matchers};

use crate::support::{Folder, Ran, overlaid};

async fn serve(responder: impl Respond + 'static) -> MockServer {
    let server = MockServer::start().await;
    Mock::given(matchers::any()).respond_with(responder).mount(&server).await;
    server
}

/// Gives these replies in turn, and then the last one for ever.
async fn replying<const N: usize>(replies: [ResponseTemplate; N]) -> MockServer {
    let turns = Mutex::new(0..);
    serve(move |_: &Request| replies[turns.lock().unwrap().next().unwrap().min(N - 1)].clone())
        .await
}

/// How many requests a server got, all of which must have had the same key.
async fn copies(server: &MockServer) -> usize {
    let requests = server.received_requests().await.unwrap();
    let keys: Vec<_> = requests.iter().map(|request| &request.headers["idempotency-key"]).collect();
    assert!(keys.iter().all(|key| *key == keys[0]), "{keys:?}");
    keys.len()
}

fn run(mut command: Command, token: &str) -> Ran {
    Ran::of(command.env("SUREFOOT_TOKEN", token))
}

mod svix {
    use super::*;

    /// Two tokens of one organisation: `{"iss":"svix","sub":"org_1"}`, signed differently.
    const TOKEN: &str = "e30.eyJpc3MiOiJzdml4Iiwic3ViIjoib3JnXzEifQ.b2xk";
    const ROTATED: &str = "e30.eyJpc3MiOiJzdml4Iiwic3ViIjoib3JnXzEifQ.bmV3";
    const SEND: &str =
        r#"call message.create -p app_id=shop --body '{"eventType":"paid","payload":{}}' --json"#;

    fn svix(folder: &Folder, line: &str, token: &str) -> Ran {
        run(overlaid(folder, line, "svix.json", "svix.yaml"), token)
    }

    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "slow: needs real documents in $SUREFOOT_CORPUS"]
    async fn a_message_is_not_resent_under_a_rotated_token() {
        let messages = Arc::new(Mutex::new(HashMap::new()));
        let stored = messages.clone();
        let server = serve(move |request: &Request| {
            let [token, key] = ["authorization", "idempotency-key"].map(|h| &request.headers[h]);
            let mut messages = stored.lock().unwrap();
            let next = messages.len() + 1;
            let id =
                messages.entry((token.clone(), key.clone(), request.url.clone())).or_insert(next);
            ResponseTemplate::new(202).set_body_json(json!({ "id": format!("msg_{id}") }))
        })
        .await;
        let proxy = Proxy::to(server.uri()).start().await.unwrap();
        proxy.script([Fault::LoseReply]);
        let folder = Folder::new();
        let to = format!("--base-url {} --journal writes.db", proxy.url());

        svix(&folder, &format!("{SEND} {to} --attempts 1"), TOKEN).exits(3);
        assert_eq!(proxy.counts().lost_replies, 1);
        let refused = svix(&folder, &format!("resume {to} --json"), ROTATED);
        assert_eq!(messages.lock().unwrap().len(), 1);
        assert_eq!(refused.exits(3).lines()[0]["error"]["kind"], "resend_refused");

        let resumed = svix(&folder, &format!("resume {to} --json"), TOKEN).exits(0).json();
        assert_eq!(resumed["body"]["id"], "msg_1");
        assert_eq!((copies(&server).await, messages.lock().unwrap().len()), (2, 1));
    }

    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "slow: needs real documents in $SUREFOOT_CORPUS"]
    async fn no_second_copy_goes_beside_a_message_that_outlasts_half_the_deadline() {
        let slow = ResponseTemplate::new(202).set_body_json(json!({ "id": "msg_1" }));
        let server = replying([slow.set_delay(Duration::from_secs(18))]).await;
        let line = format!("{SEND} --deadline 30s --base-url {}", server.uri());
        svix(&Folder::new(), &line, TOKEN).exits(0);
        assert_eq!(copies(&server).await, 1);
    }

    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "slow: needs real documents in $SUREFOOT_CORPUS"]
    async fn a_409_is_a_plain_conflict_and_is_sent_once() {
        let conflict = ResponseTemplate::new(409).set_body_json(json!({ "code": "conflict" }));
        let server = replying([conflict]).await;
        let line = format!("{SEND} --idempotency-key order-1 --base-url {}", server.uri());
        assert_eq!(svix(&Folder::new(), &line, TOKEN).json()["kind"], "conflict");
        assert_eq!(copies(&server).await, 1);
    }
}

mod adyen {
    use super::*;

    const REFUND: &str = "post-payments-paymentPspReference-refunds -p paymentPspReference=P1 \
                          --body '{\"merchantAccount\":\"shop\"}'";

    fn adyen(folder: &Folder, server: &MockServer, line: &str) -> Ran {
        let line = format!("call {line} --json --base-url {}", server.uri());
        run(overlaid(folder, &line, "adyen-checkout.json", "adyen.yaml"), "key-of-the-shop")
    }

    fn error(status: u16, code: &str, transient: bool) -> ResponseTemplate {
        let body = json!({ "status": status, "errorCode": code, "message": "no" });
        let reply = ResponseTemplate::new(status).set_body_json(body);
        reply.insert_header("transient-error", transient.to_string())
    }

    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "slow: needs real documents in $SUREFOOT_CORPUS"]
    async fn error_704_is_in_progress_and_the_header_says_whether_to_retry() {
        let received = ResponseTemplate::new(201).set_body_json(json!({ "status": "received" }));
        for (first, exit, kind, sent) in [
            (error(422, "704", true), 0, None, 2),
            (error(409, "704", true), 0, None, 2),
            (error(422, "704", false), 3, Some("in_progress"), 1),
            (error(503, "703", true), 0, None, 2),
            (error(500, "905", false), 3, Some("server"), 1),
            (error(422, "137", false), 1, Some("bad_request"), 1),
        ] {
            let server = replying([first, received.clone()]).await;
            let said = adyen(&Folder::new(), &server, REFUND).exits(exit).json();
            assert_eq!((said["kind"].as_str(), copies(&server).await), (kind, sent), "{said}");
        }
    }

    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "slow: needs real documents in $SUREFOOT_CORPUS"]
    async fn a_card_is_in_neither_the_journal_nor_the_error() {
        let server = serve(|request: &Request| {
            let echo = json!({ "message": String::from_utf8_lossy(&request.body) });
            ResponseTemplate::new(500).set_body_json(echo)
        })
        .await;
        let card = json!({ "paymentMethod": { "number": "4111111111111111", "cvc": "737" } });
        let line = format!("post-payments --body '{card}' --journal writes.db --attempts 1");
        let folder = Folder::new();
        let said = adyen(&folder, &server, &line).exits(3).json();
        assert_eq!(said["message"].as_str().unwrap().matches("[redacted]").count(), 2, "{said}");
        let pending = folder.run("pending --journal writes.db --json").stdout;
        assert!(pending.contains("calling-again"), "{pending}");
        for name in folder.names().iter().filter(|name| name.starts_with("writes.db")) {
            let stored = std::fs::read(folder.path(name)).unwrap();
            assert!(!String::from_utf8_lossy(&stored).contains("4111111111111111"), "{name}");
        }
    }
}

mod stripe {
    use super::*;

    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "slow: needs real documents in $SUREFOOT_CORPUS"]
    async fn a_lost_charge_is_asked_after_until_its_stored_decline_settles_it() {
        let error = |status, code| {
            ResponseTemplate::new(status).set_body_json(json!({ "error": { "code": code } }))
        };
        let declined = error(402, "card_declined");
        let server = replying([
            declined.clone(),
            error(409, "idempotency_key_in_use"),
            error(400, "another").insert_header("Stripe-Should-Retry", "true"),
            declined.insert_header("Idempotent-Replayed", "true"),
        ])
        .await;
        let proxy = Proxy::to(server.uri()).start().await.unwrap();
        proxy.script([Fault::LoseReply]);
        let line = format!("call charges.create --body '{{}}' --json --base-url {}", proxy.url());
        let folder = Folder::new();
        let said = run(overlaid(&folder, &line, "stripe.yaml", "stripe.yaml"), "sk_test").exits(1);
        let said = said.json();
        assert_eq!([&said["code"], &said["outcome"]], ["card_declined", "not_applied"]);
        assert_eq!((proxy.counts().lost_replies, copies(&server).await), (1, 4));
    }
}
