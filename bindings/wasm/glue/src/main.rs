//! The steps of the npm package's build that need Rust libraries.
//!
//! - `surefoot-wasm-glue bind MODULE OUT` writes `OUT/core_bg.wasm` and the JavaScript that binds it.
//! - `surefoot-wasm-glue pack MODULE FILE` compresses it, as `src/platform/lzma.ts` expects.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use lzma_rust2::{LzmaOptions, LzmaWriter};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    match arguments.as_slice() {
        [step, module, out] if step == "bind" => bind(module, out),
        [step, module, out] if step == "pack" => pack(module, out),
        _ => bail!("usage: surefoot-wasm-glue bind|pack MODULE OUT"),
    }
}

fn bind(module: &Path, out: &Path) -> Result<()> {
    Bindgen::new()
        .input_path(module)
        .out_name("core")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .generate(out)
}

fn pack(module: &Path, out: &Path) -> Result<()> {
    let module = fs::read(module)?;
    let options = LzmaOptions { lc: 4, lp: 0, pb: 0, nice_len: 128, ..LzmaOptions::with_preset(6) };
    let file = BufWriter::new(File::create(out)?);
    let mut writer = LzmaWriter::new_use_header(file, &options, Some(module.len() as u64))?;
    writer.write_all(&module)?;
    Ok(writer.finish()?.flush()?)
}
