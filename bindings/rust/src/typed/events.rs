//! Subscriptions and streamed replies.

use std::marker::PhantomData;
use std::task::{Context, Poll, ready};

use super::content::{self, Content};
use super::poller::{Poller, Source, Step, stream};
use super::{Call, Output};
use crate::platform::BoxFuture;
use crate::{Client, Cursor, Error, EventStream, Meta, Request, StreamEvent};

/// The data of a stream's events. Nothing is read until it is asked for.
pub struct Events<T> {
    client: Client,
    poller: Poller<EventStream>,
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
        Ok(Events::new(self.request.client(), self.request.stream_from(cursor).await?))
    }
}

impl<T: Content> Output for Events<T> {
    fn run(request: Request) -> BoxFuture<'static, Result<Self, Error>> {
        Box::pin(async { Ok(Self::new(request.client(), request.stream().await?)) })
    }
}

impl<T: Content> Events<T> {
    fn new(client: Client, stream: EventStream) -> Self {
        let (meta, cursor) = (stream.meta().clone(), stream.cursor());
        let poller = Poller::new(stream);
        Self { client, poller, meta, cursor, name: String::new(), id: None, item: PhantomData }
    }

    /// Of the reply that opened the stream.
    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    /// Continues after the latest event, or before it if it did not fit its type.
    pub fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    /// The type of the latest event, which is `message` unless the server says otherwise.
    pub fn event_name(&self) -> &str {
        &self.name
    }

    /// The last id that the server gave, on the latest event or an earlier one.
    pub fn event_id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    fn poll_step(&mut self, context: &mut Context<'_>) -> Poll<Step<T>> {
        let (stream, step) = ready!(self.poller.poll(context));
        let step = step.and_then(|event| {
            let Some(event) = event else { return Ok(None) };
            (self.name, self.id) = (event.name, event.id);
            let data = event.data.into();
            let value = content::read_part(&self.client, stream.meta(), &data);
            value.map(Some).map_err(|error| stream.reject(&data, &error.message))
        });
        self.cursor = stream.cursor();
        Poll::Ready(step)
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
