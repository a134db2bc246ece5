//! A successful reply, with its whole body.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use bytes::Bytes;
use serde::Deserialize;

use crate::contract::EmptyReply;
use crate::wire::json;
use crate::{Error, ErrorKind, Failure, Meta};

/// A successful reply.
#[derive(Clone)]
pub struct Response {
    pub(crate) meta: Meta,
    /// Private, so that it cannot change once `utf8` has been made from it.
    body: Bytes,
    /// The body as UTF-8, once that has been asked for.
    utf8: OnceLock<Option<Bytes>>,
}

impl Response {
    /// A whole reply, such as a download that has been read to its end.
    pub fn new(meta: Meta, body: Bytes) -> Self {
        Self { meta, body, utf8: OnceLock::new() }
    }

    /// The HTTP status code.
    pub fn status(&self) -> u16 {
        self.meta.status
    }

    /// The headers, and what is known of the call.
    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    /// The bytes as they came, after decompression.
    pub fn body(&self) -> &Bytes {
        &self.body
    }

    /// A part of a reply, such as an item or an event, to be read as a reply of its own.
    pub fn from_parts(meta: Meta, body: Bytes) -> Self {
        // The part was cut from text that is UTF-8 already.
        Self { meta, utf8: Some(body.clone()).into(), body }
    }

    /// The metadata and the body, without a copy.
    pub fn into_parts(self) -> (Meta, Bytes) {
        (self.meta, self.body)
    }

    /// The body as text, by its declared charset or else as UTF-8. Invalid bytes are an error.
    pub fn text(&self) -> Result<&str, Error> {
        str::from_utf8(self.utf8()?).map_err(|_| self.not_text())
    }

    /// The JSON text from which a typed result is decoded. A reply with no value gives `null`.
    /// Where the document describes no reply, text that is not JSON is given as a JSON string.
    pub fn value(&self) -> Result<Bytes, Error> {
        let (operation, status) = (&self.meta.operation, self.meta.status);
        let null = Bytes::from_static(b"null");
        // A declared redirect, "not modified" and a DELETE's 404 are results with no value.
        let text = match self.utf8() {
            Ok(text) if status < 300 && !text.trim_ascii().is_empty() => text,
            Err(error) if status < 300 && !operation.returns_nothing => return Err(error),
            _ => {
                let problem = match operation.empty_reply {
                    EmptyReply::Null => return Ok(null),
                    EmptyReply::Object if status < 300 => return Ok(Bytes::from_static(b"{}")),
                    _ if status == 304 => "the reply is \"not modified\"; ask for the raw response",
                    _ => "the reply is empty",
                };
                return Err(self.error(ErrorKind::Decode, problem));
            }
        };
        if operation.returns_nothing && json::check(text, "").is_err() {
            return Ok(json::quote(self.text()?).into());
        }
        Ok(text.clone())
    }

    pub(crate) fn utf8(&self) -> Result<&Bytes, Error> {
        self.converted().ok_or_else(|| self.not_text())
    }

    /// For a reader that can do without the body, and so must not fail on one that is not text.
    pub(crate) fn utf8_or_raw(&self) -> &Bytes {
        self.converted().unwrap_or(&self.body)
    }

    fn converted(&self) -> Option<&Bytes> {
        self.utf8.get_or_init(|| self.meta.to_utf8(&self.body)).as_ref()
    }

    fn not_text(&self) -> Error {
        self.error(ErrorKind::Decode, "the reply is not valid text in its charset")
    }

    /// Reads the body with serde.
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        serde_json::from_slice(self.utf8()?).map_err(|error| {
            // serde's own message quotes the offending value, which may be secret.
            let problem = if error.is_data() { "does not fit its type" } else { "is not JSON" };
            let (line, column) = (error.line(), error.column());
            self.error(ErrorKind::Decode, format!("the reply {problem} at {line}:{column}"))
        })
    }

    /// Reads the body as one of an SDK's types, as is needed after
    /// [`resume`](crate::Client::resume).
    pub fn decode<T: Decode<Decoder: Decoder<T>>>(&self) -> Result<T, Error> {
        T::Decoder::response(self)
    }

    /// The error for a body that turns out to be unusable. A write was still applied.
    pub fn error(&self, kind: ErrorKind, message: impl Into<String>) -> Error {
        let mut failure = self.meta.annotate(Failure::new(kind, message));
        failure.body = self.meta.excerpt(self.utf8_or_raw());
        Error::Failed(failure)
    }
}

impl Failure {
    /// Reads the body of the server's reply as one of an SDK's types.
    pub fn decode<T: Decode<Decoder: Decoder<T>>>(
        &self,
    ) -> Result<T, <T::Decoder as Decoder<T>>::Error> {
        T::Decoder::failure(self)
    }
}

/// A type of a generated SDK, or a collection of one. It names its decoder, so that the core can
/// offer [`Response::decode`] and know nothing of models.
pub trait Decode {
    /// What reads this type.
    type Decoder;
}

/// Reads bodies as `T`. The crate `surefoot-typed` implements it.
pub trait Decoder<T> {
    /// Why a failure's body is not a `T`.
    type Error;

    /// Does the work of [`Response::decode`].
    fn response(response: &Response) -> Result<T, Error>;

    /// Does the work of [`Failure::decode`].
    fn failure(failure: &Failure) -> Result<T, Self::Error>;
}

impl<T: Decode> Decode for Option<T> {
    type Decoder = T::Decoder;
}

impl<T: Decode> Decode for Vec<T> {
    type Decoder = T::Decoder;
}

impl<T: Decode> Decode for BTreeMap<String, T> {
    type Decoder = T::Decoder;
}

/// A reply whose body is read some other way, or is empty.
impl From<Meta> for Response {
    fn from(meta: Meta) -> Self {
        Self::new(meta, Bytes::new())
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response")
            .field("meta", &self.meta)
            .field("body", &format_args!("{} bytes", self.body.len()))
            .finish()
    }
}
