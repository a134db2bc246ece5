//! The smoke test, for JUnit. Maven runs a class whose name ends in `IT` only when asked to, so
//! `mvn install` needs no server.

use super::scope::Scope;
use super::{Context, constructor, sample};
use crate::emit::layout::{Code, Doc};
use crate::emit::manual::Usage;
use crate::emit::smoke::{self, NO_URL, TOKEN, TOKEN_VARIABLE, URL_VARIABLE};
use crate::output::{File, NOTICE};

pub const COMMAND: &str = "mvn test -Dtest=SmokeIT";

const USAGE: Usage = Usage {
    nothing: "CALL",
    value: "CALL",
    listing: "CALL.pages().firstOrNull()",
    events: "CALL.firstOrNull()",
    download: "CALL.save(folder.resolve(\"download.bin\"))",
    handle: "CALL.await()",
    batch: "CALL",
};

const DEPENDENCY: &str = "        <dependency>
            <groupId>org.junit.jupiter</groupId>
            <artifactId>junit-jupiter</artifactId>
            <version>5.14.5</version>
            <scope>test</scope>
        </dependency>
";

const PLUGIN: &str = "            <plugin>
                <artifactId>maven-surefire-plugin</artifactId>
                <version>3.5.6</version>
            </plugin>
";

/// The template of `pom.xml`, with what the test needs.
pub fn pom(template: &str) -> String {
    let sources = "        <testSourceDirectory>src/test/kotlin</testSourceDirectory>\n";
    let goal = "                            <goal>test-compile</goal>\n";
    [
        ("    </dependencies>", DEPENDENCY),
        ("        <plugins>", sources),
        ("                        </goals>", goal),
        ("        </plugins>", PLUGIN),
    ]
    .into_iter()
    .fold(template.to_owned(), |pom, (line, before)| {
        pom.replacen(line, &format!("{before}{line}"), 1)
    })
}

pub fn file(context: &Context<'_>) -> File {
    let mut scope = Scope::new(context, ".examples");
    let [test, order, ordered, orderer] = ["Test", "Order", "TestMethodOrder", "MethodOrderer"]
        .map(|class| scope.import("org.junit.jupiter.api", class));
    let temporary = scope.import("org.junit.jupiter.api.io", "TempDir");
    let (file, options) = (scope.import("java.io", "File"), scope.runtime("Options"));
    let client = scope.import_plainly(&context.package, &context.client);
    scope.import_plainly("kotlinx.coroutines", "runBlocking");
    let token = constructor::credential(context);

    let mut calls = Code::default();
    calls.indent();
    for (index, method) in smoke::methods(context.model).iter().enumerate() {
        calls.gap();
        calls.lines(&format!("@{test}\n@{order}({index})"));
        calls.open(format!(
            "fun call{}() = withClient {{ client ->",
            method.operation.full_name.pascal()
        ));
        let [before, after, _] = USAGE.around(method.returns);
        if after.ends_with("firstOrNull()") {
            scope.import_plainly("kotlinx.coroutines.flow", "firstOrNull");
        }
        calls.expr(before, &sample::call(&mut scope, method), after);
        calls.close("}");
    }
    // A JVM cannot change its working directory, where the reference's examples look for their file.
    let calls = calls.finish().replace("File(\"file.bin\")", "File(folder, \"file.bin\")");
    let mut about = Code::default();
    about.docs("//", &[Doc::Ours(smoke::ABOUT)]);
    let (about, imports, package) = (about.finish(), scope.imports(), &context.package);
    let text = format!(
        r#"// {NOTICE}

@file:Suppress("DEPRECATION")

package {package}.examples

{imports}{about}@{ordered}({orderer}.OrderAnnotation::class)
class SmokeIT {{
    @field:{temporary}
    lateinit var folder: {file}

    private fun withClient(call: suspend ({client}) -> Unit) {{
        val url = System.getenv("{URL_VARIABLE}")
        check(!url.isNullOrEmpty()) {{ "{NO_URL}" }}
        val token = System.getenv("{TOKEN_VARIABLE}") ?: "{TOKEN}"
        folder.resolve("file.bin").writeText("content")
        {client}({token} = token, baseUrl = url, options = {options}(strict = true)).use {{ runBlocking {{ call(it) }} }}
    }}

{calls}}}
"#
    );
    let folder = package.replace('.', "/");
    File::generated(format!("src/test/kotlin/{folder}/examples/SmokeIT.kt"), text)
}
