//! Turns the Kotlin in Markdown pages into source files.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::files;

const HEAD: &str = "@file:Suppress(\"DEPRECATION\", \"UNREACHABLE_CODE\")";

fn blocks(markdown: &str) -> impl Iterator<Item = &str> {
    markdown.split("```kotlin\n").skip(1).filter_map(|rest| rest.split("\n```").next())
}

/// A generated SDK's README and reference, to be compiled with it.
pub fn of_sdk(sdk: &Path, out: &Path) -> Result<()> {
    let reference = fs::read_to_string(sdk.join("REFERENCE.md"))?;
    let client = reference.split('`').nth(5).context("the reference names no client")?;
    let (package, _) = client.rsplit_once('.').context("the client has no package")?;
    let types = sdk.join("src/main/kotlin").join(package.replace('.', "/")).join("types");

    let mut source = format!("{HEAD}\npackage {package}.reference\n");
    if types.is_dir() {
        writeln!(source, "import {package}.types.*")?;
    }
    let ours = ["Base64", "Date", "DateTime", "Upload"].map(|class| (package, class));
    for (from, class) in
        [("java.io", "File"), ("kotlinx.serialization.json", "Json")].iter().chain(&ours)
    {
        if !types.join(format!("{class}.kt")).exists() {
            writeln!(source, "import {from}.{class}")?;
        }
    }
    for (index, block) in blocks(&reference).enumerate() {
        writeln!(source, "suspend fun example{index}(client: {client}) {{\n{block}\n}}")?;
    }
    fs::create_dir_all(out)?;
    fs::write(out.join(format!("{package}-reference.kt")), source)?;

    let readme = fs::read_to_string(sdk.join("README.md"))?;
    let program = blocks(&readme).next().unwrap_or_default();
    let source = format!("{HEAD}\npackage {package}.readme\n{program}");
    Ok(fs::write(out.join(format!("{package}-readme.kt")), source)?)
}

/// The manual's samples, listed in `manual.SAMPLES` for a test to run.
pub fn of_manual(out: &Path) -> Result<()> {
    let (mut list, mut count) = (String::new(), 0);
    for page in files::manual()? {
        let name = page.file_name().unwrap_or_default().display().to_string();
        for (index, block) in blocks(&fs::read_to_string(&page)?).enumerate() {
            let (imports, body): (Vec<_>, Vec<_>) =
                block.lines().partition(|line| line.starts_with("import "));
            let (imports, body) = (imports.join("\n"), body.join("\n"));
            let source = format!(
                "@file:Suppress(\"NAME_SHADOWING\")\npackage manual\n{imports}\nsuspend fun \
                 sample{count}(client: payments.Client, baseUrl: String, token: String) {{\n{body}\n}}"
            );
            fs::write(out.join(format!("Sample{count}.kt")), source)?;
            write!(list, "\"{name} {}\" to ::sample{count}, ", index + 1)?;
            count += 1;
        }
    }
    let kind = "Pair<String, suspend (payments.Client, String, String) -> Unit>";
    let source = format!("package manual\nval SAMPLES = listOf<{kind}>({list})\n");
    Ok(fs::write(out.join("Samples.kt"), source)?)
}
