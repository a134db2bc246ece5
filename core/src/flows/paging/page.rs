//! One page, and a listing read item by item.

use std::fmt;

use bytes::Bytes;

use super::Pages;
use super::parse::Turn;
use crate::{Cursor, Error, Response};

/// One page of a listing or a change feed. Its items are slices of the reply, not yet decoded.
#[derive(Clone)]
pub struct Page {
    response: Response,
    list: Bytes,
    items: Vec<Bytes>,
    cursor: Cursor,
    last: bool,
    release: Option<String>,
}

impl Page {
    pub(super) fn new(response: Response, turn: Turn, cursor: Cursor) -> Self {
        let body = &response.body;
        Self {
            list: turn.list.map_or("[]".into(), |list| body.slice(list)),
            items: turn.items.into_iter().map(|item| body.slice(item)).collect(),
            response,
            cursor,
            last: turn.last,
            release: turn.release,
        }
    }

    /// The JSON of each item.
    pub fn items(&self) -> &[Bytes] {
        &self.items
    }

    /// The items as one JSON list.
    pub fn items_json(&self) -> Bytes {
        self.list.clone()
    }

    /// Where to continue after this page: a change feed's checkpoint.
    pub fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    /// Whether the listing, or this pass of a change feed, ends here.
    pub fn is_last(&self) -> bool {
        self.last
    }

    /// The release that bounds this pass of a change feed.
    pub fn release(&self) -> Option<&str> {
        self.release.as_deref()
    }

    pub fn response(&self) -> &Response {
        &self.response
    }

    pub fn into_response(self) -> Response {
        self.response
    }
}

/// Items are left out, because they may be secret.
impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page")
            .field("items", &self.items.len())
            .field("last", &self.last)
            .finish_non_exhaustive()
    }
}

/// The items of a listing or a change feed, across its pages.
#[derive(Debug)]
pub struct Items {
    pages: Pages,
    /// The page that is being handed out, and the cursor that fetched it.
    current: Option<(Page, Cursor)>,
    taken: usize,
}

impl Items {
    pub(super) fn new(pages: Pages) -> Self {
        Self { pages, current: None, taken: 0 }
    }

    /// The next item's JSON. Errors and the end of a feed's pass are as in [`Pages::next`].
    pub async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        loop {
            if let Some(item) = self.page().and_then(|page| page.items.get(self.taken)).cloned() {
                self.taken += 1;
                return Ok(Some(item));
            }
            let start = self.pages.cursor();
            let Some(page) = self.pages.next().await? else { return Ok(None) };
            (self.current, self.taken) = (Some((page, start)), 0);
        }
    }

    /// Where to continue without missing an item. It is exact between pages, which is where errors
    /// happen. Within a page it leads to that page's start, so some items come again.
    pub fn cursor(&self) -> Cursor {
        match &self.current {
            Some((page, start)) if self.taken < page.items.len() => start.clone(),
            _ => self.pages.cursor(),
        }
    }

    /// The page that was fetched last.
    pub fn page(&self) -> Option<&Page> {
        self.current.as_ref().map(|(page, _)| page)
    }
}
