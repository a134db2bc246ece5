//! `README.md`, and `REFERENCE.md` with an example of every operation.

use surefoot_contract::SecurityScheme;

use super::{Context, client, resources, sample};
use crate::emit::facts::Kind;
use crate::emit::layout::{Code, Doc, Expr, WIDTH};
use crate::emit::{facts, prose};
use crate::model::{Operation, Reply};
use crate::output::{File, NOTICE, Owner};

const GUIDE: &str = "\
## Calls

The arguments of a path come first, and all others are keywords. One that is left out is not sent;
`None` is sent as null. A nested value is a model from `types`, or a dict with the API's own keys.

| To | Write |
|---|---|
| use asyncio | `AsyncCLIENT`, which has the same methods |
| give a whole body | `body=model_or_dict` |
| give a write your own key | `idempotency_key=order_id` |
| limit the whole call, retries included | `deadline=5.0` |
| change options for several calls | `client.with_options(...)` |
| get the status, headers and raw body too | `.with_raw_response` before the method's name |
| read a listing by pages | `.pages()`, where iterating gives the items of them all |
| test your code with no server | `CLIENT(mock=PACKAGE.testing.Mock())` |

## Errors

Failed calls are retried where that is safe. `error.outcome` then says whether a write happened:
`not_applied`, `applied` or `unknown`. The last is always an `UnknownOutcomeError`. After it, do
not make the call again. Hand `error.intent` to `client.resume`, which sends the same key and
bytes, now or after a restart.

`error.code` is the server's code, and `error.decode(SomeType)` reads the body of its reply.

## Changes to the API

Fields that this version does not know are kept in `model_extra`. An unknown enum member is a plain
value, and an unknown variant of a union is an `UnknownVariant`. All are written back unchanged.";

pub fn files(context: &Context<'_>) -> [File; 2] {
    [("README.md", readme(context)), ("REFERENCE.md", reference(context))].map(|(path, text)| {
        File {
            path: path.into(),
            text: format!("<!-- {NOTICE} -->\n\n{text}"),
            owner: Owner::Generator,
        }
    })
}

fn paragraphs(code: &mut Code, markdown: &str) {
    code.gap();
    Doc::Theirs(markdown).lines(WIDTH).iter().for_each(|line| code.line(line));
    code.gap();
}

fn readme(context: &Context<'_>) -> String {
    let model = context.model;
    let mut code = Code::default();
    code.line(format!("# {}", prose::plain(&model.package.name)));
    paragraphs(&mut code, &format!("A Python client for {}.", prose::plain(&model.info.title)));
    code.lines(match context.bundled {
        true => "```sh\npip install PATH/TO/ITS/WHEEL\n```",
        false => "```sh\npip install PATH/TO/SUREFOOT/bindings/python PATH/TO/THIS/FOLDER\n```",
    });
    if let Some(operation) = facts::first_call(model) {
        code.gap();
        fenced(&mut code, &program(context, operation));
    }
    paragraphs(&mut code, &client::variables(model));
    code.line("[REFERENCE.md](REFERENCE.md) has an example of every operation.");
    code.gap();
    let client = resources::class(context, &model.root);
    code.lines(&GUIDE.replace("CLIENT", &client).replace("PACKAGE", &context.package));
    code.finish()
}

fn program(context: &Context<'_>, operation: &Operation) -> String {
    let model = context.model;
    let mut imported = vec![resources::class(context, &model.root)];
    let mut settings = Vec::new();
    if model.api.base_url.is_none() && model.package.base_url_variable.is_none() {
        settings.push(r#"base_url=os.environ["API_URL"]"#);
    }
    match facts::credential(model, operation)
        .filter(|_| model.package.credential_variable.is_none())
    {
        Some(SecurityScheme::Basic) => {
            imported.push("Basic".into());
            settings.push(r#"credential=Basic("user", os.environ["API_PASSWORD"])"#);
        }
        Some(_) => settings.push(r#"token=os.environ["API_TOKEN"]"#),
        None => {}
    }
    let mut code = Code::default();
    if !settings.is_empty() {
        code.line("import os");
    }
    if sample::call(context, operation).flat().contains("Path(") {
        code.line("from pathlib import Path");
    }
    code.gap();
    code.line(format!("from {} import {}", context.package, imported.join(", ")));
    code.gap();
    code.expr("client = ", &Expr::call(&imported[0], settings.into_iter().map(Expr::from)), "");
    example(&mut code, context, operation);
    code.finish()
}

fn reference(context: &Context<'_>) -> String {
    let model = context.model;
    let mut code = Code::default();
    code.line("# Reference");
    paragraphs(
        &mut code,
        "Each example is given a `client`, and `from pathlib import Path`. A method's docstring \
         describes its arguments.",
    );
    for operation in model.root.walk().iter().flat_map(|r| &r.operations).map(|id| &model[*id]) {
        code.gap();
        code.line(format!("## `{}`", sample::path(operation)));
        if operation.descriptor.deprecated {
            paragraphs(&mut code, "**Deprecated.**");
        }
        paragraphs(&mut code, prose::summary(&facts::introduction(operation)));
        paragraphs(&mut code, &facts::conduct(operation));
        let mut snippet = Code::default();
        example(&mut snippet, context, operation);
        fenced(&mut code, &snippet.finish());
    }
    code.finish()
}

/// No line of Python begins with a backtick, so none can close the block.
fn fenced(code: &mut Code, python: &str) {
    code.lines(&format!("```python\n{python}```"));
}

fn example(code: &mut Code, context: &Context<'_>, operation: &Operation) {
    let (before, after, rest) = match Kind::of(operation) {
        Kind::Value if operation.reply == Reply::Empty => ("", "", ""),
        Kind::Value => ("reply = ", "", "print(reply)"),
        Kind::Listing => ("for item in ", ":", "    print(item)"),
        Kind::Stream => ("with ", " as stream:", "    for event in stream:\n        print(event)"),
        Kind::Download => ("", ".save(\"file.bin\")", ""),
        Kind::LongRunning => ("handle = ", "", "print(handle.wait())"),
        Kind::Batch => ("for item in ", ":", "    print(item.outcome, item.value or item.error)"),
    };
    code.expr(before, &sample::call(context, operation), after);
    code.lines(rest);
}
