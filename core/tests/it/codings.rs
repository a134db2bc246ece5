//! Compressed replies through the native transport.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use surefoot::{Error, Outcome, Response};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::authority::listen;
use crate::support::plain;

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

async fn post(coding: &str, body: &[u8], accepts: Option<&str>) -> Result<Response, Error> {
    let server = MockServer::start().await;
    let answer = ResponseTemplate::new(200).insert_header("Content-Encoding", coding);
    Mock::given(matchers::any()).respond_with(answer.set_body_bytes(body)).mount(&server).await;
    let request = plain(&server.uri()).request("POST", "/");
    accepts.into_iter().fold(request, |request, name| request.header("Accept-Encoding", name)).await
}

#[tokio::test]
async fn a_reply_is_decoded_whole_however_its_coding_is_spelt() {
    let members = [gzip(b"one,"), gzip(b""), gzip(b"two")].concat();
    let mut deflated = ZlibEncoder::new(Vec::new(), Compression::fast());
    deflated.write_all(b"one,two").unwrap();
    let deflated = deflated.finish().unwrap();
    for (coding, body) in [
        ("gzip", &members[..]),
        ("x-gzip", &members),
        ("GZIP", &members),
        ("identity, gzip", &members),
        ("deflate", &deflated),
        ("deflate, gzip", &gzip(&deflated)),
        ("UTF-8", b"one,two"),
    ] {
        assert_eq!(post(coding, body, None).await.unwrap().body(), "one,two", "{coding}");
    }
    for coding in ["gzip", "br"] {
        assert_eq!(post(coding, b"", None).await.unwrap().body(), "", "{coding}");
    }
}

#[tokio::test]
async fn what_cannot_be_decoded_is_an_error_unless_the_caller_asked_for_it() {
    let (member, thrice) = (gzip(b"one"), gzip(&gzip(&gzip(b"one"))));
    for (coding, body, fault) in [
        ("br", b"coded".to_vec(), "\"br\""),
        ("gzip", [&member[..], b"and then some more"].concat(), "decompressed"),
        ("gzip", [&member[..], &member[..12]].concat(), "decompressed"),
        ("gzip,gzip,gzip,gzip", gzip(&thrice), "cannot be decoded"),
    ] {
        let error = post(coding, &body, None).await.unwrap_err();
        assert!(error.message.contains(fault) && error.outcome == Outcome::Applied, "{error}");
    }
    let reply = post("br", b"coded", Some("br;q=1, gzip")).await.unwrap();
    assert_eq!(reply.body(), "coded");
}

#[tokio::test]
async fn a_member_is_delivered_before_the_next_has_come() {
    let server = listen("http", |mut socket| async move {
        let _request = socket.read(&mut [0; 4096]).await.ok()?;
        let head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n";
        socket.write_all(&[&head[..], &gzip(b"one")].concat()).await.ok()?;
        socket.read_to_end(&mut Vec::new()).await.ok().map(drop)
    })
    .await;
    let mut download = plain(&server.url).request("GET", "/").download().await.unwrap();
    assert_eq!(download.next().await.unwrap().unwrap(), "one");
}
