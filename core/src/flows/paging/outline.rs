//! Finds a page's items without reading them. They are nearly all of the page, and whoever decodes
//! them reads them anyway.

use std::ops::Range;

use memchr::{memchr_iter, memchr3};

use crate::contract::Pointer;

/// A list of objects whose braces balance. What is between the braces may not be JSON.
#[derive(Debug, PartialEq)]
pub(super) struct Outline {
    pub list: Range<usize>,
    pub items: Vec<Range<usize>>,
}

/// The first list at `pointer`. `None` if the page has any other shape, or spells a name on the
/// way with an escape; it then has to be parsed.
pub(super) fn find(page: &[u8], pointer: &Pointer) -> Option<Outline> {
    let mut scan = Scan { page, at: 0 };
    for name in pointer.segments() {
        scan.eat(b'{')?;
        loop {
            let key = scan.value()?;
            scan.eat(b':')?;
            if page[key].strip_prefix(b"\"")?.strip_suffix(b"\"")? == name.as_bytes() {
                break;
            }
            scan.value()?;
            scan.eat(b',')?;
        }
    }
    scan.eat(b'[')?;
    let (start, mut items) = (scan.at - 1, Vec::new());
    loop {
        items.push(scan.object()?);
        if scan.eat(b',').is_none() {
            return scan.eat(b']').map(|()| Outline { list: start..scan.at, items });
        }
    }
}

struct Scan<'a> {
    page: &'a [u8],
    at: usize,
}

impl Scan<'_> {
    fn eat(&mut self, byte: u8) -> Option<()> {
        while matches!(self.page.get(self.at)?, b' ' | b'\n' | b'\r' | b'\t') {
            self.at += 1;
        }
        (self.page[self.at] == byte).then(|| self.at += 1)
    }

    fn value(&mut self) -> Option<Range<usize>> {
        let mut rest = serde_json::Deserializer::from_slice(&self.page[self.at..]);
        let (start, end) =
            crate::wire::json::span(self.page, serde::Deserialize::deserialize(&mut rest).ok()?);
        self.at = end;
        Some(start..end)
    }

    /// Goes from brace to brace. One is within a string if an odd number of quotes precede it.
    fn object(&mut self) -> Option<Range<usize>> {
        self.eat(b'{')?;
        let (start, mut depth, mut quotes) = (self.at - 1, 1_usize, 0);
        while depth > 0 {
            let rest = self.page.get(self.at..)?;
            let found = memchr3(b'{', b'}', b'\\', rest)?;
            quotes += memchr_iter(b'"', &rest[..found]).count();
            self.at += found + 1;
            match rest[found] {
                b'\\' => self.at += 1,
                _ if quotes % 2 == 1 => {}
                b'{' => depth += 1,
                _ => depth -= 1,
            }
        }
        Some(start..self.at)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::{Value, json};

    use super::*;

    fn objects() -> impl Strategy<Value = Value> {
        let text = || prop::collection::vec(prop::sample::select(&b"{}[]\"\\,:a "[..]), 0..6);
        let text = move || text().prop_map(|bytes| String::from_utf8(bytes).unwrap());
        let object = move |inner: BoxedStrategy<Value>| {
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter)
        };
        let any = text().prop_map(Value::from).prop_recursive(3, 12, 3, move |inner| {
            prop_oneof![object(inner.clone()), prop::collection::vec(inner, 0..3).prop_map_into()]
        });
        object(any.boxed())
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn items_are_where_a_parser_finds_them(items in prop::collection::vec(objects(), 1..4), before in objects()) {
            let page = json!({ "a": before, "b": { "a": 1, "data": items }, "c": [{}] });
            for text in [format!("{page}"), format!("{page:#}")] {
                let outline = find(text.as_bytes(), &Pointer::to(["b", "data"])).unwrap();
                let read = |span: Range<usize>| text[span].parse::<Value>().unwrap();
                prop_assert_eq!(&read(outline.list), &page["b"]["data"]);
                prop_assert_eq!(&outline.items.into_iter().map(read).collect::<Vec<_>>(), &items);
            }
        }
    }

    #[test]
    fn a_page_cut_anywhere_in_its_list_has_no_outline() {
        let page = br#"{"data":[{"a":"\"}"},{"b":{}}]"#;
        let outline = |length| find(&page[..length], &Pointer::to(["data"]));
        assert_eq!(outline(page.len()), Some(Outline { list: 8..30, items: vec![9..20, 21..29] }));
        assert!((0..page.len()).all(|length| outline(length).is_none()));
    }
}
