//! Finds the items of the usual page in one scan. `serde_json` scans a raw value twice, and
//! [`Node`] would take the list and then its items as raw values.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, Visitor};

use crate::wire::json::{Members, Node};

/// An object's other members, and where the items of its member `list` lie. `None` unless the body
/// is JSON, there are items, each is an object with a member, and no name that matters is escaped.
pub(super) fn split<'a>(body: &'a [u8], list: &str) -> Option<(Node<'a>, Vec<Range<usize>>)> {
    let text = str::from_utf8(body).ok()?;
    let mut reader = serde_json::Deserializer::from_str(text);
    let (members, names) = reader.deserialize_map(PageVisitor { list }).ok()?;
    reader.end().ok()?;

    // Only white space lies between an object's brace and its first name, or around a comma.
    let before = |at: usize| text[..at].trim_ascii_end().len() - 1;
    let start = |name: &FirstName| before(name.0.as_ptr().addr() - text.as_ptr().addr() - 1);
    let end = |next: &FirstName| before(before(start(next))) + 1;
    let mut items: Vec<_> = names.windows(2).map(|two| start(&two[0])..end(&two[1])).collect();

    let last = start(names.last()?);
    let mut rest = serde_json::Deserializer::from_str(&text[last..]).into_iter::<IgnoredAny>();
    rest.next()?.ok()?;
    items.push(last..last + rest.byte_offset());
    Some((Node::Object(members), items))
}

struct PageVisitor<'a> {
    list: &'a str,
}

impl<'de> Visitor<'de> for PageVisitor<'_> {
    type Value = (Members<'de>, Vec<FirstName<'de>>);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut members, mut items) = (Vec::new(), Vec::new());
        while let Some(name) = map.next_key::<&str>()? {
            match self.list == name {
                true => items = map.next_value()?,
                false => members.push((name.into(), map.next_value()?)),
            }
        }
        Ok((members, items))
    }
}

/// An object, as the name of its first member. That is a slice of the body, and so has a place.
struct FirstName<'a>(&'a str);

impl<'de> Deserialize<'de> for FirstName<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(ItemVisitor)
    }
}

struct ItemVisitor;

impl<'de> Visitor<'de> for ItemVisitor {
    type Value = FirstName<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (name, IgnoredAny) = map.next_entry()?.ok_or_else(|| Error::custom("no member"))?;
        while let Some((IgnoredAny, IgnoredAny)) = map.next_entry()? {}
        Ok(FirstName(name))
    }
}
