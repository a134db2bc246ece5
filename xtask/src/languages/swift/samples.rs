//! Turns the Swift blocks of Markdown pages into source files.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::files;

/// Every example of a generated SDK's README and reference, each as a function to compile.
pub fn of_sdk(sdk: &Path) -> Result<String> {
    let readme = fs::read_to_string(sdk.join("README.md"))?;
    let reference = fs::read_to_string(sdk.join("REFERENCE.md"))?;
    let client = readme.split_once("let client = try ").and_then(|(_, rest)| rest.split_once('('));
    let (client, _) = client.context("the README makes no client")?;
    let mut source = Source::default();
    for (index, (_, code)) in blocks(&readme).chain(blocks(&reference)).enumerate() {
        // A deprecated function may call deprecated methods.
        let head = format!("@available(*, deprecated)\nprivate func example{index}");
        source.function(&format!("{head}(client: {client})"), code);
    }
    Ok(source.finish())
}

/// Writes a test for each sample of the manual. Those marked `no_run` are only compiled.
pub fn of_manual(folder: &Path) -> Result<()> {
    let fresh = tempfile::tempdir()?;
    for page in files::manual()? {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        for (index, (mark, code)) in blocks(&fs::read_to_string(&page)?).enumerate() {
            let (sample, mut source) = (format!("sample_{name}_{index}"), Source::default());
            source.imports.extend(["import Payments".into(), "import Testing".into()]);
            let given = "client: Payments.Client, baseURL: String, token: String";
            source.function(&format!("func {sample}({given})"), code);
            if mark != ",no_run" {
                let test = format!("@Test func the_{sample}_runs()");
                source.function(&test, &format!("try await runSample({sample})"));
            }
            fs::write(fresh.path().join(format!("{sample}.swift")), source.finish())?;
        }
    }
    ensure!(fs::read_dir(&fresh)?.next().is_some(), "the manual has no Swift samples");
    files::mirror(fresh.path(), folder)
}

/// Each block's code, after what follows `swift` in its fence.
fn blocks(markdown: &str) -> impl Iterator<Item = (&str, &str)> {
    let opened = markdown.split("\n```swift").skip(1);
    opened.filter_map(|rest| rest.split_once("\n```")?.0.split_once('\n'))
}

#[derive(Default)]
struct Source {
    imports: BTreeSet<String>,
    functions: String,
}

impl Source {
    fn function(&mut self, head: &str, code: &str) {
        let (imports, body): (Vec<_>, Vec<_>) =
            code.lines().partition(|l| l.starts_with("import "));
        self.imports.extend(imports.into_iter().map(str::to_owned));
        let _ = writeln!(
            self.functions,
            "\n{head} async throws {{\ndo {{\n{}\n}}\n}}",
            body.join("\n")
        );
    }

    fn finish(self) -> String {
        let networking = "#if canImport(FoundationNetworking)\nimport FoundationNetworking\n#endif";
        format!("{}\n{networking}\n{}", Vec::from_iter(self.imports).join("\n"), self.functions)
    }
}
