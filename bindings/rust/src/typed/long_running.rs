//! Operations that go on after the call that starts them.
//!
//! The types are those of the operation's resource `R`, its state `S`, its progress `P` and its
//! result `T`.

use std::fmt;
use std::marker::PhantomData;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;

use super::content::{self, Content};
use super::poller::{Poller, Source, Step, stream};
use super::{Call, Output};
use crate::model::Json;
use crate::platform::{BoxFuture, MaybeSend};
use crate::{Client, Error, Meta, Request, Response, SavedOperation};

/// Holds no values, so it is `Send` whatever they are.
type Types<T> = PhantomData<fn() -> T>;

/// An operation that has been started. Clones follow the same one.
pub struct OperationHandle<R, S, P, T> {
    client: Client,
    raw: crate::OperationHandle,
    types: Types<(R, S, P, T)>,
}

/// An operation at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OperationStatus<R, S, P, T> {
    /// All that the server says of it.
    pub resource: R,
    /// The server's word for where it stands, such as `running`.
    pub state: Option<S>,
    /// It has ended, one way or the other.
    pub settled: bool,
    /// Known once it has settled.
    pub succeeded: Option<bool>,
    /// It failed, and starting it again may succeed.
    pub retryable: bool,
    /// How far it has come, if the server says.
    pub progress: Option<P>,
    /// What it produced, once it has succeeded.
    pub result: Option<T>,
}

/// An operation's status now, and then after each change until it settles.
pub struct Watch<R, S, P, T> {
    handle: OperationHandle<R, S, P, T>,
    poller: Poller<crate::Watch>,
}

/// What an `attach_…` method finds an operation by.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum OperationSource {
    /// What [`OperationHandle::save`] gave.
    Saved(Box<SavedOperation>),
    /// The server's id for it.
    Id(String),
    /// What [`Client::resume`] returned for the call that started it.
    Resumed(Box<Response>),
}

impl From<&SavedOperation> for OperationSource {
    fn from(saved: &SavedOperation) -> Self {
        Self::Saved(saved.clone().into())
    }
}

impl From<&Response> for OperationSource {
    fn from(reply: &Response) -> Self {
        Self::Resumed(reply.clone().into())
    }
}

impl<R: Content, S: Content, P: Content, T: Content> Call<OperationHandle<R, S, P, T>> {
    #[doc(hidden)]
    pub async fn attach_to(
        self,
        source: OperationSource,
    ) -> Result<OperationHandle<R, S, P, T>, Error> {
        match source {
            OperationSource::Saved(saved) => self.attach(&saved).await,
            OperationSource::Id(id) => self.attach_id(&id).await,
            OperationSource::Resumed(reply) => self.attach_reply(&reply),
        }
    }

    /// Takes up a saved operation, and starts none.
    pub async fn attach(
        self,
        saved: &SavedOperation,
    ) -> Result<OperationHandle<R, S, P, T>, Error> {
        Ok(OperationHandle::new(self.request.client(), self.request.attach(saved).await?))
    }

    /// Takes up the operation with this id, and starts none.
    pub async fn attach_id(self, id: &str) -> Result<OperationHandle<R, S, P, T>, Error> {
        Ok(OperationHandle::new(self.request.client(), self.request.attach_id(id).await?))
    }

    /// Takes up the operation that [`Client::resume`] found to have been started.
    pub fn attach_reply(self, reply: &Response) -> Result<OperationHandle<R, S, P, T>, Error> {
        Ok(OperationHandle::new(self.request.client(), self.request.attach_reply(reply)?))
    }
}

impl<R: Content, S: Content, P: Content, T: Content> Output for OperationHandle<R, S, P, T> {
    fn run(request: Request) -> BoxFuture<'static, Result<Self, Error>> {
        Box::pin(async { Ok(Self::new(request.client(), request.start().await?)) })
    }
}

impl<R: Content, S: Content, P: Content, T: Content> OperationHandle<R, S, P, T> {
    fn new(client: Client, raw: crate::OperationHandle) -> Self {
        Self { client, raw, types: PhantomData }
    }

    /// `None` where the server gives only a URL to poll.
    pub fn id(&self) -> Option<&str> {
        self.raw.id()
    }

