//! What the manual says of Kotlin.

use super::scope::Scope;
use super::{Context, constructor, project, resources, sample};
use crate::emit::layout::Code;
use crate::emit::manual::{Manual, Setting, Usage};
use crate::emit::naming;
use crate::model::Operation;
use crate::plan::{Method, Returns};

const USAGE: Usage = Usage {
    nothing: "CALL",
    value: "val reply = CALL\nprintln(reply)",
    listing: "val items = CALL\nitems.collect { println(it) }",
    events: "val events = CALL\nevents.collect { println(it) }",
    download: "val download = CALL\ndownload.save(File(\"file.bin\"))",
    handle: "val handle = CALL\nprintln(handle.await())",
    batch: "val batch = CALL\nbatch.forEach { println(it.value ?: it.error) }",
};

impl Manual for Context<'_> {
    const FENCE: &'static str = "kotlin";
    const SMOKE: &'static str = super::smoke::COMMAND;
    const GUIDE: &'static str = "\
## Calls

A method takes its parameters and its body's fields as named arguments, or else a whole `body`. An
optional one that is null is not sent.

| To | Write |
|---|---|
| give a write your own key | `options = Options(idempotencyKey = order.id)` |
| limit the whole call, retries included | `options = Options(deadline = 5.seconds)` |
| change options for several calls | `client.withOptions(Options(…))` |
| send null, to clear a field | `extra = Extra.nulls(Body::field)` |
| get the status, headers and raw body too | `client.withResponse { … }` around the call |
| read a listing by pages | `.pages()`, where collecting it gives the items of them all |
| send through OkHttp, which you add | `settings = Settings(transport = OkHttpTransport(okHttp))` |
| test your code with no server | `settings = Settings(mock = Mock())` |

## Errors

Failed calls are retried where that is safe. `error.outcome` then says whether a write happened:
`NOT_APPLIED`, `APPLIED` or `UNKNOWN`. The last is always an `UnknownOutcomeError`. After it, do
not make the call again. Hand `error.intent` to `client.resume`, which sends the same key and
bytes, now or after a restart. A write that was in doubt when its coroutine was cancelled is in
`client.pending()`.

`error.code` is the server's code, and `error.decode(SomeType)` reads the body of its reply.

## Changes to the API

Fields that this version does not know are kept in `extra`. An enum can hold any value, and an
unknown variant of a union is its `Unrecognised`. All are written back unchanged.";

    fn about(&self, title: &str) -> String {
        format!("A Kotlin client for {title}.")
    }

    fn installation(&self) -> String {
        let runtime = match self.is_bundled() {
            true => String::new(),
            false => format!("{}PATH/TO/SUREFOOT/JAR\n", project::INSTALL_JAR),
        };
        format!(
            "```sh\n{runtime}mvn --file PATH/TO/THIS/FOLDER install\n```\n\nThen depend on it, {}",
            dependency(self, ", and `mavenLocal()` among the repositories")
        )
    }

    fn installation_from_registry(&self) -> String {
        format!("Depend on it {}", dependency(self, ""))
    }

    fn program(&self, method: &Method<'_>, settings: &[Setting]) -> String {
        let (mut scope, mut code) = (Scope::new(self, ".examples"), Code::default());
        let arguments = settings.iter().map(|setting| match setting {
            Setting::BaseUrl => "baseUrl = System.getenv(\"API_URL\")".to_owned(),
            Setting::Token => {
                format!("{} = System.getenv(\"API_TOKEN\")", constructor::credential(self))
            }
            Setting::Basic => format!(
                "credential = {}.basic(\"user\", System.getenv(\"API_PASSWORD\"))",
                scope.runtime("Credential")
            ),
        });
        let arguments: Vec<_> = arguments.collect();
        let client = scope.import_plainly(&self.package, &self.client);
        code.open("suspend fun main() {");
        code.open_list(&format!("{client}("), arguments, ").use { client ->");
        example(&mut code, &mut scope, method);
        code.close("}");
        code.close("}");
        scope.imports() + &code.finish()
    }

    fn assumptions(&self) -> String {
        format!(
            "Each example runs in a `suspend` function that is given a `client` of the class \
             `{0}.{1}`. Models are in `{0}.types`, and the SDK's other classes in `{0}`.",
            self.package, self.client
        )
    }

    fn path(&self, operation: &Operation) -> String {
        naming::method_path(operation, resources::member_name).replace('`', "")
    }

    fn example(&self, code: &mut Code, method: &Method<'_>) {
        example(code, &mut Scope::new(self, ".examples"), method);
    }
}

fn example(code: &mut Code, scope: &mut Scope<'_>, method: &Method<'_>) {
    let [before, after, rest] = USAGE.around(method.returns);
    code.expr(before, &sample::call(scope, method), after);
    match method.returns {
        Returns::Download => code.lines(&rest.replace("File", &scope.import("java.io", "File"))),
        _ => code.lines(rest),
    }
}

/// The end of a sentence on how to depend on the SDK. `gradle` is what else Gradle needs.
fn dependency(context: &Context<'_>, gradle: &str) -> String {
    let (group, artifact, version) = project::coordinates(context.model);
    format!(
        "with Maven:\n\n```xml\n<dependency>\n  <groupId>{group}</groupId>\n  \
         <artifactId>{artifact}</artifactId>\n  <version>{version}</version>\n</dependency>\n```\n\n\
         or with Gradle{gradle}:\n\n```kts\nimplementation(\"{group}:{artifact}:{version}\")\n```"
    )
}
