//! Importing intents and cursors. An [`Error`] holds both, so their own modules cannot name it.

use super::cursor::Cursor;
use super::error::Error;
use super::intent::Intent;

impl Intent {
    /// Reads what [`export`](Self::export) wrote.
    pub fn import(json: &str) -> Result<Self, Error> {
        Ok(Self::from_json(json)?)
    }
}

impl Cursor {
    /// Reads what [`export`](Self::export) wrote.
    pub fn import(json: &str) -> Result<Self, Error> {
        Ok(Self::from_json(json)?)
    }
}
