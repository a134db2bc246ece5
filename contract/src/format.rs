use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::from_json;

/// The descriptor format that this release writes and reads.
pub const FORMAT_VERSION: u32 = 1;

/// A descriptor that this release cannot use.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error(
        "the SDK uses descriptor format {0} and this runtime reads format {FORMAT_VERSION}; \
         upgrade the runtime"
    )]
    Newer(u32),
    #[error(
        "the SDK uses descriptor format {0} and this runtime reads format {FORMAT_VERSION}; \
         generate the SDK again"
    )]
    Older(u32),
    #[error("the descriptor is malformed ({0}); generate the SDK again")]
    Malformed(#[from] serde_json::Error),
}

/// Checks the version first, so that a newer format is not reported as a stray key.
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Result<T, FormatError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    match from_json::<Versioned>(json.as_bytes())?.format {
        FORMAT_VERSION => Ok(from_json(json.as_bytes())?),
        found if found > FORMAT_VERSION => Err(FormatError::Newer(found)),
        found => Err(FormatError::Older(found)),
    }
}

#[cfg(test)]
mod tests {
    use crate::{FormatError, Kind, Operation};

    #[test]
    fn a_descriptor_survives_a_round_trip() {
        let operation = Operation::new("POST", "/payments");
        assert_eq!(operation.kind, Kind::Mutation);
        let json = serde_json::to_string(&operation).unwrap();
        assert_eq!(Operation::from_json(&json).unwrap(), operation);
    }

    #[test]
    fn another_format_names_the_side_to_upgrade() {
        let newer = Operation::from_json(r#"{"format":2,"novel":true}"#).unwrap_err();
        assert!(matches!(newer, FormatError::Newer(2)));
        assert!(newer.to_string().contains("upgrade the runtime"));
        let older = Operation::from_json(r#"{"format":0}"#).unwrap_err();
        assert!(older.to_string().contains("generate the SDK again"));
    }
}
