use futures_util::stream;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::*;

const JSON: &str = "application/json";

/// Sends bytes that no HTTP library would, and reads to the end of a JSON reply or of the stream.
async fn raw(api: &Api, path: &str, headers: &str, body: &str) -> String {
    let mut socket = TcpStream::connect(api.url.trim_start_matches("http://")).await.unwrap();
    let token = api.token.as_ref().unwrap();
    let head = format!("POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n");
    socket.write_all(format!("{head}{headers}\r\n\r\n{body}").as_bytes()).await.unwrap();
    let mut reply = Vec::new();
    while !reply.ends_with(b"}") && socket.read_buf(&mut reply).await.is_ok_and(|read| read > 0) {}
    String::from_utf8(reply).unwrap()
}

#[tokio::test]
async fn a_body_that_does_not_fit_is_refused_with_its_place() {
    let api = start(|_| {});
    let deep = "[".repeat(100_000);
    for (body, field) in [
        (&b""[..], ""),
        (b"{\"amount\":", ""),
        (b"\xff\xfe", ""),
        (b"null", ""),
        (deep.as_bytes(), ""),
        (br#"{"amount":1e999,"currency":"usd"}"#, ""),
        (br#"{"currency":"usd"}"#, "/amount"),
        (br#"{"amount":"1","currency":"usd"}"#, "/amount"),
        (br#"{"amount":1.5,"currency":"usd"}"#, "/amount"),
        (br#"{"amount":-1,"currency":"usd"}"#, "/amount"),
        (br#"{"amount":18446744073709551615,"currency":"usd"}"#, "/amount"),
        (br#"{"amount":1,"currency":"dollars"}"#, "/currency"),
        (br#"{"amount":1,"currency":"usd","reference":null}"#, "/reference"),
        (br#"{"amount":1,"currency":"usd","refrence":"x"}"#, "/refrence"),
    ] {
        let reply = api.request("POST", "/payments").body(JSON, body.to_vec()).await;
        assert_eq!((reply.error(), reply.text("/params/field")), ((400, "invalid_request"), field));
    }
    assert_eq!(api.charges(), 0);
}

#[tokio::test]
async fn a_parameter_or_header_that_does_not_fit_is_named() {
    let api = start(|_| {});
    for (request, field) in [
        (api.get("/payments?limit=0"), "limit"),
        (api.get("/payments?limit=-1"), "limit"),
        (api.get("/payments?limit=99999999999999999999"), "limit"),
        (api.get("/payments?limit=1&limit=2"), "limit"),
        (api.get("/payments?limt=1"), "limt"),
        (api.get("/payments?cursor=%ff%00"), "cursor"),
        (api.get("/changes?type=payment"), "type"),
        (api.get("/changes?release=rel_"), "release"),
        (api.get("/reports/totals"), "currency"),
        (api.get("/events").header("Last-Event-ID", "7"), "Last-Event-ID"),
        (api.pay(1).key(""), "Idempotency-Key"),
        (api.pay(1).key(&"k".repeat(256)), "Idempotency-Key"),
        (api.pay(1).key("a").key("b"), "Idempotency-Key"),
        (api.pay(1).header("Idempotency-Key", b"\xff"), "Idempotency-Key"),
        (api.pay(1).header("X-Deadline-Ms", "1.5s"), "X-Deadline-Ms"),
        (api.pay(1).header("X-Request-Id", "r".repeat(129)), "X-Request-Id"),
    ] {
        let reply = request.await;
        assert_eq!((reply.error(), reply.text("/params/field")), ((400, "invalid_request"), field));
    }
    assert_eq!(api.charges(), 0);
}

#[tokio::test]
async fn a_wrong_path_method_or_media_type_gets_problem_details() {
    let api = start(|_| {});
    for path in ["/", "/payments/", "/payments/%ff", "/files/..%2F..", "/exports/op_"] {
        assert_eq!(api.get(path).await.error(), (404, "not_found"), "{path}");
    }
    for path in ["/payments/batch", "/oauth/token"] {
        let reply = api.get(path).await;
        assert_eq!((reply.error(), reply.header("allow")), ((405, "method_not_allowed"), "POST"));
    }
    for request in [
        api.request("POST", "/payments"),
        api.request("POST", "/payments").body("text/plain", "{}"),
        api.pay(1).header("Content-Encoding", "gzip"),
    ] {
        assert_eq!(request.await.error(), (415, "unsupported_media_type"));
    }
}

#[tokio::test]
async fn an_oversized_body_is_refused_and_the_client_gets_to_read_why() {
    let api = start(|_| {});
    let padded = |length: usize| {
        let mut body = br#"{"amount":1,"currency":"usd"}"#.to_vec();
        body.resize(length, b' ');
        body
    };
    let send = |body: reqwest::Body| api.request("POST", "/payments").body(JSON, body);
    let limit = 1 << 20;
    let unannounced =
        reqwest::Body::wrap_stream(stream::iter([Ok::<_, String>(padded(limit + 1))]));
    for body in [padded(limit + 1).into(), padded(16 * limit).into(), unannounced] {
        let reply = send(body).await;
        assert_eq!(
            (reply.error(), &reply.json["params"]["limit"]),
            ((413, "request_too_large"), &json!(limit))
        );
    }
    assert_eq!(send(padded(limit).into()).await.status, 201);
}

#[tokio::test]
async fn a_length_past_the_limit_is_refused_without_waiting_for_the_body() {
    let api = start(|_| {});
    let headers = "Content-Type: application/octet-stream\r\nContent-Length: 5000000000";
    for path in ["/files/raw", "/oauth/token"] {
        let reply = raw(&api, path, headers, "").await;
        assert!(reply.starts_with("HTTP/1.1 413"), "{reply}");
    }
}

#[tokio::test]
async fn broken_framing_writes_nothing_and_the_server_goes_on() {
    let api = start(|_| {});
    let chunked = "Content-Type: application/octet-stream\r\nTransfer-Encoding: chunked";
    let reply = raw(&api, "/files/raw", chunked, "2\r\nab\r\nnot a size\r\n").await;
    assert!(reply.contains(r#""code":"invalid_request""#), "{reply}");
    let reply = raw(&api, "/payments", "Content-Length: many", "").await;
    assert!(reply.starts_with("HTTP/1.1 400"), "{reply}");
    assert_eq!(api.sandbox.ledger().unwrap().executions, []);
    assert_eq!(api.pay(1).await.status, 201);
}
