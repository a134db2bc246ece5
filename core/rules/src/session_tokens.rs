//! The state tokens that a session holds.
//!
//! Tokens are opaque, so two can be ordered only by cause: a reply is at least as fresh as what
//! its call presented. Keeping the last to arrive would let a slow read, or a replayed write,
//! move the view backwards.

use std::sync::Arc;

use surefoot_contract::StateTokens;

use crate::recent_writes::RecentWrites;

const MAX_TOKENS: usize = 64;

/// The state tokens that a session holds, and enough history to tell which is fresher.
#[derive(Debug)]
pub struct SessionTokens {
    mode: StateTokens,
    /// Oldest first.
    tokens: Vec<Arc<str>>,
    session: u64,
    writes_adopted: u64,
    /// Empty where the server accepts a list.
    recent: RecentWrites,
}

/// A point in a session's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// Differs between sessions, and changes on every reset.
    session: u64,
    writes_adopted: u64,
    writes_acknowledged: u64,
}

impl Mark {
    /// The mark for a batch's round that may only replay the results of the round sent at `last`.
    /// Its token then covers that round, but no other write that has been acknowledged since.
    #[must_use]
    pub fn replaying(self, last: Self) -> Self {
        match self.writes_acknowledged > last.writes_acknowledged + 1 {
            true => Self { writes_acknowledged: last.writes_acknowledged, ..self },
            false => self,
        }
    }
}

/// What every attempt of one call presents.
#[derive(Clone, Debug)]
pub struct Presented {
    /// Oldest first.
    pub tokens: Vec<Arc<str>>,
    /// Where the session stood when they were chosen.
    pub mark: Mark,
}

/// The kind of reply that a token came with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenSource {
    /// A query's success.
    Read,
    /// A query's 404.
    Absence,
    /// A later page, or the stored reply to an earlier call. Its token may be of any age.
    Stale,
    /// A write that this call's last attempt executed.
    Write,
    /// A write that one of this call's earlier attempts may have executed.
    Retried,
    /// A write under a caller's key, which an earlier run may have executed unmarked.
    MaybeRepeated {
        /// One of this call's earlier attempts may have executed it too.
        retried: bool,
    },
    /// A write that `resume` resolved, with the point at which it began if that was in this session.
    Resumed(Option<Mark>),
}

impl SessionTokens {
    /// `session` must be unique within the process.
    pub fn new(mode: StateTokens, session: u64) -> Self {
        Self {
            mode,
            tokens: Vec::new(),
            session,
            writes_adopted: 0,
            recent: RecentWrites::default(),
        }
    }

    /// The tokens that are held now, oldest first.
    pub fn tokens(&self) -> &[Arc<str>] {
        &self.tokens
    }

    /// What a new call presents. A `given` token stands in for the held one, or joins the list.
    pub fn present(&self, given: Option<&str>) -> Presented {
        let mut tokens = self.tokens.clone();
        if let Some(given) = given {
            push(&mut tokens, given, self.mode);
        }
        let mark = Mark {
            session: self.session,
            writes_adopted: self.writes_adopted,
            writes_acknowledged: self.recent.acknowledged(),
        };
        Presented { tokens, mark }
    }

    /// What a new read presents. After overlapping writes, that is the token of the one that its
    /// path names.
    pub fn present_to_read(&self, path: &str, given: Option<&str>) -> Presented {
        self.present(given.or_else(|| self.recent.token_for(path).map(|token| &**token)))
    }

    /// Notes the path of the write that gave `token`, and the ids of what it changed or returned.
    pub fn describe_write(&mut self, token: &str, path: &str, ids: &[String]) {
        self.recent.describe(token, path, ids);
    }

    /// Adds a token from another session, which may cover writes.
    pub fn import(&mut self, token: &str) {
        push(&mut self.tokens, token, self.mode);
        self.writes_adopted += 1;
    }

    /// Takes a reply's token, unless that could move the session backwards.
    pub fn observe(&mut self, token: &str, presented: &Presented, source: TokenSource) {
        if presented.mark.session != self.session {
            return;
        }
        match self.mode {
            StateTokens::One => self.observe_one(token, presented, source),
            StateTokens::List => {
                if matches!(source, TokenSource::Read | TokenSource::Write | TokenSource::Retried) {
                    remove_all(&mut self.tokens, &presented.tokens);
                }
                push(&mut self.tokens, token, self.mode);
            }
        }
    }

    fn observe_one(&mut self, token: &str, presented: &Presented, source: TokenSource) {
        let (began, is_latest_write) = match source {
            TokenSource::Read | TokenSource::Absence => {
                if presented.tokens == self.tokens {
                    push(&mut self.tokens, token, self.mode);
                }
                presented.tokens.iter().for_each(|old| self.recent.refresh(old, token));
                return;
            }
            TokenSource::Stale => {
                if self.tokens.is_empty() {
                    push(&mut self.tokens, token, self.mode);
                }
                return;
            }
            TokenSource::Write | TokenSource::MaybeRepeated { retried: false } => {
                (Some(presented.mark), true)
            }
            TokenSource::Retried | TokenSource::MaybeRepeated { retried: true } => {
                (Some(presented.mark), presented.mark.writes_adopted == self.writes_adopted)
            }
            TokenSource::Resumed(began) => {
                let began = began.filter(|began| began.session == self.session);
                (began, began.map_or(0, |began| began.writes_adopted) == self.writes_adopted)
            }
        };
        // A resumed write's token may be older than that of a write made since, so it is remembered
        // only if there was none.
        if is_latest_write || !matches!(source, TokenSource::Resumed(_)) {
            let after = began.map_or(0, |began| began.writes_acknowledged);
            self.recent.add(token, after, is_latest_write);
        }
        if is_latest_write {
            self.import(token);
        }
    }
}

/// Both lists grow with the number of concurrent calls, so a small hash filter saves most of the
/// searching.
fn remove_all(tokens: &mut Vec<Arc<str>>, unwanted: &[Arc<str>]) {
    let mut seen = [false; 1024];
    let slot =
        |token: &str| token.bytes().rev().take(4).fold(0, |n, b| n * 31 + usize::from(b)) % 1024;
    unwanted.iter().for_each(|token| seen[slot(token)] = true);
    tokens.retain(|held| !(seen[slot(held)] && unwanted.contains(held)));
}

fn push(tokens: &mut Vec<Arc<str>>, token: &str, mode: StateTokens) {
    let room = if mode == StateTokens::List { MAX_TOKENS } else { 1 };
    tokens.retain(|held| **held != *token);
    tokens.push(token.into());
    tokens.drain(..tokens.len().saturating_sub(room));
}
