//! A client with no network and no time, through which the targets reach the core's parsers.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{FutureExt, future, stream};
use http::HeaderMap;
use surefoot::Client;
use surefoot::contract::Contract;
use surefoot::platform::{BoxFuture, Clock};
use surefoot::transport::{HttpRequest, HttpResponse, Transport, TransportError};

/// The wall clock's one reading, in 2030.
pub const NOW: Duration = Duration::from_secs(1_900_000_000);

/// A client whose every request gets a 200 with these headers, and this body in these pieces.
pub fn client(headers: HeaderMap, pieces: Vec<Bytes>) -> Client {
    let builder = Client::builder(Contract::standard()).base_url("https://fuzz.invalid");
    builder.transport(Fixed { headers, pieces }).clock(Stopped).build().unwrap()
}

/// The result of a call by such a client, which has nothing to wait for.
pub fn run<T>(call: impl IntoFuture<Output = T>) -> T {
    call.into_future().now_or_never().expect("the call waited")
}

struct Fixed {
    headers: HeaderMap,
    pieces: Vec<Bytes>,
}

impl Transport for Fixed {
    fn send(&self, _: HttpRequest) -> BoxFuture<'_, Result<HttpResponse, TransportError>> {
        let body = Box::pin(stream::iter(self.pieces.clone().into_iter().map(Ok)));
        Box::pin(future::ok(HttpResponse { status: 200, headers: self.headers.clone(), body }))
    }
}

struct Stopped;

impl Clock for Stopped {
    fn now(&self) -> Duration {
        Duration::ZERO
    }

    fn wall(&self) -> Duration {
        NOW
    }

    fn sleep_until(&self, _: Duration) -> BoxFuture<'static, ()> {
        Box::pin(future::pending())
    }
}
