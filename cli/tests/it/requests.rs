//! Where a document's requests go, and what they must carry.

use serde_json::{Value, json};

use crate::stub::Stub;

fn stub() -> Stub {
    Stub::new(|_| json!({}))
}

#[test]
fn a_write_goes_to_its_own_server_though_the_root_lists_that_too() {
    let (production, sandbox) = (stub(), stub());
    let [first, second] = [&production, &sandbox].map(|one| format!("{{ url: '{}' }}", one.url()));
    production.describe(&format!(
        "servers: [{first}, {second}]
paths:
  /resets: {{ post: {{ operationId: reset, servers: [{second}] }} }}
  /orders: {{ post: {{ operationId: order, servers: [{second}, {first}] }} }}"
    ));
    for id in ["reset", "order"] {
        production.folder.run(&format!("call api.yaml {id}")).exits(0);
    }
    let paths = |one: &Stub| Vec::from_iter(one.seen().iter().map(|r| r.url.path().to_owned()));
    assert_eq!([paths(&production), paths(&sandbox)], [["/orders"], ["/resets"]]);
}
