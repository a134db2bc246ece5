//! The Swift SDK beside URLSession and Codable, both optimised.

use anyhow::Result;

use super::Section;
use crate::ffi::Library;
use crate::shell::{Run, cargo, root};
use crate::swift::{self, Swift, mirror, package};

pub fn compare(server: &str) -> Result<Section> {
    let (swift, folder) = (Swift::install()?, swift::folder().join("bench"));
    cargo("build -p surefoot-cli").run()?;
    let runtime = package::assemble(&folder, &Library::release()?)?;
    swift::sdk("examples/payments/openapi.yaml", "payments", &runtime)?;
    let program = folder.join("program");
    for part in ["Package.swift", "Sources"] {
        mirror(&root().join("benches/swift").join(part), &program.join(part))?;
    }
    swift.build(&program, "--configuration release").run()?;
    Section::read(swift.program(&program, program.join(".build/release/bench")).arg(server))
}
