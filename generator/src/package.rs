//! The names under which an API team publishes its SDKs.

use std::path::PathBuf;

use crate::document::{Document, Node};
use crate::model::{Author, Environment, Info, Model, Name, Package};
use crate::model::{PythonOptions, TypeScriptOptions};
use crate::names::words::{among, version};
use crate::names::{Scope, identifier};
use crate::plan::is_client_setting;
use crate::settings::{self, Metadata, PackageSettings};
use crate::suggest::did_you_mean;
use crate::{Diagnostic, Language, Options, Place, api, vendor};

/// A test of a setting, and the remedy for a value that fails it.
struct Rule(fn(&str) -> bool, &'static str);

const NAME: Rule = Rule(
    is_scoped_name,
    "use up to 64 letters, digits, `-` and `_`, with a letter first, or for npm a scope in lower \
     case, as in `@acme/sdk`; `surefoot` is taken",
);
const UNSCOPED_NAME: Rule = Rule(
    is_package_name,
    "use up to 64 letters, digits, `-` and `_`, with a letter first; `surefoot` is taken",
);
const MODULE: Rule = Rule(is_identifier, "use letters, digits and `_`, as in `acme_sdk`");
const LINE: Rule = Rule(is_line, "give one line of text");
const AUTHOR: Rule = Rule(is_author, "give one name, as in `Acme` or `Acme <sdk@acme.example>`");
const CLASS: Rule = Rule(is_identifier, "use letters and digits, as in `AcmeClient`");
const VARIABLE: Rule = Rule(is_identifier, "use letters, digits and `_`, as in `ACME_API_KEY`");
const KEYWORD: Rule =
    Rule(is_credential_keyword, "use a word that the client has no other use for, as in `api_key`");
const VERSION: Rule = Rule(is_version, "use three numbers, as in `1.4.0` or `1.4.0-beta.1`");
const GROUP: Rule = Rule(is_group, "use lower-case words with dots between them, as in `com.acme`");
const PRODUCT: Rule = Rule(is_token, "use one word, such as `acme-sdk`; the version is added");
const LICENCE: Rule = Rule(is_licence, "use an SPDX expression, such as `MIT OR Apache-2.0`");
const URL: Rule = Rule(api::is_absolute, "use a URL that begins with `https://`");

pub(crate) fn check_option(options: &Options) -> Result<(), Diagnostic> {
    match options.package.as_deref().filter(|name| !is_scoped_name(name)) {
        None => Ok(()),
        Some(name) => {
            let place = Place::of_file(PathBuf::from("--package"));
            Err(Diagnostic::error(place, format!("`{name}` cannot name a package"), NAME.1))
        }
    }
}

/// Whether a setting, such as `client` or `python.name`, may have this value.
pub(crate) fn accepts(keys: &str, value: &str) -> bool {
    let Rule(is_valid, _) = match keys.rsplit('.').next().unwrap_or_default() {
        _ if keys.starts_with("env.") => VARIABLE,
        "name" if keys == "typescript.name" => NAME,
        "name" => UNSCOPED_NAME,
        "module" => MODULE,
        "version" => VERSION,
        "author" => AUTHOR,
        "license" => LICENCE,
        "repository" => URL,
        "group" => GROUP,
        "client" | "error" => CLASS,
        "credential" => KEYWORD,
        _ => LINE,
    };
    is_valid(value)
}

pub(crate) fn check_version(version: &str, place: Place) -> Result<(), Diagnostic> {
    let error = || Diagnostic::error(place, format!("`{version}` is not a version"), VERSION.1);
    is_version(version).then_some(()).ok_or_else(error)
}

/// The settings under one key, such as `package` or `package.python`.
struct Section<'a, 'd> {
    document: &'a Document<'d>,
    language: Option<Language>,
}

impl<'d> Section<'_, 'd> {
    fn place(&self, key: &str) -> &'d Node {
        let steps = ["package"].into_iter().chain(self.language.map(Language::name));
        settings::place(self.document.root, &steps.chain(key.split('.')).collect::<Vec<_>>())
    }

    fn checked(&self, key: &str, value: &Option<String>, rule: Rule) -> Option<String> {
        value.iter().for_each(|value| self.check(key, value, &rule));
        value.clone()
    }

    fn check(&self, key: &str, value: &str, Rule(is_valid, remedy): &Rule) {
        if !is_valid(value) {
            let message = format!("`{value}` cannot be the package's `{key}`");
            self.document.report.error(self.place(key), message, *remedy);
        }
    }

    /// `package`, with all that this section replaces.
    fn over(&self, package: Package, own: &Metadata<'_>) -> Package {
        let is_npm = self.language.is_none_or(|language| language == Language::TypeScript);
        let name = self.checked("name", own.name, if is_npm { NAME } else { UNSCOPED_NAME });
        own.keywords.iter().flatten().for_each(|word| self.check("keywords", word, &LINE));
        let description = own.description.as_ref().map(|text| text.trim().to_owned());
        Package {
            name: name.unwrap_or(package.name),
            version: self.checked("version", own.version, VERSION).unwrap_or(package.version),
            description: self.checked("description", &description, LINE).or(package.description),
            author: self
                .checked("author", own.author, AUTHOR)
                .map(|it| author(&it))
                .or(package.author),
            keywords: own.keywords.clone().unwrap_or(package.keywords),
            license: self.checked("license", own.license, LICENCE).or(package.license),
            repository: self.checked("repository", own.repository, URL).or(package.repository),
            readme: own.readme.clone().or(package.readme),
            example: own.example.clone().or(package.example),
            ..package
        }
    }
}

