//! Plays a script with wiremock.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::Script;
use super::request::Request;
use crate::case::Server;

pub(super) async fn start(server: Server, script: Arc<Script>) -> io::Result<MockServer> {
    // A listener of our own keeps the server out of wiremock's pool, whose ports other cases reuse.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let mock = MockServer::builder().listener(listener).disable_request_recording().start().await;
    let respond = move |received: &wiremock::Request| {
        let response = script.answer(server, &read(received));
        ResponseTemplate::new(response.status)
            .set_delay(response.delay)
            .append_headers(&response.headers)
            .set_body_bytes(response.body)
    };
    Mock::given(any()).respond_with(respond).mount(&mock).await;
    Ok(mock)
}

fn read(received: &wiremock::Request) -> Request {
    let path = received.url.path();
    let target = received.url.query().map_or(path.to_owned(), |query| format!("{path}?{query}"));
    let fields = received.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
    let mut request = Request::new(received.method.as_str(), &target, fields);
    request.body.clone_from(&received.body);
    request
}
