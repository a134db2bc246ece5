//! The manual's commands and overlays work as they are written, and its links lead somewhere.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use surefoot_sandbox::DOCUMENT;

use crate::package::kit::Kit;
use crate::support::{Api, Folder, Ran, checkout};

/// The commands that end by themselves and need no other program or its configuration.
const RUN: [&str; 8] =
    ["call", "completions", "generate", "init", "inspect", "pending", "resume", "samples"];

/// The manual's sandbox has a fixed port, and this one has not.
const PRELUDE: &str = r#"
surefoot() {
    case $1 in
        call | resume)
            [[ "$*" == *--base-url* ]] || set -- "$@" --base-url "$URL"
            "$BINARY" "${@/#http*:*/$URL}" ;;
        *) "$BINARY" "$@" ;;
    esac
}
"#;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(checkout().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain(["README.md", "ARCHITECTURE.md"].map(|name| checkout().join(name)));
    let paths = paths.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn overlays(page: &str) -> impl Iterator<Item = &str> {
    blocks(page, "yaml").filter(|block| block.starts_with("overlay:"))
}

#[test]
fn the_commands_run() {
    let is_run = |line: &&str| {
        line.starts_with("api=")
            || (RUN.iter().any(|name| format!("{line} ").starts_with(&format!("surefoot {name} ")))
                && !line.contains(" --from "))
    };
    let (kit, mut ran) = (Kit::new(), 0);
    for (path, page) in pages() {
        let lines = blocks(&page, "sh").flat_map(str::lines).map(str::trim);
        let lines: Vec<_> = lines.filter(is_run).collect();
        if lines.is_empty() {
            continue;
        }
        // It stands for the checkout, and for a team's own folder, but nothing is written to either.
        let api = Api::new();
        let here = api.folder.path("surefoot");
        fs::create_dir(&here).unwrap();
        for name in ["LICENSE-APACHE", "LICENSE-MIT", "bindings", "core", "examples"] {
            symlink(checkout().join(name), here.join(name)).unwrap();
        }
        symlink(checkout(), here.join("CHECKOUT")).unwrap();
        symlink(kit.folder(), here.join("KIT")).unwrap();
        api.folder.write("surefoot/openapi.yaml", DOCUMENT);
        api.folder.write("surefoot/acme.yaml", overlays(&page).next().unwrap_or_default());

        let mut bash = Command::new("bash");
        bash.args(["-exc", &(PRELUDE.to_owned() + &lines.join("\n"))]).current_dir(here);
        bash.env("BINARY", env!("CARGO_BIN_EXE_surefoot")).env("URL", &api.sandbox.info().url);
        let result = Ran::of(bash.env("SUREFOOT_TOKEN", &api.sandbox.info().token));
        assert_eq!(result.status, Some(0), "{}: {}", path.display(), result.stderr);
        ran += lines.len();
    }
    assert!(ran >= 10, "only {ran} commands were found");
}

#[test]
fn the_overlays_apply_without_a_warning() {
    let (folder, pages) = (Folder::new(), pages());
    let overlays: Vec<_> = pages.iter().flat_map(|(_, page)| overlays(page)).collect();
    assert!(overlays.len() >= 3);
    for overlay in overlays {
        folder.write("overlay.yaml", overlay);
        let inspected = folder.run("inspect api.yaml --overlay overlay.yaml").exits(0);
        assert_eq!(inspected.stderr, "", "{overlay}");
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    let readme = fs::read_to_string(checkout().join("README.md")).unwrap();
    for (path, page) in pages() {
        let name = path.strip_prefix(checkout()).unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || readme.contains(&format!("]({name})")),
            "{name} is unlisted"
        );

        let prose = page.split('`').step_by(2).collect::<String>();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            if link.contains("://") {
                continue;
            }
            let (file, place) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_place = || {
                let text = fs::read_to_string(&file).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == place)
            };
            assert!(file.exists() && (place.is_empty() || has_place()), "{name} links to {link}");
        }
    }
}
