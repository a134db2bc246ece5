//! What generated models stand on: reading and writing JSON without losing any of it.
//!
//! A model keeps the fields, enum members and union variants that it does not know, and writes
//! them back unchanged. An optional field whose value does not fit reads as absent, is kept raw
//! and is reported as a [`Misfit`]. That needs a reader that can go back, which serde has not, so
//! models read through [`Model`] and their serde implementations are built on it.
//!
//! An SDK may have ten thousand types. Each one therefore only lists its fields or variants, with
//! the macros here, and the loops that read and write them exist once.

mod boxed;
mod containers;
mod formats;
mod json;
mod macros;
mod maybe;
mod misfit;
mod number;
mod object;
mod reader;
mod scalars;
mod serde_bridge;
#[cfg(test)]
mod tests;
mod union;
mod upload;
mod view;

use std::collections::BTreeMap;
use std::fmt::Debug;

pub use boxed::Boxed;
#[doc(hidden)]
pub use containers::{list, string_map, strings};
pub use formats::{Base64, Date, DateTime, FormatMismatch};
pub use json::Json;
pub use maybe::Maybe;
pub use misfit::Misfit;
pub use number::Number;
pub use upload::Upload;

use misfit::Read;
use object::Shape;
use reader::Reader;
use view::View;

/// The fields of an object that its type does not declare, or whose values did not fit.
pub type Extra = BTreeMap<String, Json>;

/// A type that is read from and written as JSON. Generated SDKs implement it with macros.
pub trait Model: Debug + Sized {
    /// The fields of a struct.
    #[doc(hidden)]
    const SHAPE: Option<&'static Shape> = None;

    /// A placeholder for [`read`](Self::read) to fill.
    #[doc(hidden)]
    fn blank() -> Self;

    /// Reads the next value into a blank.
    #[doc(hidden)]
    fn read(&mut self, reader: &mut Reader<'_>) -> Read;

    /// Reads an optional field that is present.
    #[doc(hidden)]
    fn read_present(&mut self, reader: &mut Reader<'_>) -> Read {
        self.read(reader)
    }

    /// Whether an optional field with this value is left out.
    #[doc(hidden)]
    fn is_absent(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn view(&self) -> View<'_>;
}

/// A value, and where the JSON that it came from departed from its type.
#[derive(Clone, Debug, PartialEq)]
pub struct Decoded<T> {
    /// What was read.
    pub value: T,
    /// The misfits in the order of the text: the first hundred at most.
    pub misfits: Vec<Misfit>,
}

/// Reads a model. It fails on JSON that is malformed, or that lacks something the type needs.
pub fn decode<T: Model>(json: &[u8]) -> Result<Decoded<T>, Misfit> {
    decode_reply(json, None)
}

/// With a status, the JSON is a whole reply, and the status may choose a union's variant.
pub(crate) fn decode_reply<T: Model>(
    json: &[u8],
    status: Option<u16>,
) -> Result<Decoded<T>, Misfit> {
    let mut value = T::blank();
    let misfits = reader::read_document(json, status, &mut value)?;
    Ok(Decoded { value, misfits })
}

/// Writes a model. It fails on a value that JSON cannot hold, such as NaN.
pub fn encode<T: Model>(value: &T) -> Result<String, serde_json::Error> {
    serde_json::to_string(&value.view())
}

/// What the macros expand to. None of it is stable.
#[doc(hidden)]
pub mod support {
    pub use serde;

    pub use super::misfit::Read;
    pub use super::object::{Field, Object, Shape, read_object};
    pub use super::reader::Reader;
    pub use super::scalars::{read_literal, read_text};
    pub use super::serde_bridge::{deserialize, serialize};
    pub use super::union::{Kind, Literal, Table, Union, Variant, read_union};
    pub use super::view::{Slot, View};
}
