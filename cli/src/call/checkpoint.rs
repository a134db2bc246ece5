//! Where a listing, a feed or a subscription got to, kept in a file between runs.

use std::io::ErrorKind;
use std::path::Path;

use surefoot::Cursor;

use crate::failure::{Failure, Result};
use crate::output::Output;

#[derive(Default)]
pub struct Checkpoint<'a> {
    path: Option<&'a Path>,
    pub start: Option<Cursor>,
}

impl<'a> Checkpoint<'a> {
    /// With no path, nothing is kept. A file that does not exist yet starts from the beginning.
    pub fn open(path: Option<&'a Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        drop(Output::file(path)?);
        let start = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => {
                let text = read.map_err(Failure::unreadable(path))?;
                Some(Cursor::import(text.trim_start_matches('\u{feff}')).map_err(|error| {
                    let failure = Failure::input(format!("{}: {error}", path.display()));
                    failure.help("to start from the beginning, name a file that does not exist")
                })?)
            }
        };
        Ok(Self { path: Some(path), start })
    }

    /// Call this after printing, so that a crash repeats items and never skips one.
    pub fn save(&self, cursor: &Cursor) -> Result {
        let Some(path) = self.path else { return Ok(()) };
        let mut file = Output::file(path)?;
        file.line(cursor.export().as_bytes())?;
        file.finish()
    }
}
