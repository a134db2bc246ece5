//! Follows a request's body as it leaves, for progress and for the idle timeout.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::Call;
use crate::sync::lock;
use crate::transport::HttpBody;
use crate::{Direction, Progress};

const PIECE: usize = 64 << 10;

/// When the transport last took a piece of the body.
#[derive(Clone)]
pub(super) struct Activity(Arc<Mutex<Duration>>);

impl Activity {
    pub(super) fn latest(&self) -> Duration {
        *lock(&self.0)
    }
}

impl Call {
    pub(super) fn http_body(&self) -> (HttpBody, Option<Activity>) {
        let payload = &self.message.payload;
        if let Some(bytes) = payload.as_bytes().filter(|_| !self.uploads) {
            return (HttpBody::Bytes(bytes.clone()), None);
        }
        let activity = Activity(Arc::new(Mutex::new(self.client.now())));
        let (clock, latest) = (self.client.shared.clock.clone(), activity.0.clone());
        let on_progress = self.client.options.on_progress.clone();
        let mut progress =
            Progress { direction: Direction::Upload, bytes: 0, total: payload.len() };

        let small_pieces = payload.open().map_ok(|bytes| {
            let starts = (0..bytes.len()).step_by(PIECE);
            stream::iter(starts.map(move |at| Ok(bytes.slice(at..bytes.len().min(at + PIECE)))))
        });
        let followed = small_pieces.try_flatten().inspect(move |piece| {
            *lock(&latest) = clock.now();
            progress.bytes += piece.as_ref().map_or(0, |piece| piece.len() as u64);
            if let Some(on_progress) = &on_progress {
                on_progress(&progress);
            }
        });
        (HttpBody::Stream { length: payload.len(), stream: Box::pin(followed) }, Some(activity))
    }
}
