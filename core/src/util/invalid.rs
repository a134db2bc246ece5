/// A refusal of local input. Its text gives the place and the remedy, and quotes no value that
/// could be secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);
