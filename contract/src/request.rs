//! How an operation's arguments go on the wire.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Pointer, is_default, record, words};

/// An argument that goes outside the body.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    /// As it is on the wire.
    pub name: String,
    /// The part of the request that carries it.
    #[serde(rename = "in")]
    pub location: Location,
    /// A call without it is refused before anything is sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    /// Default: `form` in a query or cookie, `simple` elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub style: Option<Style>,
    /// Default: true for the `form`, `cookie` and `deepObject` styles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explode: Option<bool>,
    /// Reserved characters pass unencoded. In a path, the value may span several segments.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allow_reserved: bool,
    /// With `allow_reserved` in a path: escapes such as `%2F` pass too, as they do elsewhere.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allow_escapes: bool,
    /// In a path: the value may be a list or an object. Format 1 did not say, and allows both.
    #[serde(default, skip_serializing_if = "is_default")]
    pub structured: bool,
    /// For a value that is written as a form, the fields that depart from the defaults.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, BodyField>,
    /// The body field that repeats this argument, and is filled from it unless it has a value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub also_in_body: Option<Pointer>,
    /// Its value must never be stored or shown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sensitive: bool,
}

record! {
    Parameter;
    required: name, location = "in";
    optional: required, style, explode, allow_reserved, allow_escapes, structured, fields,
        also_in_body, sensitive;
    others: Refused;
}

/// The part of a request that carries a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Location {
    Path,
    Query,
    Header,
    Cookie,
    /// The whole query string, as one value.
    Querystring,
}

/// OpenAPI's parameter styles, and the media types of a parameter that is declared with `content`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    /// Swagger 2.0's `tsv`.
    TabDelimited,
    /// Brackets at every depth, as `a[0][b]`.
    DeepObject,
    Cookie,
    /// With `explode`, each item of a list is a JSON value of its own.
    Json,
    /// A form, as one value.
    Urlencoded,
    /// Text of any other media type, as one value.
    Text,
}

impl Parameter {
    /// A parameter with OpenAPI's defaults.
    pub fn new(name: impl Into<String>, location: Location) -> Self {
        Self {
            name: name.into(),
            location,
            required: location == Location::Path,
            style: None,
            explode: None,
            allow_reserved: false,
            allow_escapes: false,
            structured: false,
            fields: BTreeMap::new(),
            also_in_body: None,
            sensitive: false,
        }
    }

    /// The declared value, or else OpenAPI's default.
    pub fn style(&self) -> Style {
        self.style.unwrap_or(match self.location {
            Location::Path | Location::Header => Style::Simple,
            Location::Query | Location::Cookie | Location::Querystring => Style::Form,
        })
    }

    /// The declared value, or else OpenAPI's default.
    pub fn explode(&self) -> bool {
        self.explode.unwrap_or(self.style().explodes())
    }
}

impl Style {
    /// Whether the style explodes when the document does not say.
    pub fn explodes(self) -> bool {
        matches!(self, Self::Form | Self::Cookie | Self::DeepObject)
    }
}

/// What an operation takes as its body.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestBody {
    /// The default `Content-Type`.
    pub media_type: String,
    /// How the caller's value becomes bytes.
    pub encoding: BodyEncoding,
    /// A call without it is refused before anything is sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    /// The top-level fields of a form or multipart body that depart from the defaults.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, BodyField>,
    /// Top-level switches that are sent with these values unless the caller gives others.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub defaults: BTreeMap<String, bool>,
    /// Where the body has `readOnly` fields. The first entry is for the body itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read_only: Vec<ReadOnly>,
}

record! {
    RequestBody;
    required: media_type, encoding;
    optional: required, fields, defaults, read_only;
    others: Refused;
}

/// The `readOnly` fields of one kind of object, or of each item of a list. Entries refer to each
/// other by index, since a type may contain itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOnly {
    /// The members that are never sent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub omit: Vec<String>,
    /// The entry for a member's value, if it has one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub within: BTreeMap<String, Option<usize>>,
    /// The entry for the values of all other members.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub others: Option<usize>,
}

record! {
    ReadOnly;
    required:;
    optional: omit, within, others;
    others: Refused;
}

/// How a body is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BodyEncoding {
    /// JSON text, sent as given.
    Json,
    /// `application/x-www-form-urlencoded`, made from a JSON object. A list repeats its name, and
    /// an object is JSON.
    Form,
    /// `multipart/form-data`, made from a JSON object and files.
    Multipart,
    /// Bytes or text, sent as given.
    Raw,
}

/// How one field of a form or a multipart body is written: OpenAPI's Encoding Object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BodyField {
    /// With neither this nor `explode`, each item of a list is a value, and an object is JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub style: Option<Style>,
    /// Whether each item or member gets a name of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explode: Option<bool>,
    /// Reserved characters pass unencoded.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_reserved: bool,
    /// Its name on the wire, if that is not its name in the schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_as: Option<String>,
    /// The media type of its value, or of a multipart part.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media_type: Option<String>,
    /// The part is a file, or a list of files.
    #[serde(skip_serializing_if = "is_default")]
    pub file: bool,
}

record! {
    BodyField;
    required:;
    optional: style, explode, allow_reserved, sent_as, media_type, file;
    others: Refused;
}

words!(Location::Query, Style::Form, BodyEncoding::Json);
