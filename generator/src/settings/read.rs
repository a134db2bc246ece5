//! Reads `x-surefoot` from a node, and places each fault at its key.

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use crate::document::{Document, Node};
use crate::suggest::did_you_mean;

pub(crate) const KEY: &str = "x-surefoot";

const SEE_THE_MANUAL: &str = "docs/x-surefoot.md gives the form of each setting";

/// The settings on `owner`. After a fault, which is reported, the defaults.
pub(crate) fn read<'d, T: DeserializeOwned + Default>(
    document: &Document<'d>,
    owner: &'d Node,
) -> T {
    for (key, node) in owner.members().filter(|(key, _)| is_misspelt(key)) {
        document.report.error(
            node,
            format!("`{key}` is not read"),
            format!("did you mean `{KEY}`?"),
        );
    }
    let Some(settings) = document.member(owner, KEY).filter(|node| !node.is_null()) else {
        return T::default();
    };
    if !settings.is_map() {
        document.report.error(
            settings,
            format!("`{KEY}` must hold keys and values"),
            SEE_THE_MANUAL,
        );
        return T::default();
    }
    serde_path_to_error::deserialize(settings.to_serde()).unwrap_or_else(|error| {
        let steps = error.path().iter().map(|segment| match segment {
            Segment::Seq { index } => index.to_string(),
            Segment::Map { key } | Segment::Enum { variant: key } => key.clone(),
            Segment::Unknown => String::new(),
        });
        let node = steps.fold(settings, |node, step| node.child(&step).unwrap_or(node));
        explain(document, node, &error.inner().to_string());
        T::default()
    })
}

/// Reports `x-surefoot` where it would have no effect.
pub(crate) fn refuse(document: &Document<'_>, owner: &Node) {
    if let Some(node) = owner.get(KEY) {
        let remedy = "move it to the root, an operation, a parameter, an encoding or a schema";
        document.report.error(node, format!("`{KEY}` has no meaning here"), remedy);
    }
}

/// The node of a setting, or the nearest one to it that exists.
pub(crate) fn place<'d>(owner: &'d Node, steps: &[&str]) -> &'d Node {
    [KEY].iter().chain(steps).fold(owner, |node, step| node.child(step).unwrap_or(node))
}

fn is_misspelt(key: &str) -> bool {
    key != KEY
        && (8..=12).contains(&key.len())
        && strsim::damerau_levenshtein(&key.to_lowercase(), KEY) <= 2
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion.
fn explain(document: &Document<'_>, node: &Node, error: &str) {
    let unknown = |prefix| error.strip_prefix(prefix)?.rsplit_once("`, expected ");
    let (what, (word, expected)) = match (unknown("unknown field `"), unknown("unknown variant `"))
    {
        (Some(found), _) => ("key", found),
        (_, Some(found)) => ("value", found),
        _ => {
            let quotable = node.as_text().is_some() && error.ends_with("expected a string");
            let remedy = if quotable { "put the value in quotes" } else { SEE_THE_MANUAL };
            let error = error.replace("struct ", "the keys of ").replace("a sequence", "a list");
            return document.report.error(node, format!("in `{KEY}`: {error}"), remedy);
        }
    };
    let known: Vec<_> = expected.split('`').skip(1).step_by(2).collect();
    let remedy =
        did_you_mean(word, known.iter().copied(), &format!("use one of `{}`", known.join("`, `")));
    let message = format!("`{KEY}` has no {what} `{word}` here");
    document.report.error(node.get(word).unwrap_or(node), message, remedy);
}
