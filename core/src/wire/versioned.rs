//! Reads the versioned JSON that applications store: intents, sessions, cursors and handles.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Invalid;
use crate::contract::from_json;

/// `what` names the thing. The version is checked first, so a newer one is not called damaged.
pub(crate) fn read<T: DeserializeOwned>(
    json: &[u8],
    what: &str,
    format: u32,
) -> Result<T, Invalid> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    // The reader's message may quote a name, which may be secret.
    let damaged = |error: serde_json::Error| {
        let (line, column) = (error.line(), error.column());
        let place = if error.is_data() { String::new() } else { format!(" at {line}:{column}") };
        Invalid(format!("the saved {what} is damaged{place}; give it exactly as it was exported"))
    };
    match from_json::<Versioned>(json).map_err(damaged)?.format {
        found if found == format => from_json(json).map_err(damaged),
        found => Err(Invalid(format!(
            "the saved {what} has format {found} and this release reads format {format}; \
             upgrade the SDK"
        ))),
    }
}
