//! What the smoke test of every language has in common.

use std::cmp::Reverse;

use crate::model::Model;
use crate::plan::{self, Method};

/// The test reads neither of the SDK's own variables, which may hold a real server and its key.
pub const URL_VARIABLE: &str = "SMOKE_BASE_URL";
pub const TOKEN_VARIABLE: &str = "SMOKE_TOKEN";
/// The credential if none is given. A mock takes any.
pub const TOKEN: &str = "smoke";

pub const ABOUT: &str = "Calls every operation with the arguments that REFERENCE.md shows. It \
    writes and deletes, so point it only at a mock.";
pub const NO_URL: &str = "set SMOKE_BASE_URL to the URL that `surefoot mock` prints";

/// The methods in the order in which they are called. Samples share their ids, so deletions come
/// last, and a child's before its parent's.
pub fn methods(model: &Model) -> Vec<Method<'_>> {
    let resources = model.root.walk();
    let mut all: Vec<_> = resources.iter().flat_map(|it| plan::methods(model, it)).collect();
    all.sort_by_key(|method| {
        let descriptor = &method.operation.descriptor;
        (descriptor.method == "DELETE").then(|| Reverse(descriptor.path.matches('/').count()))
    });
    all
}

/// The README's section, as Markdown.
pub fn guide(command: &str) -> String {
    format!(
        "## Smoke test\n\n\
         This calls every operation with the reference's arguments, in strict mode. It writes and\n\
         deletes, so run `surefoot mock` on the API's document, and give the URL that it prints.\n\n\
         ```sh\n{URL_VARIABLE}=URL {command}\n```"
    )
}
