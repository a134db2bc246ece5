//! `README.md`, and `REFERENCE.md` with an example of every operation.

use surefoot_contract::SecurityScheme;

use super::package::{TOKIO, crate_name};
use super::resources::method_name;
use super::{client, sample};
use crate::emit::facts::{self, Kind};
use crate::emit::layout::{Code, Doc, Expr, WIDTH};
use crate::emit::prose;
use crate::model::{Model, Operation, Reply};
use crate::output::{File, NOTICE, Owner};

const GUIDE: &str = "\
## Calls

Required arguments go to the method, and optional ones follow as setters. A call is made when it
is awaited.

| To | Write |
|---|---|
| get the status, headers and raw body too | `.send().await?` |
| read a listing across its pages | `.items()` or `.pages()`, which are streams |
| give a write your own key | `.idempotency_key(order_id)` |
| limit the whole call, retries included | `.deadline(Duration::from_secs(5))` |
| clear a field that may be null | `body.note = Maybe::Null` |

## Errors

Failed calls are retried where that is safe. `error.outcome` then says whether a write happened:
`NotApplied`, `Applied` or `Unknown`. After `Unknown`, do not make the call again. Hand
`error.intent()` to `client.resume`, which sends the same key and bytes, now or after a restart.

`ErrorCode::of(&error)` is the server's code, and `error.decode::<T>()` reads the body of its reply.

## Changes to the API

Fields that this version does not know are kept in `extra`. Unknown enum members and union variants
are `Unrecognised`. All are written back unchanged.";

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
    paragraphs(
        &mut code,
        &Doc::Theirs(&format!("A Rust client for {}.", prose::plain(&model.info.title))),
    );
    code.lines(&format!(
        "```sh\ncargo add {} --path PATH/TO/THIS/FOLDER\n{TOKIO}\n```",
        package.name
    ));
    if let Some(operation) = facts::first_call(model) {
        code.gap();
        fenced(&mut code, &program(model, operation));
    }
    let variables =
        [(&package.credential_variable, "credential"), (&package.base_url_variable, "base URL")];
    for (variable, what) in variables {
        if let Some(variable) = variable {
            let text = format!(
                "The {what} comes from {}, unless the builder is given one.",
                prose::code(variable)
            );
            paragraphs(&mut code, &Doc::Theirs(&text));
        }
    }
    paragraphs(
        &mut code,
        &Doc::Ours("[REFERENCE.md](REFERENCE.md) has an example of every operation."),
    );
    code.lines(GUIDE);
    code.finish()
}

fn program(model: &Model, operation: &Operation) -> String {
    let mut main = Code::default();
    main.line("#[tokio::main]");
    main.open("async fn main() -> Result<(), Box<dyn std::error::Error>> {");
    let client = client::name(model);
    let mut builder = vec![Expr::from(format!("{client}::builder()"))];
    if model.api.base_url.is_none() && model.package.base_url_variable.is_none() {
        builder.push(".base_url(std::env::var(\"API_URL\")?)".into());
    }
    builder.extend(credential(model, operation).map(Expr::from));
    builder.push(".build()?".into());
    main.expr("let client = ", &Expr::Chain(builder), ";");
    example(&mut main, model, operation);
    main.line("Ok(())");
    main.close("}");
    let main = main.finish();
    let imports = if main.contains("types::") { format!("{{{client}, types}}") } else { client };
    format!("use {}::{imports};\n\n{main}", crate_name(model))
}

fn credential(model: &Model, operation: &Operation) -> Option<String> {
    let scheme = facts::credential(model, operation)?;
    model.package.credential_variable.is_none().then(|| match scheme {
        SecurityScheme::Basic => format!(
            ".credential({}::Credential::basic(\"user\", &std::env::var(\"API_PASSWORD\")?))",
            crate_name(model)
        ),
        _ => ".token(std::env::var(\"API_TOKEN\")?)".into(),
    })
}

fn reference(model: &Model) -> String {
    let mut code = Code::default();
    code.line("# Reference");
    let setting = format!(
        "Each example runs in an `async` function, given a `client` and `use {}::types`. \
         `cargo doc --open` describes every argument and field.",
        crate_name(model)
    );
    paragraphs(&mut code, &Doc::Theirs(&setting));
    for operation in model.root.walk().iter().flat_map(|r| &r.operations).map(|id| &model[*id]) {
        let names = operation.resource.iter().chain([&operation.name]).enumerate();
        let names: Vec<_> = names.map(|(index, name)| method_name(name, index == 0)).collect();
        code.gap();
        code.line(format!("## `{}`", names.join(".")));
        if operation.descriptor.deprecated {
            paragraphs(&mut code, &Doc::Ours("**Deprecated.**"));
        }
        paragraphs(&mut code, &Doc::Theirs(prose::summary(&facts::introduction(operation))));
        paragraphs(&mut code, &Doc::Theirs(&facts::conduct(operation)));
        let mut snippet = Code::default();
        example(&mut snippet, model, operation);
        fenced(&mut code, &snippet.finish());
    }
    code.finish()
}

/// No line of Rust begins with a backtick, so none can close the block.
fn fenced(code: &mut Code, rust: &str) {
    code.lines(&format!("```rust\n{rust}```"));
}

fn example(code: &mut Code, model: &Model, operation: &Operation) {
    let each = |name| {
        format!(
            "while let Some({name}) = {name}s.try_next().await? {{\n    println!(\"{{{name}:?}}\");\n}}"
        )
    };
    let (binding, end, rest) = match Kind::of(operation) {
        Kind::Value if operation.reply == Reply::Empty => ("", ".await?", String::new()),
        Kind::Value => ("let reply = ", ".await?", "println!(\"{reply:?}\");".into()),
        Kind::Listing => ("let mut items = ", ".items()", each("item")),
        Kind::Stream => ("let mut events = ", ".await?", each("event")),
        Kind::Download => {
            ("let download = ", ".await?", "download.save(\"file.bin\").await?;".into())
        }
        Kind::LongRunning => {
            ("let handle = ", ".await?", "println!(\"{:?}\", handle.wait().await?);".into())
        }
        Kind::Batch => (
            "let batch = ",
            ".await?",
            "for item in batch {\n    println!(\"{:?}\", item.result);\n}".into(),
        ),
    };
    let mut links = sample::call(model, operation);
    links.push(end.into());
    code.expr(binding, &Expr::Chain(links), ";");
    code.lines(&rest);
}
