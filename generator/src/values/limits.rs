//! What a schema asks of a string or a number.

use crate::document::Node;

/// The keywords that limit strings and numbers.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the names are JSON Schema's")]
pub struct Limits {
    /// Text in base64 is `byte`, and a file is `binary`, however the document says it.
    pub format: Option<String>,
    /// All of them apply.
    pub patterns: Vec<String>,
    pub min_length: Option<usize>,
    pub max_length: Option<usize>,
    pub minimum: Option<Bound>,
    pub maximum: Option<Bound>,
    pub multiple_of: Option<f64>,
}

/// One end of a range of numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    /// Where the range ends.
    pub value: f64,
    /// Whether that number is itself outside it.
    pub exclusive: bool,
}

impl Limits {
    pub(crate) fn read(schema: &Node) -> Self {
        let number = |key| schema.number(key).filter(|number| number.is_finite());
        let length = |key| number(key).filter(|length| *length >= 0.0).map(|it| it as usize);
        // Until OpenAPI 3.1, `exclusiveMinimum` was a flag on `minimum`.
        let bounds = |key, exclusive| {
            let flagged =
                number(key).map(|value| Bound { value, exclusive: schema.flag(exclusive) });
            [flagged, number(exclusive).map(|value| Bound { value, exclusive: true })]
        };
        let format = match (schema.text("format"), schema.text("contentEncoding")) {
            (Some("bytes" | "base64"), _) | (None, Some("base64")) => Some("byte"),
            (None, _) if schema.text("type") == Some("file") => Some("binary"),
            (format, _) => format,
        };
        Self {
            format: format.map(str::to_owned),
            patterns: schema.text("pattern").map(str::to_owned).into_iter().collect(),
            min_length: length("minLength"),
            max_length: length("maxLength"),
            minimum: tightest(bounds("minimum", "exclusiveMinimum"), 1.0),
            maximum: tightest(bounds("maximum", "exclusiveMaximum"), -1.0),
            multiple_of: number("multipleOf").filter(|step| *step > 0.0),
        }
    }

    /// The limits of a value that must keep both. The format is this one's, if it has one.
    #[must_use]
    pub fn and(self, other: &Self) -> Self {
        Self {
            format: self.format.or_else(|| other.format.clone()),
            patterns: [self.patterns, other.patterns.clone()].concat(),
            min_length: self.min_length.max(other.min_length),
            max_length: self.max_length.into_iter().chain(other.max_length).min(),
            minimum: tightest([self.minimum, other.minimum], 1.0),
            maximum: tightest([self.maximum, other.maximum], -1.0),
            multiple_of: self
                .multiple_of
                .into_iter()
                .chain(other.multiple_of)
                .reduce(|a, b| if a % b == 0.0 || b % a == 0.0 { a.max(b) } else { a * b }),
        }
    }
}

/// `inwards` is the sign of the direction in which the range lies.
fn tightest(bounds: [Option<Bound>; 2], inwards: f64) -> Option<Bound> {
    bounds.into_iter().flatten().max_by(|a, b| {
        (a.value * inwards).total_cmp(&(b.value * inwards)).then(a.exclusive.cmp(&b.exclusive))
    })
}
