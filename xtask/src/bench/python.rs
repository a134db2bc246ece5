//! The Python SDK beside pyreqwest and `stripe`, each installed as its users would.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::Server;
use crate::python::{self, Python};
use crate::shell::{Run, command, root};

pub fn compare(corpus: Option<&Path>) -> Result<()> {
    let folder = python::folder().join("bench");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let wheels = folder.join("wheels");
    python::wheels(&wheels)?;
    Python::install()?.command("-m venv").arg(&folder).run()?;
    let pip = || {
        let mut pip = command(folder.join("bin/pip"));
        pip.args(["install", "--quiet"]);
        pip
    };
    let wheels =
        fs::read_dir(wheels)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    pip().args(wheels).args(["pyreqwest==0.15.1", "stripe==17.2.0"]).run()?;

    let payments = ("payments", root().join("examples/payments/openapi.yaml"));
    let stripe =
        corpus.map(|corpus| std::path::absolute(corpus.join("stripe.yaml"))).transpose()?;
    for (package, document) in [payments].into_iter().chain(stripe.map(|path| ("stripe_sdk", path)))
    {
        let mut generate = command(folder.join("bin/surefoot"));
        generate.arg("generate").arg(document).args(["--lang", "python", "--package", package]);
        generate.arg("--out").arg(folder.join(package)).read()?;
        pip().arg(folder.join(package)).run()?;
    }
    let server = Server::start()?;
    command(folder.join("bin/python")).args(["benches/python/bench.py", &server.url]).run()
}
