//! Python's values as JSON. The standard encoders can neither leave out what is unset nor write a
//! `Decimal` as a number.

use std::io::Write;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString};
use serde_json::value::RawValue;

const MAX_DEPTH: usize = 200;

/// A double keeps this many digits of any number.
const SAFE_DIGITS: usize = 15;

/// How far a number is scanned on each side of its point. A longer one counts as rounded.
const MAX_SCAN: usize = 64;

struct Writer<'a, 'py> {
    out: Vec<u8>,
    unset: &'a Bound<'py, PyAny>,
    convert: &'a Bound<'py, PyAny>,
}

/// Members whose value is `unset` are left out. `convert` is given what is not exactly one of
/// JSON's types, and returns one of those, or bytes that are JSON already.
#[pyfunction]
pub fn to_json<'py>(
    value: &Bound<'py, PyAny>,
    unset: &Bound<'py, PyAny>,
    convert: &Bound<'py, PyAny>,
) -> PyResult<String> {
    let mut writer = Writer { out: Vec::with_capacity(128), unset, convert };
    writer.value(value, 0)?;
    Ok(String::from_utf8(writer.out)?)
}

/// The JSON of each item of a list, however deep it is.
#[pyfunction]
pub fn split_list(json: &[u8]) -> PyResult<Vec<String>> {
    let items: Vec<&RawValue> = serde_json::from_slice(json).map_err(std::io::Error::from)?;
    Ok(items.into_iter().map(RawValue::to_string).collect())
}

/// Whether some JSON may hold a fraction or an exponent whose digits a `float` would change.
#[pyfunction]
pub fn has_long_fraction(json: &[u8]) -> bool {
    let in_number = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-');
    fraction_marks(json).any(|at| {
        let start = at - json[..at].iter().rev().take(MAX_SCAN).take_while(in_number).count();
        let end = at + json[at..].iter().take(MAX_SCAN).take_while(in_number).count();
        // An id such as "550e8400" is text.
        let is_text = json[..start].last().is_some_and(|b| *b == b'"' || b.is_ascii_alphabetic());
        let number = String::from_utf8_lossy(&json[start..end]);
        let is_short = json[at] == b'.' && end - start <= SAFE_DIGITS + 1;
        let is_too_long = (at - start).max(end - at) == MAX_SCAN;
        !is_text && !is_short && (is_too_long || is_rounded(&number))
    })
}

/// Where `.`, `e` or `E` follows a digit. Text is full of those letters, so a search for them alone
/// is slow. Each block is first tested with no early exit, which is vectorised.
fn fraction_marks(json: &[u8]) -> impl Iterator<Item = usize> {
    const BLOCK: usize = 128;
    let is_mark =
        |before: u8, byte: u8| before.is_ascii_digit() & ((byte == b'.') | (byte | 0x20 == b'e'));
    let blocks = (1..json.len()).step_by(BLOCK).map(|start| start..json.len().min(start + BLOCK));
    let marked = blocks.filter(move |block| {
        let pairs = json[block.start - 1..].iter().zip(&json[block.clone()]);
        pairs.fold(false, |found, (before, byte)| found | is_mark(*before, *byte))
    });
    marked.flatten().filter(move |&at| is_mark(json[at - 1], json[at]))
}

fn is_rounded(number: &str) -> bool {
    let digits = |number: &str| {
        let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace('.', "").trim_matches('0').to_owned()
    };
    number.parse::<f64>().is_ok_and(|double| digits(&format!("{double:e}")) != digits(number))
}

impl<'py> Writer<'_, 'py> {
    fn value(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        if depth > MAX_DEPTH {
            return Err(PyValueError::new_err(
                "the value contains itself, or is nested too deeply",
            ));
        }
        if let Ok(text) = value.cast_exact::<PyString>() {
            self.text(text)?;
        } else if value.is_exact_instance_of::<PyInt>() {
            match value.extract::<i64>() {
                Ok(small) => write!(self.out, "{small}")?,
                Err(_) => write!(self.out, "{}", value.str()?.to_str()?)?,
            }
        } else if let Ok(members) = value.cast_exact::<PyDict>() {
            self.object(members, depth)?;
        } else if value.is_none() {
            self.out.extend(b"null");
        } else if let Ok(flag) = value.cast_exact::<PyBool>() {
            write!(self.out, "{}", flag.is_true())?;
        } else if let Ok(items) = value.cast_exact::<PyList>() {
            self.out.push(b'[');
            for item in items {
                self.separate();
                self.value(&item, depth + 1)?;
            }
            self.out.push(b']');
        } else if let Ok(number) = value.cast_exact::<PyFloat>() {
            let number = serde_json::Number::from_f64(number.value())
                .ok_or_else(|| PyValueError::new_err("JSON has no NaN or infinity"))?;
            write!(self.out, "{number}")?;
        } else {
            let converted = self.convert.call1((value,))?;
            if let Ok(json) = converted.cast_exact::<PyBytes>() {
                self.out.extend(json.as_bytes());
            } else {
                // A model is one level, as its dict is.
                let is_dict = converted.is_exact_instance_of::<PyDict>();
                self.value(&converted, depth + usize::from(!is_dict))?;
            }
        }
        Ok(())
    }

    fn object(&mut self, members: &Bound<'py, PyDict>, depth: usize) -> PyResult<()> {
        self.out.push(b'{');
        // A copy, since `convert` lets other threads run, and they may change the original.
        for (name, value) in members.copy()? {
            if value.is(self.unset) {
                continue;
            }
            self.separate();
            if let Ok(name) = name.cast::<PyString>() {
                self.text(name)?;
            } else if name.is_exact_instance_of::<PyInt>() {
                self.text(&name.str()?)?;
            } else {
                let kind = name.get_type().name()?;
                return Err(PyTypeError::new_err(format!("a key must be a str, not {kind}")));
            }
            self.out.push(b':');
            self.value(&value, depth + 1)?;
        }
        self.out.push(b'}');
        Ok(())
    }

    fn separate(&mut self) {
        if !matches!(self.out.last(), Some(b'[' | b'{')) {
            self.out.push(b',');
        }
    }

    fn text(&mut self, text: &Bound<'py, PyString>) -> PyResult<()> {
        Ok(serde_json::to_writer(&mut self.out, text.to_str()?).map_err(std::io::Error::from)?)
    }
}
