//! Reads one page: its items, and where the next one starts.

use std::ops::Range;

use http::HeaderMap;
use serde_json::value::RawValue;

use super::numbered::{self, Figures};
use super::outline::{self, Outline};
use crate::Url;
use crate::contract::{Paging, PagingStyle, Pointer};
use crate::values::cursor::Position;
use crate::wire::fields;
use crate::wire::json::{self, Node};

/// A reply, and the request that it answers.
pub(super) struct Sheet<'a> {
    pub body: &'a [u8],
    pub headers: &'a HeaderMap,
    pub url: &'a Url,
    /// The JSON that the request had in the paging slot.
    pub asked: Option<&'a str>,
    /// The size of page that it asked for.
    pub size: Option<u64>,
    /// Where the listing stood.
    pub at: &'a Position,
    /// See [`Pages::for_decoding`](super::Pages::for_decoding).
    pub items_are_decoded: bool,
}

#[derive(Debug, PartialEq)]
pub(super) struct Turn {
    /// Where the list and its items lie in the body.
    pub list: Option<Range<usize>>,
    pub items: Vec<Range<usize>>,
    pub next: Position,
    /// The listing, or this pass of a feed, ends here.
    pub last: bool,
    /// It is the first page again, or a part of it, under another number.
    pub is_repeat: bool,
    pub figures: Figures,
    pub release: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Flaw {
    /// The reply is not a page.
    Shape(String),
    /// It is a page, but one from which the listing cannot go on.
    DeadEnd(String),
    /// It shows that the inferred paging is wrong. The text says what to declare.
    Misjudged(String),
}

pub(super) fn read(paging: &Paging, sheet: &Sheet) -> Result<Turn, Flaw> {
    let body = sheet.body;
    if let Some(Outline { list, items }) = outline::find(body, &paging.items)
        && (sheet.items_are_decoded || json::check(&body[list.clone()], "").is_ok())
    {
        let rest = [&body[..list.start], b"[]", &body[list.end..]].concat();
        // Of a repeated name, the last counts.
        let is_the_list = |root: &Node| {
            paging.items.as_str().is_empty()
                || root.at(&paging.items).is_some_and(|at| json::span(&rest, at).0 == list.start)
        };
        if let Some(root) = Node::parse(&rest).filter(is_the_list) {
            return follow(paging, sheet, &root, (Some(list), items));
        }
    }
    let root = match body.trim_ascii() {
        [] => Node::Null,
        body => match Node::parse(body) {
            Some(root @ (Node::Object(_) | Node::List(_) | Node::Null)) => root,
            _ => return Err(Flaw::Shape("the page is not a JSON object or list".into())),
        },
    };
    let listed = items(&root, body, &paging.items)?;
    if listed.0.is_none() && !body.trim_ascii().is_empty() {
        check_is_page(paging, &root)?;
    }
    follow(paging, sheet, &root, listed)
}

/// Servers leave out an empty list, or write it as null. They also send errors with a 200.
fn check_is_page(paging: &Paging, root: &Node) -> Result<(), Flaw> {
    let items = &paging.items;
    let is_error = |name| {
        let empty = ["false", "0", "\"\"", "[]", "{}"];
        root.at(&Pointer::to([name])).is_some_and(|error| !empty.contains(&error.get()))
    };
    if ["error", "errors"].into_iter().any(is_error) {
        return Err(Flaw::Shape(format!("the reply has an error in place of `{items}`")));
    }
    if paging.items_required && !has_member(root, &items.segments().collect::<Vec<_>>()) {
        return Err(Flaw::Shape(format!("the page has no `{items}`, which its schema requires")));
    }
    Ok(())
}

/// A member that is null counts.
fn has_member(node: &Node, names: &[String]) -> bool {
    let (Node::Object(members), [name, rest @ ..]) = (node, names) else { return names.is_empty() };
    let member = members.iter().rfind(|(key, _)| key == name);
    member.and_then(|(_, value)| Node::of(value)).is_some_and(|value| has_member(&value, rest))
}

/// `root` need not hold the items.
fn follow(
    paging: &Paging,
    sheet: &Sheet,
    root: &Node,
    (list, items): Listed,
) -> Result<Turn, Flaw> {
    let field = |pointer: &Option<Pointer>| root.at(pointer.as_ref()?);
    let flag = |pointer| json::boolean(field(pointer)?);
    let figure = |pointer| json::text(field(pointer)?)?.parse::<u64>().ok();

    let count = items.len() as u64;
    let more = flag(&paging.has_more).or(flag(&paging.done).map(|done| !done));
    let cursor = field(&paging.next).filter(|cursor| !matches!(cursor.get(), "\"\"" | "false"));
    let own = paging.inferred.as_ref().and_then(|inferred| figure(&inferred.number));
    let (total, pages) = (figure(&paging.total), figure(&paging.pages));
    let figures = Figures { count, more, total, pages, own };
    let value = |value: &RawValue| Position::Value(value.get().to_owned());

    let mut is_repeat = false;
    let next = match paging.style {
        PagingStyle::Feed => None,
        PagingStyle::Offset | PagingStyle::Page => {
            let next;
            (next, is_repeat) = numbered::advance(paging, sheet, &figures, &items)?;
            next
        }
        _ if more == Some(false) => None,
        PagingStyle::Cursor => cursor.map(value),
        PagingStyle::LastItem => {
            items.last().map(|item| id(&sheet.body[item.clone()], paging)).transpose()?.map(value)
        }
        PagingStyle::NextUrl => link(sheet, cursor.map(url_text).transpose()?)?,
        PagingStyle::Link => link(sheet, fields::link(sheet.headers, "next"))?,
    };
    let (next, last) = match next {
        _ if paging.style == PagingStyle::Feed => checkpoint(cursor, sheet.asked, more, count)?,
        Some(next) => (next, false),
        None if more == Some(true) => return Err(no_way_on()),
        None => (Position::End, true),
    };
    Ok(Turn {
        list,
        items,
        next,
        last,
        is_repeat,
        figures,
        release: field(&paging.release).and_then(json::text),
    })
}

type Listed = (Option<Range<usize>>, Vec<Range<usize>>);

fn items(root: &Node, body: &[u8], pointer: &Pointer) -> Result<Listed, Flaw> {
    let misshapen = |place: &str| Flaw::Shape(format!("{place} is not a list"));
    let span = |value: &&RawValue| {
        let (start, end) = json::span(body, value);
        start..end
    };
    match (root, pointer.as_str()) {
        (Node::Null, _) => Ok((None, Vec::new())),
        (Node::List(items), "") => Ok((Some(0..body.len()), items.iter().map(span).collect())),
        (_, "") => Err(misshapen("the page")),
        _ => match root.at(pointer).map(|list| (span(&list), Node::of(list))) {
            Some((list, Some(Node::List(items)))) => {
                Ok((Some(list), items.iter().map(span).collect()))
            }
            None if matches!(root, Node::Object(_)) => Ok((None, Vec::new())),
            _ => Err(misshapen(&format!("`{pointer}` in the page"))),
        },
    }
}

/// A feed never ends, but a pass does: when the server says so, or else has nowhere to go.
fn checkpoint(
    given: Option<&RawValue>,
    asked: Option<&str>,
    more: Option<bool>,
    count: u64,
) -> Result<(Position, bool), Flaw> {
    match given.map(RawValue::get).filter(|given| Some(*given) != asked) {
        Some(moved) => Ok((Position::Value(moved.to_owned()), more == Some(false))),
        None if count > 0 || more == Some(true) => {
            Err(Flaw::DeadEnd("the feed has changes, but its checkpoint did not move".into()))
        }
        None => Ok((asked.map_or(Position::Start, |asked| Position::Value(asked.into())), true)),
    }
}

fn id<'a>(item: &'a [u8], paging: &Paging) -> Result<&'a RawValue, Flaw> {
    let pointer = paging.next.clone().unwrap_or_else(|| Pointer::to(["id"]));
    json::at(item, &pointer)
        .ok_or_else(|| Flaw::Shape(format!("the page's last item has no `{pointer}`")))
}

fn url_text(value: &RawValue) -> Result<String, Flaw> {
    json::text(value).ok_or_else(|| Flaw::Shape("the next page's URL is not a string".into()))
}

fn link(sheet: &Sheet, reference: Option<String>) -> Result<Option<Position>, Flaw> {
    let reference = reference.filter(|reference| !reference.is_empty());
    let url = reference.map(|reference| sheet.url.join(&reference)).transpose();
    let unusable = |fault| Flaw::DeadEnd(format!("the next page's link is unusable: {fault}"));
    Ok(url.map_err(unusable)?.map(Position::Url))
}

fn no_way_on() -> Flaw {
    Flaw::DeadEnd("the page says that there is more, but not where".into())
}

#[cfg(test)]
mod tests;
