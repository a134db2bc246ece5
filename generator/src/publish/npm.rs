//! The npm tarball. npm compiles the SDK and chooses its files, as the team's `package.json` says.

use std::fs;

use super::Built;
use super::stage::Stage;
use super::tool::Tool;
use crate::GenerateError;
use crate::archive::{self, Files};
use crate::emit::disk;
use crate::output::package_json::{self, Object, Value};

const MANIFEST: &str = "package.json";

pub fn build(stage: &Stage, npm: &Tool) -> Result<Built, GenerateError> {
    let manifest = manifest(stage)?;
    let text = |key| manifest.get(key).and_then(as_text).unwrap_or_default();
    npm.run(stage, "install --include=dev --ignore-scripts --no-audit --no-fund --no-color")?;
    // `prepare` compiles the SDK, so it must run whatever the user's own settings say.
    npm.run(stage, "pack --ignore-scripts=false --pack-destination=.. --loglevel=warn --no-color")?;

    // npm's own tarball depends on its zlib and on the umask, so it is written again.
    let stem = text("name").trim_start_matches('@').replace('/', "-");
    let name = format!("{stem}-{}.tgz", text("version"));
    let packed = stage.scratch().join(&name);
    let failed = GenerateError::io("pack", stage.original());
    let mut files = archive::read_tarball(&disk::bytes(&packed)?).map_err(&failed)?;
    // npm takes hidden files, `.env` included, from any folder among `files`.
    files.retain(|path, _| !path.split('/').any(|name| name.starts_with('.')));
    stage.check_anonymous(&files)?;
    files.extend(stage.licences()?);
    let types = text("types").trim_start_matches("./");
    if !types.is_empty() && !files.contains_key(types) {
        let problem = format!("the package would lack `{types}`");
        let remedy = "keep the `prepare` script, which compiles the SDK, and `dist` among `files`";
        return Err(stage.refuse(MANIFEST, "\"types\"", problem, remedy));
    }
    // npm would ask each customer to approve a script that it never runs for them.
    let mut published = manifest.clone();
    if let Some(Value::Object(scripts)) = published.get_mut("scripts") {
        scripts.shift_remove("prepare");
    }
    files.insert(MANIFEST.into(), to_json(&published));
    let files = Files::from([(name, archive::write_tarball(&files).map_err(&failed)?)]);
    Ok(Built { name: text("name").to_owned(), files, ..Built::default() })
}

/// Reads the stage's `package.json`, and leaves nothing in it that leads to this machine.
fn manifest(stage: &Stage) -> Result<Object, GenerateError> {
    let file = stage.folder().join(MANIFEST);
    let failed = GenerateError::io("use", &file);
    let mut manifest =
        package_json::parse(&stage.text(MANIFEST)?).map_err(|it| failed(it.into()))?;
    for (key, value) in &mut manifest {
        let (true, Value::Object(all)) = (key.ends_with("ependencies"), value) else { continue };
        // It stays when the runtime is bundled, if `npm install` had changed its path.
        all.shift_remove("surefoot");
        if let Some(path) = all.values().filter_map(as_text).find(|wanted| is_outside(wanted)) {
            return Err(stage.refuse_local(MANIFEST, path));
        }
    }
    fs::write(&file, to_json(&manifest)).map_err(&failed)?;
    Ok(manifest)
}

fn to_json(manifest: &Object) -> Vec<u8> {
    (serde_json::to_string_pretty(manifest).expect("it was JSON") + "\n").into_bytes()
}

fn is_outside(wanted: &str) -> bool {
    let path = wanted.strip_prefix("file:").or(wanted.strip_prefix("link:"));
    let bare = ["/", "../", "~/"].iter().any(|start| wanted.starts_with(start));
    bare || path.is_some_and(super::folders::leaves_folder)
}

fn as_text(value: &Value) -> Option<&str> {
    if let Value::Scalar(value) = value { value.as_str() } else { None }
}
