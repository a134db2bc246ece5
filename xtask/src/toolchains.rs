//! Finding the programs that tests need. What the developer has comes first; the rest is installed
//! once in a cache outside the checkout. Nothing is skipped for want of a toolchain.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::files;
use crate::languages::kotlin;
use crate::shell::{Run, cargo, command, find, root, target_dir};

const WASM_TARGET: &str = "wasm32-unknown-unknown";

pub fn cache() -> Result<PathBuf> {
    let home = || env::home_dir().map(|home| home.join(".cache"));
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    Ok(cache.or_else(home).context("no home folder; set XDG_CACHE_HOME")?.join("surefoot"))
}

/// `~/.cache/surefoot/NAME`, filled by `install` unless that has already succeeded for `recipe`.
pub fn cached(
    name: &str,
    recipe: &[&str],
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let cache = cache()?;
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    // Another checkout may be installing the same thing.
    let lock = fs::File::create(cache.join(format!("{name}.lock")))?;
    lock.lock()?;

    let folder = cache.join(name);
    let (receipt, recipe) = (folder.join(".installed"), recipe.join(" "));
    if fs::read_to_string(&receipt).ok().as_ref() != Some(&recipe) {
        eprintln!("installing {recipe} in {}", folder.display());
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        install(&folder)?;
        fs::write(receipt, recipe)?;
    }
    Ok(folder)
}

/// The `bin` folder of a cached environment with `packages` from conda-forge.
pub fn conda(name: &str, packages: &[&str]) -> Result<PathBuf> {
    Ok(cached(name, packages, |prefix| conda_create(prefix, packages)?.run())?.join("bin"))
}

/// The command that makes an environment from conda-forge.
pub fn conda_create(prefix: &Path, packages: &[&str]) -> Result<Command> {
    let installer = ["micromamba", "mamba", "conda"].into_iter().find_map(find);
    let mut create = command(installer.context("none of micromamba, mamba and conda is on PATH")?);
    create.args(["create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge", "-p"]);
    create.arg(prefix).args(packages);
    Ok(create)
}

/// Runs `apt-get` with `words`, which are split at spaces.
pub fn apt(words: &str) -> Result<String> {
    let mut apt = command("apt-get");
    apt.args(["-qq", "-o", "DPkg::Lock::Timeout=300"]).args(words.split_whitespace());
    apt.env("DEBIAN_FRONTEND", "noninteractive").read()
}

/// A cached program from the Debian package of the same name. The package and the libraries that
/// this system lacks are only unpacked, so that no service starts and root is not needed.
fn debian(name: &str) -> Result<PathBuf> {
    let folder = cached(name, &[name], |folder| {
        let scratch = tempfile::tempdir()?;
        let (lists, archives) = (scratch.path().join("lists"), scratch.path().join("archives"));
        for place in [&lists, &archives] {
            fs::create_dir_all(place.join("partial"))?;
        }
        let download = "install --download-only --reinstall --yes --no-install-recommends";
        for words in ["update", &format!("{download} {name}")] {
            command("apt-get")
                .args(["-qq", "-oDebug::NoLocking=true"])
                .arg(format!("-oDir::State::Lists={}", lists.display()))
                .arg(format!("-oDir::Cache={}", scratch.path().display()))
                .args(words.split_whitespace())
                .run()?;
        }
        for entry in fs::read_dir(archives)? {
            let package = entry?.path();
            if package.extension().is_some_and(|extension| extension == "deb") {
                command("dpkg-deb").arg("--extract").arg(package).arg(folder).run()?;
            }
        }
        fs::write(folder.join(name), LAUNCHER)?;
        files::make_executable(&folder.join(name))
    })?;
    Ok(folder.join(name))
}

/// Runs the unpacked program of its own name, with the libraries that were unpacked beside it.
const LAUNCHER: &str = r#"#!/bin/sh
for folder in "${0%/*}"/lib/*-linux-* "${0%/*}"/usr/lib/*-linux-*; do
    export LD_LIBRARY_PATH="$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
exec "${0%/*}/usr/sbin/${0##*/}" "$@"
"#;

/// A cached `node_modules` folder with `packages`.
pub fn npm(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let prefix = cached(name, packages, |prefix| {
        command("npm")
            .args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"])
            .arg("--prefix")
            .arg(prefix)
            .args(packages)
            .run()
    })?;
    Ok(prefix.join("node_modules"))
}

