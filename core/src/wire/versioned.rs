//! Reads the versioned JSON that applications store: intents, sessions, cursors and handles.

use crate::Invalid;
use crate::contract::read::FromJson;
use crate::contract::{Versioned, from_json};

/// `what` names the thing. The version is checked first, so a newer one is not called damaged.
pub(crate) fn read<T: FromJson>(json: &[u8], what: &str, format: u32) -> Result<T, Invalid> {
    check_format(json, what, format)?;
    from_json(json).map_err(|error| damaged(what, error))
}

fn check_format(json: &[u8], what: &str, format: u32) -> Result<(), Invalid> {
    match from_json::<Versioned>(json).map_err(|error| damaged(what, error))?.format {
        found if found == format => Ok(()),
        found => Err(Invalid(format!(
            "the saved {what} has format {found} and this release reads format {format}; \
             upgrade the SDK"
        ))),
    }
}

/// The reader's message may quote a name, which may be secret.
fn damaged(what: &str, error: serde_json::Error) -> Invalid {
    let (line, column) = (error.line(), error.column());
    let place = if error.is_data() { String::new() } else { format!(" at {line}:{column}") };
    Invalid(format!("the saved {what} is damaged{place}; give it exactly as it was exported"))
}
