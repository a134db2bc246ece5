//! `pom.xml`, the place for hand-written code, and how to install the SDK.

use super::scope::path;
use super::{Context, smoke, syntax};
use crate::emit::layout::Code;
use crate::emit::{Target, disk, paths};
use crate::model::{Author, Model};
use crate::names::words::among;
use crate::output::{File, GenerateError, NOTICE};

/// What hand-written code depends on, one `group:artifact:version` a line.
const DEPENDENCIES: &str = "dependencies.txt";

/// A bundled runtime's own dependencies. They are those of `bindings/kotlin/pom.xml`.
const RUNTIME_NEEDS: [&str; 3] = [
    "org.jetbrains.kotlinx:kotlinx-coroutines-core-jvm:1.11.0",
    "org.jetbrains.kotlinx:kotlinx-serialization-json-jvm:1.13.0",
    "net.java.dev.jna:jna:5.19.1",
];

/// What a bundled runtime is compiled with, and an application need not have.
const OPTIONAL_NEED: &str = "com.squareup.okhttp3:okhttp-jvm:5.5.1";

/// The plugin that Maven 3.8 would choose does not read the `pom.xml` inside a jar.
pub const INSTALL_JAR: &str =
    "mvn org.apache.maven.plugins:maven-install-plugin:3.1.4:install-file -Dfile=";

const STYLE: &str = "\
root = true

[*.kt]
ktlint_code_style = intellij_idea
# The API decides what things are called, and so how long a line is.
max_line_length = off
ktlint_standard_class-naming = disabled
ktlint_standard_filename = disabled
ktlint_standard_function-naming = disabled
ktlint_standard_property-naming = disabled
";

/// The runtime has its own line length, and moving it may put its imports out of order.
const BUNDLED_STYLE: &str = "\n[**/runtime/**.kt]\nktlint = disabled\n";

const CUSTOM: &str = "\
/*
 * Hand-written additions to the SDK. Generating it again touches no file that it did not write, and
 * never this one. What is public here is part of the SDK, and an extension function adds a method
 * to a resource or to the client.
 *
 * List the libraries that this code needs in `dependencies.txt`, beside `pom.xml`, one
 * `group:artifact:version` a line, and generate again.
 */
";

pub fn package(model: &Model) -> String {
    let name = model.package.name.replace(['-', '_'], "").to_ascii_lowercase();
    match &model.package.group {
        Some(group) if group.rsplit('.').next() == Some(&name) => group.clone(),
        Some(group) => format!("{group}.{name}"),
        None => name,
    }
}

/// Maven's group, artifact and version.
pub fn coordinates(model: &Model) -> (String, &str, &str) {
    let group = model.package.group.clone().unwrap_or_else(|| package(model));
    (group, &model.package.name, &model.package.version)
}

pub fn files(context: &Context<'_>, target: &Target) -> Result<Vec<File>, GenerateError> {
    let package = &context.package;
    let root = package.split('.').next().unwrap_or_default();
    if package.split('.').any(syntax::is_keyword) || among("java kotlin kotlinx surefoot", root) {
        return Err(GenerateError::PackageName { name: package.clone(), language: "Kotlin" });
    }
    let name = if context.client.eq_ignore_ascii_case("Custom") { "Custom_" } else { "Custom" };
    let text = format!(
        "{CUSTOM}\n@file:Suppress(\"ktlint:standard:no-empty-file\")\n\npackage {package}\n"
    );
    let bundled = if context.is_bundled() { BUNDLED_STYLE } else { "" };
    Ok(vec![
        File::generated("pom.xml", pom(context, target)?),
        File::generated(".editorconfig", format!("# {NOTICE}\n\n{STYLE}{bundled}")),
        File::for_user(path(package, name), &text),
    ])
}

pub fn instructions(context: &Context<'_>, target: &Target) -> Result<String, GenerateError> {
    let sdk = paths::shell_word(&paths::resolve(&target.out)?);
    let jar = format!("dist/surefoot-{}.jar", env!("CARGO_PKG_VERSION"));
    let jar = match &target.runtime {
        Some(checkout) => paths::shell_word(&paths::resolve(checkout)?.join(jar)),
        None => format!("CHECKOUT/{jar}"),
    };
    let (runtime, note) = match context.is_bundled() {
        true => (String::new(), ""),
        false => {
            (format!("    {INSTALL_JAR}{jar}\n"), "\n\n`cargo xtask dist kotlin` builds that jar.")
        }
    };
    let (group, artifact, version) = coordinates(context.model);
    Ok(format!(
        "To use the Kotlin SDK, run this and depend on {group}:{artifact}:{version}:\n\n\
         {runtime}    mvn --file {sdk} install{note}"
    ))
}

