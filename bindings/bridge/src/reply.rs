//! A successful reply, and what a binding does when its body does not fit the model.

use std::sync::Arc;

use bytes::Bytes;
use surefoot::{Error, ErrorKind, Meta, Response};

use crate::record;

/// A successful reply, with the client that reports its misfits.
#[derive(Clone)]
pub struct Reply(Arc<Parts>);

struct Parts {
    /// With the call's own options.
    client: surefoot::Client,
    response: Response,
}

impl Reply {
    pub(crate) fn new(client: &surefoot::Client, response: Response) -> Self {
        Self(Arc::new(Parts { client: client.clone(), response }))
    }

    /// A reply whose body is read some other way.
    pub(crate) fn bodiless(client: &surefoot::Client, meta: &Meta) -> Self {
        Self::new(client, meta.clone().into())
    }

    /// The core's own value, for a binding that needs more than this handle gives.
    pub fn response(&self) -> &Response {
        &self.0.response
    }

    /// The HTTP status code.
    pub fn status(&self) -> u16 {
        self.response().status()
    }

    /// Empty for a stream or a download.
    pub fn body(&self) -> &Bytes {
        self.response().body()
    }

    /// Names are in lower case, and may repeat.
    pub fn headers(&self) -> Vec<(String, String)> {
        record::headers(self.response().meta())
    }

    /// The parsed envelope. It is made when asked for, so ask lazily.
    pub fn meta_json(&self) -> String {
        record::write(self.response().meta())
    }

    /// The body as text, by its declared charset.
    pub fn text(&self) -> Result<&str, Error> {
        self.response().text()
    }

    /// The JSON text from which a typed result is decoded. No value is `null`.
    pub fn value(&self) -> Result<Bytes, Error> {
        self.response().value()
    }

    /// Reports the values that depart from their schemas: as events, or in strict mode as an
    /// error. Each is a JSON Pointer and a message, which must not quote the value.
    pub fn misfits(&self, misfits: &[(String, String)]) -> Result<(), Error> {
        self.0.client.report_misfits(self.response(), misfits)
    }

    /// The caller never got this reply, so its write is pending again.
    pub fn keep_pending(&self) {
        self.0.client.keep_pending(self.response().meta());
    }

    /// The error for a body that cannot be decoded at all. A write was still applied.
    pub fn undecodable(&self, message: &str) -> Error {
        self.response().error(ErrorKind::Decode, message)
    }
}
