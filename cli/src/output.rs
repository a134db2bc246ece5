//! Results go to standard output or a file, and everything else to standard error.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use crate::failure::{Failure, Result};

/// Like `eprintln!`, but a closed standard error is no panic, and text from a server or a document
/// cannot drive the terminal.
macro_rules! note {
    ($($format:tt)*) => { $crate::output::write_note(&format!($($format)*)) };
}
pub(crate) use note;

pub fn write_note(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && character != '\n' {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

pub fn line(text: impl Display) -> Result {
    Output::Stdout.line(text.to_string().as_bytes())
}

pub fn json(value: &impl Serialize) -> Result {
    Output::Stdout.json(value)
}

pub fn bytes(bytes: &[u8]) -> Result {
    Output::Stdout.write(bytes)
}

/// "1 file", "2 files".
pub fn count<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    let plural = if number == N::from(1) { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// A word of a command that is shown for pasting into a shell.
pub fn quoted(word: impl Display) -> String {
    let word = word.to_string();
    shlex::try_quote(&word).map_or_else(|_| format!("{word:?}"), Into::into)
}

/// JSON on one line. It is not parsed, so numbers and the order of members stay as they came.
pub fn compact(json: &[u8]) -> Vec<u8> {
    let (mut in_string, mut escaped) = (false, false);
    let kept = json.iter().copied().filter(|&byte| {
        in_string ^= byte == b'"' && !escaped;
        escaped = in_string && byte == b'\\' && !escaped;
        in_string || !byte.is_ascii_whitespace()
    });
    kept.collect()
}

pub enum Output {
    Stdout,
    /// The reader has gone, as `head` does when it has enough. That is no failure.
    Closed,
    /// A file, which takes the place of `path` only when it is whole.
    Draft {
        file: NamedTempFile,
        path: PathBuf,
    },
    /// A device or a pipe with a name, which must not be replaced.
    Special(File),
}

impl Output {
    /// Open this before sending anything, so that a wrong path costs no write.
    pub fn file(path: &Path) -> Result<Self> {
        Self::open(path)
            .map_err(|error| Failure::input(format!("cannot write {}: {error}", path.display())))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return File::options().write(true).open(path).map(Self::Special);
        }
        if path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        let file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self::Draft { file, path })
    }

    pub fn is_closed(&self) -> bool {
        matches!(self, Self::Closed)
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Stdout) && io::stdout().is_terminal()
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result {
        let written = match self {
            Self::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Self::Closed => Ok(()),
            Self::Draft { file, .. } => file.write_all(bytes),
            Self::Special(file) => file.write_all(bytes),
        };
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                *self = Self::Closed;
                Ok(())
            }
            written => written.map_err(unwritable),
        }
    }

    pub fn line(&mut self, line: &[u8]) -> Result {
        self.write(&[line, b"\n"].concat())
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result {
        let json = serde_json::to_vec(value).map_err(|error| unwritable(error.into()))?;
        // A raw value within it keeps the server's line breaks.
        self.line(&compact(&json))
    }

    pub fn finish(self) -> Result {
        let Self::Draft { file, path } = self else { return Ok(()) };
        file.as_file().sync_all().map_err(unwritable)?;
        file.persist(path).map(drop).map_err(|refused| unwritable(refused.error))
    }
}

fn unwritable(error: io::Error) -> Failure {
    Failure::failed(format!("cannot write the output: {error}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn compact_json_keeps_strings_and_numbers_as_they_came() {
        let json =
            b"{\r\n  \"z\": \"a \\\" b\\\\\",\n\t\"n\": [ 1.10, 12345678901234567890123 ]\n}";
        assert_eq!(super::compact(json), br#"{"z":"a \" b\\","n":[1.10,12345678901234567890123]}"#);
    }
}
