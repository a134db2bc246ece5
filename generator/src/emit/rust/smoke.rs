//! The smoke test. It is one test, since Rust's run at once and the calls have an order.

use super::package::crate_name;
use super::{client, sample};
use crate::emit::layout::{Code, Doc, Expr};
use crate::emit::manual::Usage;
use crate::emit::smoke::{self, NO_URL, TOKEN, TOKEN_VARIABLE, URL_VARIABLE};
use crate::model::Model;
use crate::output::{File, NOTICE};

pub const COMMAND: &str = "cargo test --test smoke -- --ignored";

/// In this form, it leaves the team free to write `[dev-dependencies]` too.
pub const DEPENDENCIES: &str = r#"[dev-dependencies.tokio]
version = "1"
features = ["macros", "rt-multi-thread"]"#;

const USAGE: Usage = Usage {
    nothing: "CALL.await?",
    value: "CALL.await?",
    listing: "CALL.await?",
    events: "let mut events = CALL.await?\nevents.try_next().await?;",
    download: "let download = CALL.await?\ndownload.save(\"download.bin\").await?;",
    handle: "let handle = CALL.await?\nhandle.wait().await?;",
    batch: "let _ = CALL.await?",
};

pub fn file(model: &Model) -> File {
    let (package, methods) = (crate_name(model), smoke::methods(model));
    let client = format!("{package}::{}", client::name(model));
    let (mut list, mut calls) = (Code::default(), Code::default());
    (0..2).for_each(|_| list.indent());
    for method in &methods {
        let operation = method.operation;
        let function = format!("call_{}", operation.full_name.snake());
        list.line(format!(
            "({:?}, |client| Box::pin({function}(client))),",
            operation.descriptor.name
        ));
        calls.gap();
        calls.open(format!("async fn {function}(client: {client}) -> Outcome {{"));
        let [binding, end, rest] = USAGE.around(method.returns);
        let mut links = sample::call(model, method);
        links.push(end.into());
        calls.expr(binding, &Expr::Chain(links), ";");
        calls.lines(rest);
        calls.line("Ok(())");
        calls.close("}");
    }
    let mut about = Code::default();
    about.docs("//!", &[Doc::Ours(smoke::ABOUT)]);
    let (about, list, calls) = (about.finish(), list.finish(), calls.finish());
    let types = if calls.contains("types::") {
        format!("\nuse {package}::types;\n")
    } else {
        String::new()
    };
    let text = format!(
        r#"// {NOTICE}

{about}
#![cfg_attr(rustfmt, rustfmt::skip)]
#![allow(deprecated)]

use std::pin::Pin;
use std::{{env, fs}};
{types}
type Outcome = Result<(), Box<dyn std::error::Error>>;
type Call = fn({client}) -> Pin<Box<dyn Future<Output = Outcome>>>;

#[tokio::test]
#[ignore = "needs a mock at {URL_VARIABLE}"]
async fn every_operation_can_be_called() -> Outcome {{
    let url = env::var("{URL_VARIABLE}").ok().filter(|url| !url.is_empty());
    let url = url.ok_or("{NO_URL}")?;
    let token = env::var("{TOKEN_VARIABLE}").unwrap_or_else(|_| "{TOKEN}".into());
    let strict = {package}::runtime::Options::default().strict(true);
    let client = {client}::builder().base_url(url).token(token).options(strict).build()?;
    env::set_current_dir(env!("CARGO_TARGET_TMPDIR"))?;
    fs::write("file.bin", "content")?;

    let calls: &[(&str, Call)] = &[
{list}    ];
    let mut failures = Vec::new();
    for (name, call) in calls {{
        if let Err(error) = call(client.clone()).await {{
            failures.push(format!("{{name}}: {{error}}"));
        }}
    }}
    assert!(failures.is_empty(), "these calls failed:\n{{}}", failures.join("\n"));
    Ok(())
}}

{calls}"#
    );
    File::generated("tests/smoke.rs", text)
}
