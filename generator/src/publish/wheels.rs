//! A wheel for each of the kit's: the SDK's Python, with that wheel's native module and tags.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use toml_edit::{DocumentMut, Item};

use super::Built;
use super::stage::Stage;
use crate::archive::{Files, ZipWriter};
use crate::emit::python::{REQUIREMENTS, RUNTIME_FOLDER, import_name, is_local};
use crate::kit::{Kit, Wheel};
use crate::{GenerateError, Model};

/// What every wheel of an SDK has.
struct Contents {
    /// The name and the version, as a wheel's name begins.
    stem: String,
    /// The bundled runtime's folder in the wheel.
    runtime: String,
    files: Files,
    licences: Files,
    /// The fields of `METADATA`, and the README that follows them.
    fields: Vec<(&'static str, String)>,
    readme: String,
}

pub fn build(stage: &Stage, model: &Model, kit: &Kit) -> Result<Built, GenerateError> {
    let failed = GenerateError::io("pack", stage.original());
    let project = stage.text("pyproject.toml")?.parse::<DocumentMut>();
    let project = project.map_err(|error| failed(io::Error::other(error)))?;
    let (project, module) = (&project["project"], import_name(model));
    // `requirements.txt` may hold what only pip understands, such as paths and options.
    let is_unusable = |text: &&str| {
        !text.starts_with(|first: char| first.is_ascii_alphanumeric())
            || text.contains("file:")
            || text.split([';', '@']).next().is_some_and(|start| start.contains(['/', '\\']))
    };
    if let Some(text) = texts(project.get("dependencies")).find(is_unusable) {
        let problem = format!("a wheel cannot depend on `{text}`");
        let remedy = "give a published package, as in `name>=1.2`";
        return Err(stage.refuse(&format!("src/{module}/{REQUIREMENTS}"), text, problem, remedy));
    }

    let mut files = stage.files(&format!("src/{module}"))?;
    files.retain(|path, _| !path.strip_prefix(&format!("{RUNTIME_FOLDER}/")).is_some_and(is_local));
    let [name, version] = ["name", "version"].map(|key| project[key].as_str().unwrap_or_default());
    let words: Vec<_> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    let contents = Contents {
        stem: format!("{}-{version}", words.join("_").to_ascii_lowercase()),
        runtime: format!("{module}/{RUNTIME_FOLDER}"),
        files: files.into_iter().map(|(path, bytes)| (format!("{module}/{path}"), bytes)).collect(),
        licences: stage.licences()?,
        fields: fields(project),
        readme: stage.text("README.md")?,
    };

    let mut built = Built { name: name.to_owned(), ..Built::default() };
    for original in kit.wheel_names() {
        let mut original = kit.wheel(original)?;
        let bytes = wheel(&contents, &mut original).map_err(&failed)?;
        built.files.insert(format!("{}-{}.whl", contents.stem, original.tag), bytes);
    }
    if built.files.is_empty() { Err(kit.lacks("python")) } else { Ok(built) }
}

fn wheel(contents: &Contents, original: &mut Wheel) -> io::Result<Vec<u8>> {
    let (mut zip, mut record) = (ZipWriter::new(), String::new());
    let base_name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
    for (path, bytes) in &contents.files {
        zip.add(path, bytes)?;
        record += &record_line(path, bytes);
    }
    let module = format!("{}/{}", contents.runtime, base_name(&original.module));
    zip.copy(&mut original.zip, &original.module, &module)?;
    record += &record_line(&module, &original.zip.read(&original.module)?);

    let mut licences = contents.licences.clone();
    for path in &original.licences {
        licences.insert(format!("runtime/{}", base_name(path)), original.zip.read(path)?);
    }
    let listed = licences.keys().map(|name| ("License-File", name.clone()));
    let metadata = header(contents.fields.iter().cloned().chain(listed)) + "\n" + &contents.readme;
    let about = [
        ("Wheel-Version", "1.0".to_owned()),
        ("Generator", format!("surefoot ({})", env!("CARGO_PKG_VERSION"))),
        ("Root-Is-Purelib", "false".to_owned()),
    ];
    let about = header(about.into_iter().chain(original.tags().into_iter().map(|it| ("Tag", it))));

    let folder = format!("{}.dist-info", contents.stem);
    let licences = licences.into_iter().map(|(name, bytes)| (format!("licenses/{name}"), bytes));
    let described =
        [("METADATA".into(), metadata.into_bytes()), ("WHEEL".into(), about.into_bytes())];
    for (name, bytes) in licences.chain(described) {
        let path = format!("{folder}/{name}");
        zip.add(&path, &bytes)?;
        record += &record_line(&path, &bytes);
    }
    let path = format!("{folder}/RECORD");
    zip.add(&path, format!("{record}{path},,\n").as_bytes())?;
    zip.finish()
}

/// A row of CSV.
fn record_line(path: &str, bytes: &[u8]) -> String {
    let path = match path.contains([',', '"', '\n']) {
        true => format!("\"{}\"", path.replace('"', "\"\"")),
        false => path.to_owned(),
    };
    format!("{path},sha256={},{}\n", URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)), bytes.len())
}

/// A line break in a value would begin another field.
fn header(fields: impl Iterator<Item = (&'static str, String)>) -> String {
    let one_line = |value: String| value.split_whitespace().collect::<Vec<_>>().join(" ");
    fields.map(|(name, value)| format!("{name}: {}\n", one_line(value))).collect()
}

/// The core metadata for the table `[project]`, as the emitter writes it.
fn fields(project: &Item) -> Vec<(&'static str, String)> {
    let mut fields = vec![("Metadata-Version", "2.4".to_owned())];
    for (field, key) in [
        ("Name", "name"),
        ("Version", "version"),
        ("Summary", "description"),
        ("Requires-Python", "requires-python"),
        ("License-Expression", "license"),
        ("Classifier", "classifiers"),
        ("Requires-Dist", "dependencies"),
    ] {
        fields.extend(texts(project.get(key)).map(|text| (field, text.to_owned())));
    }
    let members =
        |key| project.get(key).and_then(Item::as_table_like).into_iter().flat_map(|it| it.iter());
    for (extra, needs) in members("optional-dependencies") {
        fields.push(("Provides-Extra", extra.to_owned()));
        let needs = texts(Some(needs)).map(|need| format!("{need}; extra == \"{extra}\""));
        fields.extend(needs.map(|need| ("Requires-Dist", need)));
    }
    for (label, url) in members("urls") {
        fields.extend(url.as_str().map(|url| ("Project-URL", format!("{label}, {url}"))));
    }
    let keywords: Vec<_> = texts(project.get("keywords")).collect();
    fields.extend((!keywords.is_empty()).then(|| ("Keywords", keywords.join(","))));
    let author = |key| project.get("authors")?.get(0)?.get(key)?.as_str();
    fields.extend(author("name").map(|name| match author("email") {
        Some(email) => ("Author-email", format!("{} <{email}>", mailbox_name(name))),
        None => ("Author", name.to_owned()),
    }));
    fields.push(("Description-Content-Type", "text/markdown".to_owned()));
    fields
}

fn mailbox_name(name: &str) -> String {
    match name.contains(|mark| "()<>@:;.[]\\\"".contains(mark)) {
        true => format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")),
        false => name.to_owned(),
    }
}

/// A string, or the strings of an array.
fn texts(item: Option<&Item>) -> impl Iterator<Item = &str> {
    let items = item.and_then(Item::as_array).into_iter().flatten();
    item.and_then(Item::as_str).into_iter().chain(items.filter_map(|value| value.as_str()))
}
