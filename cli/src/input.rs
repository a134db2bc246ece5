//! Arguments whose value is given in place, or as `@FILE`.

use std::io::Read;
use std::path::Path;

use serde_json::value::RawValue;

use crate::failure::{Failure, Result};

/// The bytes of `TEXT`, `@FILE`, or `@-` for standard input.
pub fn bytes(given: &str) -> Result<Vec<u8>> {
    match given.strip_prefix('@') {
        None => Ok(given.into()),
        Some("-") => {
            let mut bytes = Vec::new();
            let read = std::io::stdin().read_to_end(&mut bytes);
            read.map(|_| bytes).map_err(Failure::unreadable(Path::new("standard input")))
        }
        Some(path) => std::fs::read(path).map_err(Failure::unreadable(Path::new(path))),
    }
}

/// The same, checked to be JSON, without a byte-order mark or the space around it.
pub fn json(option: &str, given: &str) -> Result<String> {
    let place = match given.strip_prefix('@') {
        None => format!("`{option}`"),
        Some("-") => "standard input".to_owned(),
        Some(path) => path.to_owned(),
    };
    let text = String::from_utf8(bytes(given)?)
        .map_err(|_| Failure::input(format!("{place} is not UTF-8")).help("save it as UTF-8"))?;
    match serde_json::from_str::<&RawValue>(text.trim_start_matches('\u{feff}')) {
        Ok(json) => Ok(json.get().to_owned()),
        Err(error) => {
            let failure = Failure::input(format!("{place} is not JSON: {error}"));
            Err(failure.help(match given.starts_with('@') {
                true => "correct it there".to_owned(),
                false => {
                    format!("quote it for the shell, as '{{\"a\": 1}}', or give `{option} @FILE`")
                }
            }))
        }
    }
}

/// Splits `NAME=VALUE`, for clap.
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.into(), value.into())).ok_or("write a name, `=` and a value")
}
