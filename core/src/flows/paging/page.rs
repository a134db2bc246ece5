//! One page, and a listing read item by item.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use super::Pages;
use super::parse::ParsedPage;
use crate::values::cursor::Skip;
use crate::{Cursor, Error, Response};

/// One page of a listing or a change feed. Its items are slices of the reply, not yet decoded.
#[derive(Clone)]
pub struct Page {
    fetched: Arc<Fetched>,
    /// What a cursor or a rejection has left out.
    skip: Skip,
    /// The items that remain, if any are left out.
    remaining: Option<Vec<Bytes>>,
}

/// A page as the server gave it.
struct Fetched {
    response: Response,
    list: Bytes,
    items: Vec<Bytes>,
    start: Cursor,
    next: Cursor,
    last: bool,
    release: Option<String>,
}

impl Page {
    /// `text` is the reply's body as UTF-8, and `start` the cursor that fetched it.
    pub(super) fn new(
        response: Response,
        text: &Bytes,
        parsed: ParsedPage,
        mut start: Cursor,
        next: Cursor,
    ) -> Self {
        let items: Vec<_> = parsed.items.into_iter().map(|item| text.slice(item)).collect();
        // A page that has changed is given whole: an item may come twice, but none is lost.
        let skip = start.skip.take().filter(|skip| skip.matches(&items));
        let list = parsed.list.map_or("[]".into(), |list| text.slice(list));
        let ParsedPage { last, release, .. } = parsed;
        let fetched = Arc::new(Fetched { response, list, items, start, next, last, release });
        Self::without(fetched, skip.unwrap_or_default())
    }

    fn without(fetched: Arc<Fetched>, skip: Skip) -> Self {
        let kept = skip.kept(fetched.items.len()).map(|at| fetched.items[at].clone());
        let remaining = (!skip.is_empty()).then(|| kept.collect());
        Self { fetched, skip, remaining }
    }

    /// The page from which the item at `index` would be given again, and the page without it.
    /// Those before it are left out of both if they were `delivered`.
    pub(super) fn around(&self, index: usize, delivered: bool) -> Option<(Self, Self)> {
        let all = &self.fetched.items;
        let at = self.skip.kept(all.len()).nth(index)?;
        let before = if delivered { self.skip.with_first(at, all) } else { self.skip.clone() };
        let after = before.with(at, all);
        let page = |skip| Self::without(self.fetched.clone(), skip);
        Some((page(before), page(after)))
    }

    /// The cursor that gives this page again.
    pub(super) fn start(&self) -> Cursor {
        let skip = Some(self.skip.clone()).filter(|skip| !skip.is_empty());
        Cursor { skip, ..self.fetched.start.clone() }
    }

    /// The JSON of each item.
    pub fn items(&self) -> &[Bytes] {
        self.remaining.as_ref().unwrap_or(&self.fetched.items)
    }

    /// The items as one JSON list.
    pub fn items_json(&self) -> Bytes {
        match &self.remaining {
            None => self.fetched.list.clone(),
            Some(items) => [b"[", &items.join(&b',')[..], b"]"].concat().into(),
        }
    }

    /// Where to continue after this page: a change feed's checkpoint.
    pub fn cursor(&self) -> &Cursor {
        &self.fetched.next
    }

    /// Whether the listing, or this pass of a change feed, ends here.
    pub fn is_last(&self) -> bool {
        self.fetched.last
    }

    /// The release that bounds this pass of a change feed.
    pub fn release(&self) -> Option<&str> {
        self.fetched.release.as_deref()
    }

    /// The whole reply.
    pub fn response(&self) -> &Response {
        &self.fetched.response
    }

    /// The whole reply, to keep.
    pub fn into_response(self) -> Response {
        self.response().clone()
    }
}

/// Items are left out, because they may be secret.
impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page")
            .field("items", &self.items().len())
            .field("last", &self.is_last())
            .finish_non_exhaustive()
    }
}

/// The items of a listing or a change feed, across its pages.
#[derive(Debug)]
pub struct Items {
    pages: Pages,
    /// The page that is being handed out.
    current: Option<Page>,
    taken: usize,
}

impl Items {
    pub(super) fn new(pages: Pages) -> Self {
        Self { pages, current: None, taken: 0 }
    }

    /// The next item's JSON. Errors and the end of a feed's pass are as in [`Pages::next`].
    pub async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        loop {
            if let Some(item) = self.page().and_then(|page| page.items().get(self.taken)).cloned() {
                self.taken += 1;
                return Ok(Some(item));
            }
            let Some(page) = self.pages.next().await? else { return Ok(None) };
            (self.current, self.taken) = (Some(page), 0);
        }
    }

    /// The error for the latest item, which would not decode. See [`Pages::reject`].
    pub fn reject(&mut self, message: &str) -> Error {
        self.current = None;
        self.pages.reject(self.taken.saturating_sub(1), true, message)
    }

    /// Where to continue without missing an item. It is exact between pages and after an error.
    /// Within a page it leads to that page's start, so some items come again.
    pub fn cursor(&self) -> Cursor {
        match &self.current {
            Some(page) if self.taken < page.items().len() => page.start(),
            _ => self.pages.cursor(),
        }
    }

    /// The page that was fetched last.
    pub fn page(&self) -> Option<&Page> {
        self.current.as_ref()
    }
}
