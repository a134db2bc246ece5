//! Reads a path as resources, parameters and an action.

use super::words::{among, is_also_noun, is_plural, is_verb, version};
use crate::model::Name;

/// A literal segment of a path, and the parameters that follow it.
pub(super) struct Segment {
    pub name: Name,
    pub parameters: Vec<Name>,
}

/// A path without its API prefix and version.
pub(super) struct Path {
    pub segments: Vec<Segment>,
    pub version: Option<(u64, Name)>,
    /// Parameters before any segment.
    pub leading: Vec<Name>,
    /// Google's `:cancel`.
    pub custom_verb: Option<Name>,
}

impl Path {
    pub fn parse(template: &str) -> Self {
        let template = template.split(['?', '#']).next().unwrap_or_default();
        let (template, custom_verb) = match template.rsplit_once(':') {
            Some((rest, verb)) if !rest.ends_with('/') && !verb.contains(['/', '}']) => {
                (rest, Some(Name::new(verb)))
            }
            _ => (template, None),
        };
        let mut path =
            Self { segments: Vec::new(), version: None, leading: Vec::new(), custom_verb };
        let pieces: Vec<_> = template.split('/').filter(|piece| !piece.is_empty()).collect();
        for (at, piece) in pieces.iter().enumerate() {
            let piece = piece.strip_suffix(".json").unwrap_or(piece);
            let more = at + 1 < pieces.len();
            let before_version = pieces.get(at + 1).is_some_and(|next| version(next).is_some());
            let dated = piece.starts_with(|c: char| c.is_ascii_digit())
                && !piece.contains(char::is_alphabetic);
            let braced = piece.split_once('{').map(|(_, inside)| inside);
            if let Some(inside) = braced.or(piece.strip_prefix(':')) {
                let name = Name::new(inside.split(['}', '=']).next().unwrap_or(inside));
                path.segments
                    .last_mut()
                    .map_or(&mut path.leading, |last| &mut last.parameters)
                    .push(name);
            } else if let Some(major) = version(piece).filter(|_| path.version.is_none()) {
                path.version = Some((major, Name::new(piece)));
            } else if !(more
                && (dated || is_prefix(piece))
                && (path.segments.is_empty() || before_version))
            {
                let name = Name::new(piece);
                path.segments.extend(
                    (!name.is_empty())
                        .then(|| Segment { name: name.led_by("n"), parameters: Vec::new() }),
                );
            }
        }
        path
    }

    /// The parameters after the last segment.
    pub fn trailing(&self) -> &[Name] {
        self.segments.last().map_or(&self.leading, |last| &last.parameters)
    }

    /// The resources, and the words of an action or attribute after them.
    pub fn split(&self) -> (Vec<Name>, Name) {
        let mut segments: Vec<_> = self.segments.iter().collect();
        let mut tail = self.custom_verb.clone().unwrap_or_default();
        if let Some(last) = segments.last().filter(|_| tail.is_empty())
            && (last.is_action() || (!last.is_plural() && segments.len() > 1))
        {
            tail = last.name.clone();
            segments.pop();
        }
        // A namespace only scopes the resources beneath it.
        let scopes = |at: usize| {
            at + 1 < segments.len()
                && segments[at].name.snake() == "namespaces"
                && !segments[at].parameters.is_empty()
        };
        let resource =
            (0..segments.len()).filter(|&at| !scopes(at)).map(|at| segments[at].name.clone());
        (resource.collect(), tail)
    }
}

impl Segment {
    fn is_plural(&self) -> bool {
        self.name.words().last().is_some_and(|word| is_plural(word))
    }

    /// `add_lines` is an action, and `test_clocks` are things.
    fn is_action(&self) -> bool {
        self.name
            .words()
            .first()
            .is_some_and(|first| is_verb(first) && !(self.is_plural() && is_also_noun(first)))
    }
}

pub(super) fn is_prefix(word: &str) -> bool {
    among("api apis rest", word) || version(word).is_some()
}
