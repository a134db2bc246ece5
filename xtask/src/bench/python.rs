//! The Python SDK beside pyreqwest and `stripe`, each installed as its users would.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::Section;
use crate::python::{self, Python};
use crate::shell::{Run, cargo, command, root};

pub fn compare(server: &str, corpus: Option<&Path>) -> Result<Section> {
    let folder = python::folder().join("bench");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let mut packages = vec![python::runtime_wheel(&folder.join("wheels"))?];

    cargo("build -p surefoot-cli").run()?;
    let payments = ("payments", root().join("examples/payments/openapi.yaml"));
    let stripe = corpus.map(|corpus| ("stripe_sdk", corpus.join("stripe.yaml")));
    for (package, document) in [payments].into_iter().chain(stripe) {
        let mut generate = command(python::binary());
        generate.arg("generate").arg(document).args(["--lang", "python", "--package", package]);
        generate.arg("--out").arg(folder.join(package)).read()?;
        packages.push(folder.join(package));
    }

    Python::install()?.command("-m venv").arg(&folder).run()?;
    let mut pip = command(folder.join("bin/pip"));
    pip.args(["install", "--quiet", "pyreqwest==0.15.1", "stripe==17.2.0"]).args(packages).run()?;
    Section::read(command(folder.join("bin/python")).args(["benches/python/bench.py", server]))
}