pub(crate) fn package(
    document: &Document<'_>,
    declared: &PackageSettings,
    info: &Info,
    options: &Options,
) -> Package {
    let all = Section { document, language: None };
    let word = |key, value, rule, default| {
        Name::new(all.checked(key, value, rule).as_deref().unwrap_or(default))
    };
    let client = word("client", &declared.client, CLASS, "Client");
    let error = word("error", &declared.error, CLASS, "Error");
    if client.run_together() == error.run_together() {
        let message = "the client and the error have one name";
        document.report.error(all.place("error"), message, "rename one of them");
    }
    let (python, typescript) = (&declared.python, &declared.typescript);
    let defaults = Package {
        name: from_title(&info.title),
        version: if is_version(&info.version) { &info.version } else { "0.1.0" }.to_owned(),
        group: all.checked("group", &declared.group, GROUP),
        client,
        error,
        credential: word("credential", &declared.credential, KEYWORD, "token"),
        option_aliases: declared.option_aliases,
        smoke_test: declared.smoke_test,
        python: PythonOptions {
            module: all.checked("python.module", &python.module, MODULE),
            transport: python.transport,
        },
        typescript: TypeScriptOptions { fields: typescript.fields, int64: typescript.int64 },
        credential_variable: all.checked("env.credential", &declared.env.credential, VARIABLE),
        base_url_variable: all.checked("env.base_url", &declared.env.base_url, VARIABLE),
        environments: environments(document, declared),
        ..Package::default()
    };
    let user_agent = all.checked("user_agent", &declared.user_agent, PRODUCT);
    let finish = |mut package: Package| {
        package.name = options.package.clone().unwrap_or(package.name);
        package.user_agent = user_agent.clone().unwrap_or_else(|| unscoped(&package.name));
        package
    };
    let shared = finish(all.over(defaults, &declared.metadata()));
    let own = |language: Language| {
        let section = Section { document, language: Some(language) };
        let mut own = finish(section.over(shared.clone(), &metadata(declared, language)));
        if language != Language::TypeScript {
            own.name = unscoped(&own.name);
        }
        (own != shared).then_some((language.name(), own))
    };
    Package { languages: Language::ALL.into_iter().filter_map(own).collect(), ..shared }
}

/// Checks each README's first example, once the operations have their names.
pub(crate) fn check_examples(document: &Document<'_>, declared: &PackageSettings, model: &Model) {
    let own = Language::ALL.map(|language| (Some(language), metadata(declared, language)));
    for (language, Metadata { example, .. }) in own.into_iter().chain([(None, declared.metadata())])
    {
        let Some(wanted) = example.as_deref().filter(|it| model.named(it).is_none()) else {
            continue;
        };
        let known = model.operations.iter().map(|operation| operation.descriptor.name.as_str());
        let remedy = did_you_mean(wanted, known, "`surefoot inspect` lists the operations");
        let place = Section { document, language }.place("example");
        document.report.error(place, format!("there is no operation `{wanted}`"), remedy);
    }
}

