//! Reading a reply's body, or a part of one, as a type.

use std::fmt;
use std::ops::Deref;

use bytes::Bytes;

use crate::model::{self, Decoded, Misfit, Model};
use crate::{Client, Decode, Decoder, Error, ErrorKind, Failure, Meta, Response};

/// What a body can be read as: a model, [`Text`], or `()` to ignore it.
pub trait Content: Sized + 'static {
    #[doc(hidden)]
    fn from_body(body: &[u8]) -> Result<Decoded<Self>, Misfit>;
}

impl<T: Model + 'static> Content for T {
    fn from_body(body: &[u8]) -> Result<Decoded<Self>, Misfit> {
        if body.trim_ascii().is_empty() {
            // A success without a body is still a success, if the type can do without one.
            return model::decode(b"null").or_else(|_| model::decode(b"{}"));
        }
        model::decode(body)
    }
}

impl Content for () {
    fn from_body(_: &[u8]) -> Result<Decoded<Self>, Misfit> {
        Ok(Decoded { value: (), misfits: Vec::new() })
    }
}

/// A body that is text and not JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text(pub String);

impl Content for Text {
    fn from_body(body: &[u8]) -> Result<Decoded<Self>, Misfit> {
        let text = std::str::from_utf8(body).map_err(|_| Misfit::not_text())?;
        Ok(Decoded { value: Self(text.to_owned()), misfits: Vec::new() })
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Reads part of a reply, and reports its misfits as the client's options say.
pub(super) fn read<T: Content>(client: &Client, meta: &Meta, part: &Bytes) -> Result<T, Error> {
    let Decoded { value, misfits } = T::from_body(part).map_err(|m| unusable(meta, part, &m))?;
    report(client, meta, part, &misfits).map(|()| value)
}

fn report(client: &Client, meta: &Meta, part: &Bytes, misfits: &[Misfit]) -> Result<(), Error> {
    misfits.iter().try_for_each(|misfit| {
        let response = Response::from_parts(meta.clone(), part.clone());
        client.report_misfits(&response, &[(misfit.path().into(), misfit.problem().to_string())])
    })
}

fn unusable(meta: &Meta, part: &Bytes, misfit: &Misfit) -> Error {
    let message = format!("the reply does not fit its type: {misfit}");
    Response::from_parts(meta.clone(), part.clone()).error(ErrorKind::Decode, message)
}

/// The [`Decoder`] of every type of an SDK.
#[derive(Debug)]
pub struct Models;

impl<T: Content> Decoder<T> for Models {
    type Error = Misfit;

    fn response(response: &Response) -> Result<T, Error> {
        let (meta, body) = (response.meta(), response.body());
        T::from_body(body).map(|decoded| decoded.value).map_err(|m| unusable(meta, body, &m))
    }

    fn failure(failure: &Failure) -> Result<T, Misfit> {
        T::from_body(&failure.body).map(|decoded| decoded.value)
    }
}

impl Decode for Text {
    type Decoder = Models;
}
