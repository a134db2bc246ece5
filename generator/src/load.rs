//! The way from files on disk to the model.

use std::path::{Path, PathBuf};
use std::{panic, thread};

use crate::diff::{Nodes, Snapshot};
use crate::document::{Document, Files};
use crate::lock::{Keeper, Lock};
use crate::model::{Info, Resource};
use crate::names::Tree;
use crate::settings::{self, RootSettings};
use crate::spec::Declarations;
use crate::{
    Diagnostic, Diagnostics, Model, Severity, api, operations, package, read_only, secrets, vendor,
};

/// Room for input at the nesting limits, whatever stack the caller has.
const STACK_BYTES: usize = 64 << 20;

/// How a document is read.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Folders, besides the document's own, whose files a `$ref` may read (`--allow-refs DIR`).
    pub allowed_folders: Vec<PathBuf>,
    /// Replaces the package's name in the document (`--package NAME`).
    pub package: Option<String>,
    /// A `surefoot.toml`, whose `[package]` outranks the document's.
    pub project: Option<PathBuf>,
    /// The names to keep. To start a lock, give an empty one.
    pub lock: Option<Lock>,
    /// Also takes a snapshot, to compare with another.
    pub snapshot: bool,
    /// Also keeps what each operation declares, to check values against it.
    pub declarations: bool,
}

/// A document that was read without errors.
#[derive(Debug)]
pub struct Loaded {
    /// What the emitters print.
    pub model: Model,
    /// What may need attention.
    pub warnings: Vec<Diagnostic>,
    /// The lock that was given, with every name of the model.
    pub lock: Option<Lock>,
    /// Present if the options asked for it.
    pub snapshot: Option<Snapshot>,
    /// Present if the options asked for them.
    pub declarations: Option<Declarations>,
}

/// Reads a document, applies the overlays in order, and builds the model.
pub fn load(
    document: &Path,
    overlays: &[PathBuf],
    options: &Options,
) -> Result<Loaded, Diagnostics> {
    on_large_stack(|| {
        package::check_option(options)?;
        let mut files = Files::read(document, overlays, &options.allowed_folders)?;
        options.project.iter().try_for_each(|project| files.apply_project(project))?;
        from_files(&files, options)
    })
}

/// Builds the model of files that have been read. It needs a [large stack](on_large_stack).
pub(crate) fn from_files(files: &Files, options: &Options) -> Result<Loaded, Diagnostics> {
    let (document, empty) = (Document::new(files), Lock::default());
    let mut keeper = Keeper::new(options.lock.as_ref().unwrap_or(&empty));
    let built = is_openapi(&document).then(|| build(&document, options, &mut keeper));
    let lock = keeper.finish();
    let snapshot = built.as_ref().filter(|_| options.snapshot);
    let snapshot = snapshot.map(|(model, nodes, _)| Snapshot::take(files, &document, model, nodes));
    let built = built.map(|(model, _, declarations)| (model, declarations));
    let (errors, warnings): (Vec<_>, _) =
        document.diagnostics().into_iter().partition(|found| found.severity == Severity::Error);
    let (model, declarations) = built.filter(|_| errors.is_empty()).ok_or(Diagnostics(errors))?;
    let lock = Some(lock.map_err(Diagnostics)?).filter(|_| options.lock.is_some());
    Ok(Loaded { model, warnings, lock, snapshot, declarations })
}

/// Does work on a stack that is deep enough for any document.
pub(crate) fn on_large_stack<T: Send>(work: impl Fn() -> T + Copy + Send) -> T {
    thread::scope(|scope| {
        match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
            Ok(worker) => worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
            Err(_) => work(),
        }
    })
}

fn is_openapi(document: &Document<'_>) -> bool {
    let root = document.root;
    let Some(version) = root.get("openapi").or(root.get("swagger")) else {
        let remedy = if root.has("overlay") {
            "this is an overlay: give the document first, and this file with `--overlay`"
        } else {
            "give a file that has `openapi: 3.1.0` or `swagger: \"2.0\"` at its top level"
        };
        document.report.error(root, "this is not an OpenAPI document", remedy);
        return false;
    };
    let text = version.as_text().unwrap_or_default().trim();
    let numbers: Vec<_> = text.split('.').take(2).collect();
    let supported = match numbers.as_slice() {
        ["2"] | ["2", "0"] => document.is_swagger(),
        ["3"] | ["3", "0" | "1" | "2"] => !document.is_swagger(),
        _ => false,
    };
    if !supported {
        let remedy = "Surefoot reads `swagger: \"2.0\"`, and `openapi` 3.0, 3.1 and 3.2";
        document.report.error(version, format!("version `{text}` is not supported"), remedy);
    }
    supported
}

fn build<'d>(
    document: &'d Document<'d>,
    options: &Options,
    keeper: &mut Keeper<'d>,
) -> (Model, Nodes<'d>, Option<Declarations>) {
    let mut settings: RootSettings = settings::read(document, document.root);
    vendor::complete_root(document, &mut settings);
    vendor::report_unread(document);
    let info = info(document);
    let package = package::package(document, &settings.package, &info, options);
    let servers = api::servers(document, document.root);
    let api = api::api(document, &settings, &servers, &package);
    let mut model = Model {
        info,
        package,
        api,
        servers,
        client_parameters: Vec::new(),
        root: Resource::default(),
        operations: Vec::new(),
        types: Vec::new(),
        webhooks: Vec::new(),
        examples: Vec::new(),
        skipped: Vec::new(),
        coverage: Default::default(),
    };
    let (nodes, declarations) =
        operations::build(document, &settings, &mut model, keeper, options.declarations);
    let tags = document.member(document.root, "tags").map_or(&[][..], |tags| tags.items());
    let described: std::collections::HashMap<_, _> =
        tags.iter().filter_map(|tag| Some((tag.text("name")?, tag))).collect();
    model.root =
        Tree::resources(&model.operations, &|tag| described.get(tag)?.prose("description"));
    if options.lock.is_some() {
        keeper.restore(&mut model);
    }
    package::check_examples(document, &settings.package, &model);

    secrets::settle(&mut model);
    for definition in &mut model.types {
        definition.usage.partial = definition.usage.reply && settings.optional_replies;
    }
    read_only::settle(&mut model);
    operations::settle_empty_replies(&mut model);
    operations::refresh_followers(&mut model);
    (model, nodes, declarations)
}

fn info(document: &Document<'_>) -> Info {
    let Some(info) = document.member(document.root, "info") else { return Info::default() };
    settings::refuse(document, info);
    Info {
        title: info.prose("title").unwrap_or_default(),
        version: info.prose("version").unwrap_or_default(),
        description: info.prose("description").or_else(|| info.prose("summary")),
    }
}