    /// Of the reply that this handle was made from.
    pub fn meta(&self) -> &Meta {
        self.raw.meta()
    }

    /// What another process needs to take the operation up.
    pub fn save(&self) -> SavedOperation {
        self.raw.save()
    }

    /// As it was last seen.
    pub fn status(&self) -> Result<OperationStatus<R, S, P, T>, Error> {
        self.read(&self.raw.status())
    }

    /// Fetches the status once, unless the operation has settled.
    pub async fn poll(&self) -> Result<OperationStatus<R, S, P, T>, Error> {
        self.read(&self.raw.poll().await?)
    }

    /// Asks the server to stop the operation, which may take time to settle.
    pub async fn cancel(&self) -> Result<OperationStatus<R, S, P, T>, Error> {
        self.read(&self.raw.cancel().await?)
    }

    /// Waits until it settles. Settling without success is an error.
    pub async fn wait(&self) -> Result<OperationStatus<R, S, P, T>, Error> {
        self.read(&self.raw.wait(None, |_| {}).await?)
    }

    /// As [`wait`](Self::wait), showing each change. When the timeout passes, the result is a
    /// status that is not `settled`, and the operation goes on.
    pub async fn wait_with(
        &self,
        timeout: Option<Duration>,
        mut on_progress: impl FnMut(&OperationStatus<R, S, P, T>) + MaybeSend,
    ) -> Result<OperationStatus<R, S, P, T>, Error> {
        // A passing status that does not fit is no reason to stop waiting for the last.
        let show = |raw: &crate::OperationStatus| self.read(raw).iter().for_each(&mut on_progress);
        self.read(&self.raw.wait(timeout, show).await?)
    }

    /// Each change as a stream, which ends early if the timeout passes.
    pub fn watch(&self, timeout: Option<Duration>) -> Watch<R, S, P, T> {
        Watch { handle: self.clone(), poller: Poller::new(self.raw.watch(timeout)) }
    }

    /// A fixed time between polls, in place of one that grows.
    #[must_use]
    pub fn with_poll_interval(self, interval: Duration) -> Self {
        Self { raw: self.raw.with_poll_interval(interval), ..self }
    }

    /// Only polls, even where the API offers a stream.
    #[must_use]
    pub fn without_streaming(self) -> Self {
        Self { raw: self.raw.without_streaming(), ..self }
    }

    fn read(&self, raw: &crate::OperationStatus) -> Result<OperationStatus<R, S, P, T>, Error> {
        let state = raw.state.as_deref().map(|state| Json::from(state).to_string().into());
        let response = self.raw.response(raw);
        Ok(OperationStatus {
            resource: content::read_part(&self.client, response.meta(), response.body())?,
            state: part(state.as_ref()),
            settled: raw.settled,
            succeeded: raw.succeeded,
            retryable: raw.retryable,
            progress: part(raw.progress.as_ref()),
            result: part(raw.result.as_ref()),
        })
    }
}

/// A part of the resource. If it does not fit, reading the resource has already said so.
fn part<T: Content>(json: Option<&Bytes>) -> Option<T> {
    T::from_part(json?).ok().map(|decoded| decoded.value)
}

impl<R, S, P, T> Clone for OperationHandle<R, S, P, T> {
    fn clone(&self) -> Self {
        Self { client: self.client.clone(), raw: self.raw.clone(), types: PhantomData }
    }
}

impl<R, S, P, T> fmt::Debug for OperationHandle<R, S, P, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OperationHandle").field("id", &self.raw.id()).finish_non_exhaustive()
    }
}

impl<R: Content, S: Content, P: Content, T: Content> Watch<R, S, P, T> {
    fn poll_step(&mut self, context: &mut Context<'_>) -> Poll<Step<OperationStatus<R, S, P, T>>> {
        let (_, step) = ready!(self.poller.poll(context));
        Poll::Ready(step?.map(|raw| self.handle.read(&raw)).transpose())
    }
}

stream! {
    /// The next status.
    Watch<R, S, P, T> => OperationStatus<R, S, P, T>
}

impl Source for crate::Watch {
    type Item = crate::OperationStatus;

    async fn step(&mut self) -> Step<Self::Item> {
        self.next().await
    }
}
