//! Turns each `rust` block of the manual into a test. One marked `no_run` is only compiled, and one
//! marked `ignore` is for another API.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../docs\ncargo::rerun-if-changed=../../README.md");
    let mut pages = vec![PathBuf::from("../../README.md")];
    for entry in fs::read_dir("../../docs")? {
        pages.push(entry?.path());
    }
    let mut tests = String::new();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|ending| ending == "md")) {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        tests += &samples(&name.replace('-', "_"), &fs::read_to_string(page)?);
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("samples.rs"), tests)
}

fn samples(page: &str, text: &str) -> String {
    let mut tests = String::new();
    let mut events = Parser::new(text).into_offset_iter();
    while let Some((event, place)) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) = event else { continue };
        let role = match &*label {
            "rust" => "#[tokio::test]",
            "rust,no_run" => "#[allow(dead_code)]",
            _ => continue,
        };
        let mut code = String::new();
        while let Some((Event::Text(piece), _)) = events.next() {
            code += &piece;
        }
        let line = text[..place.start].lines().count() + 1;
        tests += &format!(
            "sample!({page}_line_{line}, {role}, |client, base_url, token| {{\n{code}}});\n"
        );
    }
    tests
}
