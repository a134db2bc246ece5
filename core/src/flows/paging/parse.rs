//! Reads one page: its items, and where the next one starts.

use std::ops::Range;

use serde_json::value::RawValue;

use super::reply::{Counts, PageError, PageReply};
use super::{numbered, usual};
use crate::contract::{Paging, PagingStyle, Pointer};
use crate::values::cursor::Position;
use crate::wire::fields;
use crate::wire::json::{self, Node};

#[derive(Debug, PartialEq)]
pub(super) struct ParsedPage {
    /// Where the list and its items lie in the body.
    pub list: Option<Range<usize>>,
    pub items: Vec<Range<usize>>,
    pub next: Position,
    /// The listing, or this pass of a feed, ends here.
    pub last: bool,
    /// It is the first page again, or a part of it, under another number.
    pub is_repeat: bool,
    pub counts: Counts,
    pub release: Option<String>,
}

pub(super) fn read(paging: &Paging, reply: &PageReply) -> Result<ParsedPage, PageError> {
    let body = reply.body;
    if let Some((root, items)) = in_one_pass(body, &paging.items) {
        return follow(paging, reply, &root, items);
    }
    let root = match body.trim_ascii() {
        [] => Node::Null,
        body => match Node::parse(body) {
            Some(root @ (Node::Object(_) | Node::List(_) | Node::Null)) => root,
            _ => return Err(PageError::Shape("the page is not a JSON object or list".into())),
        },
    };
    let listed = items(&root, body, &paging.items)?;
    if listed.list.is_none() && !body.trim_ascii().is_empty() {
        check_is_page(paging, &root)?;
    }
    follow(paging, reply, &root, listed)
}

/// Reads the usual page, an object with a member that lists some objects.
fn in_one_pass<'a>(body: &'a [u8], pointer: &Pointer) -> Option<(Node<'a>, Spans)> {
    let [name] = &pointer.segments().collect::<Vec<_>>()[..] else { return None };
    let (root, items) = usual::split(body, name)?;
    // Only white space lies between the items and the list's brackets.
    let start = body[..items.first()?.start].trim_ascii_end().len() - 1;
    let end = body.len() - body[items.last()?.end..].trim_ascii_start().len() + 1;
    Some((root, Spans { list: Some(start..end), items }))
}

