//! The idle timeout of an upload, whose bytes wait in buffers that the client cannot see into.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use surefoot::contract::Contract;
use surefoot::platform::BoxFuture;
use surefoot::transport::{HttpBody, HttpRequest, HttpResponse, Transport, TransportError};
use surefoot::{Body, Client, Error, ErrorKind, Options, Outcome, Response};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, sleep};

use crate::authority::listen;
use crate::support::plain;

const MB: usize = 1_000_000;

/// In virtual time, a buffer of 4 MB, and behind it a server that reads until it `stalls_at`.
#[derive(Clone)]
struct Buffered {
    per_second: usize,
    stalls_at: usize,
    read: Arc<AtomicUsize>,
}

impl Transport for Buffered {
    fn send(&self, request: HttpRequest) -> BoxFuture<'_, Result<HttpResponse, TransportError>> {
        Box::pin(async move {
            let HttpBody::Stream { mut stream, length } = request.body else { unreachable!() };
            let (length, mut taken, mut read) = (length.unwrap() as usize, 0, 0);
            while read < length {
                while taken < length && taken - read < 4 * MB {
                    taken += stream.next().await.unwrap()?.len();
                }
                sleep(Duration::from_secs(1)).await;
                read = taken.min(read + self.per_second).min(self.stalls_at);
                self.read.store(read, SeqCst);
            }
            let (headers, body) = (Default::default(), Box::pin(stream::empty()));
            Ok(HttpResponse { status: 201, headers, body })
        })
    }
}

async fn upload(client: &Client, bytes: usize, idle_seconds: u64) -> Result<Response, Error> {
    let content = stream::iter([Ok(Bytes::from(vec![0; bytes]))]);
    let body = Body::stream(Box::pin(content), Some(bytes as u64));
    let options = Options::new().idle_timeout(Duration::from_secs(idle_seconds));
    client.request("POST", "/files").body(body).options(options).await
}

fn buffered(per_second: usize, stalls_at: usize) -> (Client, Arc<AtomicUsize>) {
    let server = Buffered { per_second, stalls_at, read: Arc::default() };
    let builder = Client::builder(Contract::plain()).base_url("https://api.test");
    (builder.transport(server.clone()).build().unwrap(), server.read)
}

#[tokio::test(start_paused = true)]
async fn an_upload_that_the_server_reads_steadily_does_not_time_out() {
    for (bytes, per_second, idle) in
        [(2 * MB, 200_000, 3), (3 * MB, 30_000, 60), (9 * MB, 9000, 60)]
    {
        let (client, read) = buffered(per_second, usize::MAX);
        upload(&client, bytes, idle).await.unwrap();
        assert_eq!(read.load(SeqCst), bytes);
    }
}

#[tokio::test(start_paused = true)]
async fn a_stalled_upload_times_out_once_its_buffers_could_have_drained() {
    for (bytes, stalls_at, seconds) in [(20_000, 10_000, 10), (MB, 10_000, 29), (20 * MB, MB, 90)] {
        let ((client, read), start) = (buffered(MB, stalls_at), Instant::now());
        let error = upload(&client, bytes, 10).await.unwrap_err();
        assert_eq!((error.kind, error.outcome), (ErrorKind::Timeout, Outcome::Unknown));
        assert_eq!((read.load(SeqCst), start.elapsed().as_secs()), (stalls_at, seconds));
    }
}

#[tokio::test]
#[ignore = "slow: a real socket is read for ten seconds"]
async fn two_megabytes_pass_through_a_socket_that_is_read_slowly() {
    let server = listen("http", |mut socket| async move {
        let (mut piece, mut read, start) = ([0; 10_000], 0, Instant::now());
        while read < 2 * MB {
            read += socket.read(&mut piece).await.ok().filter(|read| *read > 0)?;
            tokio::time::sleep_until(start + Duration::from_micros(read as u64 * 5)).await;
        }
        socket.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").await.ok()?;
        socket.read_to_end(&mut Vec::new()).await.ok()
    })
    .await;
    assert_eq!(upload(&plain(&server.url), 2 * MB, 3).await.unwrap().status(), 204);
}
