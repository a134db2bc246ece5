//! The steps of the npm package's build that need Rust libraries.
//!
//! - `surefoot-wasm-glue bind MODULE OUT` writes `OUT/core_bg.wasm` and the JavaScript that binds it.
//! - `surefoot-wasm-glue split MODULE OUT` does the same, and also writes the module in pieces:
//!   `OUT/primary.wasm` and each `OUT/part-NAME.wasm`. It must be linked with `--emit-relocs`.

mod graph;
mod names;
mod panics;
mod pieces;
mod relocations;
mod sections;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::{Bindgen, Output};

use crate::graph::Graph;
use crate::relocations::Relocations;
use crate::sections::Sections;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    match arguments.as_slice() {
        [step, module, out] if step == "bind" => write(bind(module)?, out),
        [step, module, out] if step == "split" => split(module, out),
        _ => bail!("usage: surefoot-wasm-glue bind|split MODULE OUT"),
    }
}

fn bind(module: &Path) -> Result<Output> {
    let mut output = Bindgen::new()
        .input_path(module)
        .out_name("core")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .generate_output()?;
    panics::trap_at_once(output.wasm_mut());
    Ok(output)
}

/// wasm-bindgen's script keeps the imports and exports to itself, and parts need both.
fn write(mut output: Output, out: &Path) -> Result<()> {
    const SCRIPT: &str = "export { __wbg_get_imports as hostImports };\n\
        export function addExports(more) { wasm = { ...wasm, ...more }; }\n";
    const TYPES: &str = "export function hostImports(): WebAssembly.Imports;\n\
        export function addExports(more: WebAssembly.Exports): void;\n";
    output.emit(out)?;
    for (name, text) in [("core.js", SCRIPT), ("core.d.ts", TYPES)] {
        fs::write(out.join(name), fs::read_to_string(out.join(name))? + text)?;
    }
    Ok(())
}

fn split(module: &Path, out: &Path) -> Result<()> {
    let relocations = Relocations::read(&fs::read(module)?)?;
    let mut output = bind(module)?;
    for section in ["linking", "reloc.CODE", "reloc.DATA"] {
        output.wasm_mut().customs.remove_raw(section);
    }
    let notes = graph::annotate(output.wasm_mut(), &relocations)?;
    let short = names::shorten(output.wasm_mut());
    write(output, out)?;
    fs::write(out.join("core.js"), short.in_script(&fs::read_to_string(out.join("core.js"))?))?;

    let whole = fs::read(out.join("core_bg.wasm"))?;
    let sections = Sections::read(&whole)?;
    let graph = Graph::new(&sections, &notes, &relocations)?;
    for (name, bytes) in pieces::cut(&sections, &graph, &short)? {
        fs::write(out.join(name).with_extension("wasm"), bytes)?;
    }
    Ok(())
}
