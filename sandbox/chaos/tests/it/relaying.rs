use std::sync::Arc;

use rustls::pki_types::PrivatePkcs8KeyDer;
use surefoot_chaos::{HostHeader, Proxy};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::sockets::{OK, Server, body, get, listen, read_until, send};

#[tokio::test]
async fn the_base_path_goes_before_an_untouched_target() {
    let server = Server::answering(OK).await;
    let proxy = Proxy::to(format!("{}/api/", server.url)).start().await.unwrap();
    assert_eq!(body(&get(&proxy, "/a%2Fb/../c?x[0]=%20").await.unwrap()), "0123456789");
    assert!(
        server.seen()[0].starts_with("GET /api/a%2Fb/../c?x[0]=%20 HTTP/1.1"),
        "{:?}",
        server.seen()
    );
}

#[tokio::test]
async fn a_local_server_gets_the_clients_host_unless_told_otherwise() {
    let server = Server::answering(OK).await;
    get(&Proxy::to(&server.url).start().await.unwrap(), "/").await.unwrap();
    let rewriting = Proxy::to(&server.url).host_header(HostHeader::Upstream).start().await.unwrap();
    get(&rewriting, "/").await.unwrap();
    let seen = server.seen();
    assert!(seen[0].contains("host: shop.test\r\n"), "{seen:?}");
    assert!(seen[1].contains(&server.url.replace("http://", "host: ")), "{seen:?}");
    assert!(!seen[0].contains("connection:"), "{seen:?}");
}

#[tokio::test]
async fn bodies_pass_each_way_before_they_are_complete() {
    let (listener, url) = listen().await;
    let proxy = Proxy::to(url).start().await.unwrap();
    let mut client =
        send(&proxy, "POST / HTTP/1.1\r\nhost: a\r\ncontent-length: 11\r\n\r\nfirst").await;
    let (mut server, _) = listener.accept().await.unwrap();
    read_until(&mut server, "first").await;
    client.write_all(b"second").await.unwrap();
    assert_eq!(read_until(&mut server, "second").await, "second");

    server
        .write_all(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n3\r\none\r\n")
        .await
        .unwrap();
    read_until(&mut client, "one\r\n").await;
    server.write_all(b"3\r\ntwo\r\n0\r\n\r\n").await.unwrap();
    assert_eq!(read_until(&mut client, "0\r\n\r\n").await, "3\r\ntwo\r\n0\r\n\r\n");
}

#[tokio::test]
#[ignore = "slow: moves two gigabytes"]
async fn a_gigabyte_passes_each_way() {
    const SIZE: u64 = 1 << 30;
    async fn pour(socket: &mut TcpStream) {
        let block = vec![7; 1 << 20];
        for _ in 0..SIZE >> 20 {
            socket.write_all(&block).await.unwrap();
        }
    }
    async fn measure(socket: &mut TcpStream) -> u64 {
        read_until(socket, "\r\n\r\n").await;
        let mut body = BufReader::with_capacity(1 << 20, socket.take(SIZE));
        tokio::io::copy_buf(&mut body, &mut tokio::io::sink()).await.unwrap()
    }

    let (listener, url) = listen().await;
    let proxy = Proxy::to(url).start().await.unwrap();
    let length = format!("content-length: {SIZE}\r\n\r\n");
    let mut client = send(&proxy, &format!("PUT / HTTP/1.1\r\nhost: a\r\n{length}")).await;
    let (mut server, _) = listener.accept().await.unwrap();
    assert_eq!(tokio::join!(pour(&mut client), measure(&mut server)).1, SIZE);
    server.write_all(format!("HTTP/1.1 200 OK\r\n{length}").as_bytes()).await.unwrap();
    assert_eq!(tokio::join!(pour(&mut server), measure(&mut client)).1, SIZE);
}

#[tokio::test]
async fn a_server_that_hangs_up_is_passed_on_and_not_counted_as_a_fault() {
    let server =
        Server::answering("HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n3\r\none\r\n")
            .await;
    let proxy = Proxy::to(&server.url).start().await.unwrap();
    assert_eq!(body(&get(&proxy, "/").await.unwrap()), "3\r\none\r\n");
    assert_eq!((proxy.counts().upstream_failures, proxy.counts().faults()), (1, 0));
}

#[tokio::test]
async fn an_absent_server_is_a_bad_gateway() {
    // Bound but not listening: the port refuses connections, and nobody else can take it.
    let reserved = tokio::net::TcpSocket::new_v4().unwrap();
    reserved.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let proxy =
        Proxy::to(format!("http://{}", reserved.local_addr().unwrap())).start().await.unwrap();
    let reply = get(&proxy, "/").await.unwrap();
    assert!(reply.starts_with("HTTP/1.1 502") && reply.contains("cannot reach"), "{reply}");
}

#[tokio::test]
async fn dropping_the_proxy_closes_its_connections() {
    let server = Server::answering(OK).await;
    let proxy = Proxy::to(&server.url).start().await.unwrap();
    let mut client = send(&proxy, "GET / HTTP/1.1\r\nhost: a\r\n\r\n").await;
    read_until(&mut client, "0123456789").await;
    drop(proxy);
    assert_eq!(client.read(&mut [0]).await.unwrap(), 0);
}

#[tokio::test]
async fn an_https_server_is_reached_only_if_its_certificate_is_trusted() {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    #[expect(deprecated, reason = "ring is the only provider in this build")]
    let config = rustls::ServerConfig::builder().with_no_client_auth();
    let config = config.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap();
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
    let (listener, url) = listen().await;
    let url = url.replace("http:", "https:");
    let server = tokio::spawn(async move {
        assert!(acceptor.accept(listener.accept().await.unwrap().0).await.is_err());
        let mut socket = acceptor.accept(listener.accept().await.unwrap().0).await.unwrap();
        let head = read_until(&mut socket, "\r\n\r\n").await;
        socket.write_all(OK.as_bytes()).await.unwrap();
        socket.shutdown().await.unwrap();
        head
    });

    let stranger = rcgen::generate_simple_self_signed(["other.test".to_owned()]).unwrap();
    let wary = Proxy::to(&url).trust(stranger.cert.pem()).start().await.unwrap();
    assert!(get(&wary, "/").await.unwrap().contains("certificate"));
    let trusting = Proxy::to(&url).trust(identity.cert.pem()).start().await.unwrap();
    assert_eq!(body(&get(&trusting, "/").await.unwrap()), "0123456789");
    assert!(server.await.unwrap().contains(&url.replace("https://", "host: ")));
}

#[tokio::test]
async fn an_unusable_upstream_is_refused_with_an_example() {
    for url in [
        "",
        "localhost:80",
        "ftp://localhost",
        "http://localhost/?a",
        "http://u:p@localhost",
        "http://localhost:99999",
    ] {
        let error = Proxy::to(url).start().await.unwrap_err();
        assert!(error.to_string().contains("such as http://"), "{url}: {error}");
    }
}
