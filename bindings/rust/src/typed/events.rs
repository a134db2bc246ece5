//! Subscriptions and streamed replies.

use std::marker::PhantomData;
use std::task::{Context, Poll, ready};

use super::content::{self, Content};
use super::pump::{Pump, Source, Step, stream};
use super::{Call, Output};
use crate::platform::BoxFuture;
use crate::{Client, Cursor, Error, EventStream, Meta, Request, StreamEvent};

/// The data of a stream's events. Nothing is read until it is asked for.
pub struct Events<T> {
    client: Client,
    pump: Pump<EventStream>,
    meta: Meta,
    cursor: Cursor,
    /// Of the latest event.
    name: String,
    id: Option<String>,
    item: PhantomData<fn() -> T>,
}

impl<T: Content> Call<Events<T>> {
    /// Opens a subscription after the event at which [`Events::cursor`] was taken.
    pub async fn starting_at(self, cursor: &Cursor) -> Result<Events<T>, Error> {
        Ok(Events::new(self.request.client().clone(), self.request.stream_from(cursor).await?))
    }
}

impl<T: Content> Output for Events<T> {
    fn run(request: Request) -> BoxFuture<'static, Result<Self, Error>> {
        Box::pin(async { Ok(Self::new(request.client().clone(), request.stream().await?)) })
    }
}

impl<T: Content> Events<T> {
    fn new(client: Client, stream: EventStream) -> Self {
        let (meta, cursor) = (stream.meta().clone(), stream.cursor());
        let pump = Pump::new(stream);
        Self { client, pump, meta, cursor, name: String::new(), id: None, item: PhantomData }
    }

    /// Of the reply that opened the stream.
    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    /// Continues after the latest event.
    pub fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    /// The type of the latest event, which is `message` unless the server says otherwise.
    pub fn event_name(&self) -> &str {
        &self.name
    }

    pub fn event_id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    fn poll_step(&mut self, context: &mut Context<'_>) -> Poll<Step<T>> {
        let (stream, step) = ready!(self.pump.poll(context));
        self.cursor = stream.cursor();
        let Some(event) = step? else { return Poll::Ready(Ok(None)) };
        (self.name, self.id) = (event.name, event.id);
        Poll::Ready(content::read(&self.client, stream.meta(), &event.data.into()).map(Some))
    }
}

stream! {
    /// The next event. A stream that is cut off is an error, and never a quiet end. An event that
    /// does not fit its type is an error that holds its data, and the next event follows it.
    Events<T> => T
}

impl Source for EventStream {
    type Item = StreamEvent;

    async fn step(&mut self) -> Step<StreamEvent> {
        self.next().await
    }
}
