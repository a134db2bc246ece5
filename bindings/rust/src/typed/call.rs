//! A call whose arguments and result have types.

use std::fmt;
use std::future::IntoFuture;
use std::marker::PhantomData;
use std::time::Duration;

use super::Descriptor;
use super::content::{self, Content};
use crate::contract::{Location, RetryClass};
use crate::model::support::{Slot, View};
use crate::model::{self, Model};
use crate::platform::BoxFuture;
use crate::{Body, Client, Download, Error, Meta, Options, Request, Response};

/// A call that has not been made yet. Awaiting it gives a `T`.
#[must_use = "a call is made only when it is awaited"]
pub struct Call<T> {
    pub(super) request: Request,
    output: PhantomData<fn() -> T>,
}

/// What awaiting a [`Call`] can give.
pub trait Output: Sized {
    #[doc(hidden)]
    fn run(request: Request) -> BoxFuture<'static, Result<Self, Error>>;
}

/// A value with the reply that it was read from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reply<T> {
    /// The body, as its type.
    pub value: T,
    /// The status, headers and bytes.
    pub response: Response,
}

/// The value of a parameter: text, or a model.
pub trait Argument {
    #[doc(hidden)]
    fn to_json(&self) -> Result<String, serde_json::Error>;
}

impl Argument for str {
    fn to_json(&self) -> Result<String, serde_json::Error> {
        serde_json::to_string(self)
    }
}

impl<T: Model> Argument for T {
    fn to_json(&self) -> Result<String, serde_json::Error> {
        model::encode(self)
    }
}

impl<T> Call<T> {
    #[doc(hidden)]
    pub fn new(client: &Client, descriptor: &Descriptor) -> Self {
        descriptor.request(client).into()
    }

    /// See [`Request::idempotency_key`].
    pub fn idempotency_key(self, key: impl Into<String>) -> Self {
        self.request.idempotency_key(key).into()
    }

    /// See [`Options::deadline`].
    pub fn deadline(self, deadline: Duration) -> Self {
        self.request.deadline(deadline).into()
    }

    /// Changes settings for this call alone.
    pub fn options(self, options: Options) -> Self {
        self.request.options(options).into()
    }

    /// See [`Request::retry_class`].
    pub fn retry_class(self, class: RetryClass) -> Self {
        self.request.retry_class(class).into()
    }

    /// A query parameter, declared or not.
    pub fn query<A: Argument + ?Sized>(self, name: &str, value: &A) -> Self {
        argument(self.request, Location::Query, name, value.to_json()).into()
    }

    /// A header, declared or not.
    pub fn header<A: Argument + ?Sized>(self, name: &str, value: &A) -> Self {
        argument(self.request, Location::Header, name, value.to_json()).into()
    }

    #[doc(hidden)]
    pub fn path<A: Argument + ?Sized>(self, name: &str, value: &A) -> Self {
        argument(self.request, Location::Path, name, value.to_json()).into()
    }

    #[doc(hidden)]
    pub fn cookie<A: Argument + ?Sized>(self, name: &str, value: &A) -> Self {
        argument(self.request, Location::Cookie, name, value.to_json()).into()
    }

    #[doc(hidden)]
    pub fn query_string<A: Argument + ?Sized>(self, name: &str, value: &A) -> Self {
        argument(self.request, Location::Querystring, name, value.to_json()).into()
    }

    #[doc(hidden)]
    pub fn body<B: Model>(self, body: &B) -> Self {
        with_body(self.request, model::encode(body).map(Body::json)).into()
    }

    #[doc(hidden)]
    pub fn multipart<B: Model>(self, body: &B) -> Self {
        with_body(self.request, multipart(body)).into()
    }

    #[doc(hidden)]
    pub fn text(self, body: String) -> Self {
        self.raw_body(Body::bytes(body))
    }

    /// Replaces the body, for one that the SDK's types cannot express.
    pub fn raw_body(self, body: Body) -> Self {
        self.request.body(body).into()
    }

    /// The same call without types.
    pub fn into_request(self) -> Request {
        self.request
    }
}

impl<T: Content> Call<T> {
    /// Makes the call, and gives the raw reply as well as its value.
    pub async fn send(self) -> Result<Reply<T>, Error> {
        let (client, response) = exchange(self.request).await?;
        Ok(Reply { value: content::read_reply(&client, &response)?, response })
    }
}

/// Not generic, so that the call loop is compiled once and not for each type.
fn exchange(request: Request) -> BoxFuture<'static, Result<(Client, Response), Error>> {
    Box::pin(async { Ok((request.client(), request.send().await?)) })
}

fn argument(
    request: Request,
    location: Location,
    name: &str,
    json: Result<String, serde_json::Error>,
) -> Request {
    match json {
        Ok(json) => request.param_json(name, Some(location), json),
        Err(error) => request.refuse(format!("`{name}` cannot be sent: {error}")),
    }
}

fn with_body(request: Request, body: Result<Body, serde_json::Error>) -> Request {
    match body {
        Ok(body) => request.body(body),
        Err(error) => request.refuse(format!("the body cannot be sent: {error}")),
    }
}

/// Takes the files out of an object, and writes the rest as JSON.
fn multipart(body: &dyn Slot) -> Result<Body, serde_json::Error> {
    let view = body.as_view();
    let Some(entries) = view.entries() else { return serde_json::to_vec(&view).map(Body::json) };
    let (mut fields, mut files) = (Vec::new(), Vec::new());
    for (name, value) in entries {
        let file = |value: &dyn Slot| match value.as_view() {
            View::File(file) => Some((name.to_owned(), file.clone())),
            _ => None,
        };
        let found = match value.as_view() {
            View::List(items) => items.into_iter().map(file).collect::<Option<Vec<_>>>(),
            _ => file(value).map(|file| vec![file]),
        };
        match found {
            Some(found) => files.extend(found),
            None => fields.push((name, value)),
        }
    }
    Ok(Body::multipart(serde_json::to_vec(&View::Map(fields))?, files))
}

impl<T: Content> Output for T {
    fn run(request: Request) -> BoxFuture<'static, Result<Self, Error>> {
        Box::pin(async { Call::<T>::from(request).send().await.map(|reply| reply.value) })
    }
}

impl Output for Download {
    fn run(request: Request) -> BoxFuture<'static, Result<Self, Error>> {
        Box::pin(request.download())
    }
}

impl<T: Output> IntoFuture for Call<T> {
    type Output = Result<T, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        T::run(self.request)
    }
}

/// Gives any request a type of reply.
impl<T> From<Request> for Call<T> {
    fn from(request: Request) -> Self {
        Self { request, output: PhantomData }
    }
}

impl<T> Clone for Call<T> {
    fn clone(&self) -> Self {
        self.request.clone().into()
    }
}

impl<T> fmt::Debug for Call<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.request.fmt(f)
    }
}

impl<T> Reply<T> {
    /// The status, headers and envelope.
    pub fn meta(&self) -> &Meta {
        self.response.meta()
    }
}
