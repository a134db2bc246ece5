//! Kits, and `surefoot package`. The packages of a real kit are installed and called by
//! `cargo xtask test packages --slow`.

pub mod kit;
#[cfg(target_os = "linux")]
mod workflow;

use std::fs;

use serde_json::{Value, json};

use self::kit::{Kit, VERSION, WHEELS, files, unzip};
use crate::diff::project::{commit, git};
use crate::support::{Folder, Ran, cargo, checkout};

/// These need no other program.
const PLAIN: &str = "--lang python,rust,swift";
const WINDOWS_WHEEL: &str = "dist/python/acme_sdk-1.0.0-cp310-abi3-win_amd64.whl";

/// A project whose SDKs have been generated. `options` are for `init`.
fn project(options: &str) -> Folder {
    let folder = Folder::new();
    folder.run(&format!("init api.yaml --package acme-sdk {options}")).exits(0);
    folder.run("generate").exits(0);
    folder
}

fn on_kit(kit: &Kit, options: &str) -> Folder {
    project(&format!("--runtime {} {options}", kit.word()))
}

fn append(folder: &Folder, name: &str, text: &str) {
    folder.write(name, folder.read(name) + text);
}

fn has(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}

#[test]
fn each_wheel_has_its_platforms_module_its_tags_and_the_teams_own() {
    let kit = Kit::new();
    let folder = on_kit(&kit, "--lang python");
    let settings = "license = 'MIT'\nauthor = 'Acme Inc. <sdk@acme.example>'\nkeywords = ['a', 'b']\n\
        repository = 'https://example.com/acme'\n";
    append(&folder, "surefoot.toml", settings);
    folder.write("LICENSE", "Ours.");
    folder.write("sdks/python/src/acme_sdk/custom/a,b.py", "ANSWER = 42\r\n");
    folder.write("sdks/python/src/acme_sdk/custom/requirements.txt", "signing>=2  # Mine.\n");
    fs::create_dir(folder.path("sdks/python/src/acme_sdk/__pycache__")).unwrap();
    folder.write("sdks/python/src/acme_sdk/__pycache__/a.pyc", "");
    folder.write("sdks/python/src/acme_sdk/.env", "secret");
    let report = folder.run("package --json").exits(0).json();
    assert_eq!(report["packages"][0]["paths"].as_array().unwrap().len(), WHEELS.len());

    let info = "acme_sdk-1.0.0.dist-info";
    let wheel = |tag| fs::read(folder.path(&format!("dist/python/acme_sdk-1.0.0-{tag}.whl")));
    for (tag, module) in WHEELS {
        let wheel = unzip(&wheel(tag).unwrap());
        let is_odd =
            |name: &&String| ["_native", "cache", ".env", "tag"].iter().any(|it| name.contains(it));
        let module = format!("acme_sdk/_runtime/{module}");
        assert_eq!(wheel.keys().filter(is_odd).collect::<Vec<_>>(), [&module]);
        assert_eq!(wheel[&module], format!("module {tag}"));
        assert_eq!(wheel[&format!("{info}/licenses/runtime/LICENSE-THIRD-PARTY")], tag);
        assert_eq!(wheel[&format!("{info}/RECORD")].lines().count(), wheel.len());
    }

    let wheel = unzip(&wheel(WHEELS[3].0).unwrap());
    let tags = "Tag: cp310-abi3-manylinux2014_x86_64\nTag: cp310-abi3-manylinux_2_17_x86_64\n";
    assert!(wheel[&format!("{info}/WHEEL")].ends_with(tags));
    assert_eq!(wheel["acme_sdk/custom/a,b.py"], "ANSWER = 42\n");
    let recorded =
        "\"acme_sdk/custom/a,b.py\",sha256=XbAo4nI7yIz1ZX-St4TyhoNlf3RZyvfwxUKZv2y0s_w,12\n";
    assert!(wheel[&format!("{info}/RECORD")].contains(recorded));
    let metadata = &wheel[&format!("{info}/METADATA")];
    for line in [
        "Name: acme-sdk",
        "License-Expression: MIT",
        "License-File: LICENSE",
        "Author-email: \"Acme Inc.\" <sdk@acme.example>",
        "Project-URL: Repository, https://example.com/acme",
        "Keywords: a,b",
        "Requires-Dist: signing>=2",
        "pip install acme-sdk",
    ] {
        assert!(metadata.lines().any(|it| it == line), "{line:?} is not in {metadata}");
    }
    assert!(!metadata.contains("Requires-Dist: surefoot"));
}

