//! `README.md`, and `REFERENCE.md` with an example of every operation.

use surefoot_contract::SecurityScheme;

use super::resources::Kind;
use super::{client, package, sample};
use crate::emit::layout::{Code, Doc, WIDTH};
use crate::emit::{facts, prose};
use crate::model::{Model, Operation, Reply};
use crate::output::{File, NOTICE, Owner};

const GUIDE: &str = "\
## Calls

A method takes the parts of its path, then its body, then its other parameters, then options. Members
have the API's own names.

| To | Write |
|---|---|
| get the status, headers and raw body too | `await call.withResponse()` |
| read a listing across its pages | `for await (const item of listing)`, or `listing.pages()` |
| give a write your own key | `{ idempotencyKey: order.id }` |
| limit the whole call, retries included | `{ deadlineMs: 5000 }` |
| cancel it | `{ signal }` |
| clear a member that may be null | `null`; an `undefined` one is not sent |

## Errors

Failed calls are retried where that is safe. `error.outcome` then says whether a write happened:
`not_applied`, `applied` or `unknown`. After an `UnknownOutcomeError`, do not make the call again.
Hand `error.intent` to `client.resume`, which sends the same key and bytes, now or after a restart.

`error.code` is the server's code, and `error.json()` reads the body of its reply.

## Values

Replies are handed over as they came, so unknown members, enum values and variants are kept. An
`Int64` is a `number` wherever that is exact, and otherwise a `bigint`.";

pub fn files(model: &Model) -> [File; 2] {
    [("README.md", readme(model)), ("REFERENCE.md", reference(model))].map(|(path, text)| File {
        path: path.into(),
        text: format!("<!-- {NOTICE} -->\n\n{text}"),
        owner: Owner::Generator,
    })
}

fn paragraphs(code: &mut Code, doc: &Doc<'_>) {
    code.gap();
    doc.lines(WIDTH).iter().for_each(|line| code.line(line));
    code.gap();
}

fn readme(model: &Model) -> String {
    let package = &model.package;
    let mut code = Code::default();
    code.line(format!("# {}", prose::plain(&package.name)));
    let title = prose::plain(&model.info.title);
    let about =
        format!("A TypeScript client for {title}, for Node 20.19 or later and for browsers.");
    paragraphs(&mut code, &Doc::Theirs(&about));
    code.lines(
        "```sh\n(cd PATH/TO/THIS/FOLDER && npm install)\nnpm install PATH/TO/THIS/FOLDER\n```",
    );
    if let Some(operation) = facts::first_call(model) {
        code.gap();
        code.line("```ts");
        program(&mut code, model, operation);
        code.line("```");
    }
    let variables =
        [(&package.credential_variable, "credential"), (&package.base_url_variable, "base URL")];
    for (variable, what) in variables {
        if let Some(variable) = variable.as_deref().map(prose::code) {
            let text = format!("The {what} comes from {variable}, unless the client is given one.");
            paragraphs(&mut code, &Doc::Theirs(&text));
        }
    }
    let reference = "[REFERENCE.md](REFERENCE.md) has an example of every operation.";
    paragraphs(&mut code, &Doc::Ours(reference));
    code.lines(GUIDE);
    code.finish()
}

fn program(code: &mut Code, model: &Model, operation: &Operation) {
    let (client, package) = (client::name(model), &model.package);
    let (mut imports, mut options) = (client.clone(), Vec::new());
    if model.api.base_url.is_none() && package.base_url_variable.is_none() {
        options.push("baseUrl: process.env.API_URL");
    }
    match facts::credential(model, operation).filter(|_| package.credential_variable.is_none()) {
        Some(SecurityScheme::Basic) => {
            imports += ", Credential";
            options.push("credential: Credential.basic(\"user\", process.env.API_PASSWORD!)");
        }
        Some(_) => options.push("token: process.env.API_TOKEN"),
        None => {}
    }
    code.line(format!("import {{ {imports} }} from \"{}\";", package::name(model)));
    code.gap();
    match options.is_empty() {
        true => code.line(format!("const client = new {client}();")),
        false => {
            let open = format!("const client = new {client}({{ ");
            code.list(&open, options.into_iter().map(String::from), " });");
        }
    }
    example(code, model, operation);
}

fn reference(model: &Model) -> String {
    let mut code = Code::default();
    code.line("# Reference");
    let setting =
        "Each example is given a `client`. An editor describes every argument and member.";
    paragraphs(&mut code, &Doc::Ours(setting));
    for operation in model.root.walk().iter().flat_map(|r| &r.operations).map(|id| &model[*id]) {
        code.gap();
        code.line(format!("## `{}`", sample::path(operation)));
        if operation.descriptor.deprecated {
            paragraphs(&mut code, &Doc::Ours("**Deprecated.**"));
        }
        paragraphs(&mut code, &Doc::Theirs(prose::summary(&facts::introduction(operation))));
        paragraphs(&mut code, &Doc::Theirs(&facts::conduct(operation)));
        // No line of an example begins with a backtick, so none can close the block.
        code.line("```ts");
        example(&mut code, model, operation);
        code.line("```");
    }
    code.finish()
}

fn example(code: &mut Code, model: &Model, operation: &Operation) {
    let each = |name| format!("for await (const {name} of {name}s) console.log({name});");
    let (binding, rest) = match Kind::of(operation) {
        Kind::Value if operation.reply == Reply::Empty => ("await ", String::new()),
        Kind::Value => ("const reply = await ", "console.log(reply);".into()),
        Kind::Listing => ("const items = ", each("item")),
        Kind::Stream => ("const events = await ", each("event")),
        Kind::Download => {
            ("const download = await ", "console.log(await download.bytes());".into())
        }
        Kind::LongRunning => ("const handle = await ", "console.log(await handle.wait());".into()),
        Kind::Batch => (
            "const batch = await ",
            "for (const item of batch.items) console.log(item.ok ? item.value : item.error);"
                .into(),
        ),
    };
    code.expr(binding, &sample::call(model, operation), ";");
    code.lines(&rest);
}
