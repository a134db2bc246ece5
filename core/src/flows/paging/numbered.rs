//! Listings that go by offset or by page number, where the client works out the next position.

use std::ops::Range;

use super::fingerprint::{PageItems, PageMatch};
use super::reply::{Counts, PageError, PageReply};
use crate::contract::{Paging, PagingStyle};
use crate::values::cursor::Position;

impl Counts {
    /// Whether the total says that more items follow the first `seen`. An inferred total below
    /// `seen` must count something else, and is ignored, unless the items have no ids and so a loop
    /// could not be detected.
    fn leaves_items(&self, paging: &Paging, seen: u64, page: PageItems) -> bool {
        let holds =
            |total: &u64| paging.inferred.is_none() || *total >= seen || page.ids().is_none();
        let total = self.total.filter(holds);
        self.count > 0 && total.is_none_or(|total| seen < total)
    }

    /// Whether a first page says outright that it is not all.
    pub fn shows_more(&self) -> bool {
        let by_count =
            self.pages.map(|pages| pages > 1).or(self.total.map(|total| total > self.count));
        self.more.or(by_count) == Some(true)
    }

    /// Whether anything but an empty page can end the listing.
    pub fn is_bounded(&self) -> bool {
        self.more.is_some() || self.total.or(self.pages).is_some()
    }
}

/// Where a listing goes after a page.
pub(super) struct Step {
    /// `None` at the end.
    pub next: Option<Position>,
    /// The page is only the first one again.
    pub is_repeat: bool,
}

pub(super) fn advance(
    paging: &Paging,
    reply: &PageReply,
    counts: &Counts,
    items: &[Range<usize>],
) -> Result<Step, PageError> {
    let page = PageItems { body: reply.body, items };
    let has = |fingerprint: &String| page.compare(fingerprint) != PageMatch::Other;
    let may_be_first = matches!(reply.at, Position::Page { opening: Some(_), .. });
    if !may_be_first && reply.at.beyond().is_some_and(has) {
        return Ok(Step { next: None, is_repeat: true });
    }
    // Some servers report the page's size as the total, which looks just like a listing of one
    // page. So one more page is requested, if this one may be full and has ids by which a repeat
    // would be recognised.
    let is_round =
        counts.count.is_multiple_of(5) || (counts.count >= 16 && counts.count.is_power_of_two());
    let is_unsure = paging.inferred.is_some()
        && (*reply.at == Position::Start || (may_be_first && reply.at.beyond().is_some()))
        && (counts.total, counts.more, counts.pages) == (Some(counts.count), None, None)
        && (is_round || reply.size == Some(counts.count));
    let beyond = (is_unsure && page.ids().is_some()).then(|| page.fingerprint()).flatten();
    match paging.style {
        PagingStyle::Offset => {
            Ok(Step { next: by_offset(paging, reply, counts, page, beyond), is_repeat: false })
        }
        _ => by_page(paging, reply, counts, page, beyond),
    }
}

fn by_offset(
    paging: &Paging,
    reply: &PageReply,
    counts: &Counts,
    page: PageItems,
    beyond: Option<String>,
) -> Option<Position> {
    let asked = number(reply.asked);
    let first = match reply.at {
        Position::Offset { first, .. } => *first,
        _ if asked.is_none() && counts.own == Some(1) => 1,
        _ => paging.first.unwrap_or(0),
    };
    let offset = asked.unwrap_or(first).saturating_add(counts.count);
    let goes_on = match counts.more {
        Some(more) => more && counts.count > 0,
        None => beyond.is_some() || counts.leaves_items(paging, offset.saturating_sub(first), page),
    };
    goes_on.then(|| match paging.inferred {
        Some(_) => Position::Offset { offset, first, beyond },
        None => Position::Value(offset.to_string()),
    })
}

/// Documents often leave out the first page's number, or give 0 where the server takes 0 for 1.
/// So unless an inferred listing is known to count from 1, page 1 is asked for after the first,
/// and its items show which it is. Where they leave doubt, the document or the default stands.
fn by_page(
    paging: &Paging,
    reply: &PageReply,
    counts: &Counts,
    page: PageItems,
    beyond: Option<String>,
) -> Result<Step, PageError> {
    let (mut seen, learnt, opening) = match reply.at {
        Position::Page { seen, first, opening, .. } => (*seen, *first, opening.as_ref()),
        _ => (0, None, None),
    };
    let is_inferred = paging.inferred.is_some();
    let mut first = learnt.or(paging.first);
    let asked = number(reply.asked);
    // Without ids, comparing page 1 with the first page is unreliable. If there is a total, the
    // check at the listing's end is used instead.
    let may_ask_again = || {
        page.items.is_empty()
            || page.ids().is_some()
            || (counts.total.is_none() && page.fingerprint().is_some())
    };
    let this = match asked {
        Some(asked) => asked,
        None if !is_inferred => first.unwrap_or(1),
        None if counts.own == Some(0) => *first.insert(0),
        None if counts.own.is_some() => *first.get_or_insert(1),
        None if first.is_none() && !may_ask_again() => *first.insert(1),
        None => first.unwrap_or(0),
    };
    if (learnt, this, counts.own) == (Some(1), 2, Some(3)) {
        let mended = Paging { first: Some(0), ..paging.clone() }.declaration();
        return Err(PageError::Misjudged(format!(
            "page 2 calls itself page 3, so one was skipped; declare `{mended}`"
        )));
    }

    let is_from_zero = first == Some(0) && counts.own != Some(0);
    let is_repeat = match opening.map(|opening| page.compare(opening)) {
        Some(PageMatch::Same) => true,
        Some(PageMatch::Alike) => !is_from_zero,
        Some(PageMatch::Other) if !is_from_zero && counts.count > 0 && page.ids().is_none() => {
            let from = |first| Paging { first: Some(first), ..paging.clone() }.declaration();
            return Err(PageError::Misjudged(format!(
                "page 1 differs from the first page, but no ids show whether its items are new; \
                 if pages count from 1, declare `{}`, and if from 0, declare `{}`",
                from(1),
                from(0)
            )));
        }
        Some(PageMatch::Other) | None => false,
    };
    // Spring can count its requests from 1, and still numbers its replies from 0.
    if is_repeat || (is_inferred && counts.own.is_some() && counts.own == this.checked_sub(1)) {
        first = Some(1);
    }
    // Page 1 may also look new because the first item has gone. Leaving it out of the count can
    // cost one more request, where counting it could cost the last page.
    if opening.is_none() || first == Some(0) {
        seen = seen.saturating_add(counts.count);
    }
    let number = this.saturating_add(1);
    let by_pages = counts.pages.map(|pages| number.saturating_sub(first.unwrap_or(1)) < pages);
    let goes_on = counts
        .more
        .or(by_pages)
        .unwrap_or_else(|| beyond.is_some() || counts.leaves_items(paging, seen, page));
    // One page of one is all, whatever its number.
    let goes_on = goes_on && !(this == 0 && counts.more.is_none() && counts.pages == Some(1));
    // Items without ids may be equal by chance, so they cannot overrule a 0 that was stated.
    let is_stated = paging.first.or(asked).is_some();
    let may_repeat = is_inferred && this == 0 && (!is_stated || page.ids().is_some());
    let opening = may_repeat.then(|| page.fingerprint()).flatten();
    let first = first.filter(|_| first != paging.first);
    let next = goes_on.then_some(Position::Page { number, seen, first, opening, beyond });
    Ok(Step { next, is_repeat })
}

/// A command line gives a number as a string.
pub(super) fn number(json: Option<&str>) -> Option<u64> {
    json?.trim_matches('"').parse().ok()
}
