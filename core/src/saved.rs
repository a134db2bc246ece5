//! Reads the versioned JSON that applications store: intents, sessions, cursors and handles.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Invalid;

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
    // serde's own message may quote a value, which may be secret.
    let damaged = |error: serde_json::Error| {
        let (line, column) = (error.line(), error.column());
        Invalid(format!(
            "the saved {what} is damaged at {line}:{column}; give it exactly as it was exported"
        ))
    };
    match serde_json::from_slice::<Versioned>(json).map_err(damaged)?.format {
        found if found == format => serde_json::from_slice(json).map_err(damaged),
        found => Err(Invalid(format!(
            "the saved {what} has format {found} and this release reads format {format}; \
             upgrade the SDK"
        ))),
    }
}