/// The interpreter of a cached virtual environment with `packages`.
pub fn python(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let (own, within) =
        if cfg!(windows) { ("python", "Scripts/python.exe") } else { ("python3", "bin/python") };
    let prefix = cached(name, packages, |prefix| {
        command(own).args(["-m", "venv"]).arg(prefix).run()?;
        command(prefix.join(within)).args(["-m", "pip", "install", "--quiet"]).args(packages).run()
    })?;
    Ok(prefix.join(within))
}

/// Has rustup add a target's standard library, unless it is there.
pub fn rust_target(target: &str) -> Result<()> {
    let library = command("rustc").args(["--print=target-libdir", "--target", target]).read()?;
    if Path::new(&library).is_dir() {
        return Ok(());
    }
    let added = command("rustup").args(["target", "add", target]).run();
    added.with_context(|| format!("Rust has no {target} target"))
}

/// The interpreter that has zig, which compiles C and links for any platform, and cargo-zigbuild.
pub fn zig() -> Result<PathBuf> {
    python("zig", &["cargo-zigbuild==0.24.1", "ziglang==0.15.2"])
}

/// A Rust toolchain that can build for WebAssembly.
pub enum Wasm {
    Own,
    Cached { bin: PathBuf },
}

impl Wasm {
    pub fn install() -> Result<Self> {
        if rust_target(WASM_TARGET).is_ok() {
            return Ok(Self::Own);
        }
        // A standard library fits only the compiler that built it, so this is a whole toolchain.
        let packages = ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0", "binaryen"];
        let bin = conda("rust-wasm", &packages).with_context(|| {
            format!("Rust has no {WASM_TARGET} target, and `rustup target add` did not add it")
        })?;
        Ok(Self::Cached { bin })
    }

    /// This toolchain's cargo. It builds in `target/wasm`, where another compiler's work is safe.
    pub fn cargo(&self, words: &str) -> Command {
        let mut cargo = match self {
            Self::Own => cargo(words),
            Self::Cached { bin } => {
                let mut cargo = command(bin.join("cargo"));
                cargo.args(words.split_whitespace()).env_remove("CARGO");
                cargo.env("RUSTC", bin.join("rustc")).env_remove("LD_LIBRARY_PATH");
                // Cargo finds clippy on PATH, where the developer's own would come first.
                let others = env::var_os("PATH").unwrap_or_default();
                let path = [bin.clone()].into_iter().chain(env::split_paths(&others));
                cargo.envs(env::join_paths(path).ok().map(|path| ("PATH", path)));
                cargo
            }
        };
        cargo.env("CARGO_TARGET_DIR", target_dir().join("wasm"));
        cargo
    }
}

/// The `bin` folder of the tools that check workflows and licences.
pub fn release_tools() -> Result<PathBuf> {
    conda("release", &["actionlint=1.7.12", "cargo-deny=0.19.0", "shellcheck=0.11.0"])
}

/// A cached folder with oasdiff in `bin`, and its test documents in `data`.
fn oasdiff() -> Result<PathBuf> {
    const MODULE: &str = "github.com/oasdiff/oasdiff@v1.39.0";
    cached("oasdiff", &[MODULE], |folder| {
        let go =
            find("go").map_or_else(|| conda("go", &["go-nocgo"]).map(|bin| bin.join("go")), Ok)?;
        command(&go).args(["install", MODULE]).env("GOBIN", folder.join("bin")).run()?;
        let modules = command(&go).args(["env", "GOMODCACHE"]).read()?;
        files::mirror(&Path::new(&modules).join(MODULE).join("data"), &folder.join("data"))
    })
}

/// The proxy that the default tests run, as the environment variable that names it.
pub fn haproxy() -> Result<(&'static str, PathBuf)> {
    program("SUREFOOT_HAPROXY", Some("haproxy"), || debian("haproxy"))
}

/// The proxy that only slow tests run.
pub fn nginx() -> Result<(&'static str, PathBuf)> {
    program("SUREFOOT_NGINX", Some("nginx"), || debian("nginx"))
}

