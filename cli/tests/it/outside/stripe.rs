//! Stripe's own Python package, as the reference for nested form fields.

use std::process::Command;

use serde_json::json;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use super::{Sdk, outside};
use crate::support::{Ran, checkout};

type Fields = Vec<(String, String)>;

/// The method, path, query and form of each request that a program sends. Order of fields and
/// choice of escapes mean nothing, so fields are decoded and sorted.
async fn requests_of(program: &mut Command) -> Vec<(String, Fields, Fields)> {
    let server = MockServer::start().await;
    let reply = ResponseTemplate::new(200).set_body_json(json!({ "data": [], "has_more": false }));
    Mock::given(matchers::any()).respond_with(reply).mount(&server).await;
    program.arg(server.uri()).arg(checkout().join("cli/tests/fixtures/stripe-calls.json"));
    Ran::of(program.env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1")).exits(0);

    let fields = |encoded: &[u8]| {
        let mut fields: Fields = form_urlencoded::parse(encoded).into_owned().collect();
        fields.sort();
        fields
    };
    let requests = server.received_requests().await.unwrap().into_iter().map(|request| {
        let query = fields(request.url.query().unwrap_or_default().as_bytes());
        (format!("{} {}", request.method, request.url.path()), query, fields(&request.body))
    });
    requests.collect()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: compiles the Stripe SDK"]
async fn stripe_form_fields_equal_those_of_its_own_python_package() {
    let mut python = Command::new(outside("SUREFOOT_STRIPE_PYTHON"));
    let theirs = requests_of(python.args(["-c", include_str!("../../programs/stripe.py")])).await;
    let sdk = Sdk::generate("stripe", "stripe.yaml", None);
    let ours = requests_of(&mut sdk.program(include_str!("../../programs/stripe.rs"))).await;

    assert_eq!((ours.len(), theirs.len()), (6, 6));
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert_eq!(ours, theirs);
        println!("{}: {} fields are equal", ours.0, ours.1.len() + ours.2.len());
    }
    let deep = "line_items[1][price_data][product_data][images][1]";
    assert!(ours.iter().any(|(_, _, form)| form.iter().any(|(name, _)| name == deep)));
}
