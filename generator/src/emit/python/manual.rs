//! What the manual says of Python.

use super::{Context, client, resources, sample};
use crate::emit::layout::{Code, Expr};
use crate::emit::manual::{Manual, Setting, Usage};
use crate::emit::naming;
use crate::model::Operation;
use crate::plan::Method;

const USAGE: Usage = Usage {
    nothing: "CALL",
    value: "reply = CALL\nprint(reply)",
    listing: "for item in CALL:\n    print(item)",
    events: "with CALL as stream:\n    for event in stream:\n        print(event)",
    download: "CALL.save(\"file.bin\")",
    handle: "handle = CALL\nprint(handle.wait())",
    batch: "for item in CALL:\n    print(item.outcome, item.value or item.error)",
};

impl Manual for Context<'_> {
    const FENCE: &'static str = "python";
    const SMOKE: &'static str = super::smoke::COMMAND;
    const GUIDE: &'static str = "\
## Calls

The arguments of a path come first, and all others are keywords. One that is left out is not sent;
`None` is sent as null. A nested value is a model from `types`, or a dict with the API's own keys.

| To | Write |
|---|---|
| use asyncio | `AsyncCLIENT`, which has the same methods |
| give a whole body | `.with_body` before the method's name, and `body=model_or_dict` |
| give a write your own key | `idempotency_key=order_id` |
| limit the whole call, retries included | `deadline=5.0` |
| change options for several calls | `client.with_options(...)` |
| get the status, headers and raw body too | `.with_raw_response` before the method's name |
| read a listing by pages | `.pages()`, where iterating gives the items of them all |
| test your code with no server | `CLIENT(mock=PACKAGE.testing.Mock())`, respx or vcrpy |
| send through your own httpx client | `CLIENT(http_client=httpx.Client())` |

## Errors

Failed calls are retried where that is safe. `error.outcome` then says whether a write happened:
`not_applied`, `applied` or `unknown`. The last is always an `UnknownOutcomeError`. After it, do
not make the call again. Hand `error.intent` to `client.resume`, which sends the same key and
bytes, now or after a restart.

`error.code` is the server's code, and `error.decode(SomeType)` reads the body of its reply.

## Changes to the API

Fields that this version does not know are kept in `model_extra`. An unknown enum member is a plain
value, and an unknown variant of a union is an `UnknownVariant`. All are written back unchanged.";

    fn about(&self, title: &str) -> String {
        format!("A Python client for {title}.")
    }

    fn installation(&self) -> String {
        let what = match self.bundled {
            true => "PATH/TO/ITS/WHEEL",
            false => "PATH/TO/SUREFOOT/bindings/python PATH/TO/THIS/FOLDER",
        };
        format!("```sh\npip install {what}\n```")
    }

    fn installation_from_registry(&self) -> String {
        format!("```sh\npip install {}\n```", self.model.package.name.trim_end_matches(['-', '_']))
    }

    fn program(&self, method: &Method<'_>, settings: &[Setting]) -> String {
        let mut imported = vec![resources::class(self, &self.model.root)];
        imported.extend(settings.contains(&Setting::Basic).then(|| "Basic".into()));
        let token = client::credential_keyword(self.model) + r#"=os.environ["API_TOKEN"]"#;
        let arguments = settings.iter().map(|setting| match setting {
            Setting::BaseUrl => r#"base_url=os.environ["API_URL"]"#,
            Setting::Token => &token,
            Setting::Basic => r#"credential=Basic("user", os.environ["API_PASSWORD"])"#,
        });
        let mut code = Code::default();
        if !settings.is_empty() {
            code.line("import os");
        }
        if sample::call(method).flat().contains("Path(") {
            code.line("from pathlib import Path");
        }
        code.gap();
        code.line(format!("from {} import {}", self.package, imported.join(", ")));
        code.gap();
        code.expr("client = ", &Expr::call(&imported[0], arguments.map(Expr::from)), "");
        self.example(&mut code, method);
        code.finish()
    }

    fn guide(&self) -> String {
        let client = resources::class(self, &self.model.root);
        Self::GUIDE.replace("CLIENT", &client).replace("PACKAGE", &self.package)
    }

    fn assumptions(&self) -> String {
        "Each example is given a `client`, and `from pathlib import Path`. A method's docstring \
         describes its arguments."
            .into()
    }

    fn path(&self, operation: &Operation) -> String {
        naming::method_path(operation, resources::member_name)
    }

    fn example(&self, code: &mut Code, method: &Method<'_>) {
        let [before, after, rest] = USAGE.around(method.returns);
        code.expr(before, &sample::call(method), after);
        code.lines(rest);
    }
}
