//! Listings and change feeds, by page or by item. One page is held at a time, and none is fetched
//! before it is asked for.

mod backward;
mod cycles;
mod fingerprint;
mod numbered;
mod page;
mod parse;
mod progress;
mod reply;
mod slot;
mod totals;
mod usual;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use surefoot_rules::EmptyPages;

use self::cycles::CycleDetector;
pub use self::page::{Items, Page};
use self::progress::ended_short;
use self::reply::PageError;
use self::totals::TotalCheck;
use crate::contract::{Location, Paging, PagingStyle, Slot};
use crate::values::cursor::Position;
use crate::wire::encode;
use crate::{Body, Cursor, Error, ErrorKind, Failure, Invalid, Request};

/// The pages of a listing or a change feed.
pub struct Pages {
    request: Request,
    cursor: Cursor,
    /// The key of the page to come. It is kept until that page has been delivered, so that a
    /// metered read is charged once however often it is asked for.
    key: Option<String>,
    cycles: CycleDetector,
    empty_pages: EmptyPages,
    /// Kept for an inferred listing that is read from its beginning.
    totals: Option<TotalCheck>,
    /// A feed's pass has ended, and `next` has yet to say so.
    pass_ended: bool,
    /// The page that was given last or, after a rejection, what is left of it.
    latest: Option<Page>,
    /// The cursor before a rejected item, until the rest of its page has been given.
    rejected: Option<Cursor>,
}

impl Request {
    /// Follows the operation's pages. Nothing is sent until the first is asked for, and the
    /// deadline is for each page.
    pub fn pages(self) -> Pages {
        let given = || encode::given_key(&self.operation, &self.arguments, &self.body);
        Pages {
            cursor: Cursor::start(self.scope()),
            key: self.key.clone().or_else(given),
            request: self,
            cycles: CycleDetector::default(),
            empty_pages: EmptyPages::default(),
            totals: None,
            pass_ended: false,
            latest: None,
            rejected: None,
        }
    }
}

impl Pages {
    /// Continues from a cursor that the same request gave earlier.
    #[must_use]
    pub fn starting_at(self, cursor: Cursor) -> Self {
        // The caller's key belongs to the first page, and would be refused on another.
        let key = self.key.clone().filter(|_| cursor.position == self.cursor.position);
        Self { cursor, key, ..self.request.pages() }
    }

    /// Where the next page starts.
    pub fn cursor(&self) -> Cursor {
        self.rejected.as_ref().unwrap_or(&self.cursor).clone()
    }

    /// The error for the item at `index` of the latest page, which would not decode. `delivered`
    /// says whether the application has had the items before it.
    ///
    /// The error has a cursor on each side of the item. [`cursor`](Self::cursor) stays before the
    /// item until [`next`](Self::next) gives what is left of the page, which needs no request.
    pub fn reject(&mut self, index: usize, delivered: bool, message: &str) -> Error {
        // After a rejection, `latest` is a page that the application has not had yet.
        let page = self.latest.as_ref().filter(|_| self.rejected.is_none());
        let Some((page, (before, after))) = page.zip(page.and_then(|p| p.around(index, delivered)))
        else {
            return self.request.failure(Failure::new(ErrorKind::Decode, message));
        };
        let error = page.response().meta.undecodable(&page.items()[index], message);
        let error = error.between(before.start(), after.start());
        (self.rejected, self.latest) = (Some(before.start()), Some(after));
        error
    }

    /// The items of the remaining pages.
    pub fn items(self) -> Items {
        Items::new(self)
    }