fn metadata(declared: &PackageSettings, language: Language) -> Metadata<'_> {
    match language {
        Language::Rust => declared.rust.metadata(),
        Language::Python => declared.python.metadata(),
        Language::TypeScript => declared.typescript.metadata(),
        Language::Kotlin => declared.kotlin.metadata(),
        Language::Swift => declared.swift.metadata(),
    }
}

/// `@acme/sdk` is `acme-sdk`, and `@acme/acme-sdk` is too.
fn unscoped(name: &str) -> String {
    let Some((scope, own)) = split_scope(name) else { return name.to_owned() };
    let repeats =
        own.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    Name::new(if repeats { own } else { name }).led_by("api").kebab()
}

fn split_scope(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix('@')?.split_once('/')
}

fn author(text: &str) -> Author {
    let parts = text.trim().strip_suffix('>').and_then(|rest| rest.rsplit_once('<'));
    let (name, email) = parts.map_or((text, None), |(name, email)| (name, Some(email)));
    Author { name: name.trim().to_owned(), email: email.map(str::to_owned) }
}

fn environments(document: &Document<'_>, declared: &PackageSettings) -> Vec<Environment> {
    let written = document
        .member(document.root, settings::KEY)
        .and_then(|all| all.get("package")?.get("environments"));
    let mut names = Scope::default();
    if written.is_none() {
        let named = |(key, url): (&str, String)| Environment {
            name: names.claim(&identifier(key, "environment")),
            url: url.trim_end_matches('/').to_owned(),
        };
        return vendor::environments(document).into_iter().map(named).collect();
    }
    let in_order = written.into_iter().flat_map(|node| node.members());
    let environment = |(key, node): (&str, _)| {
        let url = declared.environments.get(key)?;
        if !api::is_absolute(url) {
            document.report.error(node, format!("`{url}` is not a base URL"), URL.1);
        }
        Some(Environment {
            name: names.claim(&identifier(key, "environment")),
            url: url.trim_end_matches('/').to_owned(),
        })
    };
    in_order.filter_map(environment).collect()
}

fn from_title(title: &str) -> String {
    let title = Name::new(&title.to_lowercase());
    let plain = |word: &&String| {
        !among("api apis rest http openapi swagger the preview specification", word)
            && version(word).is_none()
    };
    let words: Vec<_> = title.words().iter().filter(plain).take(5).collect();
    Some(Name::of(&words).led_by("api").kebab())
        .filter(|name| is_package_name(name) && name != "api")
        .unwrap_or_else(|| "api-client".to_owned())
}

fn is_scoped_name(name: &str) -> bool {
    let is_part = |part: &str| {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        part.starts_with(is_plain) && part.chars().all(|c| is_plain(c) || "-_.".contains(c))
    };
    split_scope(name).is_none_or(|(scope, own)| is_part(scope) && is_part(own))
        && is_package_name(&unscoped(name))
}

fn is_line(text: &str) -> bool {
    !text.trim().is_empty() && !text.contains(char::is_control)
}

fn is_author(text: &str) -> bool {
    let Author { name, email } = author(text);
    let is_address = |email: &str| {
        let parts = email.split_once('@').filter(|_| !email.contains([' ', ',', '>']));
        parts.is_some_and(|(user, host)| !user.is_empty() && !host.is_empty())
    };
    is_line(text)
        && is_line(&name)
        && !name.contains(['<', '>'])
        && email.as_deref().is_none_or(is_address)
}

fn is_package_name(name: &str) -> bool {
    let ends_well = name.ends_with(|c: char| c.is_ascii_alphanumeric());
    is_identifier(&name.replace('-', "_"))
        && ends_well
        && name.len() <= 64
        && !name.eq_ignore_ascii_case("surefoot")
}

pub(crate) fn is_credential_keyword(name: &str) -> bool {
    is_identifier(name) && (name == "token" || !is_client_setting(&Name::new(name)))
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_group(text: &str) -> bool {
    text.split('.').all(is_identifier) && !text.contains(|c: char| c.is_uppercase() || c == '_')
}

fn is_version(text: &str) -> bool {
    semver::Version::parse(text).is_ok_and(|version| version.build.is_empty())
}

fn is_token(text: &str) -> bool {
    http::HeaderName::try_from(text).is_ok()
}

fn is_licence(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || " .-+()".contains(c))
}
