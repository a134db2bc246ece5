//! Tells whether a page is one that came before, though items come and go and their fields change.

use std::ops::Range;

use crate::util::digest;
use crate::wire::json::Node;

/// Without case or underscores, in order of preference. A name or a reference to something else is
/// not among them, since different items often share one.
const IDS: [&str; 8] = ["id", "uuid", "guid", "uid", "sid", "gid", "arn", "sha"];
/// A page is known by this many of its first items, which keeps a cursor short.
const SAMPLE: usize = 8;

/// The items of one reply.
#[derive(Clone, Copy)]
pub(super) struct PageItems<'a> {
    pub body: &'a [u8],
    pub items: &'a [Range<usize>],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PageMatch {
    /// It is the same page, perhaps with new items in front.
    Same,
    /// It has that page's first item or most of them, which shared ids would explain too.
    Alike,
    Other,
}

impl PageItems<'_> {
    /// The ids of the first items, if each has its own.
    pub fn ids(self) -> Option<Vec<String>> {
        self.sample(true)
    }

    /// Hashes that identify the page: of its items' ids, or else of the items themselves. `None` if
    /// some are equal.
    pub fn fingerprint(self) -> Option<String> {
        let keys = self.ids().or_else(|| self.sample(false))?;
        Some(format!("{} {}", self.whole(), keys.join(" ")))
    }

    pub fn compare(self, fingerprint: &str) -> PageMatch {
        let (whole, known) = fingerprint.split_once(' ').unwrap_or((fingerprint, ""));
        let known: Vec<_> = known.split(' ').collect();
        let keys: Vec<_> = self.keys(self.ids().is_some()).flatten().collect();
        let start = keys.iter().position(|key| key == known[0]);
        let run = keys[start.unwrap_or(keys.len())..].iter().zip(&known);
        let found = known.iter().filter(|one| keys.iter().any(|key| key == *one)).count();
        if whole == self.whole() || (run.len() > 1 && run.clone().all(|(key, one)| key == one)) {
            PageMatch::Same
        } else if start.is_some() || found * 2 > known.len() {
            PageMatch::Alike
        } else {
            PageMatch::Other
        }
    }

    fn whole(self) -> String {
        let ends = self.items.first().zip(self.items.last());
        short(ends.map_or(&[], |(first, last)| &self.body[first.start..last.end]))
    }

    fn keys(self, by_id: bool) -> impl Iterator<Item = Option<String>> {
        let items = self.items.iter().map(move |item| &self.body[item.clone()]);
        items.map(move |item| if by_id { id(item) } else { Some(item) }.map(short))
    }

    fn sample(self, by_id: bool) -> Option<Vec<String>> {
        let keys: Vec<_> = self.keys(by_id).take(SAMPLE).collect::<Option<_>>()?;
        let are_distinct = (0..keys.len()).all(|at| !keys[..at].contains(&keys[at]));
        (are_distinct && !keys.is_empty()).then_some(keys)
    }
}

/// The JSON of an item's id.
pub(super) fn id(item: &[u8]) -> Option<&[u8]> {
    let Node::Object(members) = Node::parse(item)? else { return None };
    IDS.iter().find_map(|id| {
        let named =
            members.iter().filter(|(name, _)| name.trim_matches('_').eq_ignore_ascii_case(id));
        named.map(|member| member.1.get()).find(|value| *value != "null").map(str::as_bytes)
    })
}

fn short(json: &[u8]) -> String {
    digest::of(&[&String::from_utf8_lossy(json)])[..12].to_owned()
}
