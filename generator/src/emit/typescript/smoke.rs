//! The smoke test, for Node's own test runner. It is JavaScript, and runs the built package.

use super::{client, package, resources, sample, syntax};
use crate::emit::layout::{Code, Doc};
use crate::emit::manual::Usage;
use crate::emit::naming;
use crate::emit::smoke::{self, NO_URL, TOKEN, TOKEN_VARIABLE, URL_VARIABLE};
use crate::model::Model;
use crate::output::{File, NOTICE};

pub const COMMAND: &str = "node --test test/smoke.test.mjs";

const USAGE: Usage = Usage {
    nothing: "await CALL;",
    value: "await CALL;",
    listing: "const items = CALL;\nfor await (const _ of items.pages()) break;",
    events: "const events = await CALL;\nfor await (const _ of events) break;",
    download: "const download = await CALL;\nawait download.bytes();",
    handle: "const handle = await CALL;\nawait handle.wait();",
    batch: "await CALL;",
};

pub fn file(model: &Model) -> File {
    let (client, package) = (client::name(model), package::name(model));
    let token = model.package.credential.camel();
    let mut code = Code::default();
    code.docs("//", &[Doc::Ours(smoke::ABOUT)]);
    code.gap();
    code.lines(&format!(
        r#"import {{ test }} from "node:test";

import * as sdk from "{package}";

const baseUrl = process.env.{URL_VARIABLE};
if (!baseUrl) throw new Error("{NO_URL}");
const token = process.env.{TOKEN_VARIABLE} || "{TOKEN}";
const client = new sdk.{client}({{ baseUrl, {token}, strict: true }});"#,
        token = if token == "token" { token } else { token + ": token" },
    ));
    for method in smoke::methods(model) {
        let name = naming::method_path(method.operation, resources::member_name);
        code.gap();
        code.open(format!("test({}, async () => {{", syntax::string(&name)));
        let [before, after, rest] = USAGE.around(method.returns);
        code.expr(before, &sample::call(model, &method), after);
        code.lines(rest);
        code.close("});");
    }
    // The one part of a sample that is TypeScript's alone.
    let text = code.finish().replace("undefined as never", "undefined");
    File::generated("test/smoke.test.mjs", format!("// {NOTICE}\n\n{text}"))
}
