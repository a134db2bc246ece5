//! The tokens of a session's recent writes, for a server that accepts only one token.
//!
//! Overlapping writes give tokens that nothing can order, so no single one is sure to cover them
//! all. But most reads are of one resource, and need only the token of the write that changed it.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

const MAX_WRITES: usize = 256;
const MAX_NAMES: usize = 256;

/// Writes are numbered from 1, in the order in which they were acknowledged.
#[derive(Debug, Default)]
pub(crate) struct RecentWrites {
    /// Oldest first.
    writes: VecDeque<Write>,
    /// A token that covers every write up to a number.
    floor: Option<(u64, Arc<str>)>,
}

#[derive(Debug)]
struct Write {
    number: u64,
    /// How many writes had been acknowledged when it began. Its token covers those.
    after: u64,
    /// Its own token, or a fresher one.
    token: Arc<str>,
    /// The hash of its own token, by which it is found again.
    id: u64,
    /// It became the session's token. That of a retried write does not, if another write finished
    /// meanwhile.
    adopted: bool,
    /// Hashes of the paths and ids by which a read may name it.
    names: Vec<u64>,
}

impl RecentWrites {
    pub(crate) fn acknowledged(&self) -> u64 {
        self.writes.back().map_or(0, |write| write.number)
    }

    pub(crate) fn add(&mut self, token: &str, after: u64, adopted: bool) {
        let (number, id, token) =
            (self.acknowledged() + 1, hash(0, token), Arc::<str>::from(token));
        let covers = if after + 1 == number { number } else { after };
        if covers > self.covered() {
            self.floor = Some((covers, token.clone()));
        }
        if self.writes.len() == MAX_WRITES {
            self.writes.pop_front();
        }
        self.writes.push_back(Write { number, after, token, id, adopted, names: Vec::new() });
    }

    /// Notes the path of the write that gave `token`, and the ids of what it changed or returned.
    pub(crate) fn describe(&mut self, token: &str, path: &str, ids: &[String]) {
        let id = hash(0, token);
        let Some(write) = self.writes.iter_mut().rfind(|w| w.id == id && w.names.is_empty()) else {
            return;
        };
        write.names.extend(prefixes(PATH, path));
        let whole = write.names.last().copied().unwrap_or(PATH);
        for id in ids {
            write.names.extend(prefixes(whole, id).last());
            write.names.extend(segments(id).last().map(|last| hash(ID, last)));
        }
        write.names.truncate(MAX_NAMES);
        write.names.shrink_to_fit();
    }

    /// The token that a read of `path` needs, if the session's own may not do.
    pub(crate) fn token_for(&self, path: &str) -> Option<&Arc<str>> {
        if self.covered() == self.acknowledged() {
            return None;
        }
        // In rising order of how well they identify the resource: each id in the path, and then the
        // whole path.
        let mut names: Vec<_> = segments(path).map(|segment| hash(ID, segment)).collect();
        names.extend(prefixes(PATH, path).last());

        let mut best: Option<(&Write, usize)> = None;
        for write in &self.writes {
            let Some(rank) = names.iter().rposition(|name| write.names.contains(name)) else {
                continue;
            };
            best = Some(match best {
                Some((earlier, its_rank)) if write.after >= earlier.number => {
                    (write, rank.max(its_rank))
                }
                Some((earlier, its_rank))
                    if (its_rank, earlier.adopted) > (rank, write.adopted) =>
                {
                    (earlier, its_rank)
                }
                _ => (write, rank),
            });
        }
        let (write, _) = best?;
        Some(match &self.floor {
            Some((covered, token)) if write.number <= *covered => token,
            _ => &write.token,
        })
    }

    /// A read that presented `old` has answered with `fresher`.
    pub(crate) fn refresh(&mut self, old: &str, fresher: &str) {
        let covered = self.covered();
        let uncovered = self.writes.iter_mut().rev().take_while(|write| write.number != covered);
        let tokens = uncovered.map(|write| &mut write.token);
        for token in tokens.chain(self.floor.as_mut().map(|(_, token)| token)) {
            if **token == *old {
                *token = fresher.into();
            }
        }
    }

    fn covered(&self) -> u64 {
        self.floor.as_ref().map_or(0, |(covered, _)| *covered)
    }
}

/// Seeds that keep the two kinds of name apart.
const PATH: u64 = 1;
const ID: u64 = 2;

/// An id also ends at the colon of `/things/1:cancel`, and at the dot of `/things/1.json`.
fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', ':', '.']).filter(|segment| !segment.is_empty())
}

/// The hash of each longer start of `path`, below the path whose hash is `base`.
fn prefixes(base: u64, path: &str) -> impl Iterator<Item = u64> {
    segments(path).scan(base, |prefix, segment| {
        *prefix = hash(*prefix, segment);
        Some(*prefix)
    })
}

fn hash(seed: u64, text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    (seed, text).hash(&mut hasher);
    hasher.finish()
}
