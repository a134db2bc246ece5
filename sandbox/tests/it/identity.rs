use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use crate::support::*;

const ACCESS_TOKEN: &str = "urn:ietf:params:oauth:token-type:access_token";

fn exchange(api: &Fixture, client: &str, subject: &str, more: &[(&str, &str)]) -> Request {
    let form = [
        ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
        ("subject_token", subject),
        ("subject_token_type", ACCESS_TOKEN),
    ];
    api.grant(client, &[&form, more].concat())
}

fn claims(grant: &Reply) -> Value {
    let encoded = grant.text("/access_token").split('.').nth(1).unwrap();
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(encoded).unwrap()).unwrap()
}

#[tokio::test]
async fn a_missing_or_foreign_token_is_challenged_and_leaves_no_record() {
    let api = start(|_| {});
    let foreign = start(|_| {}).info().token.clone();
    for caller in [api.anonymous(), api.with_token("nonsense"), api.with_token(&foreign)] {
        let reply = caller.pay(1).key("k").await;
        assert_eq!(reply.error(), (401, "unauthenticated"));
        assert!(reply.header("www-authenticate").starts_with("Bearer"));
    }
    assert_eq!(api.pay(2).key("k").await.status, 201);
}

#[tokio::test]
async fn the_token_endpoint_speaks_oauth() {
    let api = start(|_| {});
    let secret = &api.info().clients["merchant"].secrets[0];
    let form = format!("grant_type=client_credentials&client_id=merchant&client_secret={secret}");
    let in_form = api.anonymous().request("POST", "/oauth/token");
    let granted = in_form.body("application/x-www-form-urlencoded", form).await;
    assert_eq!(
        (granted.text("/token_type"), &granted.json["expires_in"]),
        ("Bearer", &json!(3600))
    );
    assert_eq!(
        (granted.text("/endpoint"), granted.header("cache-control")),
        (&*api.url, "no-store")
    );

    let too_much = [CLIENT_CREDENTIALS[0], ("scope", "files:read")];
    for (request, expected) in [
        (api.grant_with("merchant", "wrong", CLIENT_CREDENTIALS), (401, "invalid_client")),
        (api.grant("merchant", &[("grant_type", "password")]), (400, "unsupported_grant_type")),
        (api.grant("merchant", &[]), (400, "invalid_request")),
        (api.grant("agent", &too_much), (400, "invalid_scope")),
    ] {
        let reply = request.await;
        assert_eq!((reply.status, reply.text("/error")), expected);
    }
    assert_eq!(api.sandbox.ledger().unwrap().tokens_issued, 1);
}

#[tokio::test]
async fn credentials_overlap_while_they_rotate() {
    let api = start(|_| {});
    let secrets = &api.info().clients["merchant"].secrets;
    let grant = |index: usize| api.grant_with("merchant", &secrets[index], CLIENT_CREDENTIALS);
    let (old, new) = (grant(0).await, grant(1).await);
    api.configure(|c| drop(c.clients.get_mut("merchant").unwrap().secrets.remove(0)));
    assert_eq!([grant(0).await.status, grant(1).await.status], [401, 200]);
    for granted in [old, new] {
        assert_eq!(api.with_token(granted.text("/access_token")).pay(1).key("k").await.status, 201);
    }
    assert_eq!(api.charges(), 1);
}

#[tokio::test]
async fn tokens_expire_and_can_be_revoked() {
    let api = start(|_| {});
    let revoked = api.as_client("merchant").await;
    api.sandbox.revoke_tokens().unwrap();
    let reply = revoked.get("/payments").await;
    assert!(reply.header("www-authenticate").contains(r#"error="invalid_token""#));
    for valid in [api.clone(), api.as_client("merchant").await] {
        assert_eq!(valid.get("/payments").await.status, 200);
    }
    api.configure(|c| c.token_lifetime_seconds = 0);
    let brief = api.as_client("merchant").await;
    eventually(async || brief.get("/payments").await.status == 401).await;
}

#[tokio::test]
async fn every_operation_needs_the_scopes_that_it_declares() {
    let api = start(|_| {});
    let document: Value = serde_saphyr::from_str(&api.sandbox.document()).unwrap();
    let form = [CLIENT_CREDENTIALS[0], ("scope", "payments:write")];
    let caller = api.with_token(api.grant("merchant", &form).await.text("/access_token"));
    let (mut allowed, mut denied) = (0, 0);
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let scopes = operation["security"][0]["oauth"].as_array().unwrap();
            let held = scopes.iter().all(|scope| scope.as_str().unwrap().starts_with("payments:"));
            // The stray parameter stops each request just after it has been authorised.
            let reply = caller.request(&method.to_uppercase(), &format!("{path}?stray=1")).await;
            assert_eq!(reply.status, if held { 400 } else { 403 }, "{method} {path}");
            *(if held { &mut allowed } else { &mut denied }) += 1;
        }
    }
    assert!(allowed > 0 && denied > 0);
}