#[test]
fn packages_are_the_same_from_any_folder_and_whatever_the_sdks_were_generated_on() {
    let (one, other) = (Kit::new(), Kit::new());
    let packages = |folder: Folder, kit: &Kit| {
        append(&folder, "sdks/rust/Cargo.toml", "heck = \"0.5\"\n");
        folder.write("sdks/rust/src/custom.rs", "pub struct Mine;\n");
        folder.write("sdks/swift/Sources/AcmeSdk/Custom/Mine.swift", "struct Mine {}\n");
        let before = files(&folder.path("sdks"));
        folder.run(&format!("package --runtime {} --out out", kit.word())).exits(0);
        assert!(before == files(&folder.path("sdks")), "packaging changed an SDK");
        files(&folder.path("out"))
    };
    let first = packages(on_kit(&one, PLAIN), &one);
    assert!(first == packages(project(PLAIN), &other));

    assert!(has(&first["rust/acme-sdk/Cargo.toml"], "heck = \"0.5\"\n\n[workspace]\n"));
    assert!(has(&first["rust/acme-sdk/src/custom.rs"], "Mine"));
    assert!(has(&first["swift/AcmeSdk/Sources/AcmeSdk/Custom/Mine.swift"], "Mine"));
    assert!(first.contains_key("swift/AcmeSdk/Native/libAcmeSdkNative.a"));
}

#[test]
fn what_git_ignores_is_in_no_package_unless_it_ignores_the_whole_sdk() {
    let kit = Kit::new();
    let folder = on_kit(&kit, PLAIN);
    git(&folder, "init --quiet");
    for sdk in ["rust", "swift", "python/src/acme_sdk"] {
        fs::create_dir(folder.path(&format!("sdks/{sdk}/keys"))).unwrap();
        for name in ["live.env", "keys/live.txt", "mine.txt"] {
            folder.write(&format!("sdks/{sdk}/{name}"), "");
        }
    }
    let packaged = |rules: &str| {
        folder.write(".gitignore", rules);
        folder.run("package").exits(0);
        let wheel = unzip(&fs::read(folder.path(WINDOWS_WHEEL)).unwrap());
        let all = files(&folder.path("dist")).into_keys().chain(wheel.into_keys());
        all.filter(|name| name.contains("/live.") || name.ends_with("/mine.txt"))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        packaged("*.env\nkeys/\n"),
        ["rust/acme-sdk/mine.txt", "swift/AcmeSdk/mine.txt", "acme_sdk/mine.txt"]
    );
    for rules in ["/sdks/\n", "/sdks/*/\n", "/sdks/*/*\n"] {
        assert_eq!(packaged(rules).iter().filter(|name| name.ends_with("/mine.txt")).count(), 3);
    }
}

#[test]
fn an_sdk_at_the_top_of_its_project_is_packaged_without_the_document() {
    let (kit, folder) = (Kit::new(), Folder::new());
    let init = format!("init api.yaml --package acme-sdk --lang rust --runtime {}", kit.word());
    folder.run(&init).exits(0);
    folder.write("surefoot.toml", folder.read("surefoot.toml").replace("sdks/rust", "."));
    folder.run("generate").exits(0);
    folder.run("package").exits(0);
    let all = files(&folder.path("dist/rust/acme-sdk")).into_keys();
    let top: Vec<_> = all.filter(|name| !name.contains('/')).collect();
    assert_eq!(top, ["Cargo.toml", "README.md", "REFERENCE.md"]);
}

