//! What the manual says of Rust.

use super::package::{TOKIO, crate_name};
use super::resources::method_name;
use super::{client, sample};
use crate::emit::layout::{Code, Expr};
use crate::emit::manual::{Manual, Setting, Usage};
use crate::emit::naming;
use crate::model::{Model, Operation};
use crate::plan::Method;

const USAGE: Usage = Usage {
    nothing: "CALL.await?",
    value: "let reply = CALL.await?\nprintln!(\"{reply:?}\");",
    listing: "let mut items = CALL.items()\nwhile let Some(item) = items.try_next().await? {\n    \
        println!(\"{item:?}\");\n}",
    events: "let mut events = CALL.await?\nwhile let Some(event) = events.try_next().await? {\n    \
        println!(\"{event:?}\");\n}",
    download: "let download = CALL.await?\ndownload.save(\"file.bin\").await?;",
    handle: "let handle = CALL.await?\nprintln!(\"{:?}\", handle.wait().await?);",
    batch: "let batch = CALL.await?\nfor item in batch {\n    println!(\"{:?}\", item.result);\n}",
};

pub struct Rust<'a>(pub &'a Model);

impl Manual for Rust<'_> {
    const FENCE: &'static str = "rust";
    const SMOKE: &'static str = super::smoke::COMMAND;
    const GUIDE: &'static str = "\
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

    fn about(&self, title: &str) -> String {
        format!("A Rust client for {title}.")
    }

    fn installation(&self) -> String {
        format!("```sh\ncargo add {} --path PATH/TO/THIS/FOLDER\n{TOKIO}\n```", self.0.package.name)
    }

    fn installation_from_registry(&self) -> String {
        format!("```sh\ncargo add {}\n{TOKIO}\n```", self.0.package.name)
    }

    fn program(&self, method: &Method<'_>, settings: &[Setting]) -> String {
        let (client, package) = (client::name(self.0), crate_name(self.0));
        let mut builder = vec![Expr::from(format!("{client}::builder()"))];
        let credential = super::settings::credential(self.0);
        let password = "&std::env::var(\"API_PASSWORD\")?";
        builder.extend(settings.iter().map(|setting| match setting {
            Setting::BaseUrl => ".base_url(std::env::var(\"API_URL\")?)".into(),
            Setting::Token => format!(".{credential}(std::env::var(\"API_TOKEN\")?)").into(),
            Setting::Basic => {
                format!(".credential({package}::Credential::basic(\"user\", {password}))").into()
            }
        }));
        builder.push(".build()?".into());
        let mut main = Code::default();
        main.line("#[tokio::main]");
        main.open("async fn main() -> Result<(), Box<dyn std::error::Error>> {");
        main.expr("let client = ", &Expr::Chain(builder), ";");
        self.example(&mut main, method);
        main.line("Ok(())");
        main.close("}");
        let main = main.finish();
        let is_renamed = credential != "token" && settings.contains(&Setting::Token);
        let more = [
            is_renamed.then(|| super::settings::trait_name(self.0)),
            main.contains("types::").then(|| "types".into()),
        ];
        let more: String = more.iter().flatten().map(|name| format!(", {name}")).collect();
        let imports = if more.is_empty() { client } else { format!("{{{client}{more}}}") };
        format!("use {package}::{imports};\n\n{main}")
    }

    fn assumptions(&self) -> String {
        format!(
            "Each example runs in an `async` function, given a `client` and `use {}::types`. \
             `cargo doc --open` describes every argument and field.",
            crate_name(self.0)
        )
    }

    fn path(&self, operation: &Operation) -> String {
        naming::method_path(operation, method_name)
    }

    fn example(&self, code: &mut Code, method: &Method<'_>) {
        let [binding, end, rest] = USAGE.around(method.returns);
        let mut links = sample::call(self.0, method);
        links.push(end.into());
        code.expr(binding, &Expr::Chain(links), ";");
        code.lines(rest);
    }
}
