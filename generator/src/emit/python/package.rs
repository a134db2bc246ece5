//! `pyproject.toml`, the package's root, and how to install the package.

use super::resources::{self, Flavour};
use super::{Context, bundle, client, syntax};
use crate::emit::json::{toml_keys, toml_string};
use crate::emit::layout::{Code, Doc};
use crate::emit::{Target, disk, paths, prose};
use crate::model::{Model, PythonTransport};
use crate::names::words::among;
use crate::output::{File, GenerateError, NOTICE, Owner};

/// What hand-written code depends on, one requirement a line.
pub const REQUIREMENTS: &str = "custom/requirements.txt";

/// Python would import its own module, or a dependency, in place of a package of these names.
const TAKEN: &str = "abc array ast asyncio base64 builtins calendar cmd code collections copy csv \
    datetime decimal email enum functools html http inspect io json keyword locale logging math \
    numbers operator os platform profile pydantic queue random re resource secrets select signal \
    site socket ssl stat statistics string struct surefoot sys test threading time token trace \
    types typing uuid warnings wave xml";

const CUSTOM: &str = r#""""Hand-written additions to the SDK. Generating it again never touches this folder.

What is public here is exported by the package. To add methods to the resource of
`resources/things.py`, subclass `Things` or `AsyncThings` under the same name in `custom/things.py`,
and generate again. List the packages that this code needs in `custom/requirements.txt`.
"""
"#;

const HTTPX: &str = r#""httpx>=0.27,<1""#;

const TOOLS: &str = r#"
[tool.ruff.lint]
select = ["B", "E", "F", "UP", "W"]
# The API decides what things are called, and so how long a line is.
ignore = ["E501", "E741", "E742", "E743"]
"#;

pub fn import_name(model: &Model) -> String {
    let derived = || model.package.name.replace('-', "_").to_ascii_lowercase();
    model.package.python.module.clone().unwrap_or_else(derived)
}

pub fn files(context: &Context<'_>, target: &Target) -> Result<Vec<File>, GenerateError> {
    if syntax::is_keyword(&context.package) || among(TAKEN, &context.package) {
        let name = context.model.package.name.clone();
        return Err(GenerateError::PackageName { name, language: "Python" });
    }
    if !context.bundled {
        paths::runtime(target)?;
    }
    let text = project(context)?;
    let testing = format!(
        "\"\"\"Testing your own code with no server.\"\"\"\n\nfrom {} import *  # noqa: F403\n",
        context.runtime(1, "testing")
    );
    Ok(vec![
        File::generated("pyproject.toml", text),
        context.source("__init__.py", &root(context)),
        context.source("testing.py", &testing),
        context.file("py.typed", String::new(), Owner::Generator),
        context.file("custom/__init__.py", CUSTOM.into(), Owner::User),
    ])
}

pub fn instructions(context: &Context<'_>, target: &Target) -> Result<String, GenerateError> {
    let sdk = paths::shell_word(&paths::resolve(&target.out)?);
    if context.bundled {
        return Ok(format!(
            "To use the Python SDK, run this in your virtual environment:\n\n    pip install {sdk}"
        ));
    }
    let (runtime, note) = match &target.runtime {
        Some(checkout) => {
            (paths::shell_word(&paths::resolve(checkout)?.join("bindings/python")), "")
        }
        None => (
            "RUNTIME".into(),
            "\n\nRUNTIME is Surefoot's wheel, or `bindings/python` in its checkout.",
        ),
    };
    Ok(format!(
        "To use the Python SDK, run this in your virtual environment:\n\n    pip install {runtime} {sdk}{note}"
    ))
}

/// Python has only three kinds of pre-release. Any other becomes a development release.
fn version(semantic: &str) -> String {
    let Some((release, pre)) = semantic.split_once('-') else { return semantic.to_owned() };
    let kind = pre.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = Some(&pre[kind.len()..]).filter(|number| !number.is_empty()).unwrap_or("0");
    match kind.trim_end_matches(['.', '-']) {
        "a" | "alpha" => format!("{release}a{number}"),
        "b" | "beta" => format!("{release}b{number}"),
        "rc" => format!("{release}rc{number}"),
        _ => format!("{release}.dev{number}"),
    }
}

fn project(context: &Context<'_>) -> Result<String, GenerateError> {
    let (package, module) = (&context.model.package, &context.package);
    let mut code = Code::default();
    code.lines(&format!("# {NOTICE}\n\n[build-system]"));
    code.lines(&match context.bundled {
        true => bundle::build_system(module),
        false => format!(
            "requires = [\"flit-core>=3.11\"]\nbuild-backend = \"flit_core.buildapi\"\n\n\
             [tool.flit.module]\nname = \"{module}\""
        ),
    });
    code.lines("\n[project]");
    let title: Vec<_> = context.model.info.title.split_whitespace().collect();
    let (version, about) = (version(&package.version), format!("A client for {}", title.join(" ")));
    let keys = [
        ("name", Some(package.name.trim_end_matches(['-', '_']))),
        ("version", Some(&version)),
        ("description", Some(package.description.as_ref().unwrap_or(&about))),
        ("readme", Some("README.md")),
        ("requires-python", Some(">=3.10")),
        ("license", package.license.as_deref()),
        ("urls.Repository", package.repository.as_deref()),
    ];
    toml_keys(&mut code, &keys);
    if let Some(author) = &package.author {
        let email =
            author.email.as_deref().map(|email| format!(", email = {}", toml_string(email)));
        // The name becomes that of a mailbox, where PEP 621 forbids a comma.
        let name = toml_string(&author.name.replace(',', ""));
        code.line(format!("authors = [{{ name = {name}{} }}]", email.unwrap_or_default()));
    }
    if !package.keywords.is_empty() {
        let keywords: Vec<_> = package.keywords.iter().map(|word| toml_string(word)).collect();
        code.line(format!("keywords = [{}]", keywords.join(", ")));
    }
    code.line("classifiers = [\"Framework :: AsyncIO\", \"Typing :: Typed\"]");
    code.lines("dependencies = [\n    \"pydantic>=2.11,<3\",\n    \"typing-extensions>=4.13\",");
    let needs_httpx = package.python.transport == PythonTransport::Httpx;
    if needs_httpx {
        code.line(format!("    {HTTPX},"));
    }
    if !context.bundled {
        code.line("    # No public index can have this version, so pip cannot fetch a stranger's package.");
        code.line(format!("    \"surefoot=={}+local\",", env!("CARGO_PKG_VERSION")));
    }
    for line in disk::optional_text(&context.folder.join(REQUIREMENTS))?.lines() {
        let requirement = line.split(" #").next().unwrap_or_default().trim();
        if !requirement.is_empty() && !requirement.starts_with('#') {
            code.line(format!("    {},", toml_string(requirement)));
        }
    }
    code.line("]");
    if !needs_httpx {
        code.line(format!("optional-dependencies.httpx = [{HTTPX}]"));
    }
    code.lines(TOOLS);
    Ok(code.finish())
}

fn root(context: &Context<'_>) -> String {
    let model = context.model;
    let client = resources::class(context, &model.root);
    let title = format!("A client for {}.", prose::plain(&model.info.title));
    let start = format!("Start with `{client}` or `Async{client}`. `README.md` has a first call.");
    let mut code = Code::default();
    syntax::docstring(
        &mut code,
        &[Doc::Theirs(&title), Doc::Ours(&start), Doc::of(&model.info.description)],
    );
    code.gap();
    let export = |code: &mut Code, from: &str, name: &str| {
        code.line(format!("from {from} import {name} as {name}"));
    };
    // This comes first, since it checks that the runtime suits the SDK.
    export(&mut code, "._api", "ErrorCode");
    client::server_templates(model).for_each(|(name, _)| export(&mut code, "._api", &name));
    code.gap();
    let exports = context.runtime(1, "exports");
    code.line(format!("from {exports} import *  # noqa: F403"));
    let error = syntax::class(&model.package.error);
    if error != "Error" {
        code.line(format!("from {exports} import Error as _Error"));
    }
    for name in ["Model", "UnknownInt", "UnknownStr", "UnknownVariant"] {
        export(&mut code, &context.runtime(1, "models"), name);
    }
    code.gap();
    export(&mut code, ".", "types");
    Flavour::BOTH.iter().for_each(|flavour| export(&mut code, "._client", &flavour.of(&client)));
    code.gap();
    code.line(format!("__version__ = {}", syntax::string(&version(&model.package.version))));
    if error != "Error" {
        code.line(format!("{error} = _Error"));
    }
    code.gap();
    code.line("# Last, so that hand-written code can import all of the above.");
    code.line("from .custom import *  # noqa: E402, F403");
    code.finish()
}
