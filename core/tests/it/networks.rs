//! The native transport: TLS, HTTP/2, gzip and proxies, all on loopback.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::join_all;
use serde_json::{Value, json};
use surefoot::contract::Contract;
use surefoot::native::{NetworkSettings, Proxy};
use surefoot::{Client, ErrorKind, Options, Outcome, RetryPolicy};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::authority::{Authority, Peer, Server, acceptor, listen, serve_tls};
use crate::fixtures::{part, passed, rerun};
use crate::support::*;

const HOST: &str = "127.0.0.1";

fn describe(request: http::Request<hyper::body::Incoming>, peer: Peer) -> http::Response<String> {
    let seen = json!({
        "version": format!("{:?}", request.version()),
        "port": peer.port,
        "certified": peer.has_certificate,
        "saw_proxy_password": request.headers().contains_key("proxy-authorization"),
    });
    http::Response::new(seen.to_string())
}

async fn secure_server(authority: &Authority, clients: Option<&Authority>) -> Server {
    serve_tls(acceptor(&authority.issue(HOST, 2999), clients), describe).await
}

fn trusting(authority: &Authority) -> NetworkSettings {
    NetworkSettings { root_certificates: vec![authority.root()], ..NetworkSettings::default() }
}

fn client(url: &str, settings: NetworkSettings) -> Client {
    quick(Contract::plain(), url).network(settings).build().unwrap()
}

async fn seen_by(client: &Client) -> Value {
    read(client).await.unwrap().json().unwrap()
}

async fn assert_refused_once(client: &Client, says: &str) {
    let error = pay(client).await.unwrap_err();
    let verdict = (error.kind, error.outcome, error.attempts);
    assert_eq!(verdict, (ErrorKind::Certificate, Outcome::NotApplied, 1), "{error}");
    assert!(error.message.contains(says), "{error}");
}

#[tokio::test]
async fn concurrent_calls_share_one_http2_connection_unless_that_is_switched_off() {
    let authority = Authority::new("ours");
    let server = secure_server(&authority, None).await;
    let modern = client(&server.url, trusting(&authority));
    assert_eq!(seen_by(&modern).await["version"], "HTTP/2.0");
    let all = join_all((0..20).map(|_| seen_by(&modern))).await;
    assert_eq!(all.iter().map(|seen| seen["port"].as_u64()).collect::<BTreeSet<_>>().len(), 1);

    let old = client(&server.url, NetworkSettings { http2: false, ..trusting(&authority) });
    assert_eq!(seen_by(&old).await["version"], "HTTP/1.1");
}

#[tokio::test]
async fn a_certificate_that_is_foreign_expired_or_for_another_host_is_final() {
    let (ours, theirs) = (Authority::new("ours"), Authority::new("theirs"));
    for pem in [theirs.issue(HOST, 2999), ours.issue(HOST, 2001), ours.issue("127.0.0.2", 2999)] {
        let server = serve_tls(acceptor(&pem, None), describe).await;
        assert_refused_once(&client(&server.url, trusting(&ours)), "certificate").await;
    }
    let server = secure_server(&ours, None).await;
    assert_refused_once(&client(&server.url, NetworkSettings::default()), "certificate").await;
}

#[tokio::test]
async fn a_client_certificate_is_presented_and_its_refusal_is_final() {
    let (ours, theirs) = (Authority::new("ours"), Authority::new("theirs"));
    let server = secure_server(&ours, Some(&ours)).await;
    for http2 in [true, false] {
        let with = |issuer: Option<&Authority>| {
            let client_certificate = issuer.map(|issuer| issuer.issue("shop", 2999).into());
            client(&server.url, NetworkSettings { client_certificate, http2, ..trusting(&ours) })
        };
        assert_eq!(seen_by(&with(Some(&ours))).await["certified"], true);
        assert_refused_once(&with(None), "CertificateRequired").await;
        assert_refused_once(&with(Some(&theirs)), "UnknownCA").await;
    }
}

