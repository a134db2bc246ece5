/// A refusal of local input. Its text gives the place and the remedy, and quotes no value that
/// could be secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

/// Names for a message, as in "`a`, `b`", or "none".
pub(crate) fn listed(names: &mut dyn Iterator<Item = &String>) -> String {
    let mut text = String::new();
    for name in names {
        text.extend([if text.is_empty() { "`" } else { ", `" }, name, "`"]);
    }
    if text.is_empty() { "none".into() } else { text }
}
