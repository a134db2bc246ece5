//! Reading a reply's body, or a part of one, as a type.

use std::fmt;
use std::ops::Deref;

use bytes::Bytes;

use crate::model::{self, Decoded, Misfit, Model};
use crate::{Client, Decode, Decoder, Error, ErrorKind, Failure, Meta, Response};

/// What a body can be read as: a model, [`Text`], or `()` to ignore it.
pub trait Content: Sized + 'static {
    /// Reads a whole reply.
    #[doc(hidden)]
    fn from_reply(response: &Response) -> Result<Decoded<Self>, Error>;

    /// Reads an item, an event or another part of a reply.
    #[doc(hidden)]
    fn from_part(part: &[u8]) -> Result<Decoded<Self>, Misfit>;
}

impl<T: Model + 'static> Content for T {
    fn from_reply(response: &Response) -> Result<Decoded<Self>, Error> {
        model::decode_reply(&response.value()?, Some(response.status()))
            .map_err(|misfit| response.error(ErrorKind::Decode, describe(&misfit)))
    }

    fn from_part(part: &[u8]) -> Result<Decoded<Self>, Misfit> {
        model::decode(part)
    }
}

impl Content for () {
    fn from_reply(_: &Response) -> Result<Decoded<Self>, Error> {
        Ok(exactly(()))
    }

    fn from_part(_: &[u8]) -> Result<Decoded<Self>, Misfit> {
        Ok(exactly(()))
    }
}

/// A body that is text and not JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text(pub String);

impl Content for Text {
    fn from_reply(response: &Response) -> Result<Decoded<Self>, Error> {
        Ok(exactly(Self(response.text()?.into())))
    }

    fn from_part(part: &[u8]) -> Result<Decoded<Self>, Misfit> {
        Ok(exactly(Self(str::from_utf8(part).map_err(|_| Misfit::not_text())?.into())))
    }
}

fn exactly<T>(value: T) -> Decoded<T> {
    Decoded { value, misfits: Vec::new() }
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

/// Reads a whole reply, and reports its misfits.
pub(super) fn read_reply<T: Content>(client: &Client, response: &Response) -> Result<T, Error> {
    let Decoded { value, misfits } = T::from_reply(response)?;
    report(client, response.meta(), response.body(), &misfits).map(|()| value)
}

/// Reads a part of a reply, and reports its misfits. An error holds that part as its body.
pub(super) fn read_part<T: Content>(
    client: &Client,
    meta: &Meta,
    part: &Bytes,
) -> Result<T, Error> {
    let Decoded { value, misfits } =
        T::from_part(part).map_err(|misfit| meta.undecodable(part, describe(&misfit)))?;
    report(client, meta, part, &misfits).map(|()| value)
}

/// Gives the misfits in `body` to the core, which fails if the client is strict.
pub(super) fn report(
    client: &Client,
    meta: &Meta,
    body: &Bytes,
    misfits: &[Misfit],
) -> Result<(), Error> {
    if misfits.is_empty() {
        return Ok(());
    }
    let misfits = misfits.iter().map(|m| (m.path().to_owned(), m.problem().to_string()));
    client
        .report_misfits(&Response::from_parts(meta.clone(), body.clone()), &Vec::from_iter(misfits))
}

pub(super) fn describe(misfit: &Misfit) -> String {
    format!("the reply does not fit its type: {misfit}")
}

/// The [`Decoder`] of every type of an SDK.
#[derive(Debug)]
pub struct Models;

impl<T: Content> Decoder<T> for Models {
    type Error = Misfit;

    fn response(response: &Response) -> Result<T, Error> {
        T::from_reply(response).map(|decoded| decoded.value)
    }

    fn failure(failure: &Failure) -> Result<T, Misfit> {
        T::from_part(&failure.body).map(|decoded| decoded.value)
    }
}

impl Decode for Text {
    type Decoder = Models;
}
