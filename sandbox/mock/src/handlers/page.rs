//! Writes a page as its scheme of paging declares.

use serde_json::Value;
use surefoot_contract::{Paging, PagingStyle, Pointer};
use surefoot_sandbox::server::put;
use surefoot_schema::{Content, Recipe, SchemaId};

use super::Call;
use crate::request::{LINK_PARAMETER, given};
use crate::values::{Replies, text, word};

pub struct Page {
    pub items: Vec<Value>,
    /// Whether items follow these.
    pub has_more: bool,
    pub offset: u64,
    pub size: u64,
    pub total: u64,
    /// The cursors at its last item and its first.
    pub next: Option<Value>,
    pub previous: Option<Value>,
    pub release: Option<String>,
}

/// One direction in which a page leads on.
struct Way<'a> {
    cursor: Option<Value>,
    goes_on: bool,
    at: Option<&'a Pointer>,
    header: Option<&'a String>,
    /// The reply says in some other way that nothing follows.
    has_flag: bool,
}

/// Whether a cursor is called an id, as `last_id` is, and so must be its item's.
pub fn is_id(cursor: &Pointer) -> bool {
    cursor.last_name().is_some_and(|name| word(&name).ends_with("id"))
}

impl Call<'_, '_> {
    pub(super) fn present(&mut self, content: &Content, mut page: Page) -> Value {
        let (items, schema) = (&self.route.items, content.schema);
        let mut reply = match items.as_str() {
            "" => Value::Null,
            _ => self.spec.make_content(content, Recipe::reply(self.seed("page"))).value,
        };
        self.correct(schema, &mut reply, &page);
        put(&mut reply, items, std::mem::take(&mut page.items).into());
        if let Some(paging) = &self.operation.paging {
            self.state_facts(paging, schema, &mut reply, &page);
            self.lead_on(paging, schema, &mut reply, page);
        }
        reply
    }

