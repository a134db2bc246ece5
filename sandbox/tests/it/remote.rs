use surefoot_sandbox::{Conditions, Info, Ledger};

use crate::support::*;

fn control(api: &Fixture) -> Api {
    api.anonymous().at(&api.info().control)
}

#[tokio::test]
async fn conditions_change_by_merge_patch_or_not_at_all() {
    let api = start(|c| c.allowance = Some(5));
    let patch = |body| control(&api).request("PATCH", "/conditions").json(body);
    let changed = patch(json!({ "quota": { "requests": 0 }, "allowance": null })).await;
    let changed: Conditions = serde_json::from_value(changed.json).unwrap();
    assert_eq!(
        (changed.allowance, changed.quota.window_seconds, changed.replica_lag_ms),
        (None, 1, 0)
    );
    assert_eq!(api.pay(1).await.status, 429);

    for (body, named) in [
        (json!({ "replica_lag": 5 }), "replica_lag_ms"),
        (json!({ "lose_replies": 1, "quota": { "window_seconds": 0 } }), "window_seconds"),
        (json!({ "switches": [{ "operation": "pay" }] }), "payments.create"),
        (json!({ "advertise": { "eu-west": "nowhere" } }), "scheme"),
        (json!([]), "expected a map"),
    ] {
        let reply = patch(body).await;
        assert_eq!(reply.error(), (400, "invalid_request"));
        assert!(reply.text("/detail").contains(named), "{}", reply.json);
    }
    assert_eq!(control(&api).get("/conditions").await.json, json!(changed));
}

#[tokio::test]
async fn each_control_works_over_http() {
    let api = start(|_| {});
    let control = control(&api);
    let act = async |path: &str| assert_eq!(control.request("POST", path).await.status, 204);
    assert_eq!(&serde_json::from_value::<Info>(control.get("").await.json).unwrap(), api.info());

    control.post("/regions/eu-west/seed", json!({ "count": 2 })).await;
    api.pay(1).key("k").await;
    assert_eq!(control.get("/requests").await.text("/0/envelope/idempotency-key"), "k");
    act("/expire-keys").await;
    assert_eq!(api.pay(1).key("k").await.status, 410);
    act("/expire-changes").await;
    assert_eq!(api.get("/changes").await.status, 410);

    let client = api.as_client("merchant").await;
    act("/revoke-tokens").await;
    let before = client.get("/payments").header("DPoP", "x").await;
    act("/rotate-nonce").await;
    let after = client.get("/payments").header("DPoP", "x").await;
    assert_eq!(before.status, 401);
    assert_ne!(before.header("dpop-nonce"), after.header("dpop-nonce"));

    act("/roll-period").await;
    act("/regions/us-east/stop").await;
    assert!(api.other_region().get("/payments").try_send().await.is_err());
    let ledger: Ledger = serde_json::from_value(control.get("/ledger").await.json).unwrap();
    assert_eq!(
        (ledger.payments.len(), ledger.period, ledger.regions["us-east"].running),
        (3, 2, false)
    );
    act("/regions/us-east/restore").await;
    assert_eq!(api.other_region().get("/payments").await.status, 200);
}

#[tokio::test]
async fn the_controls_need_their_secret_path() {
    let api = start(|_| {});
    assert_eq!(api.at(&api.info().url).get("/control/guess/ledger").await.status, 404);
    assert_eq!(control(&api).get("/roll-period").await.status, 404);
    assert_eq!(control(&api).request("POST", "/regions/eu/stop").await.status, 400);
}
