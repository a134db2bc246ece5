//! A copy of the runtime's built package inside the SDK, which imports it as `#runtime`.
//!
//! Its files and its conditions are read from that package, so none is listed here.

use std::io;

use crate::archive::Files;
use crate::emit::{Bundle, Sdk, disk};
use crate::output::package_json::{self, Object, Value};
use crate::output::{Binary, File, GenerateError};

/// The runtime's package, within a checkout.
pub const PACKAGE: &str = "bindings/wasm";
pub const IMPORT: &str = "#runtime";

/// What the SDK's `package.json` must say of the copy.
pub struct Wiring {
    pub imports: Object,
    pub side_effects: Vec<Value>,
}

pub fn add(sdk: &mut Sdk, bundle: &Bundle<'_>) -> Result<Wiring, GenerateError> {
    let files = match bundle.kit {
        Some(kit) => kit.npm_package()?,
        None => built(bundle)?,
    };
    let wiring = wiring(&files).ok_or_else(|| {
        let why = io::Error::other("the runtime's `package.json` exports nothing");
        GenerateError::io("bundle", &bundle.source)(why)
    })?;
    for (path, bytes) in files {
        let Some(path) = path.strip_prefix("dist/").map(|name| format!("runtime/{name}")) else {
            continue;
        };
        match str::from_utf8(&bytes) {
            Ok(text) if !path.ends_with(".wasm") => {
                sdk.files.push(File::generated(path, text.replace("\r\n", "\n")));
            }
            _ => sdk.binaries.push(Binary { path, bytes }),
        }
    }
    Ok(wiring)
}

fn built(bundle: &Bundle<'_>) -> Result<Files, GenerateError> {
    let package = bundle.source.join(PACKAGE);
    if !package.join("dist/node.cjs").is_file() {
        let checkout = bundle.source.clone();
        return Err(GenerateError::RuntimeNotBuilt { checkout, target: "wasm" });
    }
    let built = disk::files_within(&package.join("dist"))?;
    let paths = built.iter().map(|name| format!("dist/{name}")).chain(["package.json".into()]);
    paths.map(|path| disk::bytes(&package.join(&path)).map(|bytes| (path, bytes))).collect()
}

fn wiring(files: &Files) -> Option<Wiring> {
    let manifest = str::from_utf8(files.get("package.json")?).ok()?;
    let mut manifest = package_json::parse(&manifest.replace("\"./dist/", "\"./runtime/")).ok()?;
    let Value::Object(mut exports) = manifest.shift_remove("exports")? else { return None };
    let mut imports = Object::from([(IMPORT.to_owned(), exports.shift_remove(".")?)]);
    if let Some(Value::Object(own)) = manifest.shift_remove("imports") {
        imports.extend(own);
    }
    let side_effects = match manifest.shift_remove("sideEffects") {
        Some(Value::List(paths)) => paths,
        _ => Vec::new(),
    };
    Some(Wiring { imports, side_effects })
}
