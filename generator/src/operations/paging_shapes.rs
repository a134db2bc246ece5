//! Recognises the common shapes of paging by their names and types.
//!
//! Names are compared with their words run together, so `pageToken` and `page_token` are one. Each
//! list is in order of preference.

use surefoot_contract::{Location, OrFalse, Paging, PagingStyle, Pointer, Slot};

use super::Builder;
use super::arguments::Arguments;
use crate::document::Node;
use crate::model::{JsonKind, Name, Operation, Shape, Type};
use crate::names::words::among;

const ITEMS: &str = "data items results records entries values value content elements edges nodes objects hits list";
/// Lists that stand beside the items.
const NOT_ITEMS: &str = "errors warnings links included messages unreachable";
/// Objects that hold the items or the markers.
const HOLDERS: &str = "meta metadata responsemetadata pagination paging page pageinfo cursor cursors links data result response";
const CURSORS: &str = "pagetoken nextpagetoken nexttoken continuationtoken cursor paginationtoken pagecursor nextcursor \
    startcursor iterator continue continuation marker startingtoken page pageafter after next offset";
const NEXT_CURSORS: &str = "nextpagetoken nextcursor nexttoken continuationtoken paginationtoken nextmarker endcursor \
    aftercursor iterator continue continuation nextpage next cursor after offset";
const NEXT_URLS: &str =
    "nextpageuri nextpageurl nexturl nexturi nextlink odatanextlink nextpagelink next nextpage";
const AFTER_ITEM: &str = "startingafter startafter afterid after sinceid";
const OFFSETS: &str = "offset skip startindex startat pageoffset";
const PAGES: &str = "page pagenumber pagenum pageno pageindex";
const SIZES: &str =
    "limit pagesize perpage maxresults maxpagesize maximumpagesize pagelimit maxitems top before";
const HAS_MORE: &str = "hasmore hasnextpage hasnext hasmoreresults moreresults more istruncated";
const DONE: &str = "done islast islastpage lastpage last";
const TOTALS: &str =
    "total totalcount totalitems totalresults totalelements totalsize totalrecords";
const PAGE_COUNTS: &str = "totalpages pages pagecount numpages lastpage";

/// A scalar in the request or the reply.
struct Named<'d, At> {
    word: String,
    kind: JsonKind,
    at: At,
    sources: Vec<&'d Node>,
}

/// An operation whose reply holds a list.
pub(super) struct Listing<'d> {
    items: Pointer,
    /// The reply has several lists, and `items` is only the first.
    doubtful: bool,
    /// Every item has an `id`.
    has_ids: bool,
    inputs: Vec<Named<'d, Slot>>,
    markers: Vec<Named<'d, Pointer>>,
}

fn word(wire: &str) -> String {
    Name::new(wire).run_together()
}

fn find<'a, 'd, At>(
    all: &'a [Named<'d, At>],
    words: &str,
    kind: JsonKind,
) -> Option<&'a Named<'d, At>> {
    words.split(' ').find_map(|word| all.iter().find(|one| one.word == word && one.kind == kind))
}

