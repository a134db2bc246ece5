//! Where a request goes, and which credentials go with it.

use serde_json::json;
use surefoot::contract::{Api, Contract};
use surefoot::{Client, Credential, ErrorKind, Outcome};

use crate::support::*;

const SECRET: &str = "sk_live_0123456789";

fn secured() -> Api {
    let security = json!({
        "bearer": { "type": "bearer" },
        "basic": { "type": "basic" },
        "header": { "type": "api-key", "in": "header", "name": "X-Api-Key" },
        "query": { "type": "api-key", "in": "query", "name": "key" },
        "cookie": { "type": "api-key", "in": "cookie", "name": "sid" },
    });
    Api { security: serde_json::from_value(security).unwrap(), ..Contract::standard().into() }
}

fn needing(client: &Client, security: serde_json::Value) -> surefoot::Request {
    client.call(operation("GET", "/a", json!({ "security": security })))
}

#[tokio::test]
async fn a_lone_token_goes_where_the_operation_wants_it() {
    let server = Scripted::start(vec![reply(200); 5]).await;
    let client = quick(secured(), &server.url).token(format!("{SECRET}\n")).build().unwrap();
    for security in [
        json!([{ "basic": [] }, { "bearer": [] }]),
        json!([{ "header": [] }]),
        json!([{ "query": [] }]),
        json!([{ "basic": [] }]),
        json!([]),
    ] {
        needing(&client, security).await.unwrap();
    }
    let as_user = "Basic c2tfbGl2ZV8wMTIzNDU2Nzg5Og==";
    assert_eq!(server.headers("authorization"), [&format!("Bearer {SECRET}"), "", "", as_user, ""]);
    assert_eq!(server.headers("x-api-key"), ["", SECRET, "", "", ""]);
    assert_eq!(server.seen()[2].target, format!("/a?key={SECRET}"));
}

#[tokio::test]
async fn several_schemes_each_get_their_own_credential() {
    let server = Scripted::start([reply(200)]).await;
    let client = quick(secured(), &server.url)
        .credential(Credential::basic("ann", "p:w"))
        .credential_for("cookie", Credential::token("c1"));
    let security = json!([{ "bearer": [] }, { "basic": [], "cookie": [] }]);
    needing(&client.build().unwrap(), security).await.unwrap();
    assert_eq!(server.headers("authorization"), ["Basic YW5uOnA6dw=="]);
    assert_eq!(server.headers("cookie"), ["sid=c1"]);

    let stray = quick(secured(), &server.url).credential_for("cokie", Credential::token("c1"));
    assert!(stray.build().unwrap_err().message.contains("`cookie`"));
}

#[tokio::test]
async fn a_rotated_token_is_used_at_once_and_resumes_earlier_writes() {
    let server = Scripted::start([lose(), reply(401), reply(201)]).await;
    let client = quick(secured(), &server.url).token("old").build().unwrap();
    let error = pay(&client).await.unwrap_err();
    client.rotate_credential(None, Credential::token("new")).unwrap();
    client.resume(error.intent().unwrap()).await.unwrap();
    assert_eq!(server.headers("authorization"), ["Bearer old", "Bearer old", "Bearer new"]);
}

#[tokio::test]
async fn a_credential_that_the_server_echoes_is_removed_from_the_error() {
    let echo = reply(401).json(json!({ "detail": format!("bad key {SECRET}") }));
    let server = Scripted::start([echo.header("X-Seen", SECRET)]).await;
    let client = quick(secured(), &server.url).token(SECRET).build().unwrap();
    let error = read(&client).await.unwrap_err();
    let headers = error.meta.as_ref().unwrap().headers();
    let shown = format!("{error} {error:?} {} {headers:?} {client:?}", json!(error));
    assert!(!shown.contains(SECRET) && shown.contains("bad key [redacted]"), "{shown}");
}

#[tokio::test]
async fn credentials_are_refused_over_plain_http_except_to_this_machine() {
    let remote = || quick(secured(), "http://api.invalid").transport(Unreachable);
    for client in [remote().token(SECRET), remote().header("X-Api-Key", SECRET)] {
        let error = pay(&client.build().unwrap()).await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::InvalidInput, Outcome::NotApplied));
        assert!(error.message.contains("allow_plain_http"));
    }
}

struct Unreachable;

