//! The jar with every platform's library, and what Maven Central asks for beside it.
//!
//! They are laid out as a Maven repository, which is also the form of an upload to Central.

use std::collections::BTreeSet;
use std::io;

use md5::Md5;
use pulldown_cmark::{CowStr, Event, Options, Parser, Tag, html};
use sha1::Sha1;
use sha2::Digest;

use super::Built;
use super::stage::Stage;
use super::tool::Tool;
use crate::archive::{Files, ZipWriter, hex};
use crate::emit::kotlin;
use crate::kit::{Jar, Kit};
use crate::{GenerateError, Model};

const MANIFEST: &str = "META-INF/MANIFEST.MF";

pub fn build(
    stage: &Stage,
    model: &Model,
    kit: &Kit,
    maven: &Tool,
) -> Result<Built, GenerateError> {
    let mut runtime = kit.jar()?;
    maven.run(stage, "--batch-mode --quiet -Dstyle.color=never compile")?;
    let (group, artifact, version) = kotlin::coordinates(model);
    let (package, pom) = (kotlin::package(model), stage.text("pom.xml")?.into_bytes());

    let mut classes = stage.files("target/classes")?;
    // The team's folder may have the libraries of another kit.
    let stale = ["native/", "LICENSE"].map(|start| kotlin::resource(&package, start));
    classes.retain(|path, _| !stale.iter().any(|start| path.starts_with(start)));
    stage.check_anonymous(&classes)?;
    let about = format!("META-INF/maven/{group}/{artifact}");
    let properties = format!("artifactId={artifact}\ngroupId={group}\nversion={version}\n");
    classes.insert(format!("{about}/pom.properties"), properties.into_bytes());
    classes.insert(format!("{about}/pom.xml"), pom.clone());
    classes
        .extend(stage.licences()?.into_iter().map(|(name, it)| (format!("META-INF/{name}"), it)));

    let page = |name| stage.text(name).map(|text| web_page(artifact, &text).into_bytes());
    let docs = [
        ("index.html".into(), page("README.md")?),
        ("reference.html".into(), page("REFERENCE.md")?),
    ];
    let failed = GenerateError::io("pack", stage.original());
    let artifacts = [
        (".pom", pom),
        (".jar", jar(classes, Some((&mut runtime, &package))).map_err(&failed)?),
        ("-sources.jar", jar(stage.files("src/main/kotlin")?, None).map_err(&failed)?),
        ("-javadoc.jar", jar(docs.into(), None).map_err(&failed)?),
    ];

    let stem = format!("{}/{artifact}/{version}/{artifact}-{version}", group.replace('.', "/"));
    let mut files = Files::new();
    for (ending, bytes) in artifacts {
        files.insert(format!("{stem}{ending}.md5"), hex(&Md5::digest(&bytes)).into_bytes());
        files.insert(format!("{stem}{ending}.sha1"), hex(&Sha1::digest(&bytes)).into_bytes());
        files.insert(format!("{stem}{ending}"), bytes);
    }
    let warnings = missing_for_central(model).into_iter().collect();
    Ok(Built { name: format!("{group}:{artifact}"), files, folder: None, warnings })
}

fn missing_for_central(model: &Model) -> Option<String> {
    let package = &model.package;
    let given = [
        ("`group`", package.group.is_some()),
        ("`license`", package.license.is_some()),
        ("`repository`", package.repository.is_some()),
        ("`author`", package.author.is_some()),
    ];
    let missing: Vec<_> = given.iter().filter(|(_, is_given)| !is_given).map(|it| it.0).collect();
    (!missing.is_empty())
        .then(|| format!("Maven Central needs {} under `[package]`", missing.join(", ")))
}

/// `runtime` is the jar whose resources it takes, and the SDK's package.
fn jar(mut files: Files, runtime: Option<(&mut Jar, &str)>) -> io::Result<Vec<u8>> {
    let taken: Vec<_> = runtime
        .iter()
        .flat_map(|(jar, package)| {
            jar.resources().into_iter().map(|(from, name)| (from, kotlin::resource(package, &name)))
        })
        .collect();
    let mut zip = ZipWriter::new();
    // Java looks for the manifest only at the start.
    let manifest = files.remove(MANIFEST);
    zip.add(MANIFEST, manifest.as_deref().unwrap_or(b"Manifest-Version: 1.0\r\n\r\n"))?;
    // Some class loaders find a package only by its folder's entry.
    let paths = files.keys().chain(taken.iter().map(|(_, to)| to));
    let folders = paths.flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..=at]));
    folders.collect::<BTreeSet<_>>().into_iter().try_for_each(|folder| zip.add_folder(folder))?;
    files.iter().try_for_each(|(path, bytes)| zip.add(path, bytes))?;
    if let Some((jar, _)) = runtime {
        taken.iter().try_for_each(|(from, to)| zip.copy(&mut jar.zip, from, to))?;
    }
    zip.finish()
}

/// `title` is a package's name, which needs no escaping.
fn web_page(title: &str, markdown: &str) -> String {
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES).map(|mut event| {
        if let Event::Start(Tag::Link { dest_url, .. }) = &mut event
            && &**dest_url == "REFERENCE.md"
        {
            *dest_url = CowStr::Borrowed("reference.html");
        }
        event
    });
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{title}</title>\n\
         <style>body {{ max-width: 50rem; margin: 2rem auto; font: 1rem/1.5 system-ui }} \
         pre {{ overflow-x: auto }}</style>\n"
    );
    html::push_html(&mut page, events);
    page
}