#[tokio::test]
async fn pem_is_read_as_people_save_it_and_mistakes_are_named() {
    let (ours, theirs) = (Authority::new("ours"), Authority::new("theirs"));
    let server = secure_server(&ours, None).await;
    let bundle =
        String::from_utf8([ours.root(), b"# next\n".into(), theirs.root()].concat()).unwrap();
    let from_notepad = format!("\u{feff}{}", bundle.replace('\n', "\r\n"));
    let roots =
        |pem: &str| NetworkSettings { root_certificates: vec![pem.into()], ..trusting(&ours) };
    read(&client(&server.url, roots(&from_notepad))).await.unwrap();

    let identity =
        |pem: String| NetworkSettings { client_certificate: Some(pem.into()), ..trusting(&ours) };
    let [first, second] = [(); 2].map(|()| ours.issue("shop", 2999));
    let key_at = |pem: &str| pem.find("-----BEGIN PRIVATE").unwrap();
    let (certificate, other_key) = (&first[..key_at(&first)], &second[key_at(&second)..]);
    let proxy = Proxy::Url("socks5://user:planted@127.0.0.1:1".into());
    for (settings, says) in [
        (roots("certs/root.pem"), "not a path"),
        (identity(certificate.into()), "no unencrypted private key"),
        (identity([certificate, other_key].concat()), "the key that belongs to it"),
        (NetworkSettings { proxy, ..trusting(&ours) }, "the proxy must be a URL"),
    ] {
        let error = quick(Contract::plain(), &server.url).network(settings).build().unwrap_err();
        assert!(error.message.contains(says) && !error.message.contains("planted"), "{error}");
    }
}

#[tokio::test]
async fn a_write_that_runs_out_of_time_in_the_handshake_was_not_applied() {
    let silent =
        |mut socket: TcpStream| async move { socket.read_to_end(&mut Vec::new()).await.ok() };
    let server = listen("https", silent).await;
    let soon = Duration::from_millis(50);
    let impatient = NetworkSettings { connect_timeout: soon, ..NetworkSettings::default() };
    let error = pay(&client(&server.url, impatient)).await.unwrap_err();
    assert_eq!(
        (error.kind, error.outcome, error.attempts),
        (ErrorKind::Connection, Outcome::NotApplied, 5)
    );

    let error = pay(&plain(&server.url)).deadline(soon * 4).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Timeout, Outcome::NotApplied));
}

#[tokio::test]
async fn gzip_is_asked_for_and_the_cap_applies_after_decompression() {
    let text = "0".repeat(2 << 20);
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    let packed = encoder.finish().unwrap();
    let (server, cap) = (MockServer::start().await, 1 << 20);
    assert!(packed.len() < cap / 10);
    for (path, body) in [("/payments", &packed[..]), ("/cut", &packed[..packed.len() - 4])] {
        let answer = ResponseTemplate::new(200).insert_header("Content-Encoding", "gzip");
        let route =
            Mock::given(matchers::path(path)).and(matchers::header("accept-encoding", "gzip"));
        route.respond_with(answer.set_body_bytes(body)).mount(&server).await;
    }
    let client = plain(&server.uri());
    assert!(*read(&client).await.unwrap().body() == text);
    let error = pay(&client).options(Options::new().max_reply_bytes(cap)).await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::TooLarge, Outcome::Applied));
    let error = client.request("POST", "/cut").await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Connection, Outcome::Applied));
}

/// Tunnels for `shop:pass word` alone, and records the head of each request.
async fn tunnel(heads: Arc<Mutex<Vec<String>>>) -> Server {
    listen("http", move |socket| {
        let heads = heads.clone();
        async move {
            let (mut socket, mut head) = (BufReader::new(socket), String::new());
            while !head.ends_with("\r\n\r\n") {
                socket.read_line(&mut head).await.ok().filter(|read| *read > 0)?;
            }
            heads.lock().unwrap().push(head.clone());
            if !head.contains(&BASE64_STANDARD.encode("shop:pass word")) {
                return socket.write_all(b"HTTP/1.1 407 No\r\n\r\n").await.ok();
            }
            let mut server = TcpStream::connect(head.split(' ').nth(1)?).await.ok()?;
            socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.ok()?;
            tokio::io::copy_bidirectional(&mut socket, &mut server).await.ok().map(drop)
        }
    })
    .await
}

