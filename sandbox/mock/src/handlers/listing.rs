//! Chooses the objects of a page. Every scheme of paging comes to an offset within a snapshot.

use serde_json::{Map, Value};
use surefoot_contract::{Location, Paging, PagingStyle, Pointer, Slot};
use surefoot_sandbox::Promise;
use surefoot_sandbox::server::Problem;
use surefoot_schema::{Content, Kind, SchemaId};

use super::Call;
use super::page::{Page, is_id};
use crate::MAX_ITEMS;
use crate::objects::{Object, Objects, Selection};
use crate::plan::{Address, Plan};
use crate::request::{LINK_PARAMETER, given};
use crate::values::{Replies, named, number, text};

const CURSOR: &str = "cur";
/// Makes a cursor that is a number positive.
pub const NUMBER_BASE: i64 = MAX_ITEMS as i64 + 2;

impl Plan {
    /// Counted pages start at the oldest object, so that a new one moves none. Others start at the
    /// newest.
    pub fn order(&self, listing: usize) -> i64 {
        let paging = self.api.operations[listing].paging.as_ref();
        if paging.is_some_and(|paging| !paging.style.counts()) { -1 } else { 1 }
    }
}

impl Call<'_, '_> {
    pub(super) fn page(&mut self, content: &Content) -> Result<Value, Problem> {
        let list = self.spec.at(content.schema, self.route.items.as_str());
        let most = list.and_then(|list| self.spec[self.spec.resolve(list)].max_items);
        let size = self.plan.page_size(self.operation, &self.payload);
        let size = size.min(most.map_or(size, |most| most.max(1) as u64));
        let page = match &self.operation.paging {
            Some(paging) if paging.style == PagingStyle::Feed => {
                self.feed(paging, content, size)?
            }
            paging => self.select(paging.as_ref(), content, size)?,
        };
        self.context.rows_returned = page.items.len() as i64;
        self.context.work =
            self.operation.estimate(page.items.len() as u64).unwrap_or(self.context.work);
        Ok(self.present(content, page))
    }

    fn select(
        &mut self,
        paging: Option<&Paging>,
        content: &Content,
        size: u64,
    ) -> Result<Page, Problem> {
        let place = self.route.subject.place(&self.payload.parameters);
        self.stock(self.route.collection, &place)?;
        let selection = Selection {
            place,
            filters: self.filters(),
            order: self.plan.order(self.operation.index),
        };
        let mut objects = self.objects();
        objects.position = self.release().unwrap_or(objects.position);
        let (mut offset, mut limit) = match paging {
            Some(paging) => self.window(paging, &mut objects, &selection, size)?,
            None => (0, size),
        };
        self.context.position = self.context.position.max(objects.position);
        let total = objects.count(&selection)?;

        let breaks = |promise| paging.is_some() && self.context.breaks(promise);
        let asked = offset;
        if offset > 0 && offset < total {
            offset += u64::from(breaks(Promise::PagingGap));
            if breaks(Promise::PagingRepeat) {
                (offset, limit) = (offset - 1, limit.max(2));
            }
        }
        if breaks(Promise::PagingEnd) && offset >= total {
            offset = 0;
        }
        if breaks(Promise::PagingShort) && offset > 0 {
            limit = 0;
        }
        let listed = objects.list(&selection, offset, limit)?;
        let has_more = offset.saturating_add(listed.len() as u64) < total;
        let cursor = |object| paging.map(|it| self.cursor(it, content, objects.position, object));
        Ok(Page {
            has_more: (has_more || (breaks(Promise::PagingEnd) && total > 0))
                && !breaks(Promise::PagingShort),
            offset: asked,
            size,
            total: total + u64::from(breaks(Promise::PagingTotal)),
            next: listed.last().and_then(cursor),
            previous: listed.first().and_then(cursor),
            release: None,
            items: listed
                .iter()
                .map(|object| self.item(paging, object))
                .collect::<Result<_, _>>()?,
        })
    }

    fn item(&self, paging: Option<&Paging>, object: &Object) -> Result<Value, Problem> {
        let mut item = self.show(&object.id, &object.value);
        let Some(shape) = &self.route.shape else { return Ok(item) };
        if let Some(paging) = paging.filter(|paging| paging.style == PagingStyle::LastItem) {
            let at = paging.next.clone().unwrap_or_else(|| Pointer::to(["id"]));
            // The client will send this back, so it must lead to the object.
            if item.pointer(at.as_str()).map(text).as_ref() != Some(&object.id)
                && !self.spec.set(shape.schema, &mut item, &at, object.id.as_str().into())
            {
                self.spec.set(shape.schema, &mut item, &at, (object.number + NUMBER_BASE).into());
            }
        }
        if self.collection.has_jobs
            && let Some(job) = self.job(&object.id)?
        {
            job.describe(self.plan, shape.schema, &mut item);
        }
        Ok(item)
    }

    /// The position that the parameter `release` names, if a feed gave it.
    pub(super) fn release(&self) -> Option<i64> {
        self.context.position_of(self.payload.parameters.get("release")?.as_str()?).ok()
    }

    /// A query parameter with the name of a member, and a value that it could have, must equal it.
    fn filters(&self) -> Value {
        let Some(shape) = &self.collection.shape else { return Map::new().into() };
        let (members, paging) =
            (self.spec.properties(shape.schema), self.operation.paging.as_ref());
        let backward = paging.and_then(|paging| Some(&paging.backward.as_ref()?.request));
        let size = self.route.size.as_ref().map(|(slot, _)| slot);
        let in_use = [paging.and_then(|paging| paging.request.as_ref()), backward, size];
        let in_query = self.operation.parameters.iter().filter(|it| it.location == Location::Query);
        let filters = in_query.filter_map(|parameter| {
            let slot = Slot::Query(parameter.name.clone());
            let value = given(self.operation, &self.payload, &slot)
                .filter(|_| !in_use.contains(&Some(&slot)))?;
            let member = named(&members, &parameter.name)?;
            let value = self.spec.adapt(member.schema, value);
            let is_scalar = !value.is_array() && !value.is_object();
            (is_scalar && self.spec.allows(member.schema, &value)).then_some((member.name, value))
        });
        filters.collect()
    }

