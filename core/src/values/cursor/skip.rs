//! The items that a cursor leaves out of its page, so that it can lead past one that is bad.

use bytes::Bytes;
use serde::Serialize;

use crate::contract::record;
use crate::util::digest;

#[derive(Clone, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Skip {
    /// How many items are left out from the page's start.
    first: usize,
    /// The indexes of those that are left out after them, in order.
    also: Vec<usize>,
    /// Of all that are left out, since the page may have changed when it is fetched again.
    digest: String,
}

record! {
    Skip;
    required: first, also, digest;
    optional:;
    others: Ignored;
}

impl Skip {
    pub fn is_empty(&self) -> bool {
        self.first == 0 && self.also.is_empty()
    }

    /// The indexes of the items that remain, of a page of this length.
    pub fn kept(&self, length: usize) -> impl Iterator<Item = usize> {
        (self.first..length).filter(|at| !self.also.contains(at))
    }

    /// Whether these items begin with, or hold in the same places, those that were left out.
    pub fn matches(&self, items: &[Bytes]) -> bool {
        self.digest_in(items).is_some_and(|digest| digest == self.digest)
    }

    pub fn with_first(&self, count: usize, items: &[Bytes]) -> Self {
        let also = self.also.iter().copied().filter(|at| *at >= count).collect();
        Self::of(count, also, items)
    }

    pub fn with(&self, index: usize, items: &[Bytes]) -> Self {
        let mut also = self.also.clone();
        if let Err(place) = also.binary_search(&index) {
            also.insert(place, index);
        }
        Self::of(self.first, also, items)
    }

    fn of(first: usize, also: Vec<usize>, items: &[Bytes]) -> Self {
        let skip = Self { first, also, digest: String::new() };
        Self { digest: skip.digest_in(items).unwrap_or_default(), ..skip }
    }

    fn digest_in(&self, items: &[Bytes]) -> Option<String> {
        let left_out = (0..self.first).chain(self.also.iter().copied());
        let texts = left_out.map(|at| str::from_utf8(items.get(at)?).ok());
        Some(digest::of(&texts.collect::<Option<Vec<_>>>()?))
    }
}
