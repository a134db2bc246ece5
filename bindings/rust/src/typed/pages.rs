//! Listings and change feeds, by page or by item.

use std::fmt;
use std::marker::PhantomData;
use std::task::{Context, Poll, ready};

use bytes::Bytes;

use super::content::{self, Content, Models};
use super::poller::{Poller, Source, Step, stream};
use super::{Call, Output};
use crate::platform::BoxFuture;
use crate::{Client, Cursor, Decoder, Error, ErrorKind, Meta, Request, Response};

/// One page of items `T`, from a reply of type `P`.
pub struct Page<P, T> {
    /// The items, in the server's order.
    pub items: Vec<T>,
    raw: crate::Page,
    reply: PhantomData<fn() -> P>,
}

/// The pages of a listing or a change feed, each fetched when it is asked for.
#[must_use = "nothing is fetched until a page is asked for"]
pub struct Pages<P, T> {
    request: Request,
    poller: Poller<crate::Pages>,
    cursor: Cursor,
    types: PhantomData<fn() -> (P, T)>,
}

/// The items of a listing or a change feed, across its pages.
#[must_use = "nothing is fetched until an item is asked for"]
pub struct Items<T> {
    client: Client,
    poller: Poller<crate::Items>,
    cursor: Cursor,
    item: PhantomData<fn() -> T>,
}

impl<P: Content, T: Content> Call<Page<P, T>> {
    /// Every page, from the first.
    pub fn pages(self) -> Pages<P, T> {
        let pages = self.request.clone().pages();
        let cursor = pages.cursor();
        Pages { request: self.request, poller: Poller::new(pages), cursor, types: PhantomData }
    }

    /// Every item, across pages.
    pub fn items(self) -> Items<T> {
        Items::new(self.request.client(), self.request.pages())
    }
}

/// Awaiting a listing gives its first page.
impl<P: Content, T: Content> Output for Page<P, T> {
    fn run(request: Request) -> BoxFuture<'static, Result<Self, Error>> {
        Box::pin(async {
            let client = request.client();
            let mut pages = request.pages();
            let first = first_page(&mut pages).await?;
            Self::read(&client, &mut pages, first)
        })
    }
}

/// Not generic, so that the call loop is compiled once and not for each type.
fn first_page(pages: &mut crate::Pages) -> BoxFuture<'_, Result<crate::Page, Error>> {
    let none = || Error::unsent(ErrorKind::Protocol, "the listing has no first page");
    Box::pin(async move { pages.next().await?.ok_or_else(none) })
}

impl<P: Content, T: Content> Page<P, T> {
    /// Reads the page that `pages` has just given.
    fn read(client: &Client, pages: &mut crate::Pages, raw: crate::Page) -> Result<Self, Error> {
        let mut items = Vec::with_capacity(raw.items().len());
        let (mut misfits, mut first_misfit) = (Vec::new(), 0);
        for (index, item) in raw.items().iter().enumerate() {
            let decoded = T::from_part(item)
                .map_err(|misfit| pages.reject(index, false, &content::describe(&misfit)))?;
            if misfits.is_empty() {
                first_misfit = index;
            }
            misfits.extend(decoded.misfits);
            items.push(decoded.value);
        }
        content::report(client, raw.response().meta(), raw.response().body(), &misfits)
            .map_err(|strict| pages.reject(first_misfit, false, &strict.message))?;
        Ok(Self { items, raw, reply: PhantomData })
    }

    /// The whole reply, for what it has beside the items.
    pub fn decode(&self) -> Result<P, Error> {
        Models::response(self.raw.response())
    }
}

impl<P, T> Page<P, T> {
    /// Continues after this page. In a change feed it is the checkpoint to store.
    pub fn cursor(&self) -> &Cursor {
        self.raw.cursor()
    }

    /// Whether the listing, or this pass of a change feed, ends here.
    pub fn is_last(&self) -> bool {
        self.raw.is_last()
    }

    /// The release that bounds a page of a change feed.
    pub fn release(&self) -> Option<&str> {
        self.raw.release()
    }

    /// The reply that the page came in.
    pub fn response(&self) -> &Response {
        self.raw.response()
    }

    /// That reply's status, headers and envelope.
    pub fn meta(&self) -> &Meta {
        self.response().meta()
    }
}

impl<P, T> IntoIterator for Page<P, T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter()
    }
}

impl<P, T: fmt::Debug> fmt::Debug for Page<P, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page").field("items", &self.items).finish_non_exhaustive()
    }
}

impl<P: Content, T: Content> Pages<P, T> {
    /// Continues from a cursor or a checkpoint that the same call gave.
    pub fn starting_at(mut self, cursor: Cursor) -> Self {
        self.cursor = cursor;
        self.poller = Poller::new(self.restarted());
        self
    }

    /// Where the next page starts.
    pub fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    /// The items from the next page on.
    pub fn items(self) -> Items<T> {
        Items::new(self.request.client(), self.restarted())
    }

    fn restarted(&self) -> crate::Pages {
        self.request.clone().pages().starting_at(self.cursor.clone())
    }

    fn poll_step(&mut self, context: &mut Context<'_>) -> Poll<Step<Page<P, T>>> {
        let (pages, step) = ready!(self.poller.poll(context));
        let read = |raw| Page::read(&self.request.client(), pages, raw);
        let step = step.and_then(|raw| raw.map(read).transpose());
        self.cursor = pages.cursor();
        Poll::Ready(step)
    }
}

stream! {
    /// The next page. After a failed call it asks for the same page again. An item that does not
    /// fit its type is an error that holds its JSON, and its page follows without it. In a change
    /// feed, `None` ends a pass, and asking again begins the next.
    Pages<P, T> => Page<P, T>
}

impl<T: Content> Items<T> {
    fn new(client: Client, pages: crate::Pages) -> Self {
        let items = pages.items();
        Self { client, cursor: items.cursor(), poller: Poller::new(items), item: PhantomData }
    }

    /// Where to continue without missing an item. The current page's may come again.
    pub fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    fn poll_step(&mut self, context: &mut Context<'_>) -> Poll<Step<T>> {
        let (items, step) = ready!(self.poller.poll(context));
        let step = step.and_then(|item| {
            let Some((item, page)) = item.zip(items.page()) else { return Ok(None) };
            let value = content::read_part(&self.client, page.response().meta(), &item);
            value.map(Some).map_err(|error| items.reject(&error.message))
        });
        self.cursor = items.cursor();
        Poll::Ready(step)
    }
}

stream! {
    /// The next item. After a page has failed, it asks for that page again. An item that does not
    /// fit its type is an error that holds its JSON, and the next item follows it.
    Items<T> => T
}

impl Source for crate::Pages {
    type Item = crate::Page;

    async fn step(&mut self) -> Step<crate::Page> {
        self.next().await
    }
}

impl Source for crate::Items {
    type Item = Bytes;

    async fn step(&mut self) -> Step<Bytes> {
        self.next().await
    }
}
