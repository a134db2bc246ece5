//! A server and a client that speak HTTP by hand, so that nothing hides a fault.

use std::io;
use std::sync::{Arc, Mutex};

use surefoot_chaos::Proxy;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

pub const OK: &str = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 10\r\n\r\n0123456789";

/// Answers every request with the same bytes, and keeps the request heads.
pub struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub async fn answering(reply: impl Into<String>) -> Self {
        let (listener, url) = listen().await;
        let (reply, seen) = (reply.into(), Arc::<Mutex<Vec<String>>>::default());
        let log = seen.clone();
        tokio::spawn(async move {
            loop {
                let (mut socket, _) = listener.accept().await.unwrap();
                let head = read_until(&mut socket, "\r\n\r\n").await;
                log.lock().unwrap().push(head);
                socket.write_all(reply.as_bytes()).await.unwrap();
            }
        });
        Self { url, seen }
    }

    pub fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }
}

pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

pub async fn read_until(socket: &mut (impl AsyncRead + Unpin), end: &str) -> String {
    let mut text = String::new();
    while !text.ends_with(end) {
        text.push(socket.read_u8().await.unwrap().into());
    }
    text
}

pub async fn send(proxy: &Proxy, request: &str) -> TcpStream {
    let mut socket = TcpStream::connect(proxy.address()).await.unwrap();
    socket.write_all(request.as_bytes()).await.unwrap();
    socket
}

/// All that comes back before the connection ends.
pub async fn exchange(proxy: &Proxy, method: &str, path: &str, body: &str) -> io::Result<String> {
    let length = body.len();
    let fields = format!("host: shop.test\r\nconnection: close\r\ncontent-length: {length}");
    let mut socket =
        send(proxy, &format!("{method} {path} HTTP/1.1\r\n{fields}\r\n\r\n{body}")).await;
    let mut reply = String::new();
    socket.read_to_string(&mut reply).await?;
    Ok(reply)
}

pub async fn get(proxy: &Proxy, path: &str) -> io::Result<String> {
    exchange(proxy, "GET", path, "").await
}

pub fn body(reply: &str) -> &str {
    reply.split_once("\r\n\r\n").unwrap().1
}
