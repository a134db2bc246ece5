//! `cargo xtask dist` and `cargo xtask pack`: the kit, which is everything that ships, in `dist/`.

mod manifest;
mod merge;
mod source;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use self::manifest::Manifest;
use crate::platform::Platform;
use crate::shell::{Run, command, root};
use crate::steps::Steps;
use crate::{files, languages, notices};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const JAR: &str = concat!("surefoot-", env!("CARGO_PKG_VERSION"), ".jar");

#[derive(Args)]
pub struct Options {
    /// What to build [default: everything]. Rust's artifact is the `surefoot` command
    #[arg(value_parser = languages::or([]))]
    pub targets: Vec<String>,
    /// A platform to build for, such as linux-aarch64-musl, or `all`; repeat it for several
    /// [default: all of them for everything, and this machine's for named targets]
    #[arg(long = "platform", value_name = "NAME")]
    platforms: Vec<String>,
}

#[derive(Args)]
pub struct PackOptions {
    /// The `dist` folders of other machines, built from the same source
    kits: Vec<PathBuf>,
}

/// The kit that is being built.
pub struct Kit {
    pub folder: PathBuf,
    pub platforms: Vec<Platform>,
    /// It is only for use on this machine, and so needs no second wheel for free-threaded Python.
    pub is_local: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let is_local = options.platforms.is_empty() && !options.targets.is_empty();
    let platforms = match &options.platforms[..] {
        _ if is_local => vec![Platform::host()?],
        [] => Platform::buildable()?,
        names => Platform::named(names)?,
    };
    let (kit, mut steps) = (Kit::open(platforms, is_local)?, Steps::default());
    for language in languages::chosen(&options.targets) {
        steps.run(language.names()[0], || language.dist(&kit));
    }
    kit.seal()?;
    list(&kit.folder)?;
    steps.finish()
}

/// Builds these languages' parts for this machine, and returns the kit's folder.
pub fn for_host(targets: &[&str]) -> Result<PathBuf> {
    Kit::open(vec![Platform::host()?], true)?.build(targets)
}

/// The same for any platform that this machine can build.
pub fn for_platform(targets: &[&str], platform: Platform) -> Result<PathBuf> {
    Kit::open(vec![platform], false)?.build(targets)
}

/// Merges other kits into this one, and makes the archive that is published.
pub fn pack(options: &PackOptions) -> Result<()> {
    let folder = folder();
    let made = Manifest::read(&folder);
    let made = made.map_err(|error| error.context("run `cargo xtask dist` first"))?;
    for other in &options.kits {
        merge::merge(other, &folder, &made.source)?;
    }
    let manifest = Manifest::write(&folder, &made.source)?;
    ensure!(cfg!(target_os = "linux"), "the archive is made on Linux, with GNU tar");

    let (name, listing) = (format!("surefoot-kit-{VERSION}"), tempfile::NamedTempFile::new()?);
    let paths = manifest.files.keys().map(String::as_str).chain(manifest::OWN);
    fs::write(&listing, Vec::from_iter(paths).join("\n"))?;
    // The archive says nothing of who made it, or when.
    command("tar")
        .current_dir(&folder)
        .args(["--create", "--use-compress-program=gzip -n", &format!("--file={name}.tar.gz")])
        .args(["--owner=0", "--group=0", "--numeric-owner", "--mtime=@315532800"])
        .args(["--mode=u+rw,go=rX", &format!("--transform=s,^,{name}/,"), "--files-from"])
        .arg(listing.path())
        .run()?;
    list(&folder)
}

fn folder() -> PathBuf {
    root().join("dist")
}

impl Kit {
    /// What earlier runs built stays, unless the source has changed since: the parts of a kit work
    /// only with each other.
    fn open(platforms: Vec<Platform>, is_local: bool) -> Result<Self> {
        let (folder, source) = (folder(), source::digest()?);
        if !Manifest::read(&folder).is_ok_and(|earlier| earlier.source == source) {
            if folder.exists() {
                eprintln!("emptying dist/, which was built from other source");
            }
            files::empty(&folder)?;
            Manifest::write(&folder, &source)?;
        }
        notices::copy_own(&folder)?;
        source::copy(&folder.join("source"))?;
        Ok(Self { folder, platforms, is_local })
    }

    fn build(self, targets: &[&str]) -> Result<PathBuf> {
        let is_wanted = |names: &[&str]| names.iter().any(|name| targets.contains(name));
        let mut chosen = languages::ALL.into_iter().filter(|it| is_wanted(it.names()));
        let built = chosen.try_for_each(|language| language.dist(&self));
        self.seal().and(built).map(|()| self.folder)
    }

    fn seal(&self) -> Result<()> {
        Manifest::write(&self.folder, &Manifest::read(&self.folder)?.source).map(drop)
    }
}

/// Where a kit has a platform's command.
pub fn command_in(kit: &Path, platform: Platform) -> PathBuf {
    kit.join("cli").join(platform.name()).join(platform.program("surefoot"))
}

fn list(kit: &Path) -> Result<()> {
    let manifest = Manifest::read(kit)?;
    for path in files::within(kit)? {
        let is_command = path.starts_with("cli/") && !path.contains("LICENSE");
        if is_command || (path.starts_with("surefoot") && !path.contains('/')) {
            println!("{:>7.2} MB  dist/{path}", fs::metadata(kit.join(&path))?.len() as f64 / 1e6);
        }
    }
    println!("{} files, for: {}", manifest.files.len(), manifest.platforms.join(", "));
    Ok(())
}
