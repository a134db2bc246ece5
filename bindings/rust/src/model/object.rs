//! Reading and writing structs, by a table of their fields.

use std::borrow::Cow;
use std::fmt;

use super::Extra;
use super::containers::Entries;
use super::misfit::{Misfit, Problem, Read};
use super::reader::{OBJECT, Reader};
use super::view::{Slot, View};

#[doc(hidden)]
pub struct Shape {
    pub name: &'static str,
    pub fields: &'static [Field],
    /// The fields that debug output hides.
    pub secrets: &'static [&'static str],
}

#[doc(hidden)]
pub struct Field {
    /// As on the wire.
    name: &'static str,
    required: bool,
    /// JSON writes the name with no escape.
    is_plain: bool,
}

/// A struct, with its values in the order of its shape's fields.
pub struct Object<'a> {
    shape: &'static Shape,
    values: Vec<&'a dyn Slot>,
    /// The undeclared fields, where the schema gives them a type.
    additional: Option<&'a dyn Slot>,
    extra: &'a Extra,
}

impl Field {
    pub const fn new(name: &'static str, required: bool) -> Self {
        let mut rest = name.as_bytes();
        while let [b' '..=b'!' | b'#'..=b'[' | b']'.., tail @ ..] = rest {
            rest = tail;
        }
        Self { name, required, is_plain: rest.is_empty() }
    }
}

impl Shape {
    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.fields.iter().map(|field| field.name)
    }

    /// Servers mostly send fields in the declared order, so the search starts at `from`.
    #[inline]
    fn find(&self, name: &str, from: usize) -> Option<usize> {
        (from..self.fields.len()).chain(0..from).find(|&index| self.fields[index].name == name)
    }
}

#[doc(hidden)]
pub fn read_object(
    reader: &mut Reader<'_>,
    shape: &Shape,
    values: &mut [&mut dyn Slot],
    mut additional: Option<&mut dyn Entries>,
    extra: &mut Extra,
) -> Read {
    let mut more = reader.open(OBJECT)?;
    let object = reader.mark();
    // Which fields have appeared. Few structs are wide enough to need the heap for it.
    let (mut narrow, mut wide) = ([false; 64], Vec::new());
    let seen = narrow.get_mut(..shape.fields.len()).unwrap_or_else(|| {
        wide.resize(shape.fields.len(), false);
        &mut wide
    });
    let mut next = 0;
    let rounded_outside = reader.rounded;
    while more {
        let (key, index) = match shape.fields.get(next) {
            Some(field) if field.is_plain && reader.eat_key(field.name) => {
                (Cow::Borrowed(field.name), Some(next))
            }
            _ => {
                let key = reader.key()?;
                let index = shape.find(&key, next);
                (key, index)
            }
        };
        let start = reader.offset();
        if let Some(index) = index {
            next = index + 1;
            let value = &mut *values[index];
            if std::mem::replace(&mut seen[index], true) {
                // Of a repeated field the last counts, as in JavaScript and Python.
                value.reset();
                extra.remove(&*key);
                reader.forget_member(object, &key);
            }
            reader.member(&key, |reader| {
                if shape.fields[index].required {
                    value.read_into(reader)
                } else {
                    or_keep(reader, &key, extra, |reader| {
                        value.read_field(reader).inspect_err(|_| value.reset())
                    })
                }
            })?;
        } else if let Some(map) = &mut additional {
            extra.remove(&*key);
            reader.forget_member(object, &key);
            reader.member(&key, |reader| {
                or_keep(reader, &key, extra, |reader| map.read_entry(&key, reader))
            })?;
        } else {
            extra.insert(key.as_ref().to_owned(), reader.keep()?);
        }
        if std::mem::replace(&mut reader.rounded, rounded_outside) != rounded_outside {
            let mut exact = reader.since(start)?;
            exact.is_backup = true;
            extra.insert(key.into_owned(), exact);
        }
        more = reader.advance(OBJECT)?;
    }
    let mut fields = shape.fields.iter().zip(&*seen);
    if let Some((field, _)) = fields.find(|(field, seen)| field.required && !**seen) {
        let mut missing = Misfit::new(Problem::Missing);
        missing.nest(&field.name);
        return Err(missing);
    }
    Ok(())
}

/// Reads a value that the object can do without. One that does not fit is noted and kept raw.
#[inline]
fn or_keep(
    reader: &mut Reader<'_>,
    key: &str,
    extra: &mut Extra,
    read: impl FnOnce(&mut Reader<'_>) -> Read,
) -> Read {
    let start = reader.mark();
    match read(reader) {
        Err(misfit) if !misfit.is_fatal() => {
            reader.rewind(start);
            extra.insert(key.to_owned(), reader.keep()?);
            reader.note(*misfit);
            Ok(())
        }
        result => result,
    }
}

impl<'a> Object<'a> {
    #[doc(hidden)]
    pub fn view(
        shape: &'static Shape,
        values: &[&'a dyn Slot],
        additional: Option<&'a dyn Slot>,
        extra: &'a Extra,
    ) -> View<'a> {
        View::Object(Self { shape, values: values.to_vec(), additional, extra })
    }

    /// The fields to write. A field that has a value hides a raw one of the same name, unless that
    /// is the exact text from which the value was rounded.
    pub(super) fn entries(&self) -> Vec<(&'a str, &'a dyn Slot)> {
        let declared = self.shape.fields.iter().zip(&self.values);
        let mut entries: Vec<(&str, &dyn Slot)> = declared
            .filter(|(field, value)| field.required || !value.left_out())
            .map(|(field, value)| (field.name, *value))
            .collect();
        let declared = entries.len();
        let typed = match self.additional.map(Slot::as_view) {
            Some(View::Map(entries)) => entries,
            _ => Vec::new(),
        };
        let raw = self.extra.iter().filter(|(_, value)| !value.is_backup);
        let raw = raw.map(|(name, value)| (name.as_str(), value as &dyn Slot));
        let raw =
            raw.filter(|(name, _)| typed.binary_search_by_key(name, |entry| entry.0).is_err());
        for entry in typed.iter().copied().chain(raw) {
            if entries[..declared].iter().all(|(name, _)| *name != entry.0) {
                entries.push(entry);
            }
        }
        if !self.extra.is_empty() {
            for (name, value) in &mut entries[..] {
                if let Some(exact) = self.extra.get(*name)
                    && value.as_view().is_rounded_from(exact.text())
                {
                    *value = exact;
                }
            }
        }
        entries
    }

    /// Shows the fields that would be written, since most of a large model's are absent.
    pub fn debug(value: &dyn Slot, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let View::Object(object) = value.as_view() else { return Ok(()) };
        let mut shown = f.debug_struct(object.shape.name);
        for (name, value) in object.entries() {
            let is_secret = object.shape.secrets.contains(&name);
            shown.field(name, if is_secret { &"<secret>" } else { &value });
        }
        shown.finish()
    }
}
