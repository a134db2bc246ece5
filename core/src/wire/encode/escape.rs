//! Percent-encoding, as each place in a request needs it.

use percent_encoding::{AsciiSet, utf8_percent_encode};

use crate::wire::url::COMPONENT;

const RESERVED: &AsciiSet = &COMPONENT
    .remove(b'!')
    .remove(b'$')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',')
    .remove(b'/')
    .remove(b':')
    .remove(b';')
    .remove(b'=')
    .remove(b'@');
const RESERVED_IN_PATH: &AsciiSet = &RESERVED.remove(b'&').remove(b'+');
const RESERVED_IN_QUERY: &AsciiSet = &RESERVED.remove(b'?');
const RESERVED_IN_COOKIE: &AsciiSet = &RESERVED_IN_PATH.remove(b'?').add(b';').add(b',');

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Escape {
    Nothing,
    /// Nothing, except in JSON, which has escapes of its own for what a header cannot hold.
    Header,
    Component,
    /// A space is `+`.
    Form,
    /// Reserved characters pass, except those that would end the path.
    Segments,
    /// As `Segments`, and escapes such as `%2F` pass too.
    ReservedInPath,
    /// Reserved characters pass, except those that would end the value or change it.
    Value,
    /// As `Value`, and escapes pass too.
    ReservedInQuery,
    ReservedInCookie,
}

impl Escape {
    pub fn is_verbatim(self) -> bool {
        matches!(self, Self::Nothing | Self::Header)
    }

    pub fn apply(self, text: &str) -> String {
        let encode = |set| utf8_percent_encode(text, set).collect::<String>();
        match self {
            Self::Nothing | Self::Header => text.to_owned(),
            Self::Component => encode(COMPONENT),
            Self::Form => encode(COMPONENT).replace("%20", "+"),
            Self::Segments => encode(RESERVED_IN_PATH),
            Self::ReservedInPath => restore_escapes(&encode(RESERVED_IN_PATH)),
            Self::Value => encode(RESERVED_IN_QUERY),
            Self::ReservedInQuery => restore_escapes(&encode(RESERVED_IN_QUERY)),
            Self::ReservedInCookie => restore_escapes(&encode(RESERVED_IN_COOKIE)),
        }
    }

    pub fn name(self, name: &str) -> String {
        match self {
            Self::Nothing | Self::Header => name.to_owned(),
            Self::Form => self.apply(name).replace("%5B", "[").replace("%5D", "]"),
            _ => Self::Component.apply(name),
        }
    }

    pub fn json(self, json: &str) -> String {
        if self != Self::Header {
            return self.apply(json);
        }
        let printable = |unit: u16| match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
            // JSON allows these only between values.
            Ok(b'\n' | b'\r' | b'\t') => String::new(),
            _ => format!("\\u{unit:04x}"),
        };
        json.encode_utf16().map(printable).collect()
    }
}

/// Undoes the encoding of each `%` that two hexadecimal digits follow.
fn restore_escapes(encoded: &str) -> String {
    let mut pieces = encoded.split("%25");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_escape =
            piece.as_bytes().get(..2).is_some_and(|two| two.iter().all(u8::is_ascii_hexdigit));
        text.extend([if is_escape { "%" } else { "%25" }, piece]);
    }
    text
}
