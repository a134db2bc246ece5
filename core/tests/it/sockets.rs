//! What the native transport does with an HTTP/1.1 socket when no call is waiting on it.

use std::io::{Read, Write};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use crate::support::*;

const ACCEPTED: &[u8] = b"HTTP/1.1 202 Accepted\r\ncontent-length: 2\r\n\r\n{}";
const PATIENCE: Duration = Duration::from_secs(60);

async fn answer_head(listener: &TcpListener) -> TcpStream {
    let (mut socket, mut head) = (listener.accept().await.unwrap().0, Vec::new());
    while !head.ends_with(b"\r\n\r\n") {
        head.push(socket.read_u8().await.unwrap());
    }
    socket.write_all(ACCEPTED).await.unwrap();
    socket
}

#[test]
fn a_write_avoids_a_socket_that_closed_while_the_runtime_was_not_running() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let client = plain(&url);
    for _ in 0..3 {
        let listener = listener.try_clone().unwrap();
        let server = std::thread::spawn(move || {
            let (mut socket, mut head) = (listener.accept().unwrap().0, Vec::new());
            while !head.ends_with(b"\r\n\r\n") {
                let mut byte = [0];
                socket.read_exact(&mut byte).unwrap();
                head.extend(byte);
            }
            socket.write_all(ACCEPTED).unwrap();
            socket
        });
        let reply = runtime.block_on(client.request("POST", "/payments").send()).unwrap();
        assert_eq!(reply.meta().attempts(), 1);
        drop(server.join().unwrap());
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[tokio::test]
async fn an_idle_socket_is_closed_when_its_runtime_ends() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = plain(&format!("http://{}", listener.local_addr().unwrap()));
    let request = read(&client);
    let call = tokio::task::spawn_blocking(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(request.send()).unwrap();
    });
    let mut socket = answer_head(&listener).await;
    call.await.unwrap();

    assert_eq!(timeout(PATIENCE, socket.read(&mut [0])).await.unwrap().unwrap(), 0);
    drop(client);
}

#[tokio::test]
async fn a_body_is_sent_whole_to_a_server_that_answers_before_reading_it() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = plain(&format!("http://{}", listener.local_addr().unwrap()));
    // More than the system's buffers hold.
    let body = surefoot::Body::bytes(vec![b'x'; 32 << 20]);
    let write = client.request("POST", "/files").body(body).send();
    let (reply, mut socket) = tokio::join!(write, answer_head(&listener));
    assert_eq!(reply.unwrap().status(), 202);

    let mut rest = Vec::new();
    timeout(PATIENCE, socket.read_to_end(&mut rest)).await.unwrap().unwrap();
    assert_eq!(rest.len(), 32 << 20);
}

#[tokio::test]
async fn an_idle_socket_is_closed_when_the_server_closes_its_side() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let network = surefoot::native::NetworkSettings {
        idle_connection_timeout: Duration::MAX,
        ..Default::default()
    };
    let url = format!("http://{}", listener.local_addr().unwrap());
    let client = quick(surefoot::contract::Contract::plain(), &url).network(network);
    let client = client.build().unwrap();
    let (reply, mut socket) = tokio::join!(read(&client).send(), answer_head(&listener));
    reply.unwrap();

    socket.shutdown().await.unwrap();
    assert_eq!(timeout(PATIENCE, socket.read(&mut [0])).await.unwrap().unwrap(), 0);
}
