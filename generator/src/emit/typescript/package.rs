//! `package.json`, the compiler's settings, the runtime's import, and how to install the SDK.

use serde_json::{Value, json};

use super::bundle::{self, PACKAGE as RUNTIME, Wiring};
use super::{options, source};
use crate::emit::{Bundle, Sdk, Target, paths};
use crate::model::Model;
use crate::output::{File, GenerateError, NOTICE};

/// It is exact, since another compiler may make other bytes of the same SDK.
const TYPESCRIPT: &str = "6.0.3";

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

pub fn sdk(
    model: &Model,
    target: &Target,
    bundle: Option<&Bundle<'_>>,
) -> Result<Sdk, GenerateError> {
    if ["surefoot", "node_modules", "typescript"].contains(&name(model).as_str()) {
        let name = model.package.name.clone();
        return Err(GenerateError::PackageName { name, language: "TypeScript" });
    }
    let mut sdk = Sdk::default();
    let wiring = bundle.map(|bundle| bundle::add(&mut sdk, bundle)).transpose()?;
    let (runtime, dependencies) = match wiring {
        Some(_) => (bundle::IMPORT, json!({})),
        None => (
            "surefoot",
            json!({ "surefoot": format!("file:{}/{RUNTIME}", paths::runtime(target)?) }),
        ),
    };
    sdk.instructions = instructions(target, wiring.is_some())?;
    sdk.files.extend([
        File::merged("package.json", manifest(model, wiring, &dependencies)),
        File::generated("tsconfig.json", format!("// {NOTICE}\n{TSCONFIG}")),
        File::generated("commonjs.mjs", format!("// {NOTICE}\n{}", include_str!("commonjs.txt"))),
        source("runtime.ts", &options::runtime_module(model, runtime)),
        File::for_user("src/custom.ts", CUSTOM),
        File::for_user(".gitignore", "/dist/\nnode_modules/\n"),
    ]);
    Ok(sdk)
}

/// Laid out as npm would write it. It is joined by hand, since the order of conditions matters
/// and serde_json would sort them.
fn manifest(model: &Model, wiring: Option<Wiring>, dependencies: &Value) -> String {
    let package = &model.package;
    let pretty = |value: Value| format!("{value:#}");
    let path = |path: &str| pretty(path.into());
    let usual = || format!("A client for {}", model.info.title);
    let mut fields = vec![
        ("name", pretty(name(model).into())),
        ("version", pretty(package.version.clone().into())),
        ("description", pretty(package.description.clone().unwrap_or_else(usual).into())),
    ];
    if !package.keywords.is_empty() {
        fields.push(("keywords", pretty(json!(package.keywords))));
    }
    if let Some(author) = &package.author {
        let email = author.email.as_ref().map(|email| format!(" <{email}>")).unwrap_or_default();
        fields.push(("author", pretty(format!("{}{email}", author.name).into())));
    }
    fields.extend(package.license.clone().map(|license| ("license", pretty(license.into()))));
    let repository = package.repository.as_ref().map(|url| json!({ "type": "git", "url": url }));
    fields.extend(repository.map(|repository| ("repository", pretty(repository))));
    let types = [("require", path("./dist/index.d.cts")), ("default", path("./dist/index.d.ts"))];
    let mut side_effects = vec![json!("./dist/index.js"), json!("./dist/custom.js")];
    side_effects.extend(wiring.iter().flat_map(|it| &it.side_effects).map(|path| json!(path)));
    fields.extend([
        ("type", pretty("module".into())),
        ("engines", pretty(json!({ "node": ">=20.19" }))),
        ("exports", object([("types", object(types))].into_iter().chain(both_formats()))),
        ("types", pretty("./dist/index.d.ts".into())),
        ("files", pretty(json!(["dist", "runtime", "REFERENCE.md"]))),
        ("sideEffects", pretty(side_effects.into())),
        ("scripts", pretty(json!({ "prepare": "tsc && node commonjs.mjs" }))),
    ]);
    if let Some(Wiring { imports, .. }) = wiring {
        fields.push(("imports", serde_json::to_string_pretty(&imports).expect("it was JSON")));
    }
    fields.push(("dependencies", pretty(dependencies.clone())));
    fields.push(("devDependencies", pretty(json!({ "typescript": TYPESCRIPT }))));
    object(fields) + "\n"
}

/// The conditions that give Jest the CommonJS twin, and the ES module to all that can require it.
/// With both in one process, an error would not be an instance of the other's classes.
fn both_formats() -> [(&'static str, String); 5] {
    ["module-sync", "module", "bun", "require", "default"].map(|condition| {
        let extension = if condition == "require" { "cjs" } else { "js" };
        (condition, format!("\"./dist/index.{extension}\""))
    })
}

fn object(fields: impl IntoIterator<Item = (&'static str, String)>) -> String {
    let lines = fields
        .into_iter()
        .map(|(key, json)| format!("  \"{key}\": {}", json.replace('\n', "\n  ")));
    format!("{{\n{}\n}}", lines.collect::<Vec<_>>().join(",\n"))
}

fn instructions(target: &Target, is_bundled: bool) -> Result<String, GenerateError> {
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
    if !is_bundled && !checkout.join(RUNTIME).join("dist/node.cjs").is_file() {
        text += &format!("    (cd {} && cargo xtask dist wasm)\n", paths::shell_word(&checkout));
    }
    Ok(text + &format!("    (cd {out} && npm install)\n    npm install {out}"))
}
