//! The handle of a long-running operation.

use bytes::Bytes;
use serde::Serialize;
use serde_json::value::RawValue;
use surefoot::{Error, ErrorKind, OperationHandle, OperationStatus};

use crate::options::Millis;
use crate::{Item, Pending, Reply, Sequence, record};

/// Clones share the last known status, so one task can cancel while another waits.
#[derive(Clone)]
pub struct Operation {
    handle: OperationHandle,
    reply: Reply,
}

impl Operation {
    pub(crate) fn new(client: &surefoot::Client, handle: OperationHandle) -> Self {
        Self { reply: Reply::bodiless(client, handle.meta()), handle }
    }

    /// `None` where the server gives only a URL to poll.
    pub fn id(&self) -> Option<&str> {
        self.handle.id()
    }

    /// The last known status.
    pub fn status(&self) -> Item {
        item(&self.handle.status(), &self.reply)
    }

    /// Text to store, for [`Call::attach`](crate::Call::attach).
    pub fn export(&self) -> String {
        self.handle.save().export()
    }

    /// Fetches the status once, unless the operation has settled.
    pub fn poll(&self) -> Pending<Item> {
        let Self { handle, reply } = self.clone();
        Box::pin(async move { Ok(item(&handle.poll().await?, &reply)) })
    }

    /// Asks the server to stop the operation.
    pub fn cancel(&self) -> Pending<Item> {
        let Self { handle, reply } = self.clone();
        Box::pin(async move { Ok(item(&handle.cancel().await?, &reply)) })
    }

    /// The current status and then each change, until it settles or the timeout passes. To wait,
    /// drain it and then ask for [`result`](Self::result), so that progress is reported in the
    /// host's own task.
    pub fn watch(
        &self,
        timeout_ms: Option<f64>,
        poll_interval_ms: Option<f64>,
        streaming: bool,
    ) -> Result<Sequence, Error> {
        // A bad time is reported with the outcome `applied`, since the operation has started.
        let time = |millis: Option<f64>| match millis.map(Millis::try_from).transpose() {
            Ok(time) => Ok(time.map(|Millis(time)| time)),
            Err(why) => Err(self.reply.response().error(ErrorKind::InvalidInput, why)),
        };
        let mut handle = self.handle.clone();
        if let Some(interval) = time(poll_interval_ms)? {
            handle = handle.with_poll_interval(interval);
        }
        if !streaming {
            handle = handle.without_streaming();
        }
        Ok(Sequence::of_watch(self.reply.clone(), handle.watch(time(timeout_ms)?)))
    }

    /// The last known status, or an error if the operation settled without success.
    pub fn result(&self) -> Result<Item, Error> {
        self.handle.failure().map_or_else(|| Ok(self.status()), Err)
    }
}

pub(crate) fn item(status: &OperationStatus, reply: &Reply) -> Item {
    #[derive(Serialize)]
    struct Info<'a> {
        state: Option<&'a str>,
        settled: bool,
        succeeded: Option<bool>,
        retryable: bool,
        progress: Option<&'a RawValue>,
        result: Option<&'a RawValue>,
        error: Option<&'a RawValue>,
    }
    fn raw(json: &Option<Bytes>) -> Option<&RawValue> {
        serde_json::from_slice(json.as_ref()?).ok()
    }
    let info = Info {
        state: status.state.as_deref(),
        settled: status.settled,
        succeeded: status.succeeded,
        retryable: status.retryable,
        progress: raw(&status.progress),
        result: raw(&status.result),
        error: raw(&status.error),
    };
    Item { data: status.resource.clone(), info: record::write(&info), reply: reply.clone() }
}
