//! Follows a request's body as it leaves, for progress and for the idle timeout.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::Call;
use crate::host::transport::HttpBody;
use crate::util::parts::{Part, Uploads};
use crate::util::sync::lock;
use crate::{Direction, Progress};

const PIECE: usize = 64 << 10;

/// What a transport takes may wait unseen in buffers, which Linux grows to this size.
const BUFFERED: usize = 4 << 20;
/// The slowest that those buffers are assumed to drain, in bytes for each idle timeout.
const DRAINED_PER_TIMEOUT: usize = 512 << 10;

/// An estimate of when the bytes that the transport has buffered will have been sent. The idle
/// timeout starts then.
#[derive(Clone)]
pub(super) struct Activity(Arc<Mutex<Duration>>);

impl Activity {
    pub(super) fn latest(&self) -> Duration {
        *lock(&self.0)
    }

    fn note_taken(&self, bytes: usize, now: Duration, idle_timeout: Duration) {
        let time_for =
            |bytes: usize| (idle_timeout / DRAINED_PER_TIMEOUT as u32).saturating_mul(bytes as u32);
        let mut latest = lock(&self.0);
        let drained = now.max(*latest).saturating_add(time_for(bytes));
        *latest = drained.min(now.saturating_add(time_for(BUFFERED)));
    }
}

impl Call {
    pub(super) fn http_body(&self) -> (HttpBody, Option<Activity>) {
        match self.message.payload.as_bytes().filter(|_| !self.uploads) {
            Some(bytes) => (HttpBody::Bytes(bytes.clone()), None),
            None => Uploads::run(|| self.followed_body()),
        }
    }

    fn followed_body(&self) -> (HttpBody, Option<Activity>) {
        let payload = &self.message.payload;
        let activity = Activity(Arc::new(Mutex::new(self.context.now())));
        let (clock, noted) = (self.context.shared.clock.clone(), activity.clone());
        let idle_timeout = self.context.options.idle_limit();
        let on_progress = self.context.options.on_progress.clone();
        let mut progress =
            Progress { direction: Direction::Upload, bytes: 0, total: payload.len() };

        let small_pieces = payload.open().map_ok(|bytes| {
            let starts = (0..bytes.len()).step_by(PIECE);
            stream::iter(starts.map(move |at| Ok(bytes.slice(at..bytes.len().min(at + PIECE)))))
        });
        let followed = small_pieces.try_flatten().inspect(move |piece| {
            let bytes = piece.as_ref().map_or(0, |piece| piece.len());
            noted.note_taken(bytes, clock.now(), idle_timeout);
            progress.bytes += bytes as u64;
            if let Some(on_progress) = &on_progress {
                on_progress(&progress);
            }
        });
        (HttpBody::Stream { length: payload.len(), stream: Box::pin(followed) }, Some(activity))
    }
}
