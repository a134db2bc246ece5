//! Subscriptions and streamed replies. Bytes are read only when an event is asked for, so a slow
//! consumer slows the server.

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_TYPE;

use crate::call::OpenReply;
use crate::contract::{Slot, Stream, StreamFormat};
use crate::flows::reconnect::Reconnection;
use crate::util::digest;
use crate::values::cursor::{Position, Scope};
use crate::wire::events::{Parser, Remainder, StreamEvent, TooLarge};
use crate::wire::{encode, json};
use crate::{Cursor, Error, ErrorKind, Invalid, Meta, Request};

/// A connection that lasted this long counts as progress, even if it brought no event.
const LONG_LIVED: Duration = Duration::from_secs(30);

/// The events of a subscription or a streamed reply. Dropping it closes the connection.
pub struct EventStream {
    request: Request,
    declared: Stream,
    scope: Scope,
    meta: Meta,
    parser: Parser,
    state: State,
    reconnection: Reconnection,
    delivered_any: bool,
    /// The name of the event that was delivered last.
    latest_name: String,
    /// The cursor before an event that would not decode, until the application reads on.
    rejected: Option<Cursor>,
    skipped: Skipped,
}

/// The rejected events that follow one id. With no ids of their own, only their digests lead past
/// them.
#[derive(Default)]
struct Skipped {
    after_id: Option<String>,
    digests: Vec<String>,
    /// How many of them this stream has gone past.
    passed: usize,
}

impl Skipped {
    fn after(&self, id: &Option<String>) -> &[String] {
        if self.after_id == *id { &self.digests } else { &[] }
    }
}

enum State {
    Open(Box<Connection>),
    /// To be opened again.
    Closed,
    Ended,
    Failed(Error),
}

struct Connection {
    opened: OpenReply,
    since: Duration,
    /// The id that it continues after.
    last_id: Option<String>,
}

impl Request {
    /// Makes the call as a stream, and returns once the server has accepted it. A deadline that
    /// the application sets covers the whole stream; by default there is only the idle timeout.
    pub async fn stream(self) -> Result<EventStream, Error> {
        let start = Cursor::start(self.scope());
        self.stream_from(&start).await
    }

    /// Continues a subscription after the event at which the cursor was taken.
    pub async fn stream_from(mut self, cursor: &Cursor) -> Result<EventStream, Error> {
        let Some(mut declared) = self.operation.stream.clone() else {
            return Err(self.undeclared("stream"));
        };
        // Starting a write's stream again would repeat the write.
        declared.resume &= !self.operation.kind.writes() && declared.format == StreamFormat::Sse;
        self.check_scope(&cursor.scope, "cursor")?;
        // Without ids, a cursor is still at the start, but has the place of the reply that it is from.
        let would_rewrite = self.operation.kind.writes() && cursor.scope.place.is_some();
        if would_rewrite || (cursor.position != Position::Start && !declared.resume) {
            let fault = "the stream declares no resumption, so it cannot start from a cursor";
            return Err(self.failure(Invalid(fault.into()).into()));
        }
        if let Some(switch) = &declared.when {
            encode::fill_slot(switch, "true".into(), &mut self.arguments, &mut self.body)
                .map_err(|invalid| self.failure(invalid.into()))?;
        }

        let last_id = cursor.value();
        let opened =
            resume_after(self.clone().in_scope(&cursor.scope), last_id.as_deref()).open().await?;
        let mut scope = cursor.scope.clone();
        scope.place = Some(opened.meta.place.clone());
        let mut stream = EventStream {
            latest_name: String::new(),
            rejected: None,
            skipped: Skipped {
                after_id: last_id.clone(),
                digests: cursor.skip_events.clone(),
                passed: 0,
            },
            parser: Parser::new(declared.format, self.context.options.event_limit(), last_id),
            meta: opened.meta.clone(),
            reconnection: Reconnection::new(&opened),
            // A connection that continues the stream is another request, with a key of its own.
            request: Request { key: None, ..self },
            declared,
            scope,
            state: State::Closed,
            delivered_any: false,
        };
        stream.connect(opened)?;
        Ok(stream)
    }
}

fn resume_after(mut request: Request, last_id: Option<&str>) -> Request {
    let Some(id) = last_id else { return request };
    let slot = Slot::Header("Last-Event-ID".into());
    match encode::fill_slot(&slot, json::quote(id), &mut request.arguments, &mut request.body) {
        Ok(()) => request,
        Err(Invalid(fault)) => request.refuse(fault),
    }
}

impl EventStream {
    /// The next event, or `None` once the stream has ended as it should.
    ///
    /// A stream that was cut off keeps giving its error. If it declares resumption, calling this
    /// again tries to continue instead.
    pub async fn next(&mut self) -> Result<Option<StreamEvent>, Error> {
        self.rejected = None;
        loop {
            let connection = match &mut self.state {
                State::Open(connection) => connection,
                State::Ended => return Ok(None),
                State::Failed(error) => return Err(error.clone()),
                State::Closed => {
                    let request = self.request.clone().in_scope(&self.scope);
                    let request = resume_after(request, self.parser.last_id.as_deref());
                    let opened = self.reconnection.open(request).await?;
                    self.connect(opened)?;
                    continue;
                }
            };
            let event = match self.parser.next() {
                Ok(Some(event)) => Some(event),
                Ok(None) => match connection.opened.next().await {
                    Ok(Some(piece)) => {
                        self.parser.feed(piece);
                        None
                    }
                    Ok(None) => self.close()?,
                    Err(cut) => self.disconnect(Some(cut)).map(|()| None)?,
                },
                Err(TooLarge) => {
                    let most = self.request.context.options.event_limit();
                    let message = format!("an event is over {most} bytes; raise `max_event_bytes`");
                    self.state = State::Failed(self.meta.error(ErrorKind::TooLarge, message));
                    None
                }
            };
            if let Some(event) = event.and_then(|event| self.deliver(event)) {
                return Ok(Some(event));
            }
        }
    }

