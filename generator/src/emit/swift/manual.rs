//! What the manual says of Swift.

use super::syntax::{self, string};
use super::{Context, initialiser, resources, sample};
use crate::emit::layout::{Code, Expr};
use crate::emit::manual::{Manual, Setting, Usage};
use crate::emit::prose;
use crate::model::Operation;
use crate::plan::{Method, Returns};

const USAGE: Usage = Usage {
    nothing: "try await CALL",
    value: "let reply = try await CALL\ndump(reply)",
    listing: "let items = CALL\nfor try await item in items { print(item) }",
    events: "let events = try await CALL\nfor try await event in events { print(event) }",
    download: "let file = try await CALL\nprint(try await file.data())",
    handle: "let handle = try await CALL\nprint(try await handle.wait())",
    batch: "let batch = try await CALL\nfor item in batch.items { dump(try item.get()) }",
};

impl Manual for Context<'_> {
    const FENCE: &'static str = "swift";
    const SMOKE: &'static str = super::smoke::COMMAND;
    const GUIDE: &'static str = "\
## Calls

A method takes its parameters and its body's fields by name, the required ones first. One that is
left out is not sent.

| To | Write |
|---|---|
| give a whole body | `body: model` |
| clear a field that may be null | `.null`, or `.value(x)` to set it |
| give a write your own key | `options: CallOptions(idempotencyKey: order.id)` |
| limit the whole call, retries included | `options: CallOptions(deadline: .seconds(5))` |
| change options for several calls | `client.withOptions(...)` |
| get the status, headers and raw body too | `client.withResponse { try await $0.… }` |
| read a listing by pages | `.pages`, where the listing itself gives the items of them all |
| cancel a call | cancel its task |
| test your code with no server | `settings: ClientSettings(mock: MockServer())` |

## Errors

Failed calls are retried where that is safe. `error.outcome` then says whether a write happened:
`notApplied` or `applied` in an `APIError`, and `unknown` in an `UnknownOutcomeError`. After that
one, do not make the call again. Hand `error.intent` to `client.resume`, which sends the same key
and bytes, now or after a restart.

`ErrorCode(error)` is the server's code, and `error.decode(SomeType.self)` reads the body of its reply.

## Changes to the API

Fields that this version does not know are kept in `extraFields`. An unknown member of an enum or
variant of a union is `.unrecognised`. All are written back unchanged.";

    fn about(&self, title: &str) -> String {
        let licence = self.model.package.license.as_deref();
        let licence = licence.map(|name| format!(" Its licence is {}.", prose::code(name)));
        // A Swift package's manifest has no place for these.
        let author = self.model.package.author.as_ref();
        let author = author.map(|one| format!(" It is published by {}.", prose::plain(&one.name)));
        let notes: String = [author, licence].into_iter().flatten().collect();
        format!("A client for {title}, for Swift 6 or later.{notes}")
    }

    fn installation(&self) -> String {
        let (module, package) = (&self.module, &self.model.package);
        let from = match package.repository.as_ref().filter(|_| self.bundled) {
            // On Linux, SwiftPM lets only a package that is not pinned by version link a library.
            Some(url) => format!("url: {}, revision: {}", string(url), string(&package.version)),
            None => format!("name: \"{module}\", path: \"PATH/TO/THIS/FOLDER\""),
        };
        format!(
            "Add the package to your `Package.swift`, and its product `{module}` to your target.\n\n\
             ```text\n.package({from})\n```"
        )
    }

    fn program(&self, method: &Method<'_>, settings: &[Setting]) -> String {
        let variable = |name| format!("ProcessInfo.processInfo.environment[\"{name}\"]");
        let password = variable("API_PASSWORD");
        let arguments = settings.iter().map(|setting| match setting {
            Setting::BaseUrl => format!("baseURL: {}", variable("API_URL")),
            Setting::Token => {
                format!("{}: {}", initialiser::credential(self.model), variable("API_TOKEN"))
            }
            Setting::Basic => {
                format!("credential: .basic(user: \"user\", password: {password} ?? \"\")")
            }
        });
        let mut imports = vec![self.module.as_str()];
        imports.extend((!settings.is_empty()).then_some("Foundation"));
        imports.sort_unstable();

        let mut code = Code::default();
        imports.iter().for_each(|module| code.line(format!("import {module}")));
        code.gap();
        let client = Expr::call(&self.client, arguments.map(Expr::from));
        syntax::write(&mut code, "let client = try ", &client, "");
        self.example(&mut code, method);
        code.finish()
    }

    fn assumptions(&self) -> String {
        "Each example is given a `client`. A method's doc comment describes its arguments.".into()
    }

    fn path(&self, operation: &Operation) -> String {
        resources::path(self.model, operation)
    }

    fn example(&self, code: &mut Code, method: &Method<'_>) {
        let [before, after, rest] = USAGE.around(method.returns);
        syntax::write(code, before, &sample::call(self, method), after);
        match method.returns {
            // `print` warns of an optional value.
            Returns::Listing { item, .. } | Returns::Events(item) if item.is_nullable() => {
                code.lines(&rest.replace("print", "dump"));
            }
            _ => code.lines(rest),
        }
    }
}
