//! Recognises the common shapes of paging by their names and types.
//!
//! Names are compared with their words run together, so `pageToken` and `page_token` are one. Each
//! list is in order of preference.

use surefoot_contract::{Inferred, Location, OrFalse, Paging, PagingStyle, Pointer, Slot, Style};

use super::arguments::{Argument, Arguments};
use super::paging::literal_segments;
use super::{Builder, Found};
use crate::document::Node;
use crate::model::{Field, JsonKind, Name, Shape, Type};
use crate::names::words::{among, is_plural};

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
const BACKWARDS: &str = "before endingbefore beforeid endbefore maxid";
const SIZES: &str =
    "limit pagesize perpage maxresults maxpagesize maximumpagesize pagelimit maxitems top";
/// What chooses items, and gives a write nothing to store.
const SELECTORS: &str = "filter filters where query q search keyword sort sortby orderby status state from to since until";
const HAS_MORE: &str = "hasmore hasnextpage hasnext hasmoreresults moreresults more istruncated";
const DONE: &str = "done islast islastpage lastpage last";
/// Not `total_size`, which is as often in bytes.
const TOTALS: &str = "total totalcount totalitems totalresults totalelements totalrecords totalentries totalhits totalrows";
const OWN_PAGES: &str = "page pagenumber currentpage pagenum pageno pageindex number";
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
    /// The reply has no id of its own.
    is_envelope: bool,
    /// The request's body holds at most a position and what chooses items.
    only_selects: bool,
    /// Every item has an `id`.
    has_ids: bool,
    inputs: Vec<Named<'d, Slot>>,
    markers: Vec<Named<'d, Pointer>>,
}

fn word(wire: &str) -> String {
    Name::new(wire).run_together()
}

