//! A cursor over JSON text that can go back. It steps over punctuation and plain scalars itself,
//! and leaves escapes and whole values that are skipped to `serde_json`.

use std::borrow::Cow;
use std::fmt::Display;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Json;
use super::misfit::{Misfit, Problem, Read};
use super::union::Choices;
use super::view::Slot;

/// A deeper model is refused, so that neither reading nor dropping one can overflow the stack.
const MAX_DEPTH: usize = 192;
const MAX_MISFITS: usize = 100;

#[doc(hidden)]
#[derive(Default)]
pub struct Reader<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    misfits: Vec<Misfit>,
    /// How many misfits there have been, including those past the limit.
    noted: usize,
    /// The status of the reply that the text is the whole of.
    status: Option<u16>,
    /// How many floats have been rounded, and not yet had their text kept by an object.
    pub(super) rounded: usize,
    /// How many unions are trying variants on the text ahead.
    pub(super) trials: usize,
    /// What unions chose during those trials, for when the text is read again.
    pub(super) choices: Choices,
}

/// A point to go back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    at: usize,
    depth: usize,
    noted: usize,
    rounded: usize,
}

pub(super) fn read_document(
    json: &[u8],
    status: Option<u16>,
    value: &mut dyn Slot,
) -> Result<Vec<Misfit>, Misfit> {
    let malformed =
        |error: &dyn Display| *Misfit::new(Problem::Malformed(error.to_string().into()));
    let text = std::str::from_utf8(json).map_err(|error| malformed(&error))?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut reader = Reader { text, status, ..Reader::default() };
    let misfit = match value.read_into(&mut reader) {
        Ok(()) if reader.peek().is_none() => return Ok(reader.misfits),
        Ok(()) => syntax(),
        Err(misfit) => misfit,
    };
    // Broken text is the better explanation, and `serde_json` gives its line and column.
    Err(serde_json::from_str::<&RawValue>(text).map_or_else(|error| malformed(&error), |_| *misfit))
}

/// JSON allows these only as escapes. With no early exit, the loop is vectorised.
#[inline]
fn has_control(text: &str) -> bool {
    text.bytes().fold(false, |found, byte| found | (byte < b' '))
}

#[cold]
fn syntax() -> Box<Misfit> {
    Misfit::new(Problem::Malformed("unexpected text".into()))
}