impl<'d> Builder<'_, 'd> {
    pub(super) fn listing(
        &self,
        operation: &Operation,
        arguments: &Arguments<'d>,
        reply: &Type,
    ) -> Option<Listing<'d>> {
        // A reply with an id of its own is one thing, whatever lists it has inside.
        let is_envelope = self.types.fields(reply).all(|(field, _)| field.wire != "id");
        let holds = |wire: &str| {
            among(HOLDERS, &word(wire)) || operation.name.words().contains(&word(wire))
        };
        let nested =
            self.types.fields(reply).filter(|(field, _)| is_envelope && holds(&field.wire));
        let mut holders = vec![(Vec::new(), reply)];
        holders.extend(nested.map(|(field, _)| (vec![field.wire.as_str()], &field.ty)));
        let (items, item, doubtful) = self.items(&holders, operation)?;

        let mut markers = Vec::new();
        for (steps, ty) in &holders {
            markers.extend(self.types.fields(ty).filter_map(|(field, sources)| {
                let at = Pointer::to(steps.iter().chain([&field.wire.as_str()]));
                Some(Named {
                    word: word(&field.wire),
                    kind: self.scalar_kind(&field.ty)?,
                    at,
                    sources: sources.to_vec(),
                })
            }));
        }
        let in_query = arguments
            .parameters
            .iter()
            .filter(|argument| argument.wire.location == Location::Query);
        let in_query = in_query.map(|a| {
            (&a.typed.wire, &a.typed.ty, Slot::Query(a.typed.wire.clone()), a.sources.as_slice())
        });
        let in_body = arguments.body_type().into_iter().flat_map(|body| self.types.fields(body));
        let in_body = in_body.map(|(field, sources)| {
            (&field.wire, &field.ty, Slot::Body(Pointer::to([&field.wire])), sources)
        });
        let inputs = in_query.chain(in_body).filter_map(|(wire, ty, at, sources)| {
            Some(Named {
                word: word(wire),
                kind: self.scalar_kind(ty)?,
                at,
                sources: sources.to_vec(),
            })
        });
        let has_id =
            |ty: &Type| self.types.as_struct(ty).is_some_and(|object| object.field("id").is_some());
        let has_ids = match self.types.shape(item) {
            Some(Shape::Union(union)) => union.variants.iter().all(|variant| has_id(&variant.ty)),
            _ => has_id(item),
        };
        Some(Listing { items, doubtful, has_ids, inputs: inputs.collect(), markers })
    }

    /// The list that is the listing, its item, and whether it is only a guess.
    fn items<'t>(
        &'t self,
        holders: &[(Vec<&str>, &'t Type)],
        operation: &Operation,
    ) -> Option<(Pointer, &'t Type, bool)> {
        let item =
            |ty: &'t Type| if let Type::List(item) = ty.non_null() { Some(&**item) } else { None };
        if let Some(item) = item(holders[0].1) {
            return Some((Pointer::default(), item, false));
        }
        let mut lists = Vec::new();
        for (steps, ty) in holders {
            lists.extend(self.types.fields(ty).filter_map(|(field, _)| {
                let at = Pointer::to(steps.iter().chain([&field.wire.as_str()]));
                Some((
                    word(&field.wire),
                    steps.first().map(|holder| word(holder)),
                    at,
                    item(&field.ty)?,
                ))
            }));
        }
        let resource = operation.resource.last().map(Name::run_together).unwrap_or_default();
        let by_name = ITEMS
            .split(' ')
            .chain([resource.as_str()])
            .find_map(|name| lists.iter().position(|list| list.0 == name));
        let sole = |keep: &dyn Fn(usize) -> bool| {
            let mut kept = (0..lists.len()).filter(|&at| keep(at));
            kept.next().filter(|_| kept.next().is_none())
        };
        // `get_history` lists what is in `history`.
        let at = by_name
            .or_else(|| {
                sole(&|at| {
                    lists[at]
                        .1
                        .as_ref()
                        .is_some_and(|holder| operation.name.words().contains(holder))
                })
            })
            .or_else(|| sole(&|at| !among("errors warnings links", &lists[at].0)))
            .or_else(|| {
                sole(&|at| !among(NOT_ITEMS, &lists[at].0) && lists[at].3.mentions().is_some())
            });
        let (_, _, pointer, item) = lists.into_iter().nth(at.unwrap_or(0))?;
        Some((pointer, item, at.is_none()))
    }
}