/// Servers leave out an empty list, or write it as null. They also send errors with a 200.
fn check_is_page(paging: &Paging, root: &Node) -> Result<(), PageError> {
    let items = &paging.items;
    let is_error = |name| {
        let empty = ["false", "0", "\"\"", "[]", "{}"];
        root.at(&Pointer::to([name])).is_some_and(|error| !empty.contains(&error.get()))
    };
    if ["error", "errors"].into_iter().any(is_error) {
        return Err(PageError::Shape(format!("the reply has an error in place of `{items}`")));
    }
    if paging.items_required && !has_member(root, &items.segments().collect::<Vec<_>>()) {
        return Err(PageError::Shape(format!(
            "the page has no `{items}`, which its schema requires"
        )));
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
    reply: &PageReply,
    root: &Node,
    Spans { list, items }: Spans,
) -> Result<ParsedPage, PageError> {
    let field = |pointer: &Option<Pointer>| root.at(pointer.as_ref()?);
    let flag = |pointer| json::boolean(field(pointer)?);
    let figure = |pointer| json::text(field(pointer)?)?.parse::<u64>().ok();

    let count = items.len() as u64;
    let more = flag(&paging.has_more).or(flag(&paging.done).map(|done| !done));
    let header = paging.next_header.as_ref().and_then(|name| reply.headers.get(name));
    let header = header.map(|value| String::from_utf8_lossy(value.as_bytes()));
    let header = header.and_then(|text| serde_json::value::to_raw_value(text.trim()).ok());
    let cursor = header.as_deref().or_else(|| field(&paging.next));
    let cursor = cursor.filter(|cursor| !matches!(cursor.get(), "\"\"" | "false"));
    // Where cursors are numbers, 0 leads back to the start, and so is how a server says "no more".
    let cursor = cursor.filter(|cursor| cursor.get() != "0" || paging.inferred.is_none());
    let own = paging.inferred.as_ref().and_then(|inferred| figure(&inferred.number));
    let (total, pages) = (figure(&paging.total), figure(&paging.pages));
    let counts = Counts { count, more, total, pages, own };
    let value = |value: &RawValue| Position::Value(value.get().to_owned());

    let mut is_repeat = false;
    let next = match paging.style {
        PagingStyle::Feed => None,
        PagingStyle::Offset | PagingStyle::Page => {
            let step = numbered::advance(paging, reply, &counts, &items)?;
            is_repeat = step.is_repeat;
            step.next
        }
        _ if more == Some(false) => None,
        PagingStyle::Cursor => cursor.map(value),
        PagingStyle::LastItem => {
            let outermost = if reply.is_backward { items.first() } else { items.last() };
            outermost.map(|item| id(&reply.body[item.clone()], paging)).transpose()?.map(value)
        }
        PagingStyle::NextUrl => link(reply, cursor.map(url_text).transpose()?)?,
        PagingStyle::Link => link(reply, fields::link(reply.headers, "next"))?,
    };
    let (next, last) = match next {
        _ if paging.style == PagingStyle::Feed => checkpoint(cursor, reply.asked, more, count)?,
        Some(next) => (next, false),
        // The flag may speak of the items that follow, as it does when the listing goes forwards.
        None if reply.is_backward && count == 0 && paging.inferred.is_some() => {
            (Position::End, true)
        }
        None if more == Some(true) => return Err(no_way_on()),
        None => (Position::End, true),
    };
    Ok(ParsedPage {
        list,
        items,
        next,
        last,
        is_repeat,
        counts,
        release: field(&paging.release).and_then(json::text),
    })
}

/// Where a page's list and its items lie in the body.
#[derive(Default)]
struct Spans {
    list: Option<Range<usize>>,
    items: Vec<Range<usize>>,
}

fn items(root: &Node, body: &[u8], pointer: &Pointer) -> Result<Spans, PageError> {
    let misshapen = |place: &str| PageError::Shape(format!("{place} is not a list"));
    let spans = |list, items: &[&RawValue]| {
        Ok(Spans {
            list: Some(list),
            items: items.iter().map(|item| json::span(body, item)).collect(),
        })
    };
    match (root, pointer.as_str()) {
        (Node::Null, _) => Ok(Spans::default()),
        (Node::List(items), "") => spans(0..body.len(), items),
        (_, "") => Err(misshapen("the page")),
        _ => match root.at(pointer).map(|list| (json::span(body, list), Node::of(list))) {
            Some((list, Some(Node::List(items)))) => spans(list, &items),
            None if matches!(root, Node::Object(_)) => Ok(Spans::default()),
            _ => Err(misshapen(&format!("`{pointer}` in the page"))),
        },
    }
}

/// The next checkpoint, and whether this pass of the feed ends: when the server says so, or the
/// checkpoint stays put.
fn checkpoint(
    given: Option<&RawValue>,
    asked: Option<&str>,
    more: Option<bool>,
    count: u64,
) -> Result<(Position, bool), PageError> {
    match given.map(RawValue::get).filter(|given| Some(*given) != asked) {
        Some(moved) => Ok((Position::Value(moved.to_owned()), more == Some(false))),
        None if count > 0 || more == Some(true) => {
            Err(PageError::DeadEnd("the feed has changes, but its checkpoint did not move".into()))
        }
        None => Ok((asked.map_or(Position::Start, |asked| Position::Value(asked.into())), true)),
    }
}

pub(super) fn id<'a>(item: &'a [u8], paging: &Paging) -> Result<&'a RawValue, PageError> {
    let pointer = paging.next.clone().unwrap_or_else(|| Pointer::to(["id"]));
    json::at(item, &pointer)
        .ok_or_else(|| PageError::Shape(format!("an item has no `{pointer}` to go on from")))
}

fn url_text(value: &RawValue) -> Result<String, PageError> {
    json::text(value).ok_or_else(|| PageError::Shape("the next page's URL is not a string".into()))
}

fn link(reply: &PageReply, reference: Option<String>) -> Result<Option<Position>, PageError> {
    let reference = reference.filter(|reference| !reference.is_empty());
    let url = reference.map(|reference| reply.url.join(&reference)).transpose();
    let unusable = |fault| PageError::DeadEnd(format!("the next page's link is unusable: {fault}"));
    Ok(url.map_err(unusable)?.map(Position::Url))
}

fn no_way_on() -> PageError {
    PageError::DeadEnd("the page says that there is more, but not where".into())
}

#[cfg(test)]
mod tests;
