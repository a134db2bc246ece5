//! Checks the items of an inferred listing against the total that its replies state.

use std::collections::HashSet;

use super::cycles::digest;
use super::fingerprint;
use super::reply::Counts;
use crate::contract::PagingStyle;

/// What a listing has given since its first page.
#[derive(Default)]
pub(super) struct TotalCheck {
    pub seen: u64,
    widest: u64,
    /// The fewest items on a page that more items followed.
    narrowest: Option<u64>,
    latest: Option<u64>,
    /// The least and the greatest.
    totals: Option<(u64, u64)>,
    /// The digests of the first page's items, in a listing by page number.
    opening: HashSet<u64>,
}

impl TotalCheck {
    /// Whether a smaller page has only items that the first had. Some servers give everything when
    /// no page is named, and then page 2 is a part of it.
    pub fn has_given(&mut self, items: &[&[u8]]) -> bool {
        if self.latest.is_none() {
            self.opening = items.iter().map(digest).collect();
            return false;
        }
        // Items without ids may be equal by chance.
        let is_known =
            |item: &&[u8]| self.opening.contains(&digest(item)) && fingerprint::id(item).is_some();
        (1..self.opening.len()).contains(&items.len()) && items.iter().all(is_known)
    }

    pub fn add(&mut self, page: &Counts) {
        self.seen += page.count;
        self.widest = self.widest.max(page.count);
        if let Some(before) = self.latest.replace(page.count).filter(|_| page.count > 0) {
            self.narrowest = Some(self.narrowest.unwrap_or(before).min(before));
        }
        if let Some(total) = page.total {
            let (least, most) = self.totals.unwrap_or((total, total));
            self.totals = Some((least.min(total), most.max(total)));
        }
    }

    /// The total, if a listing that ends with `last` is further from it than items that came and
    /// went, or that the server hides, would explain.
    pub fn shortfall(&self, style: PagingStyle, last: &Counts) -> Option<u64> {
        let (least, most) = self.totals?;
        // Short pages mean that the server filters after it has counted.
        let is_filtered = self.narrowest.is_some_and(|narrowest| narrowest < self.widest);
        // If the server itself says that there is no more, only wrong page numbers can have skipped
        // items.
        if is_filtered || (last.more.is_some() && style != PagingStyle::Page) {
            return None;
        }
        let under_a_page = self.widest.saturating_sub(1);
        let slack = match style {
            _ if self.narrowest.is_none() && last.more.is_none() && last.pages.is_none() => 0,
            PagingStyle::Offset | PagingStyle::Page => under_a_page,
            // A cursor's total is often counted once, however long the listing takes.
            _ => under_a_page.max(least / 10),
        };
        (least.saturating_sub(self.seen) > slack.saturating_add(most - least)).then_some(least)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each page is its items and its total.
    fn shortfall(style: PagingStyle, more: Option<bool>, pages: &[(u64, u64)]) -> Option<u64> {
        let counts =
            |&(count, total)| Counts { count, more, total: Some(total), pages: None, own: None };
        let mut totals = TotalCheck::default();
        pages.iter().for_each(|page| totals.add(&counts(page)));
        totals.shortfall(style, &counts(pages.last().unwrap()))
    }

    #[test]
    fn a_total_is_missed_only_by_more_than_change_explains() {
        use PagingStyle::{Cursor, Page};
        let long = [[(5, 100)].repeat(18), [(5, 100)].repeat(17)];
        for (style, more, pages, expected) in [
            (Cursor, None, &[(5, 6)][..], Some(6)),
            (Cursor, Some(false), &[(5, 12)], None),
            (Cursor, None, &[(4, 12), (4, 12)], Some(12)),
            (Cursor, None, &[(4, 12), (4, 12), (1, 12)], None),
            (Cursor, None, &[(4, 12), (4, 8)], None),
            (Cursor, None, &[(4, 8), (4, 30)], None),
            (Cursor, None, &[(2, 30), (4, 30), (1, 30)], None),
            (Cursor, None, &long[0], None),
            (Cursor, None, &long[1], Some(100)),
            (Page, None, &long[0], Some(100)),
            (Page, Some(false), &[(2, 6), (2, 6)], Some(6)),
        ] {
            assert_eq!(shortfall(style, more, pages), expected, "{style:?} {more:?} {pages:?}");
        }
    }
}
