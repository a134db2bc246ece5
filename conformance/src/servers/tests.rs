use std::io::ErrorKind;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;
use crate::Suite;

/// Servers whose `api` gives this reply to `POST /a`.
async fn serve(reply: &str) -> Servers {
    let routes = format!("{{ POST /a: {{ replies: [{reply}] }} }}");
    let case = format!("{{ name: a, checks: [a], routes: {routes}, steps: [{{ do: pending }}] }}");
    let mut suite = Suite::default();
    suite.add("own", &format!("{{ format: 1, cases: [{case}] }}")).unwrap();
    Servers::start(&suite.cases()[0]).await.unwrap()
}

async fn send(servers: &Servers, method: &str, headers: &str) -> io::Result<String> {
    let address = servers.script.log().variables.interpolate("127.0.0.1:${port.api}").unwrap();
    let mut stream = TcpStream::connect(address).await?;
    let request =
        format!("{method} /a HTTP/1.1\r\nhost: a\r\norigin: http://page\r\n{headers}\r\n");
    stream.write_all(request.as_bytes()).await?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.map(|_| reply)
}

#[tokio::test]
async fn both_servers_answer_a_preflight_without_counting_it_and_expose_every_header() {
    for (extra, raw) in [("", 0), (", split: 9", 1)] {
        let servers =
            serve(&format!("{{ status: 429, headers: {{ Retry-After: '1' }}{extra} }}")).await;
        assert_eq!(servers.raw.len(), raw);
        let asked =
            "access-control-request-method: POST\r\naccess-control-request-headers: dpop\r\n";
        let allowed = send(&servers, "OPTIONS", asked).await.unwrap();
        for part in [" 204 ", "allow-origin: http://page", "methods: POST", "allow-headers: dpop"] {
            assert!(allowed.contains(part), "{allowed}");
        }
        assert!(servers.script.log().requests.is_empty());

        let reply = send(&servers, "POST", "").await.unwrap();
        let exposed = "expose-headers: date, retry-after, x-region, x-request-id\r\n";
        for part in [" 429 ", "allow-origin: http://page", exposed, "connection: close"] {
            assert!(reply.contains(part), "{reply}");
        }
        assert_eq!(servers.script.log().requests.len(), 1);
    }
}

#[tokio::test]
async fn each_fault_happens_on_the_wire() {
    let reply = async |script| send(&serve(script).await, "POST", "").await;
    assert_eq!(reply("{ fault: reset }").await.unwrap_err().kind(), ErrorKind::ConnectionReset);
    assert_eq!(reply("{ fault: close }").await.unwrap(), "");
    let cut = reply("{ text: abcd, end: cut }").await.unwrap();
    assert!(cut.ends_with("content-length: 4\r\n\r\nab"), "{cut}");
    let split = reply("{ chunks: [abc], split: 2, end: cut }").await.unwrap();
    assert!(split.ends_with("\r\n\r\n2\r\nab\r\n1\r\nc\r\n"), "{split}");
}

#[tokio::test]
async fn exact_content_is_padded_like_any_other_body() {
    let reply = send(&serve("{ content: [a, 98], pad: 2 }").await, "POST", "").await.unwrap();
    assert!(reply.ends_with("\r\n\r\n  ab"), "{reply}");
}

#[tokio::test]
async fn a_stopped_server_refuses_connections_until_it_starts_again() {
    let mut servers = serve("{ split: 1 }").await;
    servers.set_listening(Server::Api, false).await.unwrap();
    let refused = send(&servers, "POST", "").await.unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::ConnectionRefused);
    servers.set_listening(Server::Api, true).await.unwrap();
    assert!(send(&servers, "POST", "").await.unwrap().starts_with("HTTP/1.1 200"));
}
