use axum::body::BodyDataStream;
use axum::http::header;
use axum::http::request::Parts;
use bytes::Bytes;
use futures_util::{Stream, stream};
use tempfile::TempPath;

use crate::Promise;
use crate::api::Operation;
use crate::middleware::{body, envelope};
use crate::problem::Problem;
use crate::routes::Site;

/// A request that has been authenticated, and whose body has yet to be read.
pub struct Incoming<'a> {
    /// What it calls.
    pub operation: &'a Operation,
    /// Its method, target and header fields.
    pub head: &'a Parts,
    pub(crate) site: &'a Site,
    pub(crate) body: &'a mut BodyDataStream,
}

impl<'a> Incoming<'a> {
    /// A header field, which may be sent only once.
    pub fn header(&self, name: &str) -> Result<Option<&'a str>, Problem> {
        envelope::single(&self.head.headers, name)
    }

    /// The event after which a stream is to go on.
    pub fn last_event_id(&self) -> Result<Option<&'a str>, Problem> {
        if !Promise::StreamResume.is_made(&self.site.shared.api, self.operation)
            || self.breaks(Promise::StreamResume)
        {
            return Ok(None);
        }
        Ok(self.header(envelope::LAST_EVENT_ID)?.filter(|id| !id.is_empty()))
    }

    /// The scheme and authority by which the client reached the server, perhaps through a proxy.
    pub fn origin(&self) -> String {
        let (endpoint, site) = (self.site.endpoint(), self.site);
        match self.head.headers.get(header::HOST).and_then(|host| host.to_str().ok()) {
            Some(host) if endpoint == site.shared.url(site.region) => format!("http://{host}"),
            _ => endpoint,
        }
    }

    /// Whether a promise is broken for this request.
    pub fn breaks(&self, promise: Promise) -> bool {
        self.site.shared.conditions().breaks(promise, Some(self.operation))
    }

    /// The body as it arrives, which may have at most `limit` bytes.
    pub fn chunks(
        &mut self,
        limit: u64,
    ) -> Result<impl Stream<Item = Result<Bytes, Problem>> + Send, Problem> {
        body::chunks(&self.head.headers, self.body, limit)
    }

    /// Writes a file to disk, for [`Payload::upload`](super::Payload::upload).
    pub async fn spool(&mut self, bytes: Bytes) -> Result<TempPath, Problem> {
        Ok(body::spool(&self.site.shared.store, stream::iter([Ok(bytes)])).await?.1)
    }
}