    /// The next page, even if it is empty. After an error, this asks for the same page again.
    ///
    /// A change feed gives `None` once at the end of a pass. The call after that starts the next.
    pub async fn next(&mut self) -> Result<Option<Page>, Error> {
        let operation = self.request.operation.clone();
        let Some(paging) = &operation.paging else {
            return Err(self.request.undeclared("paging"));
        };
        if self.rejected.take().is_some() {
            return Ok(self.latest.clone());
        }
        self.latest = None;
        self.request.check_scope(&self.cursor.scope, "cursor")?;
        while !self.cursor.is_end() && !std::mem::take(&mut self.pass_ended) {
            let request = self.next_request(paging);
            let request = request.map_err(|failure| self.request.failure(failure))?;
            let asked_at = self.wait_after_empty_pages().await?;
            let response = match request.send().await {
                // Some servers refuse a page past the end, and this one was expected to be.
                Err(error)
                    if self.cursor.position.is_probe()
                        && matches!(error.status, Some(400 | 404 | 416 | 422)) =>
                {
                    self.cursor.position = Position::End;
                    break;
                }
                sent => sent?,
            };

            let text = response.utf8()?.clone();
            let parsed = self.read(paging, &response.meta, &text).map_err(|error| match error {
                PageError::Shape(message) => response.error(ErrorKind::Decode, message),
                PageError::DeadEnd(message) if paging.inferred.is_some() => {
                    let guess = self.scheme(paging);
                    let guess = if guess.style.counts() { &guess } else { paging };
                    let guess = guess.clone().declaration();
                    let remedy = format!("declare its paging, which was inferred as `{guess}`");
                    response.error(ErrorKind::Protocol, format!("{message}; {remedy}"))
                }
                PageError::DeadEnd(message) | PageError::Misjudged(message) => {
                    response.error(ErrorKind::Protocol, message)
                }
            })?;
            self.empty_pages.note(asked_at, parsed.last || !parsed.items.is_empty());
            self.key = None;
            self.cursor.scope.place = Some(response.meta.place.clone());
            let start = self.cursor.clone();
            (self.cursor.position, self.cursor.skip) = (parsed.next.clone(), None);
            if parsed.last {
                (self.pass_ended, self.cycles) = (true, CycleDetector::default());
            }
            if !parsed.is_repeat {
                self.latest = Some(Page::new(response, &text, parsed, start, self.cursor()));
                return Ok(self.latest.clone());
            }
        }
        Ok(None)
    }

    /// Returns the moment at which the wait ended.
    async fn wait_after_empty_pages(&self) -> Result<Duration, Error> {
        let context = &self.request.context;
        if let Some(pause) = self.empty_pages.pause(context.now()) {
            let paused =
                context.within(None, context.shared.clock.sleep_until(context.now() + pause)).await;
            paused.map_err(|interrupt| self.request.failure(interrupt.failure("between pages")))?;
        }
        Ok(context.now())
    }

    fn next_request(&mut self, paging: &Paging) -> Result<Request, Box<Failure>> {
        let mut request = self.request.clone().in_scope(&self.cursor.scope);
        if request.operation.idempotency.is_some() || request.key.is_some() {
            request.mode.key_is_new = self.key.is_none();
            if self.key.is_none() {
                self.key = Some(request.context.shared.new_key(&request.operation)?);
            }
            request.key.clone_from(&self.key);
        }
        let has_backward = paging.backward.is_some();
        let paging = self.scheme(paging);
        let by_url = matches!(paging.style, PagingStyle::NextUrl | PagingStyle::Link);
        let (slot, json) = match (&self.cursor.position, &paging.request) {
            (Position::Short { seen, total }, _) => {
                return Err(ended_short(&paging, *seen, *total));
            }
            (Position::Start, slot) if by_url || slot.is_some() => return Ok(request),
            (Position::Url(url), _) if by_url => {
                return Ok(request.later_page().follow(url.clone()));
            }
            (Position::Value(json) | Position::Turn(json), Some(slot)) => (slot, json.clone()),
            (Position::Before { value, .. }, Some(slot)) if has_backward => (slot, value.clone()),
            (
                Position::Page { number, .. } | Position::Offset { offset: number, .. },
                Some(slot),
            ) => (slot, number.to_string()),
            (Position::Start, _) => {
                return Err(Invalid("the paging has no `request`; declare one".into()).into());
            }
            _ => return Err(Invalid("the cursor is of another style; start again".into()).into()),
        };
        if paging.cursor_only {
            keep_only_path(&mut request, slot);
        }
        slot::fill(&mut request, slot, json)?;
        Ok(request.later_page())
    }
}

/// Drops the query and the body, which the cursor stands for. Headers stay.
fn keep_only_path(request: &mut Request, slot: &Slot) {
    let in_query = |location| matches!(location, Location::Query | Location::Querystring);
    let mut given = request.located_arguments();
    given.retain(|argument| !argument.location.is_some_and(in_query));
    (request.arguments, request.body) = (given, Body::default());

    let operation = Arc::make_mut(&mut request.operation);
    for parameter in &mut operation.parameters {
        parameter.required &= !in_query(parameter.location);
        parameter.also_in_body = None;
    }
    if !matches!(slot, Slot::Body(_)) {
        operation.body = None;
    }
}

impl fmt::Debug for Pages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pages").field("cursor", &self.cursor).finish_non_exhaustive()
    }
}
