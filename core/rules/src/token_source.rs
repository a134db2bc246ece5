//! How old the state behind a reply may be, which decides what its state token is worth.

use crate::{Mark, TokenSource};

/// A reply that brought a state token, and the history of its call.
#[derive(Clone, Copy, Debug, Default)]
pub struct TokenReply {
    /// The call can change something.
    pub writes: bool,
    /// The status is 404.
    pub not_found: bool,
    /// It is a page after the first, whose token is as old as the listing's snapshot.
    pub later_page: bool,
    /// The key is the caller's own, so an earlier run may have used it.
    pub caller_key: bool,
    /// The contract has a marker for stored replies.
    pub marks_replays: bool,
    /// The reply has that marker.
    pub replayed: bool,
    /// The transport may have sent the request twice.
    pub resent_unseen: bool,
    /// Another of the call's attempts may have been executed.
    pub retried: bool,
    /// It answers a batch, and so may have both stored results and new ones.
    pub mixes_results: bool,
    /// Present if an earlier call is known to have sent this write.
    pub earlier: Option<EarlierCall>,
}

/// The call that first sent a write which this one resumes or repeats.
#[derive(Clone, Copy, Debug)]
pub enum EarlierCall {
    /// The journal has it as applied.
    Applied,
    /// With the point at which it began, if that was in this session.
    InDoubt(Option<Mark>),
}

impl TokenReply {
    /// Classifies the reply by how old its token may be.
    pub fn source(&self) -> TokenSource {
        let maybe_repeated = self.caller_key && (self.replayed || !self.marks_replays);
        if !self.writes {
            return match self.not_found {
                _ if self.later_page || maybe_repeated => TokenSource::Stale,
                true => TokenSource::Absence,
                false => TokenSource::Read,
            };
        }
        let retried = self.retried || (self.replayed && self.resent_unseen);
        match self.earlier {
            _ if self.mixes_results => TokenSource::MaybeRepeated { retried },
            Some(EarlierCall::Applied) => TokenSource::Stale,
            Some(_) if self.marks_replays && !self.replayed => TokenSource::Write,
            Some(EarlierCall::InDoubt(began)) => TokenSource::Resumed(began),
            None if maybe_repeated && self.replayed && !retried => TokenSource::Stale,
            None if maybe_repeated => TokenSource::MaybeRepeated { retried },
            None if retried => TokenSource::Retried,
            None => TokenSource::Write,
        }
    }
}
