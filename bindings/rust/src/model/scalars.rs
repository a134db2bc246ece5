//! Strings, booleans, integers and floats.

use std::borrow::Cow;

use super::misfit::{Misfit, Problem, Read};
use super::number::Decimal;
use super::reader::Reader;
use super::view::View;
use super::{Json, Model};

/// Reads a member of an enum of strings.
pub fn read_text<'a>(reader: &mut Reader<'a>) -> Read<Cow<'a, str>> {
    reader.string()
}

/// Reads a member of an enum whose members are given as JSON text: its index, or else the value.
pub fn read_literal(reader: &mut Reader<'_>, members: &[&str]) -> Read<Result<usize, Json>> {
    let found = reader.skip()?;
    let kind = |json: &str| match json.as_bytes().first() {
        Some(b'-' | b'0'..=b'9') => Some(b'0'),
        Some(b'f') => Some(b't'),
        first => first.copied(),
    };
    if let Some(index) = members.iter().position(|member| super::json::equal(member, found.get())) {
        Ok(Ok(index))
    } else if members.iter().any(|member| kind(member) == kind(found.get())) {
        Ok(Err(found.into()))
    } else {
        Err(Misfit::new(Problem::Expected {
            wanted: "a member of the enum",
            found: "another type",
        }))
    }
}

impl Model for String {
    fn blank() -> Self {
        Self::new()
    }

    fn read(&mut self, reader: &mut Reader<'_>) -> Read {
        reader.string().map(|text| *self = text.into_owned())
    }

    fn view(&self) -> View<'_> {
        View::Text(self)
    }
}

impl Model for bool {
    fn blank() -> Self {
        false
    }

    fn read(&mut self, reader: &mut Reader<'_>) -> Read {
        *self = reader.word("true");
        if *self || reader.word("false") { Ok(()) } else { Err(reader.expected("a boolean")) }
    }

    fn view(&self) -> View<'_> {
        View::Bool(*self)
    }
}

macro_rules! integers {
    ($($integer:ty: $wanted:literal),*) => {$(
        impl Model for $integer {
            fn blank() -> Self {
                0
            }

            fn read(&mut self, reader: &mut Reader<'_>) -> Read {
                let text = reader.number("an integer")?;
                // `1.0` and `1e3` are integers too.
                let exact = text.parse().ok().or_else(|| Decimal::of(text)?.integer()?.try_into().ok());
                let misfit = || Problem::Expected { wanted: $wanted, found: "another number" };
                exact.map(|value| *self = value).ok_or_else(|| Misfit::new(misfit()))
            }

            fn view(&self) -> View<'_> {
                View::Integer((*self).into())
            }
        }
    )*};
}

integers!(
    i32: "a 32-bit integer",
    i64: "a 64-bit integer",
    u32: "an unsigned 32-bit integer",
    u64: "an unsigned 64-bit integer"
);

impl Model for f64 {
    fn blank() -> Self {
        0.0
    }

    fn read(&mut self, reader: &mut Reader<'_>) -> Read {
        let text = reader.number("a number")?;
        let out_of_range = Problem::Expected { wanted: "a 64-bit float", found: "a larger number" };
        *self = text
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .ok_or_else(|| Misfit::new(out_of_range))?;
        // Fifteen digits always survive, unless the exponent is extreme.
        if (text.len() > 15 || !self.is_normal())
            && Decimal::of(text) != Decimal::of(&format!("{self:e}"))
        {
            reader.rounded += 1;
            reader.note(*Misfit::new(Problem::Rounded));
        }
        Ok(())
    }

    fn view(&self) -> View<'_> {
        View::Float(*self)
    }
}