impl<'a> Reader<'a> {
    /// The first byte of the next token.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                next => return next.copied(),
            }
        }
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// Steps over `null`, `true` or `false`, if that comes next.
    #[inline]
    pub(super) fn word(&mut self, word: &str) -> bool {
        self.peek();
        let found = self.text.as_bytes()[self.at..].starts_with(word.as_bytes());
        if found {
            self.at += word.len();
        }
        found
    }

    #[cold]
    pub(super) fn expected(&mut self, wanted: &'static str) -> Box<Misfit> {
        let found = match self.peek() {
            Some(b'"') => "a string",
            Some(b'{') => "an object",
            Some(b'[') => "a list",
            Some(b't' | b'f') => "a boolean",
            Some(b'n') => "null",
            Some(b'-' | b'0'..=b'9') => "a number",
            _ => return syntax(),
        };
        Misfit::new(Problem::Expected { wanted, found })
    }

    #[inline]
    pub(super) fn string(&mut self) -> Read<Cow<'a, str>> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a string"));
        }
        let rest = &self.text[self.at + 1..];
        match memchr::memchr2(b'"', b'\\', rest.as_bytes()) {
            Some(end) if rest.as_bytes()[end] == b'"' && !has_control(&rest[..end]) => {
                self.at += end + 2;
                Ok(Cow::Borrowed(&rest[..end]))
            }
            _ => self.escaped_string().map(Cow::Owned),
        }
    }

    fn escaped_string(&mut self) -> Read<String> {
        let mut strings = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter();
        if let Some(Ok(string)) = strings.next() {
            self.at += strings.byte_offset();
            return Ok(string);
        }
        self.skip()?;
        Err(Misfit::new(Problem::Expected { wanted: "Unicode text", found: "a lone surrogate" }))
    }

    /// The text of the next number.
    #[inline]
    pub(super) fn number(&mut self, wanted: &'static str) -> Read<&'a str> {
        if !matches!(self.peek(), Some(b'-' | b'0'..=b'9')) {
            return Err(self.expected(wanted));
        }
        let rest = &self.text[self.at..];
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let plain = digits == 1 || (digits > 1 && !rest.starts_with('0'));
        if plain && !matches!(rest.as_bytes().get(digits), Some(b'.' | b'e' | b'E')) {
            self.at += digits;
            return Ok(&rest[..digits]);
        }
        self.skip().map(RawValue::get)
    }

    /// Steps over the next value, however deep it is.
    pub(super) fn skip(&mut self) -> Read<&'a RawValue> {
        self.peek();
        let mut rest = serde_json::Deserializer::from_str(&self.text[self.at..]);
        let raw = <&RawValue>::deserialize(&mut rest).map_err(|_| syntax())?;
        self.at += raw.get().len();
        Ok(raw)
    }

    /// Takes the next value as it is, because no type fits it.
    pub(super) fn keep(&mut self) -> Read<Json> {
        self.skip().map(Json::from)
    }

    #[inline]
    pub(super) fn offset(&self) -> usize {
        self.at
    }

    /// The value that has been read since an offset.
    pub(super) fn since(&self, offset: usize) -> Read<Json> {
        self.text[offset..self.at].parse().map_err(|_| syntax())
    }

    /// The reply's status, unless the reader is within a list or an object.
    pub(super) fn status_of_whole_value(&self) -> Option<u16> {
        self.status.filter(|_| self.depth == 0)
    }

    /// Enters an object or a list, and says whether it has any member.
    #[inline]
    pub(super) fn open(&mut self, [open, close]: [u8; 2]) -> Read<bool> {
        if !self.eat(open) {
            return Err(self.expected(if open == b'{' { "an object" } else { "a list" }));
        }
        if self.eat(close) {
            return Ok(false);
        }
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Misfit::new(Problem::TooDeep)) } else { Ok(true) }
    }

    /// Moves on from a member, and says whether there is another.
    #[inline]
    pub(super) fn advance(&mut self, [_, close]: [u8; 2]) -> Read<bool> {
        if self.eat(b',') {
            Ok(true)
        } else if self.eat(close) {
            self.depth -= 1;
            Ok(false)
        } else {
            Err(syntax())
        }
    }

    #[inline]
    pub(super) fn key(&mut self) -> Read<Cow<'a, str>> {
        let key = self.string()?;
        self.colon().map(|()| key)
    }

    #[inline]
    pub(super) fn colon(&mut self) -> Read {
        if self.eat(b':') { Ok(()) } else { Err(syntax()) }
    }

    /// Steps over `"name":`, if just that comes next.
    #[inline]
    pub(super) fn eat_key(&mut self, name: &str) -> bool {
        self.peek();
        let rest = self.text.as_bytes()[self.at..].strip_prefix(b"\"");
        let rest = rest.and_then(|rest| rest.split_at_checked(name.len()));
        let found = matches!(rest, Some((key, [b'"', b':', ..])) if key == name.as_bytes());
        if found {
            self.at += name.len() + 3;
        }
        found
    }

    /// Reads a field or an element, and places whatever misfits it has under `step`.
    #[inline]
    pub(super) fn member(
        &mut self,
        step: &dyn Display,
        read: impl FnOnce(&mut Self) -> Read,
    ) -> Read {
        let noted = self.misfits.len();
        let result = read(self);
        if result.is_ok() && self.misfits.len() == noted {
            return result;
        }
        self.nest(step, noted, result)
    }

    #[cold]
    fn nest(&mut self, step: &dyn Display, noted: usize, mut result: Read) -> Read {
        if let Err(misfit) = &mut result {
            misfit.nest(step);
        }
        self.misfits[noted..].iter_mut().for_each(|misfit| misfit.nest(step));
        result
    }

    /// Records a misfit that does not stop the reading.
    pub(super) fn note(&mut self, misfit: Misfit) {
        self.noted += 1;
        if self.misfits.len() < MAX_MISFITS {
            self.misfits.push(misfit);
        }
    }

    #[inline]
    pub(super) fn mark(&self) -> Mark {
        let Self { at, depth, noted, rounded, .. } = *self;
        Mark { at, depth, noted, rounded }
    }

    pub(super) fn rewind(&mut self, mark: Mark) {
        Mark { at: self.at, depth: self.depth, noted: self.noted, rounded: self.rounded } = mark;
        self.misfits.truncate(mark.noted);
    }

    /// Drops the misfits of an earlier member of this name, since only the last counts. `object`
    /// marks the start of the object that is being read.
    #[inline]
    pub(super) fn forget_member(&mut self, object: Mark, name: &str) {
        if self.has_misfit_since(object) && self.noted == self.misfits.len() {
            let own = self.misfits.split_off(object.noted);
            self.misfits.extend(own.into_iter().filter(|misfit| !misfit.is_within(name)));
            self.noted = self.misfits.len();
        }
    }

    pub(super) fn has_misfit_since(&self, mark: Mark) -> bool {
        self.noted > mark.noted
    }
}

pub(super) const OBJECT: [u8; 2] = *b"{}";
pub(super) const LIST: [u8; 2] = *b"[]";