#[tokio::test]
async fn an_exchange_keeps_every_party_visible_and_narrows_authority() {
    let api = start(|_| {});
    let delegated = exchange(&api, "agent", &api.info().token, &[]).await;
    assert_eq!(delegated.text("/issued_token_type"), ACCESS_TOKEN);
    assert_eq!(delegated.text("/scope"), "payments:read payments:write");
    let agent = api.with_token(delegated.text("/access_token"));
    api.pay(1).key("k").await;
    assert!(!agent.pay(1).key("k").await.replayed(), "a key belongs to the whole chain");
    assert_eq!(api.sandbox.ledger().unwrap().executions[1].principals, ["merchant", "agent"]);

    // An agent may pass on reading but not writing, even to a party that could write.
    api.configure(|c| c.clients.get_mut("auditor").unwrap().scopes = vec!["payments:write".into()]);
    let further = exchange(&api, "auditor", delegated.text("/access_token"), &[]).await;
    assert_eq!(claims(&further)["sub"], "merchant");
    assert_eq!(claims(&further)["act"], json!({ "sub": "auditor", "act": { "sub": "agent" } }));
    let auditor = api.with_token(further.text("/access_token"));
    assert_eq!([auditor.get("/payments").await.status, auditor.pay(1).await.status], [200, 403]);

    api.configure(|c| c.clients.get_mut("agent").unwrap().scopes.clear());
    assert_eq!(auditor.get("/payments").await.error(), (403, "permission_denied"));
}

#[tokio::test]
async fn only_an_agent_of_the_tenant_may_act() {
    let api = start(|_| {});
    let (merchant, agent) = (&api.info().token, api.as_client("agent").await.token.unwrap());
    let actor = [("actor_token", &*agent), ("actor_token_type", ACCESS_TOKEN)];
    assert_eq!(claims(&exchange(&api, "merchant", merchant, &actor).await)["act"]["sub"], "agent");

    let stranger = api.as_client("other").await.token.unwrap();
    for request in [
        exchange(&api, "other", merchant, &[]),
        exchange(&api, "agent", &stranger, &[]),
        exchange(&api, "merchant", &agent, &[]),
        exchange(&api, "agent", "nonsense", &[]),
        exchange(&api, "merchant", merchant, &actor[..1]),
    ] {
        assert_eq!(request.await.text("/error"), "invalid_request");
    }
}

#[tokio::test]
async fn the_subject_pays_for_what_its_agent_does() {
    let api = start(|c| (c.quota.requests, c.quota.window_seconds) = (10, 3600));
    let delegated = exchange(&api, "agent", &api.info().token, &[]).await;
    api.with_token(delegated.text("/access_token")).pay(1).await;
    assert_eq!(api.pay(1).await.remaining("requests"), 8);
}

#[tokio::test]
async fn the_named_tenant_is_verified_and_never_trusted() {
    let api = start(|_| {});
    let path = format!("/payments/{}", api.pay(1).await.text("/id"));
    let (tenant, stranger) = (&api.info().tenant, api.as_client("other").await);
    assert_eq!(stranger.get(&path).await.status, 404);
    assert_eq!(stranger.get(&path).header("X-Tenant", tenant).await.status, 403);
    api.configure(|c| c.require_tenant = true);
    assert_eq!(api.get(&path).await.status, 403);
    assert_eq!(api.get(&path).header("X-Tenant", tenant).await.status, 200);
}