impl Listing<'_> {
    pub fn recognise(&self, has_link: bool) -> Option<Paging> {
        self.shape(has_link).filter(|_| !self.doubtful)
    }

    fn shape(&self, has_link: bool) -> Option<Paging> {
        self.by_cursor()
            .or_else(|| self.by_url())
            .or_else(|| self.by_last_item().filter(|paging| paging.has_more.is_some()))
            .or_else(|| has_link.then(|| Paging::new(PagingStyle::Link, self.items.clone())))
            .or_else(|| self.by_count())
    }

    /// For a listing that was not recognised but shows signs of paging: what to declare.
    pub fn guess(&self) -> Option<OrFalse<Paging>> {
        let takes = |words| self.inputs.iter().any(|input| among(words, &input.word));
        let gives = |words| self.markers.iter().any(|marker| among(words, &marker.word));
        let paged = [CURSORS, AFTER_ITEM, OFFSETS, PAGES, SIZES].into_iter().any(takes)
            || [NEXT_CURSORS, NEXT_URLS, HAS_MORE].into_iter().any(gives);
        let by_position = || {
            let next = self.markers.iter().find(|marker| {
                marker.word.starts_with("next") && marker.kind != JsonKind::Boolean
            })?;
            let is_position = |input: &&Named<'_, Slot>| {
                input.kind == next.kind
                    && (next.word.ends_with(&input.word) || among(CURSORS, &input.word))
            };
            let request = self.inputs.iter().find(is_position)?;
            Some(self.paging(PagingStyle::Cursor, Some(request), Some(next.at.clone())))
        };
        paged.then(|| {
            self.shape(false)
                .or_else(by_position)
                .or_else(|| self.by_last_item())
                .map_or(OrFalse::False, OrFalse::Value)
        })
    }

    fn paging(
        &self,
        style: PagingStyle,
        request: Option<&Named<'_, Slot>>,
        next: Option<Pointer>,
    ) -> Paging {
        let flag =
            |words| find(&self.markers, words, JsonKind::Boolean).map(|marker| marker.at.clone());
        let has_more = flag(HAS_MORE);
        Paging {
            request: request.map(|input| input.at.clone()),
            next,
            done: flag(DONE).filter(|_| has_more.is_none()),
            has_more,
            ..Paging::new(style, self.items.clone())
        }
    }

    fn by_cursor(&self) -> Option<Paging> {
        let request = find(&self.inputs, CURSORS, JsonKind::String)?;
        let flagged = find(&self.markers, HAS_MORE, JsonKind::Boolean).is_some();
        let named = NEXT_CURSORS.split(' ').find_map(|word| {
            find(&self.markers, word, JsonKind::String).filter(|marker| !is_url(marker))
        });
        // A last id is there on the last page too, so it needs a flag to end on.
        let next = named.or_else(|| {
            find(&self.markers, "lastid", JsonKind::String)
                .filter(|_| flagged && request.word == "after")
        })?;
        let cursor_only = says(request, &["no other param"]);
        Some(Paging {
            cursor_only,
            ..self.paging(PagingStyle::Cursor, Some(request), Some(next.at.clone()))
        })
    }

    fn by_url(&self) -> Option<Paging> {
        let counted = find(&self.inputs, PAGES, JsonKind::Integer)
            .or(find(&self.inputs, OFFSETS, JsonKind::Integer))
            .is_some();
        let next = find(&self.markers, NEXT_URLS, JsonKind::String)
            .filter(|next| is_url(next) || (counted && next.word == "next"))?;
        Some(self.paging(PagingStyle::NextUrl, None, Some(next.at.clone())))
    }

    fn by_last_item(&self) -> Option<Paging> {
        let request = find(&self.inputs, AFTER_ITEM, JsonKind::String).or(find(
            &self.inputs,
            AFTER_ITEM,
            JsonKind::Integer,
        ))?;
        self.has_ids
            .then(|| self.paging(PagingStyle::LastItem, Some(request), Some(Pointer::to(["id"]))))
    }

    fn by_count(&self) -> Option<Paging> {
        let count =
            |words| find(&self.markers, words, JsonKind::Integer).map(|marker| marker.at.clone());
        if let Some(offset) = find(&self.inputs, OFFSETS, JsonKind::Integer) {
            return Some(Paging {
                total: count(TOTALS),
                ..self.paging(PagingStyle::Offset, Some(offset), None)
            });
        }
        let page = find(&self.inputs, PAGES, JsonKind::Integer)?;
        let stated = ["default", "minimum"]
            .into_iter()
            .find_map(|key| page.sources.iter().find_map(|source| source.number(key)));
        let from_zero = stated.map_or_else(
            || says(page, &["zero-based", "0-based", "zero based"]),
            |first| first == 0.0,
        );
        let paging = self.paging(PagingStyle::Page, Some(page), None);
        Some(Paging {
            first: from_zero.then_some(0),
            pages: count(PAGE_COUNTS),
            total: count(TOTALS),
            ..paging
        })
    }
}

fn says<At>(named: &Named<'_, At>, phrases: &[&str]) -> bool {
    let mut texts =
        named.sources.iter().filter_map(|source| source.text("description")).map(str::to_lowercase);
    texts.any(|text| phrases.iter().any(|phrase| text.contains(phrase)))
}

fn is_url(marker: &Named<'_, Pointer>) -> bool {
    let shows = |source: &&Node| {
        source.text("format").is_some_and(|format| format.starts_with("ur"))
            || source
                .texts("example")
                .chain(source.texts("examples"))
                .any(|example| example.starts_with("http") || example.starts_with('/'))
    };
    ["uri", "url", "link"].iter().any(|ending| marker.word.ends_with(ending))
        || marker.at.as_str().contains("links/")
        || marker.sources.iter().any(shows)
        || (among("next nextpage", &marker.word)
            && says(marker, &["url", "uri ", "link to"])
            && !says(marker, &["cursor", "token"]))
}
