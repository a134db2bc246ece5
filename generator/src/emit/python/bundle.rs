//! A copy of the runtime inside the SDK's own package.

use super::Context;
use crate::emit::{Bundle, Language, Sdk, disk};
use crate::kit::{Kit, Wheel};
use crate::output::{Binary, File, GenerateError, NOTICE, Owner};

/// The subpackage that holds it.
pub const FOLDER: &str = "_runtime";

/// What `generate` takes from the wheel for the machine that it runs on.
const LOCAL: [&str; 4] = ["_native*.so", "_native*.pyd", "LICENSE-THIRD-PARTY", TAG];
const TAG: &str = "wheel-tag.txt";

/// Whether a file of that subpackage is for one machine only.
pub fn is_local(name: &str) -> bool {
    LOCAL.iter().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == *pattern,
    })
}

/// The start of `pyproject.toml`. flit, which builds other SDKs, cannot tag a wheel for a platform.
pub fn build_system(module: &str) -> String {
    format!(
        "requires = [\"hatchling>=1.27,<2\"]\nbuild-backend = \"hatchling.build\"\n\n\
         [tool.hatch.build.targets.wheel]\npackages = [\"src/{module}\"]\n\
         artifacts = [\"_native*\", \"LICENSE*\"]\nhooks.custom = {{}}"
    )
}

pub fn add(sdk: &mut Sdk, context: &Context<'_>, bundle: &Bundle<'_>) -> Result<(), GenerateError> {
    let mut add = |name: &str, text| {
        sdk.files.push(context.file(&format!("{FOLDER}/{name}"), text, Owner::Generator));
    };
    let sources = bundle.sources("bindings/python/python/surefoot", Language::Python)?;
    for name in ["LICENSE-APACHE", "LICENSE-MIT"] {
        add(name, disk::text(&bundle.source.join(name))?);
    }
    for name in disk::files_within(&sources)? {
        if name.ends_with(".py") || name.ends_with(".pyi") {
            add(&name, disk::text(&sources.join(&name))?);
        }
    }
    add(".gitignore", format!("# {NOTICE}\n{}\n", LOCAL.join("\n")));

    let folder = format!("src/{}/{FOLDER}", context.package);
    let hook = include_str!("hatch_build.txt").replace("TAG_FILE", &format!("{folder}/{TAG}"));
    sdk.files.push(File::generated("hatch_build.py", format!("# {NOTICE}\n\n{hook}")));

    if !bundle.is_published
        && let Some(mut wheel) = own_wheel(bundle)?
    {
        let notices = wheel.licences.iter().filter(|path| path.ends_with("/LICENSE-THIRD-PARTY"));
        for path in notices.chain([&wheel.module]) {
            let bytes =
                wheel.zip.read(path).map_err(GenerateError::io("bundle", &bundle.source))?;
            let name = path.rsplit('/').next().unwrap_or_default();
            sdk.local.push(Binary { path: format!("{folder}/{name}"), bytes });
        }
        sdk.local.push(Binary { path: format!("{folder}/{TAG}"), bytes: wheel.tag.into_bytes() });
    }
    Ok(())
}

/// The runtime's wheel for this machine. An SDK can be generated and packaged without one.
fn own_wheel(bundle: &Bundle<'_>) -> Result<Option<Wheel>, GenerateError> {
    let built = Kit::find(&bundle.source).map(|folder| Kit::open(&folder)).transpose()?;
    let Some(kit) = bundle.kit.or(built.as_ref()) else { return Ok(None) };
    kit.wheel_names().find(|name| Wheel::suits_host(name)).map(|name| kit.wheel(name)).transpose()
}
