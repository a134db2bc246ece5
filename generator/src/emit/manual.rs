//! `README.md`, and `REFERENCE.md` with an example of every operation.

use surefoot_contract::SecurityScheme;

use super::layout::{Code, Doc, WIDTH};
use super::{Bundle, facts, prose, smoke};
use crate::model::{Model, Operation, Package};
use crate::output::{File, NOTICE};
use crate::plan::{self, Method, Returns};

/// What a language puts into the two pages.
pub trait Manual {
    /// The tag of its code blocks. No line of its code may begin with a backtick.
    const FENCE: &'static str;
    /// The end of the README, as Markdown.
    const GUIDE: &'static str;

    /// The command that runs the smoke test.
    const SMOKE: &'static str;

    /// The README's first sentence. `title` is already escaped.
    fn about(&self, title: &str) -> String;
    /// How to install the SDK, as Markdown.
    fn installation(&self) -> String;
    /// The same for its published package.
    fn installation_from_registry(&self) -> String {
        self.installation()
    }
    /// A whole program that makes a client and calls the operation.
    fn program(&self, method: &Method<'_>, settings: &[Setting]) -> String;
    fn guide(&self) -> String {
        Self::GUIDE.into()
    }
    /// What every example of the reference may assume.
    fn assumptions(&self) -> String;
    /// The method as it is reached from the client.
    fn path(&self, operation: &Operation) -> String;
    /// Calls the operation on `client`, and uses what it gives.
    fn example(&self, code: &mut Code, method: &Method<'_>);
}

/// How an example uses each kind of result. `CALL` stands for the call, on the first line.
pub struct Usage {
    pub nothing: &'static str,
    pub value: &'static str,
    pub listing: &'static str,
    pub events: &'static str,
    pub download: &'static str,
    pub handle: &'static str,
    pub batch: &'static str,
}

impl Usage {
    /// What comes before the call, what follows it on its line, and the lines after that.
    pub fn around(&self, returns: Returns<'_>) -> [&'static str; 3] {
        let text = match returns {
            Returns::Nothing => self.nothing,
            Returns::Text | Returns::Value(_) | Returns::Optional(_) => self.value,
            Returns::Listing { .. } => self.listing,
            Returns::Events(_) | Returns::TextEvents => self.events,
            Returns::Download => self.download,
            Returns::Handle { .. } => self.handle,
            Returns::Batch(_) => self.batch,
        };
        let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
        let (before, after) = line.split_once("CALL").unwrap_or((line, ""));
        [before, after, rest]
    }
}

/// What a program must give its client, since neither the document nor the environment does.
#[derive(PartialEq)]
pub enum Setting {
    BaseUrl,
    Token,
    Basic,
}

pub fn files(model: &Model, manual: &impl Manual, bundle: Option<&Bundle<'_>>) -> [File; 2] {
    // Until the team has published its package, that name may be a stranger's.
    let installation = match bundle.is_some_and(|bundle| bundle.is_published) {
        true => manual.installation_from_registry(),
        false => manual.installation(),
    };
    [
        ("README.md", readme(model, manual, &installation)),
        ("REFERENCE.md", reference(model, manual)),
    ]
    .map(|(path, text)| File::generated(path, format!("<!-- {NOTICE} -->\n\n{text}")))
}

/// A whole program for each of the document's operations.
pub fn programs(model: &Model, manual: &impl Manual) -> Vec<String> {
    model.primary_operations().map(|operation| program(model, manual, operation)).collect()
}

fn program(model: &Model, manual: &impl Manual, operation: &Operation) -> String {
    manual.program(&Method::new(model, operation), &settings(model, operation))
}

fn readme<M: Manual>(model: &Model, manual: &M, installation: &str) -> String {
    let mut code = Code::default();
    paragraphs(&mut code, Doc::Theirs(&manual.about(&prose::plain(&model.info.title))));
    code.lines(installation);
    if let Some(operation) = facts::first_call(model) {
        code.gap();
        code.lines(&format!("```{}\n{}```", M::FENCE, program(model, manual, operation)));
    }
    paragraphs(&mut code, Doc::Theirs(&facts::variables(model)));
    let reference = "[REFERENCE.md](REFERENCE.md) has an example of every operation.";
    paragraphs(&mut code, Doc::Ours(reference));
    code.lines(&manual.guide());
    if model.package.smoke_test {
        code.gap();
        code.lines(&smoke::guide(M::SMOKE));
    }
    format!("{}\n\n{}", introduction(&model.package), code.finish().trim_start())
}

/// The title, and the team's own text as they wrote it. That may bring a title of its own.
fn introduction(package: &Package) -> String {
    let title = format!("# {}", prose::plain(&package.name));
    match package.readme.as_deref().unwrap_or_default().replace("\r\n", "\n").trim() {
        "" => title,
        text if text.starts_with("# ") => text.to_owned(),
        text => format!("{title}\n\n{text}"),
    }
}

fn settings(model: &Model, operation: &Operation) -> Vec<Setting> {
    let package = &model.package;
    let needs_url = model.api.base_url.is_none() && package.base_url_variable.is_none();
    let scheme =
        facts::credential(model, operation).filter(|_| package.credential_variable.is_none());
    let credential = scheme.map(|scheme| match scheme {
        SecurityScheme::Basic => Setting::Basic,
        _ => Setting::Token,
    });
    needs_url.then_some(Setting::BaseUrl).into_iter().chain(credential).collect()
}

fn reference<M: Manual>(model: &Model, manual: &M) -> String {
    let mut code = Code::default();
    code.line("# Reference");
    paragraphs(&mut code, Doc::Theirs(&manual.assumptions()));
    for method in model.root.walk().iter().flat_map(|resource| plan::methods(model, resource)) {
        let operation = method.operation;
        code.gap();
        code.line(format!("## `{}`", manual.path(operation)));
        let deprecation = facts::deprecation(model, operation, |other| manual.path(other));
        paragraphs(&mut code, Doc::of(&deprecation));
        paragraphs(&mut code, Doc::Theirs(prose::summary(&facts::introduction(operation))));
        paragraphs(&mut code, Doc::Theirs(&facts::conduct(operation)));
        code.line(format!("```{}", M::FENCE));
        manual.example(&mut code, &method);
        code.line("```");
    }
    code.finish()
}

fn paragraphs(code: &mut Code, doc: Doc<'_>) {
    code.gap();
    doc.lines(WIDTH).iter().for_each(|line| code.line(line));
    code.gap();
}