    /// The offset and the length of the page that is asked for. A cursor also sets the snapshot.
    fn window(
        &self,
        paging: &Paging,
        objects: &mut Objects,
        selection: &Selection,
        size: u64,
    ) -> Result<(u64, u64), Problem> {
        let sent = |slot: Option<&Slot>| {
            slot.and_then(|slot| {
                Some((name(slot).to_owned(), given(self.operation, &self.payload, slot)?))
            })
        };
        let link =
            self.payload.parameters.get(LINK_PARAMETER).map(|it| (LINK_PARAMETER.to_owned(), it));
        let fallback = paging.inferred.as_ref().and_then(|inferred| inferred.fallback.as_deref());
        let counted = Some(paging).filter(|paging| paging.style.counts());
        let after = link.or_else(|| sent(paging.request.as_ref().filter(|_| counted.is_none())));
        // Zero is where a cursor that is a number begins.
        let after = after.filter(|(_, cursor)| number(cursor) != Some(0));
        let before = sent(paging.backward.as_ref().map(|backward| &backward.request));
        let mut rank = |(field, cursor): (String, &Value)| {
            Ok::<_, Problem>(
                self.locate_cursor(&field, cursor, objects, &selection.place)? * selection.order,
            )
        };
        let (after, before) = (after.map(&mut rank).transpose()?, before.map(rank).transpose()?);
        let end = before.map(|rank| objects.count_before(selection, rank)).transpose()?;
        Ok(match (after, end, counted.or(fallback)) {
            (Some(rank), end, _) => {
                let offset = objects.count_before(selection, rank + 1)?;
                (offset, end.map_or(size, |end| end.saturating_sub(offset).min(size)))
            }
            (None, Some(end), _) => (end.saturating_sub(size), end.min(size)),
            (None, None, Some(counted)) => {
                let first = counted.first.unwrap_or(u64::from(counted.style == PagingStyle::Page));
                let asked = sent(counted.request.as_ref()).and_then(|(_, value)| number(value));
                let skipped = asked.unwrap_or(first).saturating_sub(first);
                let step = if counted.style == PagingStyle::Page { size } else { 1 };
                (skipped.saturating_mul(step), size)
            }
            (None, None, None) => (0, size),
        })
    }

    /// The number of the object that a cursor stands at.
    fn locate_cursor(
        &self,
        field: &str,
        cursor: &Value,
        objects: &mut Objects,
        place: &str,
    ) -> Result<i64, Problem> {
        let refusal = match self.context.verify(CURSOR, field, &text(cursor)) {
            Ok([snapshot, number]) => {
                objects.position = snapshot;
                return Ok(number);
            }
            Err(problem) => problem,
        };
        let by_id = objects.number_of(&Address { place: place.into(), id: text(cursor) })?;
        let by_number = number(cursor).and_then(|it| u32::try_from(it).ok());
        by_id.or(by_number.map(|it| i64::from(it) - NUMBER_BASE)).ok_or(refusal)
    }

    /// An opaque cursor holds its snapshot. Where the schemas allow none, an id or a number serves.
    fn cursor(&self, paging: &Paging, content: &Content, snapshot: i64, object: &Object) -> Value {
        let opaque = Value::from(self.context.sign(CURSOR, &[snapshot, object.number]));
        if paging.style != PagingStyle::Cursor {
            return opaque;
        }
        let is_id = paging.next.as_ref().is_some_and(is_id);
        let (id, number) = (Value::from(&*object.id), Value::from(object.number + NUMBER_BASE));
        let choices = if is_id { vec![id, number] } else { vec![opaque, id, number] };
        self.fitting_cursor(paging, content, choices)
    }

    /// The first of these that the reply can hold and the request can send, or else the last.
    pub(super) fn fitting_cursor(
        &self,
        paging: &Paging,
        content: &Content,
        choices: Vec<Value>,
    ) -> Value {
        let endpoint = self.plan.endpoint(self.operation.index);
        let sent = paging.request.as_ref().and_then(|slot| match slot {
            Slot::Body(at) => self.spec.at(endpoint.bodies.first()?.schema, at.as_str()),
            _ => {
                endpoint.parameters.iter().find(|it| it.wire.name == name(slot)).map(|it| it.schema)
            }
        });
        let held = paging.next.as_ref().and_then(|at| self.spec.at(content.schema, at.as_str()));
        let fits = |choice: &Value, schema: SchemaId| {
            let is_bytes = self.spec[self.spec.resolve(schema)]
                .limits
                .format
                .as_deref()
                .is_some_and(|it| it.starts_with("byte"));
            let is_text = self.spec.kinds(schema).contains(&Kind::String);
            !(is_bytes && is_text) && self.spec.allows(schema, &self.spec.adapt(schema, choice))
        };
        let fitting = choices
            .iter()
            .find(|it| [sent, held].into_iter().flatten().all(|schema| fits(it, schema)));
        // Eight digits are also base64, which a cursor of bytes must be.
        let last = || choices.last().map(|last| format!("{:0>8}", text(last)).into());
        fitting.cloned().or_else(last).unwrap_or_default()
    }
}

pub fn name(slot: &Slot) -> &str {
    match slot {
        Slot::Query(name) | Slot::Header(name) => name,
        Slot::Body(pointer) => pointer.as_str(),
    }
}