#[test]
fn a_bundled_crate_has_the_dependencies_that_cargo_finds_in_the_checkout() {
    let dependencies = |folder: &std::path::Path, prefix: &str| {
        let line = ["metadata", "--format-version=1", "--no-deps", "--offline"];
        let metadata = Ran::of(cargo(folder).args(line)).exits(0).json();
        ["", "-contract", "-rules", "-typed"].map(|ending| {
            let mut packages = metadata["packages"].as_array().unwrap().iter();
            let package = packages.find(|it| it["name"] == format!("{prefix}{ending}")).unwrap();
            let all = package["dependencies"].as_array().unwrap().iter();
            let keys = ["req", "optional", "uses_default_features", "features", "target"];
            let described = all.filter(|it| it["kind"] != "dev").map(|it| {
                json!([it["rename"].as_str().or(it["name"].as_str()), keys.map(|key| &it[key])])
            });
            json!([package["version"], package["features"], described.collect::<Value>()])
        })
    };
    let kit = Kit::new();
    let folder = on_kit(&kit, "--lang rust");
    let mut package = folder.command("package");
    Ran::of(package.env("PATH", "").env_remove("CARGO")).exits(0).says("crates.io needs `license`");
    assert_eq!(
        dependencies(&folder.path("dist/rust/acme-sdk"), "acme-sdk-runtime"),
        dependencies(checkout(), "surefoot")
    );
}

#[test]
fn what_a_team_commits_has_no_library_and_names_no_folder_of_its_machine() {
    let kit = Kit::new();
    let folder = on_kit(&kit, "--workflow --release-workflow");
    folder.run(&format!("package {PLAIN}")).exits(0);
    let native = "sdks/kotlin/src/main/resources/acmesdk/runtime/native";
    assert_eq!(
        folder.read(&format!("{native}/linux-x86-64-musl/libacmesdk_ffi.so")),
        "linux-x86-64-musl"
    );
    let tag = folder.read("sdks/python/src/acme_sdk/_runtime/wheel-tag.txt");
    let local = files(&folder.path("sdks/python/src/acme_sdk/_runtime"));
    assert!(local.values().any(|bytes| has(bytes, &format!("module {tag}"))));
    commit(&folder);

    let clone = Folder::new();
    git(
        &folder,
        &format!(
            "clone --quiet . {}",
            shlex::try_quote(clone.path("c").to_str().unwrap()).unwrap()
        ),
    );
    fs::remove_dir_all(clone.path("c/.git")).unwrap();
    let own = [kit.folder().parent().unwrap().to_owned(), folder.path("")];
    for (name, bytes) in files(&clone.path("c")) {
        assert!(![".so", ".pyd", ".whl"].iter().any(|end| name.ends_with(end)), "{name}");
        assert!(
            !own.iter().any(|it| has(&bytes, it.file_name().unwrap().to_str().unwrap())),
            "{name}"
        );
    }
    assert!(clone.read("c/.surefoot/.gitignore").ends_with("\n/runtime\n"));
    // A clone needs a kit of its own, and is then up to date.
    clone.run("generate c").exits(2).says(".surefoot/runtime is not a Surefoot kit");
    let other = Kit::new();
    clone.run(&format!("generate c --check --runtime {}", other.word())).exits(0);
}

#[test]
fn a_bundle_from_a_checkout_does_not_name_it() {
    let runtime = shlex::try_quote(checkout().to_str().unwrap()).unwrap();
    let folder = project(&format!("--lang python,rust --bundle --runtime {runtime}"));
    commit(&folder);
    let parts: Vec<_> = checkout().iter().skip(1).map(|part| part.to_str().unwrap()).collect();
    for name in git(&folder, "ls-files").lines() {
        assert!(!has(&fs::read(folder.path(name)).unwrap(), &parts.join("/")), "{name}");
    }
}

