//! Which replies end a call well without a 2xx, and which calls return nothing.

use crate::support::{model, operation, signature};

const TEXT: &str = "{ content: { application/json: { schema: { type: string } } } }";

#[test]
fn a_declared_redirect_or_304_is_a_result_where_it_cannot_mean_anything_else() {
    for (method, settings, responses, results, reply) in [
        ("post", "", "303: TEXT", &[303][..], "empty"),
        ("post", "", "302: {}, 400: TEXT", &[302], "empty"),
        ("post", "", "204: {}, 304: {}", &[304], "empty"),
        ("post", "", "201: TEXT, 302: {}, 303: {}", &[303], "string?"),
        ("put", "", "200: TEXT, 304: {}", &[304], "string?"),
        ("post", "", "2XX: TEXT, 302: {}", &[], "string"),
        ("post", "", "200: TEXT, 301: {}, 307: {}, 3XX: {}", &[], "string"),
        ("post", "kind: query", "200: TEXT, 303: {}", &[], "string"),
        ("get", "", "200: TEXT, 303: {}, 304: {}", &[304], "string"),
        ("get", "", "302: {}", &[], "download"),
        ("delete", "", "204: {}, 404: TEXT", &[], "empty"),
        ("delete", "", "200: TEXT, 204: {}", &[], "string?"),
    ] {
        let model = model(&format!(
            "paths: {{ /a: {{ {method}: {{ x-surefoot: {{ name: a.b, {settings} }}, \
             responses: {{ {} }} }} }} }}",
            responses.replace("TEXT", TEXT)
        ));
        let descriptor = &operation(&model, "a.b").descriptor;
        assert_eq!(
            (&descriptor.results[..], descriptor.returns_nothing, signature(&model, "a.b")),
            (results, reply == "empty", format!("() -> {reply}")),
            "{method} {responses}"
        );
    }
}
