//! The platforms that a kit can hold, and what each tool calls them.

use std::env::consts::{ARCH, OS};

use anyhow::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Glibc,
    Musl,
    Windows,
    Macos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform {
    pub system: System,
    /// `x86_64` or `aarch64`.
    pub arch: &'static str,
}

pub const ALL: [Platform; 7] = [
    Platform { system: System::Glibc, arch: "x86_64" },
    Platform { system: System::Glibc, arch: "aarch64" },
    Platform { system: System::Musl, arch: "x86_64" },
    Platform { system: System::Musl, arch: "aarch64" },
    Platform { system: System::Windows, arch: "x86_64" },
    Platform { system: System::Macos, arch: "aarch64" },
    Platform { system: System::Macos, arch: "x86_64" },
];

/// The oldest glibc and macOS that the kit runs on. The wheels' tags repeat them.
pub const GLIBC: &str = "2.17";
pub const MACOS: &str = "11.0";

/// Linux builds everything with zig, its own platform too. Any other machine builds only its own.
pub const CROSS_BUILDS: bool = cfg!(target_os = "linux");

impl Platform {
    pub fn host() -> Result<Self> {
        let system = match OS {
            "linux" if cfg!(target_env = "musl") => Some(System::Musl),
            "linux" => Some(System::Glibc),
            "windows" => Some(System::Windows),
            "macos" => Some(System::Macos),
            _ => None,
        };
        let host = ALL.into_iter().find(|it| Some(it.system) == system && it.arch == ARCH);
        host.with_context(|| format!("no kit is made for {OS} on {ARCH}; install from source"))
    }

    /// Those that this machine can build.
    pub fn buildable() -> Result<Vec<Self>> {
        Ok(match CROSS_BUILDS {
            true => ALL.into_iter().filter(|it| it.system != System::Macos).collect(),
            false => vec![Self::host()?],
        })
    }

    /// The platforms with these names, where `all` means every one that this machine can build.
    pub fn named(names: &[String]) -> Result<Vec<Self>> {
        let buildable = Self::buildable()?;
        let known: Vec<_> = buildable.iter().map(|it| it.name()).collect();
        for name in names {
            anyhow::ensure!(
                name == "all" || known.contains(name),
                "this machine cannot build `{name}`; choose from all, {}",
                known.join(", ")
            );
        }
        let is_named = |it: &Self| names.iter().any(|name| name == "all" || *name == it.name());
        Ok(buildable.into_iter().filter(is_named).collect())
    }

    /// Its name in a kit, and on the command line.
    pub fn name(self) -> String {
        let Self { system, arch } = self;
        match system {
            System::Glibc => format!("linux-{arch}-gnu"),
            System::Musl => format!("linux-{arch}-musl"),
            System::Windows => format!("windows-{arch}"),
            System::Macos => format!("macos-{arch}"),
        }
    }

    /// Rust's name for it.
    pub fn target(self) -> String {
        let rest = match self.system {
            System::Glibc => "unknown-linux-gnu",
            System::Musl => "unknown-linux-musl",
            System::Windows if CROSS_BUILDS => "pc-windows-gnu",
            System::Windows => "pc-windows-msvc",
            System::Macos => "apple-darwin",
        };
        format!("{}-{rest}", self.arch)
    }

    /// A wheel's platform tags, with dots between them.
    pub fn wheel_tag(self) -> String {
        let Self { system, arch } = self;
        match system {
            System::Glibc => format!("manylinux2014_{arch}.manylinux_2_17_{arch}"),
            System::Musl => format!("musllinux_1_2_{arch}"),
            System::Windows => "win_amd64".into(),
            System::Macos => format!("macosx_11_0_{}", arch.replace("aarch64", "arm64")),
        }
    }

    /// Its folder in the jar. That is JNA's name for it, but JNA does not tell musl apart.
    pub fn jar_folder(self) -> String {
        let arch = self.arch.replace('_', "-");
        match self.system {
            System::Glibc => format!("linux-{arch}"),
            System::Musl => format!("linux-{arch}-musl"),
            System::Windows => format!("win32-{arch}"),
            System::Macos => format!("darwin-{arch}"),
        }
    }

    /// The file name of a program.
    pub fn program(self, name: &str) -> String {
        if self.system == System::Windows { format!("{name}.exe") } else { name.into() }
    }

    /// The file name of a shared library.
    pub fn library(self, name: &str) -> String {
        match self.system {
            System::Glibc | System::Musl => format!("lib{name}.so"),
            System::Windows => format!("{name}.dll"),
            System::Macos => format!("lib{name}.dylib"),
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn platforms_are_chosen_by_name_and_a_mac_is_not_built_here() {
        let named = |names: &[&str]| {
            let names: Vec<_> = names.iter().map(|name| name.to_string()).collect();
            Platform::named(&names).map(|found| Vec::from_iter(found.iter().map(|it| it.name())))
        };
        assert_eq!(named(&["all"]).unwrap().len(), 5);
        assert_eq!(named(&["windows-x86_64", "windows-x86_64"]).unwrap(), ["windows-x86_64"]);
        let error = named(&["macos-aarch64"]).unwrap_err().to_string();
        assert!(error.contains("`macos-aarch64`") && error.contains("linux-aarch64-musl"));
    }
}
