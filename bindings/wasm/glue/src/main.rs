//! `surefoot-wasm-glue MODULE OUT` writes `OUT/core_bg.wasm` and the JavaScript that binds it.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [module, out] = arguments.as_slice() else { bail!("usage: surefoot-wasm-glue MODULE OUT") };
    Bindgen::new()
        .input_path(module)
        .out_name("core")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .generate(out)
}