impl surefoot::transport::Transport for Unreachable {
    fn send(
        &self,
        _: surefoot::transport::HttpRequest,
    ) -> surefoot::platform::BoxFuture<
        '_,
        Result<surefoot::transport::HttpResponse, surefoot::transport::TransportError>,
    > {
        panic!("nothing should be sent");
    }
}

#[tokio::test]
async fn the_base_path_is_kept_and_arguments_cannot_leave_their_place() {
    let (server, other) = (Scripted::start([reply(200)]).await, Scripted::start([]).await);
    let client = standard(&format!("{}/api/v2/", server.url));
    let parameters = json!({ "parameters": [{ "name": "id", "in": "path", "required": true }] });
    let get = || client.call(operation("GET", "/things/{id}", parameters.clone()));
    get().param("id", "a/../b?c").await.unwrap();
    for bad in [
        get().param("id", ".."),
        get().param("id", ""),
        get(),
        read(&client).header("A", "b\r\nC: d"),
    ] {
        assert_eq!(bad.await.unwrap_err().kind, ErrorKind::InvalidInput);
    }
    client.request("GET", &other.url).await.unwrap_err();
    let targets: Vec<_> = server.seen().into_iter().map(|seen| seen.target).collect();
    assert_eq!(targets, ["/api/v2/things/a%2F..%2Fb%3Fc"]);
    assert!(other.seen().is_empty());
}

#[tokio::test]
async fn an_operations_own_server_is_used_unless_the_application_gives_a_base_url() {
    let (main, files) = (Scripted::start([reply(200)]).await, Scripted::start([reply(200)]).await);
    let upload = operation("POST", "/files", json!({ "server": files.url }));
    let api = Api { base_url: Some(main.url.clone()), ..Contract::plain().into() };
    Client::builder(api.clone()).build().unwrap().call(upload.clone()).await.unwrap();
    assert_eq!((main.seen().len(), files.seen().len()), (0, 1));
    quick(api, &main.url).build().unwrap().call(upload).await.unwrap();
    assert_eq!((main.seen().len(), files.seen().len()), (1, 1));
}

#[tokio::test]
async fn a_query_follows_redirects_and_goes_bare_once_off_the_origin() {
    let (server, other) = (Scripted::start([]).await, Scripted::start([]).await);
    let to = |url: &str| reply(302).header("Location", url);
    server.then([to("/moved"), to(&other.url), reply(200)]);
    other.then([to(&server.url)]);
    let client = quick(secured(), &server.url).token(SECRET).tenant("t1").header("X-Own", "1");
    read(&client.build().unwrap()).await.unwrap();

    assert_eq!(server.headers("x-tenant"), ["t1", "t1", ""]);
    assert_eq!(server.headers("authorization")[1..], [format!("Bearer {SECRET}"), String::new()]);
    assert_eq!(other.seen()[0].header_names(), ["accept", "accept-encoding", "host", "user-agent"]);
}

#[tokio::test]
async fn redirects_are_bounded_and_stay_in_a_pinned_region() {
    let (server, other) = (Scripted::start([]).await, Scripted::start([]).await);
    server.then(vec![reply(302).header("Location", "/again").header("X-Region", "eu"); 6]);
    server.then([reply(302).header("Location", &other.url)]);
    let client = standard(&server.url);
    for _ in 0..2 {
        assert_eq!(read(&client).await.unwrap_err().kind, ErrorKind::Redirect);
    }
    assert_eq!((server.seen().len(), other.seen().len()), (7, 0));
}

#[tokio::test]
async fn a_write_follows_only_a_redirect_that_repeats_it_on_the_same_origin() {
    let (server, other) = (Scripted::start([]).await, Scripted::start([]).await);
    let to = |status, url: &str| reply(status).header("Location", url);
    server.then([to(307, "/moved"), reply(201), to(303, "/moved"), to(308, &other.url)]);
    let client = standard(&server.url);
    pay(&client).await.unwrap();
    for _ in 0..2 {
        let error = pay(&client).await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::Redirect, Outcome::Unknown));
    }
    let seen = server.seen();
    assert_eq!((seen[1].target.as_str(), &seen[1].body), ("/moved", &seen[0].body));
    assert_eq!(seen[1].header("idempotency-key"), seen[0].header("idempotency-key"));
    assert_eq!((seen.len(), other.seen().len()), (4, 0));
}
