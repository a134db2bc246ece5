//! Strings with a format. Each keeps the text as the server wrote it and is parsed on request, so
//! that an odd date cannot fail a reply, and an offset or precision survives being sent back.

use std::fmt;
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use chrono::{Datelike, NaiveDate, SecondsFormat, Utc};

use super::Model;
use super::misfit::Read;
use super::reader::Reader;
use super::view::View;

/// Text that is not in the form that its type promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {0}")]
pub struct FormatMismatch(pub(super) &'static str);

macro_rules! formatted {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq, Hash)]
        pub struct $name(String);

        impl $name {
            /// Takes text that is already in this format, unchecked.
            pub fn from_text(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            /// The text, as it is sent.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, f)
            }
        }

        impl Model for $name {
            fn blank() -> Self {
                Self(String::new())
            }

            fn read(&mut self, reader: &mut Reader<'_>) -> Read {
                self.0.read(reader)
            }

            fn view(&self) -> View<'_> {
                View::Text(&self.0)
            }
        }

        crate::__traits!($name);
    };
}

formatted! {
    /// A moment, such as `2030-01-31T09:30:00Z` (RFC 3339).
    ///
    /// `chrono`, `jiff` and `time` all convert to and from [`SystemTime`].
    DateTime
}

impl DateTime {
    /// The moment, unless the text is not RFC 3339.
    pub fn to_system_time(&self) -> Result<SystemTime, FormatMismatch> {
        chrono::DateTime::parse_from_rfc3339(&self.0)
            .map(SystemTime::from)
            .map_err(|_| FormatMismatch("a time with an offset, such as 2030-01-31T09:30:00Z"))
    }
}

impl From<SystemTime> for DateTime {
    fn from(time: SystemTime) -> Self {
        Self(chrono::DateTime::<Utc>::from(time).to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl std::str::FromStr for DateTime {
    type Err = FormatMismatch;

    fn from_str(text: &str) -> Result<Self, FormatMismatch> {
        let time = Self::from_text(text);
        time.to_system_time().map(|_| time)
    }
}

formatted! {
    /// A day, such as `2030-01-31`.
    Date
}

impl Date {
    const MISMATCH: FormatMismatch = FormatMismatch("a date, such as 2030-01-31");

    /// A day of the calendar. Months and days count from 1.
    pub fn from_ymd(year: i32, month: u32, day: u32) -> Result<Self, FormatMismatch> {
        let date = NaiveDate::from_ymd_opt(year, month, day).ok_or(Self::MISMATCH)?;
        Ok(Self(date.to_string()))
    }

    /// The year, month and day.
    pub fn to_ymd(&self) -> Result<(i32, u32, u32), FormatMismatch> {
        let date: NaiveDate = self.0.parse().map_err(|_| Self::MISMATCH)?;
        Ok((date.year(), date.month(), date.day()))
    }
}

impl std::str::FromStr for Date {
    type Err = FormatMismatch;

    fn from_str(text: &str) -> Result<Self, FormatMismatch> {
        let (year, month, day) = Self::from_text(text).to_ymd()?;
        Self::from_ymd(year, month, day)
    }
}

formatted! {
    /// Bytes that travel as Base64 text.
    Base64
}

impl Base64 {
    /// Uses the standard alphabet, with padding.
    pub fn encode(bytes: impl AsRef<[u8]>) -> Self {
        Self(STANDARD.encode(bytes))
    }

    /// Takes either alphabet, with or without padding, as servers send them all.
    pub fn decode(&self) -> Result<Vec<u8>, FormatMismatch> {
        let standard = self.0.trim_end_matches('=').replace('-', "+").replace('_', "/");
        STANDARD_NO_PAD.decode(standard).map_err(|_| FormatMismatch("Base64 text"))
    }
}

impl From<Vec<u8>> for Base64 {
    fn from(bytes: Vec<u8>) -> Self {
        Self::encode(bytes)
    }
}

impl From<&[u8]> for Base64 {
    fn from(bytes: &[u8]) -> Self {
        Self::encode(bytes)
    }
}
