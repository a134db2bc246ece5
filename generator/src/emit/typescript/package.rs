//! `package.json`, the compiler's settings, the runtime's import, and how to install the SDK.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::source;
use crate::emit::{Target, paths};
use crate::model::Model;
use crate::output::{File, GenerateError, NOTICE, Owner};

const RUNTIME: &str = "bindings/wasm";

const CUSTOM: &str = r#"// Hand-written additions to the SDK. Generating it again never touches this file.
//
// What is exported here is exported by the package. To give a resource another method:
//
//     import { ThingsResource } from "./resources/things.js";
//
//     declare module "./resources/things.js" {
//         interface ThingsResource {
//             count(): Promise<number>;
//         }
//     }
//     ThingsResource.prototype.count = async function () {
//         return (await this.list().toArray()).length;
//     };

export {};
"#;

const TSCONFIG: &str = r#"{
  "compilerOptions": {
    "target": "es2022",
    "module": "nodenext",
    "strict": true,
    "declaration": true,
    "skipLibCheck": true,
    "rootDir": "src",
    "outDir": "dist"
  },
  "include": ["src"]
}
"#;

/// npm has no capitals in names.
pub fn name(model: &Model) -> String {
    model.package.name.to_ascii_lowercase()
}

pub fn files(model: &Model, target: &Target) -> Result<Vec<File>, GenerateError> {
    if ["surefoot", "node_modules", "undici", "typescript"].contains(&name(model).as_str()) {
        let name = model.package.name.clone();
        return Err(GenerateError::PackageName { name, language: "TypeScript" });
    }
    let checkout = paths::runtime(target)?;
    let mut files = Vec::new();
    let dependencies = match (target.bundle, &target.runtime) {
        (false, _) => json!({ "surefoot": format!("file:{checkout}/{RUNTIME}") }),
        (true, None) => return Err(GenerateError::NothingToBundle),
        (true, Some(checkout)) => {
            let runtime = checkout.join(RUNTIME);
            if !runtime.join("dist/node.js").is_file() {
                return Err(GenerateError::RuntimeNotBuilt {
                    checkout: checkout.clone(),
                    target: "wasm",
                });
            }
            for path in bundled(&runtime)? {
                let text = read(&runtime.join("dist").join(&path))?;
                files.push(File::generated(format!("runtime/{path}"), text));
            }
            let manifest = serde_json::from_str::<Value>(&read(&runtime.join("package.json"))?);
            manifest.unwrap_or_default()["dependencies"].take()
        }
    };
    let runtime = if target.bundle { "#runtime" } else { "surefoot" };
    files.extend([
        File::generated("package.json", manifest(model, target, &dependencies)),
        File::generated("tsconfig.json", format!("// {NOTICE}\n{TSCONFIG}")),
        source("runtime.ts", &format!("export * from \"{runtime}\";\n")),
        File { path: "src/custom.ts".into(), text: CUSTOM.into(), owner: Owner::User },
        File {
            path: ".gitignore".into(),
            text: "/dist/\nnode_modules/\n".into(),
            owner: Owner::User,
        },
    ]);
    Ok(files)
}

/// The files of the built runtime, all of which are text: the module is inside the scripts.
fn bundled(runtime: &Path) -> Result<Vec<String>, GenerateError> {
    let folder = runtime.join("dist/types");
    let entries = fs::read_dir(&folder).map_err(|error| GenerateError::Io {
        action: "read",
        path: folder.clone(),
        error,
    })?;
    let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let types = names.filter(|name| name.ends_with(".d.ts")).map(|name| format!("types/{name}"));
    let others = ["browser.js", "node.js", "LICENSE-APACHE", "LICENSE-MIT", "LICENSE-THIRD-PARTY"];
    let mut paths: Vec<_> = types.chain(others.map(String::from)).collect();
    paths.sort();
    Ok(paths)
}

fn read(path: &Path) -> Result<String, GenerateError> {
    fs::read_to_string(path).map_err(|error| GenerateError::Io {
        action: "read",
        path: path.into(),
        error,
    })
}

/// Laid out as npm would write it. It is joined by hand, since the order of conditions matters
/// and serde_json would sort them.
fn manifest(model: &Model, target: &Target, dependencies: &Value) -> String {
    let package = &model.package;
    let pretty = |value: Value| format!("{value:#}");
    let mut fields = vec![
        ("name", pretty(name(model).into())),
        ("version", pretty(package.version.clone().into())),
        ("description", pretty(format!("A client for {}", model.info.title).into())),
    ];
    for (key, value) in [("license", &package.license), ("repository", &package.repository)] {
        fields.extend(value.clone().map(|value| (key, pretty(value.into()))));
    }
    fields.extend([
        ("type", pretty("module".into())),
        ("engines", pretty(json!({ "node": ">=20.19" }))),
        ("exports", pretty("./dist/index.js".into())),
        ("types", pretty("./dist/index.d.ts".into())),
        ("files", pretty(json!(["dist", "runtime", "REFERENCE.md"]))),
        ("sideEffects", pretty(json!(["./dist/index.js", "./dist/custom.js"]))),
        ("scripts", pretty(json!({ "prepare": "tsc" }))),
    ]);
    if target.bundle {
        let conditions = object([
            ("types", pretty("./runtime/types/index.d.ts".into())),
            ("browser", pretty("./runtime/browser.js".into())),
            ("node", pretty("./runtime/node.js".into())),
            ("default", pretty("./runtime/browser.js".into())),
        ]);
        fields.push(("imports", object([("#runtime", conditions)])));
    }

    // Dependencies that the user added are kept. So is the runtime's, unless `--runtime` is given.
    let earlier = fs::read_to_string(target.out.join("package.json")).unwrap_or_default();
    let earlier: Value =
        serde_json::from_str(earlier.trim_start_matches('\u{feff}')).unwrap_or_default();
    let compiler = json!({ "typescript": "^6.0.3" });
    for (key, ours) in [("dependencies", dependencies), ("devDependencies", &compiler)] {
        let theirs = earlier[key].as_object().into_iter().flatten();
        let theirs = theirs.filter(|(name, _)| *name != "surefoot" || target.runtime.is_none());
        let all: BTreeMap<_, _> = ours.as_object().into_iter().flatten().chain(theirs).collect();
        fields.push((key, pretty(json!(all))));
    }
    object(fields) + "\n"
}

fn object(fields: impl IntoIterator<Item = (&'static str, String)>) -> String {
    let lines = fields
        .into_iter()
        .map(|(key, json)| format!("  \"{key}\": {}", json.replace('\n', "\n  ")));
    format!("{{\n{}\n}}", lines.collect::<Vec<_>>().join(",\n"))
}

pub fn instructions(target: &Target) -> Result<String, GenerateError> {
    let out = paths::resolve(&target.out)?;
    let out = paths::shell_word(&out);
    let mut text = "To use the TypeScript SDK, run this in your project:\n\n".to_owned();
    if target.runtime.is_none() {
        return Ok(format!(
            "{text}    (cd {out} && npm install RUNTIME)\n    npm install {out}\n\n\
             RUNTIME is Surefoot's `.tgz`, or `bindings/wasm` in a checkout that has built it."
        ));
    }
    let checkout = paths::checkout(target)?;
    if !checkout.join(RUNTIME).join("dist/node.js").is_file() {
        text += &format!("    (cd {} && cargo xtask dist wasm)\n", paths::shell_word(&checkout));
    }
    Ok(text + &format!("    (cd {out} && npm install)\n    npm install {out}"))
}
