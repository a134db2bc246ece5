//! Subscriptions and streamed replies. Bytes are read only when an event is asked for, so a slow
//! consumer slows the server.

use std::time::Duration;
use std::{fmt, slice};

use bytes::Bytes;
use http::header::CONTENT_TYPE;

use crate::call::OpenReply;
use crate::contract::{Slot, Stream, StreamFormat};
use crate::flows::reconnect::Reconnection;
use crate::values::cursor::{Position, Scope, Skip};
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
    /// The id that the stream had reached before its latest event.
    id_before: Option<String>,
    /// The id that it reached with that event.
    id_after: Option<String>,
    /// The latest event would not decode, and the application has not read on.
    is_rejected: bool,
    /// An event that the cursor leaves out, since no id of its own leads past it.
    skip: Option<Skip>,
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
        if cursor.position != Position::Start && !declared.resume {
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
            id_before: None,
            id_after: last_id.clone(),
            is_rejected: false,
            skip: cursor.skip.clone(),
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
        self.is_rejected = false;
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
        self.cursor_at(if self.is_rejected { &self.id_before } else { &self.parser.last_id })
    }

    /// The error for the latest event, whose `data` would not decode. If the stream can be resumed,
    /// the error has a cursor on each side of the event. [`cursor`](Self::cursor) stays before the
    /// event until [`next`](Self::next) goes past it.
    pub fn reject(&mut self, data: &Bytes, message: &str) -> Error {
        self.is_rejected = true;
        let error = self.meta.undecodable(data, message);
        if !self.declared.resume {
            return error;
        }
        let (before, with) = (&self.id_before, &self.id_after);
        let skip = (before == with).then(|| Skip::default().with(0, slice::from_ref(data)));
        error.between(self.cursor_at(before), Cursor { skip, ..self.cursor_at(with) })
    }

    fn cursor_at(&self, id: &Option<String>) -> Cursor {
        let position = id.as_ref().map_or(Position::Start, |id| Position::Value(json::quote(id)));
        Cursor { scope: self.scope.clone(), position, skip: None }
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
        self.id_before = std::mem::replace(&mut self.id_after, event.id.clone());
        self.skip.take_if(|_| self.id_before != self.id_after);
        let is_skipped = self.skip.take_if(|skip| skip.matches(&[event.data.clone().into()]));
        (!is_marker && is_skipped.is_none()).then_some(event)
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
