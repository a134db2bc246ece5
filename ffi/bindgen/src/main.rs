//! `surefoot-bindgen LANGUAGE LIBRARY SETTINGS FOLDER` writes uniffi's glue. It is a program of its
//! own so that xtask need not link the generator.

use anyhow::{Result, bail};
use uniffi_bindgen::bindings::{GenerateOptions, TargetLanguage, generate};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [language, library, settings, folder] = arguments.as_slice() else {
        bail!("usage: surefoot-bindgen kotlin|swift LIBRARY SETTINGS FOLDER");
    };
    let language = match language.as_str() {
        "kotlin" => TargetLanguage::Kotlin,
        "swift" => TargetLanguage::Swift,
        other => bail!("there is no glue for `{other}`; ask for kotlin or swift"),
    };
    generate(GenerateOptions {
        languages: vec![language],
        source: library.into(),
        config_override: Some(settings.into()),
        out_dir: folder.into(),
        ..GenerateOptions::default()
    })
}
