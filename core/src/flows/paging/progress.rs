//! Reads each page in the light of those before it, so that a listing neither goes round nor ends
//! short.

use super::fingerprint::Listed;
use super::parse::{self, Flaw, Sheet, Turn};
use super::totals::Tally;
use super::{Pages, numbered, slot};
use crate::contract::{Paging, PagingStyle};
use crate::values::cursor::Position;
use crate::{ErrorKind, Failure, Meta};

impl Pages {
    /// The JSON that the request for the page to come has in the scheme's slot.
    fn asked(&self, paging: &Paging) -> Option<String> {
        match &self.cursor.position {
            Position::Start => slot::value(&self.request, paging.request.as_ref()?),
            Position::Value(json) => Some(json.clone()),
            Position::Page { .. } | Position::Offset { .. } => self.cursor.value(),
            Position::Url(_) | Position::Short { .. } | Position::End => None,
        }
    }

    pub(super) fn read(&mut self, paging: &Paging, meta: &Meta, body: &[u8]) -> Result<Turn, Flaw> {
        if body.trim_ascii().is_empty() && meta.status != 204 {
            return Err(Flaw::Shape("the page has no body".into()));
        }
        let read = |paging: &Paging| {
            let asked = self.asked(paging);
            let size = paging.inferred.as_ref().and_then(|inferred| inferred.size.as_ref());
            let size = size.and_then(|size| slot::value(&self.request, size));
            let sheet = Sheet {
                body,
                headers: &meta.headers,
                url: &meta.url,
                asked: asked.as_deref(),
                size: numbered::number(size.as_deref()),
                at: &self.cursor.position,
                items_are_decoded: self.items_are_decoded,
            };
            parse::read(paging, &sheet)
        };
        let mut paging = scheme(paging, &self.cursor.position);
        let mut turn = read(paging);
        if self.cursor.position == Position::Start {
            let (is_asked, other) = (self.asked(paging).is_some(), fallback(paging));
            if let Some(other) = other
                && !is_asked
                && turn.as_ref().map_or(true, |turn| turn.last)
                && let Ok(counted) = read(other)
                && counted.figures.shows_more()
                && !counted.last
            {
                (paging, turn) = (other, Ok(counted));
            }
            let is_whole = !is_asked && other.is_none_or(|other| self.asked(other).is_none());
            self.tally = (is_whole && paging.inferred.is_some()).then(Tally::default);
        }
        let mut turn = turn?;
        if turn.is_repeat {
            return Ok(turn);
        }
        if let Position::Url(url) = &mut turn.next {
            *url = self.request.client.without_credentials(url);
        }
        self.check_progress(paging, meta, body, &turn)?;

        if let Some(tally) = &mut self.tally {
            if paging.style == PagingStyle::Page {
                let items: Vec<_> = turn.items.iter().map(|item| &body[item.clone()]).collect();
                turn.is_repeat = tally.has_given(&items);
            }
            if !turn.is_repeat {
                tally.add(&turn.figures);
            }
            // The page itself is sound, so it is delivered, and the error comes in place of the next.
            if turn.last
                && let Some(total) = tally.shortfall(paging.style, &turn.figures)
            {
                (turn.next, turn.last) = (Position::Short { seen: tally.seen, total }, false);
            }
        }
        Ok(turn)
    }

    /// A page that leads back to an earlier one is withheld, since its items may be repeats.
    fn check_progress(
        &mut self,
        paging: &Paging,
        meta: &Meta,
        body: &[u8],
        turn: &Turn,
    ) -> Result<(), Flaw> {
        // A server that ignores a number gives the same items for ever, under ever new numbers.
        let may_go_on = !turn.last && (turn.figures.more.is_some() || !turn.figures.is_bounded());
        // Within a count, only ids show a repeat: other items may be equal by chance.
        let is_guessed = paging.style.counts() && paging.inferred.is_some();
        let page = Listed { body, items: &turn.items };
        let ids = is_guessed.then(|| page.ids()).flatten();
        let is_doubtful = paging.style.counts() && (may_go_on || ids.is_some());
        if let Some(list) = turn.list.clone().filter(|_| is_doubtful && !turn.items.is_empty()) {
            // Fields may change from one request to the next, but one id alone may be shared.
            let known_by = ids.filter(|ids| ids.len() > 1).ok_or(&body[list]);
            if self.trail.has(&known_by) {
                return Err(Flaw::DeadEnd("the page repeats an earlier one".into()));
            }
            self.trail.add(&known_by);
        } else if !turn.last {
            let here = match self.asked(paging) {
                Some(asked) => Position::Value(asked),
                None => Position::Url(meta.url.clone()),
            };
            if turn.next == here || self.trail.has(&turn.next) {
                return Err(Flaw::DeadEnd("the page repeats an earlier cursor".into()));
            }
            self.trail.add(&here);
        }
        Ok(())
    }
}

fn fallback(paging: &Paging) -> Option<&Paging> {
    paging.inferred.as_ref()?.fallback.as_deref()
}

/// A listing that has fallen back on counting keeps to it.
pub(super) fn scheme<'a>(paging: &'a Paging, position: &Position) -> &'a Paging {
    let counts = matches!(position, Position::Page { .. } | Position::Offset { .. });
    fallback(paging).filter(|_| counts).unwrap_or(paging)
}

pub(super) fn ended_short(paging: &Paging, seen: u64, total: u64) -> Box<Failure> {
    let uncounted = Paging { total: None, ..paging.clone() }.declaration();
    let condition = if paging.style == PagingStyle::Page && paging.first != Some(0) {
        let from_zero = Paging { first: Some(0), ..paging.clone() }.declaration();
        format!("if its pages count from 0, declare `{from_zero}`")
    } else {
        "if there are more, declare how to reach them".to_owned()
    };
    let message = format!(
        "the listing ended after {seen} of the {total} items that the server counts, and its paging \
         was only inferred; {condition}, and if the count is wrong, declare `{uncounted}`"
    );
    Failure::new(ErrorKind::Protocol, message)
}
