//! The source that a kit holds, and the source that it was built from.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::files;
use crate::shell::root;

/// What `surefoot package` copies into an SDK. The Kotlin build adds its glue.
const HELD: &str = "Cargo.toml LICENSE-APACHE LICENSE-MIT docs/surefoot.schema.json \
    contract/Cargo.toml contract/src core/Cargo.toml core/src core/rules/Cargo.toml core/rules/src \
    bindings/rust/Cargo.toml bindings/rust/src bindings/python/python/surefoot \
    bindings/kotlin/src/main/kotlin";

/// The rest of what the kit's parts must agree on.
const COMPILED: &str = "Cargo.lock bindings/bridge/src bindings/python/src bindings/swift/Sources \
    bindings/wasm/rust bindings/wasm/src ffi/src cli/src generator/src";

/// Copies the source that a kit holds, to the paths that it has in the checkout.
pub fn copy(to: &Path) -> Result<()> {
    paths(HELD)?.iter().try_for_each(|path| files::put(&to.join(path), text(path)?))
}

/// The same for any two checkouts of one commit, on any system.
pub fn digest() -> Result<String> {
    let mut sums = String::new();
    for path in paths(&format!("{HELD} {COMPILED}"))? {
        sums += &format!("{}  {path}\n", files::sha256(text(&path)?.as_bytes()));
    }
    Ok(files::sha256(sums.as_bytes()))
}

fn paths(places: &str) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for place in places.split_whitespace() {
        if !root().join(place).is_dir() {
            paths.push(place.to_owned());
            continue;
        }
        let within = files::within(&root().join(place))?.into_iter();
        paths.extend(within.filter(|path| is_source(path)).map(|path| format!("{place}/{path}")));
    }
    Ok(paths)
}

/// An editor, Python and `maturin develop` all leave files among the source.
fn is_source(path: &str) -> bool {
    let is_hidden = path.split('/').any(|name| name.starts_with('.'));
    !is_hidden && !["~", ".pyc", ".so", ".pyd"].iter().any(|end| path.ends_with(end))
}

/// Git may have changed the line ends.
fn text(path: &str) -> Result<String> {
    let text = fs::read_to_string(root().join(path));
    Ok(text.with_context(|| format!("cannot read {path}"))?.replace("\r\n", "\n"))
}
