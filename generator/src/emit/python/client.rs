//! The client's two classes, and what is true of the whole API.

use std::collections::HashSet;

use surefoot_contract::FORMAT_VERSION;

use super::Context;
use super::resources::{self, Flavour};
use super::scope::{Place, Scope};
use super::syntax::{self, dict, named, string};
use crate::emit::layout::{Code, Doc, Expr};
use crate::emit::{facts, prose};
use crate::model::{Model, Name, Server};
use crate::output::File;
use crate::plan;

pub fn file(context: &Context<'_>) -> File {
    let (model, root) = (context.model, &context.model.root);
    let mut scope = Scope::new(context, Place::Root, resources::declared_names(context, root));
    let mut code = Code::default();
    for flavour in Flavour::BOTH {
        let base = scope.runtime(&flavour.of("BaseClient"));
        syntax::section(&mut code);
        code.open(format!("class {}({base}):", flavour.of(&resources::class(context, root))));
        let kind = if flavour == Flavour::Sync { "A" } else { "An asyncio" };
        let title = format!("{kind} client for {}.", prose::plain(&model.info.title));
        syntax::docstring(&mut code, &[Doc::Theirs(&title), Doc::Theirs(&facts::variables(model))]);
        code.gap();
        constructor(&mut code, &mut scope);
        resources::write_members(&mut code, &mut scope, root, flavour, true);
    }
    resources::write_support(&mut code, &mut scope, root);
    context.source("_client.py", &scope.finish(&[], code))
}

fn constructor(code: &mut Code, scope: &mut Scope<'_>) {
    let environments = &scope.context.model.package.environments;
    let (text, sdk) = (scope.builtin("str"), scope.import("._api", "SDK"));
    let mut signature = vec!["self".to_owned(), "*".to_owned()];
    signature.extend(["token", "base_url"].map(|name| format!("{name}: {text} | None = None")));
    if !environments.is_empty() {
        let names: Vec<_> = environments.iter().map(|one| string(&one.name.snake())).collect();
        let literal = scope.import("typing", "Literal");
        signature.push(format!("environment: {literal}[{}] | None = None", names.join(", ")));
    }
    let unpack = scope.import("typing_extensions", "Unpack");
    signature.push(format!("**settings: {unpack}[{}]", scope.runtime("Settings")));
    code.open_list("def __init__(", signature, ") -> None:");
    let environment = if environments.is_empty() { "None" } else { "environment" };
    code.line(format!(
        "self._open({sdk}, {sdk}.base_url(base_url, {environment}), token, settings)"
    ));
    code.dedent();
}

pub fn api_file(context: &Context<'_>) -> File {
    let (model, package) = (context.model, &context.model.package);
    let mut scope = Scope::new(context, Place::Root, HashSet::new());
    let mut code = Code::default();
    code.line(format!("{}({FORMAT_VERSION})", scope.runtime("check_format")));
    code.gap();
    code.open(format!("SDK = {}(", scope.runtime("Sdk")));
    syntax::descriptor(&mut code, &model.api);
    let labels = ["name", "version", "credential_variable", "base_url_variable"];
    plan::identity(model, labels)
        .for_each(|(key, text)| code.line(format!("{key}={},", string(text))));
    if !package.environments.is_empty() {
        let urls = package.environments.iter().map(|one| (one.name.snake(), string(&one.url)));
        code.expr("", &named("environments", dict(urls)), ",");
    }
    code.close(")");
    error_codes(&mut code, &mut scope);
    for (name, server) in server_templates(model) {
        server_url(&mut code, &name, server);
    }
    context.source("_api.py", &scope.finish(&[], code))
}

fn error_codes(code: &mut Code, scope: &mut Scope<'_>) {
    syntax::section(code);
    code.open("class ErrorCode:");
    code.line(r#""""The values of `error.code` that the API declares. It may add others.""""#);
    code.gap();
    for known in plan::error_codes(scope.context.model, Name::screaming) {
        let constant = scope.import("typing", "Final");
        code.line(format!("{}: {constant} = {}", known.name, string(known.wire)));
        syntax::docstring(code, &[Doc::Theirs(known.description)]);
    }
    code.dedent();
}

/// The servers that have variables, with the names of the functions that fill them in.
pub fn server_templates(model: &Model) -> impl Iterator<Item = (String, &Server)> {
    plan::server_templates(model).map(|(number, server)| (format!("server{number}_url"), server))
}

fn server_url(code: &mut Code, function: &str, server: &Server) {
    let mut signature = vec!["*".to_owned()];
    let mut value = vec![Expr::from(string(&server.url))];
    for variable in &server.variables {
        let name = syntax::snake(&variable.name, "");
        signature.push(format!("{name}: str = {}", string(&variable.default)));
        value.push(format!(".replace({}, {name})", string(&variable.placeholder)).into());
    }
    syntax::section(code);
    code.open_list(&format!("def {function}("), signature, ") -> str:");
    let usage = format!("Fills in {}, for a client's `base_url`.", prose::code(&server.url));
    syntax::docstring(code, &[Doc::Theirs(&usage), Doc::of(&server.description)]);
    code.line(format!("return {}", Expr::Chain(value).flat()));
    code.dedent();
}