#[test]
fn the_npm_runtimes_own_package_says_what_is_bundled() {
    let folder = on_kit(&Kit::new(), "--lang typescript");
    let manifest: String = folder.read("sdks/typescript/package.json").split_whitespace().collect();
    let conditions = r##""#runtime":{"types":"./runtime/types/index.d.ts","new-host":"./runtime/new.js","default""##;
    assert!(manifest.contains(conditions), "{manifest}");
    assert_eq!(folder.read("sdks/typescript/runtime/new.js"), "new");
    assert_eq!(folder.read("sdks/typescript/runtime/a.wasm"), "\0\r\n");
}

#[test]
fn a_kit_that_is_not_whole_or_not_this_version_is_refused_by_each_command() {
    let folder = project("--lang python");
    let jar = format!("surefoot-{VERSION}.jar");
    let edit = |kit: &Kit, old: &str, new: &str| {
        let text = fs::read_to_string(kit.folder().join("kit.json")).unwrap();
        kit.put("kit.json", text.replacen(old, new, 1));
    };
    type Harm<'a> = &'a dyn Fn(&Kit);
    let cases: [(Harm<'_>, &str, &str); 7] = [
        (&|kit| kit.put(&jar, "other"), &jar, "this file's checksum is d9298a10"),
        (&|kit| fs::remove_file(kit.folder().join(&jar)).unwrap(), &jar, "is missing"),
        (&|kit| kit.put("source/core/src/more.rs", ""), "more.rs", "has no checksum"),
        (&|kit| edit(kit, &format!("\"{VERSION}\""), "\"9.0.0\""), "kit.json", "version 9.0.0"),
        (&|kit| edit(kit, "\"format\":1", "\"format\":2"), "kit.json", "has format 2"),
        (&|kit| edit(kit, "source/", "../"), "kit.json", "not a path within the kit"),
        (&|kit| kit.put("kit.json", "{\n["), "kit.json:2:", "is damaged"),
    ];
    for (harm, place, problem) in cases {
        let (kit, empty) = (Kit::new(), Folder::new());
        harm(&kit);
        for (folder, verb) in
            [(&folder, "package"), (&folder, "generate"), (&empty, "init api.yaml")]
        {
            let before = files(&folder.path(""));
            let ran = folder.run(&format!("{verb} --runtime {}", kit.word()));
            ran.exits(2).says(place).says(problem).says("help: ");
            assert!(before == files(&folder.path("")), "`{verb}` wrote something");
        }
    }
}

#[test]
fn a_part_of_a_kit_that_is_absent_or_unusable_is_named() {
    let (kit, folder) = (Kit::new(), project(PLAIN));
    let package = |lang| folder.run(&format!("package --lang {lang} --runtime {}", kit.word()));
    let wheel = format!("surefoot-{VERSION}+local-cp310-abi3-win_amd64.whl");
    for (content, problem) in [
        (b"not a zip".to_vec(), "cannot be used"),
        (kit::zip([("surefoot/a.py".into(), String::new())]), "no native module"),
        (kit::zip([("../a.py".into(), String::new())]), "not a path within"),
    ] {
        kit.put(&wheel, content);
        kit.seal();
        package("python").exits(2).says(&wheel).says(problem);
    }
    fs::remove_dir_all(kit.folder().join("surefoot-swift")).unwrap();
    kit.seal();
    package("rust,swift").exits(2).says("no runtime for swift").says("cargo xtask dist swift");
    assert!(!folder.path("dist").exists());

    folder.run("package").exits(2).says("--runtime DIR");
    folder.run("package --runtime sdks").exits(2).says("no `kit.json` here");
    package("kotlin").exits(2).says("has no folder for kotlin");
}

#[test]
fn what_no_customer_could_install_is_refused_at_its_line() {
    let kit = Kit::new();
    for (language, file, addition, problem) in [
        (
            "python",
            "src/acme_sdk/custom/__init__.py",
            "from surefoot import Error",
            "import from the SDK",
        ),
        ("python", "src/acme_sdk/custom/requirements.txt", "../mine", "cannot depend on `../mine`"),
        ("python", "src/acme_sdk/custom/requirements.txt", "a @ file:///a", "cannot depend on"),
        ("rust", "Cargo.toml", "mine = { path = '../mine' }", "a path on this machine"),
        ("swift", "Sources/AcmeSdk/Custom/Custom.swift", "import Surefoot", "import from the SDK"),
        (
            "swift",
            "Package.swift",
            "package.dependencies += [.package(path: \"/mine\")]",
            "a path on this",
        ),
    ] {
        let (folder, file) =
            (project(&format!("--lang {language}")), format!("sdks/{language}/{file}"));
        let text = fs::read_to_string(folder.path(&file)).unwrap_or_default();
        folder.write(&file, format!("{text}{addition}\n"));
        let place = format!("{file}:{}:", text.lines().count() + 1);
        let ran = folder.run(&format!("package --runtime {}", kit.word()));
        let ran = ran.exits(2).says(problem);
        assert!(ran.stderr.replace('\\', "/").contains(&place), "{place} is not in {ran:?}");
    }
}

#[test]
fn a_missing_compiler_or_a_stale_lock_stops_it_before_anything_is_built() {
    let kit = Kit::new();
    let folder = on_kit(&kit, "");
    for (language, tool) in [("typescript", "`npm`"), ("kotlin", "`mvn`")] {
        let mut package = folder.command(&format!("package --lang rust,{language}"));
        let ran = Ran::of(package.env("PATH", "")).exits(2).says(tool).says("install ");
        assert!(!ran.stderr.contains("Packaging"));
    }
    fs::remove_file(folder.path("surefoot.lock")).unwrap();
    folder.run("package --lang rust").exits(2).says("the lock is out of date");
}

#[test]
fn it_replaces_its_own_earlier_packages_and_nothing_else() {
    let kit = Kit::new();
    let folder = on_kit(&kit, PLAIN);
    folder.run("package").exits(0);
    assert!(folder.path(WINDOWS_WHEEL).exists());
    folder.write("dist/notes.txt", "Mine.");
    folder.write("surefoot.toml", folder.read("surefoot.toml").replace("1.0.0", "1.1.0-beta.2"));
    folder.run("package --lang python").exits(0);
    assert!(!folder.path(WINDOWS_WHEEL).exists());
    assert!(folder.path(&WINDOWS_WHEEL.replace("1.0.0", "1.1.0b2")).exists());
    assert!(folder.path("dist/notes.txt").exists() && folder.path("dist/rust/acme-sdk").exists());

    let before = files(&folder.path("sdks"));
    folder.run("package --out sdks").exits(2).says("was not written by Surefoot");
    assert!(before == files(&folder.path("sdks")));
}

#[test]
#[ignore = "slow: needs npm, which installs TypeScript"]
fn npm_is_given_no_local_dependency_and_its_errors_name_the_teams_files() {
    let kit = Kit::new();
    let folder = on_kit(&kit, "--lang typescript");
    // The made-up runtime has no types, so nothing compiles.
    let ran =
        folder.run("package").exits(1).says("`npm pack").says("sdks/typescript").says("error TS");
    assert!(!ran.stderr.contains("/surefoot-") && !folder.path("dist").exists(), "{ran:?}");

    let (file, none) = ("sdks/typescript/package.json", "\"dependencies\": {}");
    let manifest = folder.read(file);
    folder.write(file, manifest.replace(none, "\"dependencies\": { \"a\": \"file:../a\" }"));
    folder.run("package").exits(2).says("package.json:").says("a path on this machine");
    folder.write(file, manifest.replace("\"prepare\"", "\"build\""));
    folder.run("package").exits(2).says("keep the `prepare` script");

    let types = ["\"types\": \"./dist/index.d.ts\"", "\"types\": \"./runtime/new.js\""];
    folder.write(file, folder.read(file).replace(types[0], types[1]));
    folder.write("sdks/typescript/runtime/.env", "secret");
    folder.run("package").exits(0);
    let tarball = fs::File::open(folder.path("dist/typescript/acme-sdk-1.0.0.tgz")).unwrap();
    let mut tar = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(tarball), &mut tar).unwrap();
    assert!(has(&tar, "package/runtime/new.js") && !has(&tar, "package/runtime/.env"));
}