fn pom(context: &Context<'_>, target: &Target) -> Result<String, GenerateError> {
    let (model, mut about) = (context.model, Code::default());
    let (group, artifact, version) = coordinates(model);
    about.indent();
    let description = model.package.description.clone();
    let description = description.unwrap_or_else(|| format!("A client for {}", model.info.title));
    for (name, text) in
        [("groupId", &*group), ("artifactId", artifact), ("version", version), ("name", artifact)]
    {
        about.line(element(name, text));
    }
    about.line(element("description", &description));
    if let Some(repository) = &model.package.repository {
        about.line(element("url", repository));
        let connection = format!("scm:git:{repository}");
        about.open("<scm>");
        about.line(element("connection", &connection));
        about.line(element("developerConnection", &connection));
        about.line(element("url", repository));
        about.close("</scm>");
    }
    if let Some(license) = &model.package.license {
        about.line(format!("<licenses><license>{}</license></licenses>", element("name", license)));
    }
    if let Some(Author { name, email }) = &model.package.author {
        let email = email.as_ref().map(|email| element("email", email)).unwrap_or_default();
        let name = element("name", name);
        about.line(format!("<developers><developer>{name}{email}</developer></developers>"));
    }

    let runtime = format!("surefoot:surefoot:{}", env!("CARGO_PKG_VERSION"));
    let ours = if context.is_bundled() { RUNTIME_NEEDS.to_vec() } else { vec![runtime.as_str()] };
    let list = target.out.join(DEPENDENCIES);
    let theirs = disk::optional_text(&list)?;
    let theirs = theirs.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    let mut dependencies = Code::default();
    (0..2).for_each(|_| dependencies.indent());
    let mut all: Vec<_> = ours.into_iter().chain(theirs).filter(|line| !line.is_empty()).collect();
    // Where hand-written code uses OkHttp, the team's version counts, and it is not optional.
    let has_okhttp = all.iter().any(|line| line.starts_with("com.squareup.okhttp3:okhttp"));
    let is_optional = |line| !has_okhttp && line == OPTIONAL_NEED;
    all.extend((context.is_bundled() && !has_okhttp).then_some(OPTIONAL_NEED));
    for line in all {
        let [group, artifact, version] = line.split(':').collect::<Vec<_>>()[..] else {
            let error = std::io::Error::other(format!("`{line}` is not `group:artifact:version`"));
            return Err(GenerateError::Io { action: "use", path: list, error });
        };
        dependencies.open("<dependency>");
        for (name, text) in [("groupId", group), ("artifactId", artifact), ("version", version)] {
            dependencies.line(element(name, text));
        }
        if is_optional(line) {
            dependencies.line("<optional>true</optional>");
        }
        dependencies.close("</dependency>");
    }
    let template = include_str!("pom.txt");
    let template = if model.package.smoke_test { smoke::pom(template) } else { template.into() };
    // The later place is filled first, so that no text of the document is searched for a marker.
    Ok(template
        .replacen("DEPENDENCIES\n", &dependencies.finish(), 1)
        .replacen("ABOUT\n", &about.finish(), 1)
        .replacen("NOTICE", NOTICE, 1))
}

/// Maven would fill in `${…}` even where it is written with entities, so it is broken up.
fn element(name: &str, text: &str) -> String {
    let words: Vec<_> = text.split(|c: char| c.is_whitespace() || c.is_control()).collect();
    let text = words.join(" ").replace(['\u{fffe}', '\u{ffff}'], "").replace("${", "$ {");
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<{name}>{text}</{name}>")
}

#[cfg(test)]
mod tests {

    #[test]
    fn an_sdk_names_the_versions_that_the_runtime_does() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../bindings/kotlin/pom.xml");
        let pom: String = std::fs::read_to_string(path).unwrap().split_whitespace().collect();
        let runtime = concat!("surefoot:surefoot:", env!("CARGO_PKG_VERSION"));
        for need in super::RUNTIME_NEEDS.into_iter().chain([runtime, super::OPTIONAL_NEED]) {
            let (rest, version) = need.rsplit_once(':').unwrap();
            let artifact = rest.split_once(':').unwrap().1;
            let wanted = format!("{artifact}</artifactId><version>{version}</version>");
            assert!(pom.contains(&wanted), "{need}");
        }
    }
}