/// Other people's programs that slow tests run, as the environment variables that name them.
pub fn third_party() -> Result<Vec<(&'static str, PathBuf)>> {
    Ok(vec![
        program("SUREFOOT_TEMPORAL", Some("temporal"), || {
            Ok(conda("temporal", &["temporalio-cli=1.7.0"])?.join("temporal"))
        })?,
        program("SUREFOOT_TEMPORAL_PYTHON", None, || {
            python("temporal-worker", &["temporalio==1.38.0"])
        })?,
        program("SUREFOOT_PRISM", None, || {
            Ok(npm("prism", &["@stoplight/prism-cli@5.16.0"])?.join(".bin/prism"))
        })?,
        program("SUREFOOT_OPENAPI_FORMAT", None, || {
            Ok(npm("openapi-format", &["openapi-format@1.33.6"])?.join(".bin/openapi-format"))
        })?,
        program("SUREFOOT_OIDC_PROVIDER", None, || {
            Ok(npm("oidc-provider", &["oidc-provider@9.13.3"])?.join("oidc-provider"))
        })?,
        program("SUREFOOT_GITEA", None, || Ok(conda("gitea", &["gitea=1.25.5"])?.join("gitea")))?,
        program("SUREFOOT_FASTAPI_PYTHON", None, || {
            let fastapi = ["fastapi==0.170.7", "fastapi-pagination==0.17.1"];
            python("fastapi", &[fastapi, ["python-multipart==0.0.37", "uvicorn==0.58.0"]].concat())
        })?,
        program("SUREFOOT_PREFECT_PYTHON", None, || {
            // Prefect does not start under a later FastAPI.
            python("prefect", &["prefect==3.8.3", "fastapi==0.139.2"])
        })?,
        program("SUREFOOT_AUDIT_PYTHON", None, || python("audit", &AUDIT_JUDGES))?,
        program("SUREFOOT_JAVA", Some("java"), || Ok(kotlin::Tools::install()?.java))?,
        program("SUREFOOT_SPRING", None, || {
            kotlin::Tools::install()?.libraries("spring", &root().join("cli/tests/programs/spring"))
        })?,
        program("SUREFOOT_OASDIFF", None, || Ok(oasdiff()?.join("bin/oasdiff")))?,
        program("SUREFOOT_OASDIFF_DATA", None, || Ok(oasdiff()?.join("data")))?,
        program("SUREFOOT_ACTIONLINT", None, || Ok(release_tools()?.join("actionlint")))?,
        program("SUREFOOT_SHELLCHECK", None, || Ok(release_tools()?.join("shellcheck")))?,
        program("SUREFOOT_FISH", Some("fish"), || Ok(conda("fish", &["fish=4"])?.join("fish")))?,
        program("SUREFOOT_ZSH", Some("zsh"), || Ok(conda("zsh", &["zsh=5.9"])?.join("zsh")))?,
        program("SUREFOOT_PUBLISHERS_PYTHON", None, || python("publishers", &PUBLISHERS))?,
        program("SUREFOOT_STRIPE_PYTHON", None, || python("stripe", &["stripe==17.2.0"]))?,
    ])
}

/// A server with keys for the audit to judge, and a parser that judges the audit's JUnit XML.
const AUDIT_JUDGES: [&str; 5] = [
    "asgi-idempotency-header==0.2.0",
    "fastapi==0.170.8",
    "junitparser==5.0.3",
    "redis==8.2.1",
    "uvicorn==0.58.0",
];

/// The SDKs against which default names and paging are judged.
const PUBLISHERS: [&str; 10] = [
    "lithic==0.133.0",
    "mistralai==3.14.0",
    "modern-treasury==1.80.0",
    "openai==3.77.0",
    "python-intercom==5.0.1",
    "squareup==46.1.0.20261118",
    "stripe==17.2.0",
    "svix==2.9.1",
    "together==3.7.0",
    "twilio==9.14.1",
];

fn program(
    variable: &'static str,
    on_path: Option<&str>,
    install: impl FnOnce() -> Result<PathBuf>,
) -> Result<(&'static str, PathBuf)> {
    let own = env::var_os(variable).map(PathBuf::from).or_else(|| find(on_path?));
    let path = own.map_or_else(install, Ok);
    Ok((variable, path.with_context(|| format!("{variable} is not set, and installing failed"))?))
}
