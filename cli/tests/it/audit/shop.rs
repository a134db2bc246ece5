//! A server for `fixtures/orders.yaml`, which keeps its promises unless a test steps in.

use std::collections::HashMap;
use std::ops::Deref;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use super::Audited;
use crate::stub::{Stub, query};

pub const TOKEN: &str = "first-secret-token";

#[derive(Default)]
pub struct Books {
    /// The first six were there before the audit.
    pub orders: Vec<Value>,
    /// The body and the order of each key.
    pub keys: HashMap<String, (Vec<u8>, Value)>,
}

pub struct Shop {
    stub: Stub,
    pub books: Arc<Mutex<Books>>,
}

pub fn reply(status: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

pub fn header<'r>(request: &'r Request, name: &str) -> Option<&'r str> {
    request.headers.get(name).map(|value| value.to_str().unwrap())
}

pub fn is(request: &Request, line: &str) -> bool {
    format!("{} {}", request.method, request.url.path()) == line
}

impl Books {
    pub fn add(&mut self, request: &Request) -> Value {
        let mut order: Value = request.body_json().unwrap();
        order["id"] = format!("ord_new{}", self.orders.len()).into();
        self.orders.push(order.clone());
        order
    }

    pub fn page(&self, request: &Request) -> Value {
        let number = |name: &str| query(request).get(name).map(|text| text.parse().unwrap());
        let page = self.orders.iter().skip(number("offset").unwrap_or(0));
        json!({ "data": Vec::from_iter(page.take(number("limit").unwrap_or(4))), "total": self.orders.len() })
    }

    pub fn answer(&mut self, request: &Request) -> ResponseTemplate {
        let id = request.url.path().strip_prefix("/orders/").filter(|id| *id != "purge");
        if header(request, "authorization").is_none() {
            reply(401, json!({}))
        } else if is(request, "GET /orders") {
            reply(200, self.page(request))
        } else if is(request, "POST /orders") {
            self.create(request)
        } else if let Some(id) = id {
            match self.orders.iter().find(|order| order["id"] == id) {
                Some(order) if request.method == "GET" => reply(200, order.clone()),
                Some(_) => ResponseTemplate::new(204),
                None => reply(404, json!({})),
            }
        } else {
            ResponseTemplate::new(if is(request, "POST /refunds") { 201 } else { 200 })
        }
    }

    fn create(&mut self, request: &Request) -> ResponseTemplate {
        let Some(key) = header(request, "idempotency-key") else {
            return reply(201, self.add(request));
        };
        match self.keys.get(key) {
            Some((body, order)) if *body == request.body => reply(201, order.clone()),
            Some(_) => reply(422, json!({})),
            None => {
                let order = self.add(request);
                self.keys.insert(key.to_owned(), (request.body.clone(), order.clone()));
                reply(201, order)
            }
        }
    }
}

impl Shop {
    pub fn honest() -> Self {
        Self::new(|_, _| None)
    }

    /// `instead` sees each request first, and may answer it.
    pub fn new(
        instead: impl Fn(&mut Books, &Request) -> Option<ResponseTemplate> + Send + Sync + 'static,
    ) -> Self {
        let orders =
            (1..=6).map(|n| json!({ "id": format!("ord_real{n}"), "amount": n })).collect();
        let books = Arc::new(Mutex::new(Books { orders, ..Books::default() }));
        let shared = books.clone();
        let stub = Stub::replying(move |request: &Request| {
            let mut books = shared.lock().unwrap();
            instead(&mut books, request).unwrap_or_else(|| books.answer(request))
        });
        stub.folder.write("api.yaml", include_str!("../../fixtures/orders.yaml"));
        Self { stub, books }
    }

    /// Changes the text of the document.
    pub fn declaring(self, old: &str, new: &str) -> Self {
        let document = self.folder.read("api.yaml");
        assert!(document.contains(old), "{old}");
        self.folder.write("api.yaml", document.replacen(old, new, 1));
        self
    }

    pub fn with_inputs(self, inputs: &str) -> Self {
        self.folder.write("inputs.yaml", inputs);
        self
    }

    pub fn command(&self, line: &str) -> Command {
        let rate = if line.contains("--rate") { "" } else { "--rate 2000" };
        let inputs =
            if self.folder.path("inputs.yaml").exists() { "--inputs inputs.yaml" } else { "" };
        let base = if line.contains("--base-url") {
            String::new()
        } else {
            format!("--base-url {}", self.url())
        };
        let mut command =
            self.folder.command(&format!("audit api.yaml {base} {rate} {inputs} {line}"));
        command
            .env("SUREFOOT_TOKEN", TOKEN)
            .env_remove("SUREFOOT_SECOND_TOKEN")
            .env_remove("SUREFOOT_OTHER_TOKEN");
        command
    }

    #[track_caller]
    pub fn audit(&self, line: &str) -> Audited {
        Audited::by(&mut self.command(line))
    }

    /// The method and path of each request.
    pub fn lines(&self) -> Vec<String> {
        self.seen().iter().map(|one| format!("{} {}", one.method, one.url.path())).collect()
    }

    pub fn writes(&self) -> Vec<String> {
        self.lines().into_iter().filter(|line| !line.starts_with("GET ")).collect()
    }

    /// The ids of the orders that have been added.
    pub fn new_orders(&self) -> Vec<String> {
        self.books.lock().unwrap().orders[6..]
            .iter()
            .map(|order| order["id"].as_str().unwrap().to_owned())
            .collect()
    }
}

impl Deref for Shop {
    type Target = Stub;

    fn deref(&self) -> &Stub {
        &self.stub
    }
}
