//! A small document and a server that answers by a function, for what goes on the wire.

use std::collections::HashMap;

use serde_json::Value;
use tokio::runtime::Runtime;
use wiremock::{Mock, MockServer, Request, Respond, ResponseTemplate, matchers};

use crate::support::{Folder, Ran};

pub type Query = HashMap<String, String>;

pub struct Stub {
    pub folder: Folder,
    server: MockServer,
    runtime: Runtime,
}

impl Stub {
    /// An answer of null is a 404.
    pub fn new(answer: impl Fn(&Request) -> Value + Send + Sync + 'static) -> Self {
        Self::replying(move |request: &Request| match answer(request) {
            Value::Null => ResponseTemplate::new(404),
            body => ResponseTemplate::new(200).set_body_json(body),
        })
    }

    pub fn replying(reply: impl Respond + 'static) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let server = runtime.block_on(MockServer::start());
        runtime.block_on(Mock::given(matchers::any()).respond_with(reply).mount(&server));
        Self { folder: Folder::new(), server, runtime }
    }

    pub fn url(&self) -> String {
        self.server.uri()
    }

    /// Writes `api.yaml`, which is OpenAPI 3.2 unless `rest` says otherwise.
    pub fn describe(&self, rest: &str) -> &Self {
        let version = if rest.contains("openapi:") { "" } else { "openapi: 3.2.0\n" };
        self.folder
            .write("api.yaml", format!("{version}info: {{ title: T, version: '1' }}\n{rest}"));
        self
    }

    pub fn call(&self, line: &str) -> Ran {
        self.folder.run(&format!("call api.yaml {line} --base-url {}", self.url()))
    }

    pub fn seen(&self) -> Vec<Request> {
        self.runtime.block_on(self.server.received_requests()).unwrap()
    }

    pub fn queries(&self) -> Vec<String> {
        self.seen().iter().map(|request| request.url.query().unwrap_or_default().into()).collect()
    }
}

pub fn query(request: &Request) -> Query {
    request.url.query_pairs().into_owned().collect()
}