    /// Where a subscription continues after the last event that was delivered.
    pub fn cursor(&self) -> Cursor {
        self.rejected.clone().unwrap_or_else(|| self.cursor_at(&self.parser.last_id))
    }

    /// The error for the latest event, whose `data` would not decode. If the stream can be resumed,
    /// the error has a cursor on each side of the event. [`cursor`](Self::cursor) stays before the
    /// event until [`next`](Self::next) goes past it.
    pub fn reject(&mut self, data: &Bytes, message: &str) -> Error {
        let (before, id) = (self.cursor_at(&self.parser.id_before), &self.parser.last_id);
        self.rejected = Some(before.clone());
        let error = self.meta.undecodable(data, message);
        if !self.declared.resume {
            return error;
        }
        if *id == self.parser.id_before {
            if self.skipped.after_id != *id {
                self.skipped = Skipped { after_id: id.clone(), ..Skipped::default() };
            }
            let digest = digest::of(&[&self.latest_name, &String::from_utf8_lossy(data)]);
            self.skipped.digests.insert(self.skipped.passed, digest);
            self.skipped.passed += 1;
        }
        error.between(before, self.cursor_at(id))
    }

    fn cursor_at(&self, id: &Option<String>) -> Cursor {
        let position = id.as_ref().map_or(Position::Start, |id| Position::Value(json::quote(id)));
        let skip_events = self.skipped.after(id).to_vec();
        Cursor { scope: self.scope.clone(), position, skip: None, skip_events }
    }

    /// The reply that opened the latest connection.
    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    fn connect(&mut self, opened: OpenReply) -> Result<(), Error> {
        let media_type = opened.meta.header(CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
        // These would parse as a stream that has no events.
        let is_document = media_type.starts_with("text/html")
            || (self.declared.format == StreamFormat::Sse
                && media_type.starts_with("application/json"));
        self.meta = opened.meta.clone();
        if self.meta.status == 204 {
            self.state = State::Ended;
        } else if is_document {
            let message = format!("the reply is `{media_type}`, not a stream");
            return Err(self.meta.error(ErrorKind::Decode, message));
        } else {
            self.parser.restart();
            let (since, last_id) = (self.request.context.now(), self.parser.last_id.clone());
            self.state = State::Open(Box::new(Connection { opened, since, last_id }));
        }
        Ok(())
    }

    fn deliver(&mut self, event: StreamEvent) -> Option<StreamEvent> {
        let is_marker = self.declared.end.as_ref() == Some(&event.data);
        if is_marker || self.declared.end_events.contains(&event.name) {
            self.state = State::Ended;
        }
        self.delivered_any = true;
        self.reconnection.note_progress();
        self.latest_name.clone_from(&event.name);
        let to_skip = self.skipped.after(&event.id).get(self.skipped.passed);
        let is_skipped = to_skip.is_some_and(|bad| *bad == digest::of(&[&event.name, &event.data]));
        self.skipped.passed += usize::from(is_skipped);
        (!is_marker && !is_skipped).then_some(event)
    }

    /// The server has ended the body. Returns a last line that lacked only its ending.
    fn close(&mut self) -> Result<Option<StreamEvent>, Error> {
        let Stream { end, end_events, resume, .. } = &self.declared;
        let fault = match self.parser.finish() {
            // The next read finds an empty body, and then decides how the stream ended.
            Remainder::Whole(event) => {
                if let State::Open(connection) = &mut self.state {
                    connection.opened.reader.stream = Box::pin(futures_util::stream::empty());
                }
                return Ok(Some(event));
            }
            Remainder::Cut(data) if end.as_ref() == Some(&data) => None,
            Remainder::Cut(_) => Some("the stream was cut off within an event"),
            Remainder::Nothing if *resume => return self.disconnect(None).map(|()| None),
            Remainder::Nothing if end.is_none() && end_events.is_empty() => None,
            Remainder::Nothing => Some("the stream was cut off before its declared end"),
        };
        match fault {
            Some(fault) => self.disconnect(Some(self.meta.error(ErrorKind::Connection, fault)))?,
            None => self.state = State::Ended,
        }
        Ok(None)
    }

    /// Plans the next connection, if there can be one. `cut` is what broke this one.
    fn disconnect(&mut self, cut: Option<Error>) -> Result<(), Error> {
        if let State::Open(connection) = std::mem::replace(&mut self.state, State::Closed)
            && (connection.last_id != self.parser.last_id
                || self.request.context.now().saturating_sub(connection.since) >= LONG_LIVED)
        {
            self.reconnection.note_progress();
        }
        let would_repeat = self.delivered_any && self.parser.last_id.is_none();
        if !self.declared.resume || would_repeat {
            let closed = "the stream closed, and its events had no id to continue from";
            let error = cut.unwrap_or_else(|| self.meta.error(ErrorKind::Connection, closed));
            self.state = State::Failed(error);
            return Ok(());
        }
        match (self.reconnection.plan(&self.request, cut.as_deref(), self.parser.retry), cut) {
            (Err(stop), Some(cut)) => Err(Error::Failed(cut.into_failure().stopped(stop))),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for EventStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventStream").field("meta", &self.meta).finish_non_exhaustive()
    }
}