#[tokio::test]
async fn a_proxy_tunnels_tls_and_each_side_sees_only_its_own_credential() {
    let (authority, heads) = (Authority::new("ours"), Arc::default());
    let (server, proxy) = (secure_server(&authority, None).await, tunnel(Arc::clone(&heads)).await);
    let through = |url: &str, password: &str| {
        let proxy = Proxy::Url(url.replace("://", &format!("://shop:{password}@")));
        let builder = quick(Contract::plain(), &server.url).token("for-the-api");
        builder.network(NetworkSettings { proxy, ..trusting(&authority) }).build().unwrap()
    };
    let seen = seen_by(&through(&proxy.url, "pass%20word")).await;
    assert_eq!(
        (&seen["version"], &seen["saw_proxy_password"]),
        (&json!("HTTP/2.0"), &json!(false))
    );
    let head = heads.lock().unwrap().concat();
    assert!(head.starts_with(&server.url.replace("https://", "CONNECT ")), "{head}");
    assert!(!head.contains("for-the-api"));

    let (_socket, absent) = closed_port();
    for url in [&proxy.url, &absent] {
        let error = pay(&through(url, "planted")).await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::Connection, Outcome::NotApplied));
        assert!(error.message.contains("proxy") && !error.message.contains("planted"), "{error}");
    }
}

#[tokio::test]
async fn a_proxy_is_reached_over_tls_with_its_password_as_people_write_it() {
    let authority = Authority::new("ours");
    let echo = |request: http::Request<hyper::body::Incoming>, _: Peer| {
        let password = request.headers()["proxy-authorization"].to_str().unwrap();
        http::Response::new(json!([request.uri().to_string(), password]).to_string())
    };
    let proxy = serve_tls(acceptor(&authority.issue(HOST, 2999), None), echo).await;
    let (_socket, unreachable) = closed_port();
    for (written, meant) in [("shop:p@ss word", "shop:p@ss word"), ("sh%6Fp", "shop:")] {
        let proxy = Proxy::Url(proxy.url.replace("://", &format!("://{written}@")));
        let seen =
            seen_by(&client(&unreachable, NetworkSettings { proxy, ..trusting(&authority) })).await;
        assert!(seen[0].as_str().unwrap().starts_with(&unreachable), "{seen}");
        assert_eq!(seen[1], format!("Basic {}", BASE64_STANDARD.encode(meant)));
    }
    for bad in ["proxy:3128", "socks5://proxy", "http://", "http://proxy:port", "http://a b"] {
        let settings = NetworkSettings { proxy: Proxy::Url(bad.into()), ..Default::default() };
        let error = quick(Contract::plain(), &unreachable).network(settings).build().unwrap_err();
        assert!(error.to_string().contains("the proxy must be a URL"), "{bad}: {error}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn the_environment_names_the_proxy_except_for_loopback_and_no_proxy() {
    if let Some(url) = part() {
        // This reaches the same server, but is not a loopback address.
        let elsewhere = url.replace(HOST, "0.0.0.0");
        let direct = NetworkSettings { proxy: Proxy::Direct, ..NetworkSettings::default() };
        for (client, path) in [
            (plain(&url), "/loopback"),
            (client(&elsewhere, direct), "/direct"),
            (plain(&elsewhere), "/other"),
        ] {
            let once = Options::new().retry(RetryPolicy::never());
            client.request("GET", path).options(once).await.unwrap();
        }
        return;
    }
    let (server, proxy) =
        (Scripted::start([200; 5].map(reply)).await, Scripted::start([reply(200)]).await);
    for exempt in ["", "0.0.0.0"] {
        let test = "networks::the_environment_names_the_proxy_except_for_loopback_and_no_proxy";
        let mut child = rerun(test, &server.url);
        child.env("HTTP_PROXY", &proxy.url).env("NO_PROXY", exempt).env_remove("no_proxy");
        passed(child).await;
    }
    let targets =
        |server: &Scripted| server.seen().into_iter().map(|s| s.target).collect::<Vec<_>>();
    assert_eq!(targets(&proxy), [format!("{}/other", server.url.replace(HOST, "0.0.0.0"))]);
    assert_eq!(targets(&server), ["/loopback", "/direct", "/loopback", "/direct", "/other"]);
}

#[tokio::test]
async fn default_headers_yield_to_a_copy_and_then_to_a_call() {
    let server = Scripted::start([200; 3].map(reply)).await;
    let client = quick(Contract::plain(), &server.url).header("Api-Version", "1");
    let client = client.header("User-Agent", "shop/2").build().unwrap();
    let copy = client.with_options(Options::new().header("api-version", "2"));
    for request in [read(&client), read(&copy), read(&copy).header("API-Version", "3")] {
        request.await.unwrap();
    }
    assert_eq!(server.headers("api-version"), ["1", "2", "3"]);
    assert_eq!(server.headers("user-agent"), ["shop/2"; 3]);
}
