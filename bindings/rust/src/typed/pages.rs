//! Listings and change feeds, by page or by item.

use std::fmt;
use std::marker::PhantomData;
use std::task::{Context, Poll, ready};

use bytes::Bytes;

use super::content::{self, Content, Models};
use super::pump::{Pump, Source, Step, stream};
use super::{Call, Output};
use crate::platform::BoxFuture;
use crate::{Client, Cursor, Decoder, Error, ErrorKind, Meta, Request, Response};

/// One page of items `T`, from a reply of type `P`.
pub struct Page<P, T> {
    pub items: Vec<T>,
    raw: crate::Page,
    reply: PhantomData<fn() -> P>,
}

/// The pages of a listing or a change feed, each fetched when it is asked for.
#[must_use = "nothing is fetched until a page is asked for"]
pub struct Pages<P, T> {
    request: Request,
    pump: Pump<crate::Pages>,
    cursor: Cursor,
    types: PhantomData<fn() -> (P, T)>,
}

/// The items of a listing or a change feed, across its pages.
#[must_use = "nothing is fetched until an item is asked for"]
pub struct Items<T> {
    client: Client,
    pump: Pump<crate::Items>,
    cursor: Cursor,
    item: PhantomData<fn() -> T>,
}

impl<P: Content, T: Content> Call<Page<P, T>> {
    pub fn pages(self) -> Pages<P, T> {
        let pages = self.request.clone().pages();
        let cursor = pages.cursor();
        Pages { request: self.request, pump: Pump::new(pages), cursor, types: PhantomData }
    }

    pub fn items(self) -> Items<T> {
        Items::new(self.request.client().clone(), self.request.pages())
    }
}

/// Awaiting a listing gives its first page.
impl<P: Content, T: Content> Output for Page<P, T> {
    fn run(request: Request) -> BoxFuture<'static, Result<Self, Error>> {
        Box::pin(async {
            let (client, first) = first_page(request).await?;
            Self::read(&client, first)
        })
    }
}

/// Not generic, so that the call loop is compiled once and not for each type.
fn first_page(request: Request) -> BoxFuture<'static, Result<(Client, crate::Page), Error>> {
    Box::pin(async {
        let client = request.client().clone();
        let first = request.pages().next().await?;
        let none = || Error::unsent(ErrorKind::Protocol, "the listing has no first page");
        Ok((client, first.ok_or_else(none)?))
    })
}

impl<P: Content, T: Content> Page<P, T> {
    fn read(client: &Client, raw: crate::Page) -> Result<Self, Error> {
        let mut items = Vec::with_capacity(raw.items().len());
        for item in raw.items() {
            items.push(content::read(client, raw.response().meta(), item)?);
        }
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

    pub fn is_last(&self) -> bool {
        self.raw.is_last()
    }

    /// The release that bounds a page of a change feed.
    pub fn release(&self) -> Option<&str> {
        self.raw.release()
    }

    pub fn response(&self) -> &Response {
        self.raw.response()
    }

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
        self.pump = Pump::new(self.restarted());
        self
    }

    /// Where the next page starts.
    pub fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    /// The items from the next page on.
    pub fn items(self) -> Items<T> {
        Items::new(self.request.client().clone(), self.restarted())
    }

    fn restarted(&self) -> crate::Pages {
        self.request.clone().pages().starting_at(self.cursor.clone())
    }

    fn poll_step(&mut self, context: &mut Context<'_>) -> Poll<Step<Page<P, T>>> {
        let (pages, step) = ready!(self.pump.poll(context));
        let page = step?.map(|raw| Page::read(&self.request.client(), raw)).transpose();
        if page.is_ok() {
            self.cursor = pages.cursor();
        } else {
            // Nobody has seen this page's items, so a checkpoint must not pass them.
            self.pump = Pump::failed(self.restarted());
        }
        Poll::Ready(page)
    }
}

stream! {
    /// The next page. After an error it asks for the same page again. In a change feed, `None`
    /// ends a pass, and asking again begins the next.
    Pages<P, T> => Page<P, T>
}

impl<T: Content> Items<T> {
    fn new(client: Client, pages: crate::Pages) -> Self {
        let items = pages.items();
        Self { client, cursor: items.cursor(), pump: Pump::new(items), item: PhantomData }
    }

    /// Where to continue without missing an item. The current page's may come again.
    pub fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    fn poll_step(&mut self, context: &mut Context<'_>) -> Poll<Step<T>> {
        let (items, step) = ready!(self.pump.poll(context));
        self.cursor = items.cursor();
        let item = step?.zip(items.page());
        let read = |(item, page): (_, &crate::Page)| {
            content::read(&self.client, page.response().meta(), &item)
        };
        Poll::Ready(item.map(read).transpose())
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
