use crate::support::*;

const BYTES: &str = "application/octet-stream";

/// More than any limit on what is held in memory.
fn content() -> Vec<u8> {
    (0..=250).collect::<Vec<u8>>().repeat(20_000)
}

fn form(api: &Api, boundary: &str, file: &[u8]) -> Request {
    let part =
        |name| format!("--{boundary}\r\nContent-Disposition: form-data; name={name}\r\n\r\n");
    let head =
        format!("{}receipt\r\n{}", part("\"purpose\""), part("\"file\"; filename=\"é.bin\""));
    let body = [head.as_bytes(), file, format!("\r\n--{boundary}--\r\n").as_bytes()].concat();
    api.request("POST", "/files").body(&format!("multipart/form-data; boundary={boundary}"), body)
}

#[tokio::test]
async fn a_file_comes_back_as_it_went_in_either_way() {
    let api = start(|_| {});
    let content = content();
    let hash = hex::encode(ring::digest::digest(&ring::digest::SHA256, &content));
    let raw = api.request("POST", "/files/raw?name=%C3%A9.bin").body(BYTES, content.clone());
    for stored in [form(&api, "b", &content).await, raw.await] {
        assert_eq!((stored.text("/name"), stored.text("/sha256")), ("é.bin", &*hash));
        let download = api.get(&format!("/files/{}", stored.text("/id"))).await;
        assert!(download.bytes == content);
        assert_eq!(download.header("cache-control"), "private, max-age=60");
    }
}

#[tokio::test]
async fn an_uploads_fingerprint_is_its_content_and_not_its_boundary() {
    let api = start(|_| {});
    let first = form(&api, "one", b"same").key("k").await;
    assert_eq!(first.text("/purpose"), "receipt");
    assert_eq!(form(&api, "two", b"same").key("k").await.text("/id"), first.text("/id"));
    assert_eq!(form(&api, "one", b"diff").key("k").await.error(), (409, "idempotency_key_reused"));
}

#[tokio::test]
async fn a_form_reads_the_same_however_its_bytes_are_split() {
    let api = start(|_| {});
    let body = b"--b\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\nx\r\n--\r\n--b--\r\n";
    for size in 1..=body.len() {
        let chunks = futures_util::stream::iter(body.chunks(size).map(Ok::<_, String>));
        let request = api.request("POST", "/files");
        let stored = request
            .body("multipart/form-data; boundary=b", reqwest::Body::wrap_stream(chunks))
            .await;
        assert_eq!(stored.json["size"], 5, "in chunks of {size}: {}", stored.json);
    }
}

#[tokio::test]
async fn a_range_resumes_a_download_of_the_same_file() {
    let api = start(|_| {});
    let stored = api.request("POST", "/files/raw").body(BYTES, "0123456789").await;
    let ranged = |range| api.get(&format!("/files/{}", stored.text("/id"))).header("Range", range);
    let start = ranged("bytes=0-3").await;
    assert_eq!((start.status, &*start.bytes), (206, &b"0123"[..]));
    let rest = ranged("bytes=4-").header("If-Range", start.header("etag")).await;
    assert_eq!((rest.header("content-range"), &*rest.bytes), ("bytes 4-9/10", &b"456789"[..]));
    for ignored in [
        ranged("bytes=4-").header("If-Range", "\"other\""),
        ranged("bytes=10-"),
        ranged("bytes=5-2"),
    ] {
        let whole = ignored.await;
        assert_eq!((whole.status, whole.bytes.len()), (200, 10));
    }
}

#[tokio::test]
async fn only_its_tenant_reads_a_file_and_only_until_it_is_deleted() {
    let api = start(|_| {});
    let stored = api.request("POST", "/files/raw").body(BYTES, "").await;
    let path = format!("/files/{}", stored.text("/id"));
    let stranger = api.as_client("other").await;
    assert_eq!(
        [stranger.get(&path).await.status, stranger.request("DELETE", &path).await.status],
        [404; 2]
    );
    assert_eq!(api.get(&path).await.status, 200);
    for replayed in [false, true] {
        let deleted = api.request("DELETE", &path).key("k").await;
        assert_eq!((deleted.status, deleted.replayed()), (204, replayed));
    }
    assert_eq!(api.get(&path).await.status, 404);
}

#[tokio::test]
async fn a_broken_form_is_refused() {
    let api = start(|_| {});
    let send = |media_type, body: Vec<u8>| api.request("POST", "/files").body(media_type, body);
    let with_boundary = "multipart/form-data; boundary=b";
    let part = "--b\r\nContent-Disposition: form-data; name=\"purpose\"\r\n\r\nx\r\n";
    for (media_type, body) in [
        ("multipart/form-data", part.to_owned()),
        (with_boundary, part.to_owned()),
        (with_boundary, format!("{part}--b--\r\n")),
        (with_boundary, format!("{part}{part}--b--\r\n")),
    ] {
        assert_eq!(send(media_type, body.into()).await.error(), (400, "invalid_request"));
    }
    assert_eq!(send(with_boundary, content()).await.error(), (413, "request_too_large"));
    assert_eq!(api.sandbox.ledger().unwrap().executions, []);
}
