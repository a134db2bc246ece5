//! What the manual says of TypeScript.

use super::{client, package, resources, sample};
use crate::emit::layout::Code;
use crate::emit::manual::{Manual, Setting, Usage};
use crate::emit::naming;
use crate::model::{Model, Operation};
use crate::plan::Method;

const USAGE: Usage = Usage {
    nothing: "await CALL;",
    value: "const reply = await CALL;\nconsole.log(reply);",
    listing: "const items = CALL;\nfor await (const item of items) console.log(item);",
    events: "const events = await CALL;\nfor await (const event of events) console.log(event);",
    download: "const download = await CALL;\nconsole.log(await download.bytes());",
    handle: "const handle = await CALL;\nconsole.log(await handle.wait());",
    batch: "const batch = await CALL;\n\
        for (const item of batch.items) console.log(item.ok ? item.value : item.error);",
};

pub struct TypeScript<'a>(pub &'a Model);

impl Manual for TypeScript<'_> {
    const FENCE: &'static str = "ts";
    const SMOKE: &'static str = super::smoke::COMMAND;
    const GUIDE: &'static str = "\
## Calls

A method takes the parts of its path, then its body, then its other parameters, then options.

| To | Write |
|---|---|
| get the status, headers and raw body too | `await call.withResponse()` |
| read a listing across its pages | `for await (const item of listing)`, or `listing.pages()` |
| give a write your own key | `{ idempotencyKey: order.id }` |
| limit the whole call, retries included | `{ deadlineMs: 5000 }` |
| cancel it | `{ signal }` |
| clear a member that may be null | `null`; an `undefined` one is not sent |
| test your code with no server | nock, msw, or the client's option `mock: new Mock()` |

## Errors

Failed calls are retried where that is safe. `error.outcome` then says whether a write happened:
`not_applied`, `applied` or `unknown`. After an `UnknownOutcomeError`, do not make the call again.
Hand `error.intent` to `client.resume`, which sends the same key and bytes, now or after a restart.

`error.code` is the server's code, and `error.json()` reads the body of its reply.

## Values

Replies are not validated, so unknown members, enum values and variants are kept. To send an enum
value that this version does not list, cast it to the enum. No integer is rounded: one beyond 2^53
is a `bigint`, and the type `Int64` stands for either kind.";

    fn about(&self, title: &str) -> String {
        format!(
            "A TypeScript client for {title}, for Node 20.19 or later, Bun, Deno, edge runtimes and browsers."
        )
    }

    fn installation(&self) -> String {
        "```sh\n(cd PATH/TO/THIS/FOLDER && npm install)\nnpm install PATH/TO/THIS/FOLDER\n```"
            .into()
    }

    fn installation_from_registry(&self) -> String {
        format!("```sh\nnpm install {}\n```", super::package::name(self.0))
    }

    fn program(&self, method: &Method<'_>, settings: &[Setting]) -> String {
        let client = client::name(self.0);
        let also = if settings.contains(&Setting::Basic) { ", Credential" } else { "" };
        let token = format!("{}: process.env.API_TOKEN", self.0.package.credential.camel());
        let options = settings.iter().map(|setting| match setting {
            Setting::BaseUrl => "baseUrl: process.env.API_URL",
            Setting::Token => &token,
            Setting::Basic => "credential: Credential.basic(\"user\", process.env.API_PASSWORD!)",
        });
        let mut code = Code::default();
        code.line(format!("import {{ {client}{also} }} from \"{}\";", package::name(self.0)));
        code.gap();
        match settings.is_empty() {
            true => code.line(format!("const client = new {client}();")),
            false => {
                let open = format!("const client = new {client}({{ ");
                code.list(&open, options.map(String::from), " });");
            }
        }
        self.example(&mut code, method);
        code.finish()
    }

    fn assumptions(&self) -> String {
        "Each example is given a `client`. An editor describes every argument and member.".into()
    }

    fn path(&self, operation: &Operation) -> String {
        naming::method_path(operation, resources::member_name)
    }

    fn example(&self, code: &mut Code, method: &Method<'_>) {
        let [before, after, rest] = USAGE.around(method.returns);
        code.expr(before, &sample::call(self.0, method), after);
        code.lines(rest);
    }
}
