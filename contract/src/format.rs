use crate::read::FromJson;
use crate::{from_json, record};

/// The descriptor format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 2;

/// Each format since this one has only added to the one before it.
const OLDEST_FORMAT: u32 = 1;

/// A descriptor that this release cannot use.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    /// The SDK is newer than the runtime.
    #[error(
        "the SDK uses descriptor format {0} and this runtime reads format {FORMAT_VERSION}; \
         upgrade the runtime"
    )]
    Newer(u32),
    /// The SDK is older than any that the runtime still reads.
    #[error(
        "the SDK uses descriptor format {0} and this runtime reads format {FORMAT_VERSION}; \
         generate the SDK again"
    )]
    Older(u32),
    /// The JSON is not a descriptor of the format that it names.
    #[error("the descriptor is malformed ({0}); generate the SDK again")]
    Malformed(#[from] serde_json::Error),
}

/// Refuses a format that this release does not read, saying which side to upgrade.
pub fn check_format(format: u32) -> Result<(), FormatError> {
    match format {
        OLDEST_FORMAT..=FORMAT_VERSION => Ok(()),
        ..OLDEST_FORMAT => Err(FormatError::Older(format)),
        _ => Err(FormatError::Newer(format)),
    }
}

/// The version of any JSON that has one, whatever else it holds.
#[doc(hidden)]
pub struct Versioned {
    pub format: u32,
}

record! {
    Versioned;
    required: format;
    optional:;
    others: Ignored;
}

/// Checks the version first, so that a newer format is not reported as a stray key.
pub(crate) fn parse<T: FromJson>(json: &str) -> Result<T, FormatError> {
    check_format(from_json::<Versioned>(json.as_bytes())?.format)?;
    Ok(from_json(json.as_bytes())?)
}

#[cfg(test)]
mod tests {
    use crate::{Api, Conflict, FormatError, KeyScope, Kind, Operation, Pointer};

    #[test]
    fn a_descriptor_survives_a_round_trip() {
        let operation = Operation::new("POST", "/payments");
        assert_eq!(operation.kind, Kind::Mutation);
        let json = serde_json::to_string(&operation).unwrap();
        assert_eq!(Operation::from_json(&json).unwrap(), operation);
    }

    /// As release 0.1.0 wrote them. They are never edited.
    #[test]
    fn descriptors_of_format_1_still_load() {
        let operation = r#"{
            "format": 1,
            "name": "cards.create",
            "method": "POST",
            "path": "/cards",
            "kind": "mutation",
            "retry": "keyed",
            "idempotency": {
                "header": "Idempotency-Key",
                "retention": "1day",
                "replay_marker": "Idempotent-Replayed"
            },
            "body": {"media_type":"application/json","encoding":"json","required":true},
            "accept": "application/json",
            "security": [{"oauth":["payments:write"]}],
            "sensitive": ["/number","/cvc"]
        }"#;
        let operation = Operation::from_json(operation).unwrap();
        assert_eq!(operation.sensitive, [Pointer::to(["number"]), Pointer::to(["cvc"])]);
        let keys = operation.idempotency.unwrap();
        assert_eq!((keys.conflict, keys.scope, keys.overlap), (None, KeyScope::Principal, None));

        let api = r#"{
            "format": 1,
            "contract": {"idempotency":{"body":"/requestId","conflict":"ordinary"}}
        }"#;
        let keys = Api::from_json(api).unwrap().contract.default_idempotency().unwrap();
        assert_eq!(keys.conflict, Some(Conflict::Ordinary));
    }

    #[test]
    fn another_format_names_the_side_to_upgrade() {
        let newer = Operation::from_json(r#"{"format":3,"novel":true}"#).unwrap_err();
        assert!(matches!(newer, FormatError::Newer(3)));
        assert!(newer.to_string().contains("upgrade the runtime"));
        let older = Operation::from_json(r#"{"format":0}"#).unwrap_err();
        assert!(older.to_string().contains("generate the SDK again"));
    }
}