/// Whether the path's last segment has this word.
fn ends_with(segments: &[Name], word: &String) -> bool {
    segments.first().is_some_and(|last| last.words().contains(word))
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
        found: &Found<'d>,
        arguments: &Arguments<'d>,
        reply: &Type,
    ) -> Option<Listing<'d>> {
        let segments: Vec<_> = literal_segments(found).collect();
        // A reply with an id of its own is one thing, whatever lists it has inside.
        let is_envelope = self.types.fields(reply).all(|(field, _)| field.wire != "id");
        let holds = |wire: &str| among(HOLDERS, &word(wire)) || ends_with(&segments, &word(wire));
        let nested =
            self.types.fields(reply).filter(|(field, _)| is_envelope && holds(&field.wire));
        let mut holders = vec![(Vec::new(), reply)];
        holders.extend(nested.map(|(field, _)| (vec![field.wire.as_str()], &field.ty)));
        let (items, item, doubtful) = self.items(&holders, &segments)?;

        let mut markers = Vec::new();
        for (steps, ty) in &holders {
            markers.extend(self.types.fields(ty).filter_map(|(field, sources)| {
                let at = Pointer::to(steps.iter().chain([&field.wire.as_str()]));
                self.named(&field.wire, &field.ty, at, sources)
            }));
        }
        let mut inputs = Vec::new();
        for Argument { typed, sources, .. } in &arguments.parameters {
            if typed.location == Location::Query {
                let at = Slot::Query(typed.wire.clone());
                inputs.extend(self.named(&typed.wire, &typed.ty, at, sources));
            }
        }
        for (Field { wire, ty, .. }, sources) in self.query_members(arguments) {
            inputs.extend(self.named(wire, ty, Slot::Query(wire.clone()), sources));
        }
        let in_body = arguments.body_type().into_iter().flat_map(|body| self.types.fields(body));
        for (Field { wire, ty, .. }, sources) in in_body {
            inputs.extend(self.named(wire, ty, Slot::Body(Pointer::to([wire])), sources));
        }
        let has_id =
            |ty: &Type| self.types.as_struct(ty).is_some_and(|object| object.field("id").is_some());
        let has_ids = match self.types.shape(item) {
            Some(Shape::Union(union)) => union.variants.iter().all(|variant| has_id(&variant.ty)),
            _ => has_id(item),
        };
        let selects =
            |wire: &str| [OFFSETS, PAGES, SELECTORS].iter().any(|words| among(words, &word(wire)));
        let only_selects = arguments.body.is_none()
            || arguments.body_type().is_some_and(|body| {
                self.types.as_struct(body).is_some()
                    && self.types.fields(body).all(|(field, _)| selects(&field.wire))
            });
        Some(Listing { items, doubtful, is_envelope, only_selects, has_ids, inputs, markers })
    }

    fn named<At>(&self, wire: &str, ty: &Type, at: At, of: &[&'d Node]) -> Option<Named<'d, At>> {
        Some(Named { word: word(wire), kind: self.scalar_kind(ty)?, at, sources: of.to_vec() })
    }

    /// The fields of objects whose members are each sent as a query parameter.
    pub(super) fn query_members(&self, arguments: &Arguments<'d>) -> Vec<(&Field, &[&'d Node])> {
        let exploded = arguments.parameters.iter().filter(|argument| {
            let wire = &argument.wire;
            wire.location == Location::Query && wire.style() == Style::Form && wire.explode()
        });
        exploded.flat_map(|argument| self.types.fields(&argument.typed.ty)).collect()
    }

    /// The list that is the listing, its item, and whether it is only a guess.
    fn items<'t>(
        &'t self,
        holders: &[(Vec<&str>, &'t Type)],
        segments: &[Name],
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
        // In `/runs/search` the resource is the segment before the last.
        let resources: Vec<_> = segments.iter().take(2).map(Name::run_together).collect();
        let by_name = ITEMS
            .split(' ')
            .chain(resources.iter().map(String::as_str))
            .find_map(|name| lists.iter().position(|list| list.0 == name));
        let sole = |keep: &dyn Fn(usize) -> bool| {
            let mut kept = (0..lists.len()).filter(|&at| keep(at));
            kept.next().filter(|_| kept.next().is_none())
        };
        // `/history` lists what is in `history`.
        let at = by_name
            .or_else(|| {
                sole(&|at| lists[at].1.as_ref().is_some_and(|holder| ends_with(segments, holder)))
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
        let paging = self.shape(has_link).filter(|_| !self.doubtful)?;
        if paging.style.counts() {
            return Some(paging);
        }
        // Only a count or a flag can show that there is more without a cursor.
        let fallback = self.by_count().filter(|paging| {
            [&paging.total, &paging.pages, &paging.has_more, &paging.done]
                .into_iter()
                .any(Option::is_some)
        });
        // A caller who starts in the middle by some other parameter gets fewer than the total.
        let is_followed = |input: &Named<'_, Slot>| {
            [Some(&paging), fallback.as_ref()]
                .into_iter()
                .any(|scheme| scheme.and_then(|s| s.request.as_ref()) == Some(&input.at))
        };
        let starts_elsewhere = self.inputs.iter().any(|input| {
            let positions = [CURSORS, AFTER_ITEM, BACKWARDS, OFFSETS, PAGES];
            positions.iter().any(|words| among(words, &input.word)) && !is_followed(input)
        });
        Some(Paging {
            total: self.total().filter(|_| !starts_elsewhere),
            inferred: Some(Inferred { fallback: fallback.map(Box::new), ..Inferred::default() }),
            ..paging
        })
    }

    /// Whether a scheme is too plain to be a coincidence. A write may well take a `page`, or answer
    /// with a list and a link.
    pub fn bears_out(&self, paging: &Paging) -> bool {
        self.is_envelope
            && paging.request.is_some()
            && (!paging.style.counts()
                || paging.has_more.is_some()
                || paging.pages.is_some()
                || (paging.total.is_some() && self.only_selects)
                || self.size().is_some())
    }

    fn size(&self) -> Option<&Named<'_, Slot>> {
        self.inputs.iter().find(|input| among(SIZES, &input.word) || input.word == "size")
    }

    fn count(&self, words: &str) -> Option<Pointer> {
        find(&self.markers, words, JsonKind::Integer).map(|marker| marker.at.clone())
    }

    /// `total_runs` counts `runs`, but `total_value` does not count `value`.
    fn total(&self) -> Option<Pointer> {
        let items = self.items.segments().last().map(|name| word(&name));
        let own = || self.count(&format!("total{}", items.filter(|name| is_plural(name))?));
        self.count(TOTALS).or_else(own)
    }

    fn shape(&self, has_link: bool) -> Option<Paging> {
        self.by_cursor()
            .or_else(|| self.by_url())
            .or_else(|| self.by_last_item().filter(|paging| paging.has_more.is_some()))
            .or_else(|| has_link.then(|| self.paging(PagingStyle::Link, None, None)))
            .or_else(|| self.by_count())
    }

    /// For a listing that was not recognised but shows signs of paging: what to declare.
    pub fn guess(&self) -> Option<OrFalse<Paging>> {
        let takes = |words| self.inputs.iter().any(|input| among(words, &input.word));
        let gives = |words| self.markers.iter().any(|marker| among(words, &marker.word));
        let paged = [CURSORS, AFTER_ITEM, OFFSETS, PAGES, SIZES, "before"].into_iter().any(takes)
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
                .map_or(OrFalse::False, |paging| OrFalse::Value(paging.declarable()))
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
        let counted = |style, input, own_number| Paging {
            total: self.total(),
            inferred: Some(Inferred {
                number: self.count(own_number),
                size: self.size().map(|input| input.at.clone()).filter(|_| self.total().is_some()),
                fallback: None,
            }),
            ..self.paging(style, Some(input), None)
        };
        if let Some(offset) = find(&self.inputs, OFFSETS, JsonKind::Integer) {
            // A reply's `offset` may be the next one, but its `startIndex` is its own.
            let paging = counted(PagingStyle::Offset, offset, "startindex");
            return Some(Paging {
                first: first_number(offset).filter(|first| *first == 1),
                ..paging
            });
        }
        let page = find(&self.inputs, PAGES, JsonKind::Integer)?;
        let paging = counted(PagingStyle::Page, page, OWN_PAGES);
        Some(Paging { first: first_number(page), pages: self.count(PAGE_COUNTS), ..paging })
    }
}

/// The number from which a parameter counts, if the document says.
fn first_number(input: &Named<'_, Slot>) -> Option<u64> {
    let stated = |key| input.sources.iter().find_map(|source| source.number(key));
    // An offset's minimum of 1 may only mean that 0 is said by leaving it out.
    let is_index = among(PAGES, &input.word) || among("startindex startat", &input.word);
    match stated("default").or_else(|| stated("minimum").filter(|_| is_index)) {
        Some(0.0) => Some(0),
        Some(1.0) => Some(1),
        _ if says(input, &["zero-based", "0-based", "zero based"]) => Some(0),
        _ => says(input, &["one-based", "1-based", "one based"]).then_some(1),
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
