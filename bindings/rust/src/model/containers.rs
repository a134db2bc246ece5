//! Lists, maps and nullable values.

use std::collections::BTreeMap;

use super::Model;
use super::misfit::Read;
use super::reader::{LIST, OBJECT, Reader};
use super::view::{Slot, View};

/// Puts a blank in its place. The blank passes through this frame and not the caller's, so the
/// stack that nested values need does not grow with the size of their types.
#[inline(never)]
pub(super) fn place<T: Model, R>(put: impl FnOnce(T) -> R) -> R {
    put(T::blank())
}

// Generated setters collect their arguments with these, which is less code than `collect` in each.

#[doc(hidden)]
pub fn list<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().collect()
}

#[doc(hidden)]
pub fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

#[doc(hidden)]
pub fn string_map(
    entries: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
) -> BTreeMap<String, String> {
    entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

impl<T: Model> Model for Vec<T> {
    fn blank() -> Self {
        Self::new()
    }

    fn read(&mut self, reader: &mut Reader<'_>) -> Read {
        let mut more = reader.open(LIST)?;
        while more {
            let index = self.len();
            let item = place(|blank| self.push_mut(blank));
            reader.member(&index, |reader| item.read(reader))?;
            more = reader.advance(LIST)?;
        }
        Ok(())
    }

    fn view(&self) -> View<'_> {
        View::List(self.iter().map(|item| item as &dyn Slot).collect())
    }
}

/// A map with values of any type.
pub trait Entries {
    fn read_entry(&mut self, key: &str, reader: &mut Reader<'_>) -> Read;
}

impl<T: Model> Entries for BTreeMap<String, T> {
    fn read_entry(&mut self, key: &str, reader: &mut Reader<'_>) -> Read {
        let value = place(|blank| self.entry(key.to_owned()).insert_entry(blank).into_mut());
        value.read(reader).inspect_err(|_| forget(self, key))
    }
}

#[inline(never)]
fn forget<T>(map: &mut BTreeMap<String, T>, key: &str) {
    map.remove(key);
}

fn read_map(reader: &mut Reader<'_>, map: &mut dyn Entries) -> Read {
    let mut more = reader.open(OBJECT)?;
    let object = reader.mark();
    while more {
        let key = reader.key()?;
        reader.forget_member(object, &key);
        reader.member(&key, |reader| map.read_entry(&key, reader))?;
        more = reader.advance(OBJECT)?;
    }
    Ok(())
}

impl<T: Model> Model for BTreeMap<String, T> {
    fn blank() -> Self {
        Self::new()
    }

    fn read(&mut self, reader: &mut Reader<'_>) -> Read {
        read_map(reader, self)
    }

    fn view(&self) -> View<'_> {
        View::Map(self.iter().map(|(key, value)| (key.as_str(), value as &dyn Slot)).collect())
    }
}

/// `None` is absence in an optional field, and null anywhere else.
impl<T: Model> Model for Option<T> {
    fn blank() -> Self {
        None
    }

    fn read(&mut self, reader: &mut Reader<'_>) -> Read {
        if reader.word("null") { Ok(()) } else { self.read_present(reader) }
    }

    fn read_present(&mut self, reader: &mut Reader<'_>) -> Read {
        place(|blank| self.insert(blank)).read(reader)
    }

    fn is_absent(&self) -> bool {
        self.is_none()
    }

    fn view(&self) -> View<'_> {
        self.as_ref().map_or(View::Null, T::view)
    }
}