    /// Corrects the members that look like paging but are not declared, so that none misleads.
    fn correct(&self, schema: SchemaId, reply: &mut Value, page: &Page) {
        let next = self.operation.paging.as_ref().and_then(|paging| paging.next.as_ref());
        let holder = next.and_then(|next| next.as_str().rsplit_once('/')).unwrap_or_default().0;
        let members = reply.pointer(holder).and_then(Value::as_object).into_iter().flatten();
        for name in members.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            let at = format!("{holder}{}", Pointer::to([&name])).try_into().unwrap_or_default();
            let id = |item: Option<&Value>| item?.get("id").cloned();
            let fact = match word(&name).as_str() {
                "firstid" => id(page.items.first()),
                "lastid" => id(page.items.last()),
                "total" | "totalcount" | "totalitems" => Some(page.total.into()),
                "count" if reply.get("pages").is_some() => Some(page.total.into()),
                "limit" | "pagesize" | "perpage" => Some(page.size.into()),
                other if other.starts_with("prev") && Some(&at) != next => None,
                _ => continue,
            };
            match fact {
                Some(fact) => self.spec.set(schema, reply, &at, fact),
                None => self.spec.clear(schema, reply, &at),
            };
        }
    }

    fn state_facts(&self, paging: &Paging, schema: SchemaId, reply: &mut Value, page: &Page) {
        let is_sent = |slot| given(self.operation, &self.payload, slot).is_some();
        let backward = paging.backward.as_ref();
        let goes_back =
            backward.is_some_and(|it| is_sent(&it.request)) && !paging.request.iter().any(is_sent);
        let counted =
            paging.inferred.as_ref().and_then(|it| it.fallback.as_deref()).unwrap_or(paging);
        let own_number = match counted.style {
            PagingStyle::Offset => page.offset.saturating_add(counted.first.unwrap_or(0)),
            _ => (page.offset / page.size).saturating_add(counted.first.unwrap_or(1)),
        };
        let earlier = backward.and_then(|backward| backward.has_more.as_ref());
        let facts: [(_, Value); 7] = [
            (paging.has_more.as_ref(), page.has_more.into()),
            // One flag may serve both directions, and then speaks of the one that was asked for.
            (
                earlier.filter(|at| goes_back || paging.has_more.as_ref() != Some(at)),
                (page.offset > 0).into(),
            ),
            (paging.done.as_ref(), (!page.has_more).into()),
            (paging.total.as_ref().or(counted.total.as_ref()), page.total.into()),
            (
                paging.pages.as_ref().or(counted.pages.as_ref()),
                page.total.div_ceil(page.size).into(),
            ),
            (paging.inferred.as_ref().and_then(|it| it.number.as_ref()), own_number.into()),
            (paging.release.as_ref(), page.release.clone().into()),
        ];
        for (at, fact) in facts {
            if let Some(at) = at {
                self.spec.set(schema, reply, at, fact);
            }
        }
    }

    fn lead_on(&mut self, paging: &Paging, schema: SchemaId, reply: &mut Value, page: Page) {
        let has_flag = paging.has_more.is_some() || paging.done.is_some();
        let (at, header) = (paging.next.as_ref(), paging.next_header.as_ref());
        let mut forward = Way { cursor: page.next, goes_on: page.has_more, at, header, has_flag };
        match paging.style {
            PagingStyle::Cursor => {}
            PagingStyle::Feed => forward.goes_on = true,
            PagingStyle::NextUrl => forward.cursor = forward.cursor.map(|it| self.link(&it).into()),
            PagingStyle::Link => {
                self.context.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("link"));
                if let Some(cursor) = forward.cursor.filter(|_| page.has_more) {
                    self.set_header("link", format!("<{}>; rel=\"next\"", self.link(&cursor)));
                }
                return;
            }
            PagingStyle::LastItem | PagingStyle::Offset | PagingStyle::Page => return,
        }
        self.point(schema, reply, forward);
        if let Some(backward) = &paging.backward {
            let (at, header) = (backward.next.as_ref(), backward.next_header.as_ref());
            let has_flag = backward.has_more.is_some();
            self.point(
                schema,
                reply,
                Way { cursor: page.previous, goes_on: page.offset > 0, at, header, has_flag },
            );
        }
    }

    fn point(&mut self, schema: SchemaId, reply: &mut Value, way: Way) {
        let Way { cursor, goes_on, at, header, has_flag } = way;
        if let Some(name) = header {
            self.context.headers.retain(|(own, _)| !own.eq_ignore_ascii_case(name));
            if let Some(cursor) = cursor.as_ref().filter(|_| goes_on) {
                self.set_header(name, text(cursor));
            }
        }
        let Some(at) = at else { return };
        let own = self.spec.at(schema, at.as_str()).unwrap_or(SchemaId::ANYTHING);
        let cursor = cursor.map(|cursor| self.spec.adapt(own, &cursor));
        let holder = at.as_str().rsplit_once('/').unwrap_or_default().0;
        let holder = Pointer::try_from(holder.to_owned()).unwrap_or_default();
        let holds_items = self.route.items.as_str().starts_with(holder.as_str());
        match cursor {
            Some(cursor) if goes_on || (has_flag && is_id(at)) => put(reply, at, cursor),
            _ if self.spec.clear(schema, reply, at) => {}
            Some(cursor) if has_flag => put(reply, at, cursor),
            _ if !has_flag && !holds_items && self.spec.clear(schema, reply, &holder) => {}
            _ if self.spec.set(schema, reply, at, "".into()) => {}
            // With a flag, whatever was made may stay. Without one, the end matters more than the schema.
            _ if has_flag => {}
            _ if self.spec.set(schema, reply, at, 0.into())
                && reply.pointer(at.as_str()) == Some(&0.into()) => {}
            _ => put(reply, at, "".into()),
        }
    }

    /// This request's URL, leading to another page.
    pub(super) fn link(&self, cursor: &Value) -> String {
        let (path, query) = self.payload.url.split_once('?').unwrap_or((&self.payload.url, ""));
        let own = format!("{LINK_PARAMETER}=");
        let kept = query.split('&').filter(|pair| !pair.is_empty() && !pair.starts_with(&own));
        let kept: String = kept.map(|pair| format!("{pair}&")).collect();
        format!("{path}?{kept}{own}{}", text(cursor))
    }
}
