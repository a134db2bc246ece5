//! Reads a listing as an SDK does, by the core's own paging.

use serde_json::{Value, json};
use surefoot::ErrorKind;
use surefoot::contract::{Location, Slot};
use surefoot_generator::model::{Name, Type};
use surefoot_schema::{Direction, Misfit, Part};

use crate::arguments::Object;
use crate::exchange::Shared;
use crate::findings::{Checked, unchecked};
use crate::identity::own_id;
use crate::observers::schemas;
use crate::operation::{Operation, among};
use crate::session::{Call, Session};

/// The usual names of a page's size, with their words run together.
const SIZES: &str = "limit pagesize perpage size maxresults maxitems maxpagesize maximumpagesize";
/// The largest page that is asked for.
const LARGE: u64 = 100;

/// One pass over a listing.
#[derive(Default)]
pub struct Walk {
    pub pages: Vec<Page>,
    pub end: End,
}

pub struct Page {
    pub items: Vec<Value>,
    pub exchange: Shared,
}

#[derive(Default)]
pub enum End {
    Reached,
    /// The audit read as many pages as it may.
    #[default]
    Limit,
    /// An SDK could not go on, for this reason.
    Failed(String, Shared),
}

impl Walk {
    pub fn items(&self) -> impl Iterator<Item = &Value> {
        self.pages.iter().flat_map(|page| &page.items)
    }

    pub fn is_whole(&self) -> bool {
        matches!(self.end, End::Reached)
    }
}

/// Where a listing takes the size of its pages, and the sizes that it allows.
pub struct Size {
    slot: Slot,
    pub least: u64,
    pub large: u64,
}

impl Size {
    pub fn of(operation: Operation<'_>) -> Option<Self> {
        let is_size = |name: &str, ty: &Type| {
            matches!(ty.non_null(), Type::Integer(_))
                && among(SIZES, &Name::new(name).words().concat())
        };
        let (spec, endpoint) = (operation.spec, operation.endpoint());
        let mut query = operation.parameters.iter().filter(|one| one.location == Location::Query);
        let named =
            query.find(|one| is_size(&one.wire, &one.ty)).map(|one| Slot::Query(one.wire.clone()));
        let inferred = operation.descriptor.paging.as_ref()?.inferred.as_ref();
        let slot = named.or_else(|| inferred?.size.clone())?;
        let schema = match &slot {
            Slot::Body(pointer) => spec.at(endpoint.bodies.first()?.schema, pointer.as_str()),
            Slot::Query(name) | Slot::Header(name) => {
                operation.find_parameter(name).ok()?;
                endpoint.parameters.iter().find(|one| one.wire.name == *name).map(|one| one.schema)
            }
        };
        let fits = |size: &u64| {
            schema.is_none_or(|schema| {
                spec.check(schema, Direction::Request, &json!(size)).is_empty()
            })
        };
        let sizes = 1..=operation.cost.page.max.unwrap_or(LARGE).min(LARGE);
        Some(Self { least: sizes.clone().find(fits)?, large: sizes.rev().find(fits)?, slot })
    }

    pub fn on<'s>(&self, operation: Operation<'_>, call: &Call<'s>, size: u64) -> Call<'s> {
        let mut arguments = call.arguments().clone();
        match &self.slot {
            Slot::Query(name) | Slot::Header(name) => {
                arguments
                    .parameters
                    .extend(operation.find_parameter(name).ok().map(|at| (at, size.into())));
            }
            Slot::Body(pointer) => {
                crate::arguments::set(arguments.body.get_or_insert_default(), pointer, size.into())
            }
        }
        call.clone().with_arguments(arguments)
    }
}

/// The items in one reply of a listing.
pub fn items_in<'e>(operation: Operation<'_>, reply: &'e Shared) -> &'e [Value] {
    let at = operation.descriptor.paging.as_ref().map_or("", |paging| paging.items.as_str());
    reply.json.pointer(at).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// Keeps a listing's first item, whose id the reads beneath it can take.
pub fn remember_item(
    session: &Session<'_>,
    operation: Operation<'_>,
    call: &Call<'_>,
    reply: &Shared,
) {
    if let Some(item) = items_in(operation, reply).first() {
        let (path, id) = (call.arguments().path(operation), own_id(item).cloned());
        session.known.borrow_mut().push(Object {
            source: operation.id,
            path,
            json: item.clone(),
            id,
        });
    }
}

pub async fn walk(
    session: &Session<'_>,
    operation: Operation<'_>,
    call: &Call<'_>,
) -> Checked<Walk> {
    if operation.descriptor.paging.is_none() {
        let exchange = session.succeed(call).await?;
        let page = Page { items: items_in(operation, &exchange).to_vec(), exchange };
        return Ok(Walk { pages: vec![page], end: End::Reached });
    }
    let (request, pass) = session.request(call)?;
    let (mut pages, mut walk) = (request.pages(), Walk::default());
    let mut throttled = 0;
    while walk.pages.len() < session.plan.settings.limits.pages as usize {
        let next = pages.next().await;
        let sent = session.latest(&pass, next.as_ref().err());
        match next {
            Ok(Some(page)) => {
                let exchange = sent?;
                is_whole_page(operation, &exchange)?;
                let items = page
                    .items()
                    .iter()
                    .map(|item| serde_json::from_slice(item).unwrap_or_default());
                walk.pages.push(Page { items: items.collect(), exchange });
                if !page.is_last() {
                    continue;
                }
            }
            Ok(None) => {}
            Err(error) if error.status == Some(429) && throttled < 3 => {
                throttled += 1;
                continue;
            }
            Err(error) => {
                let is_of_paging = matches!(error.kind, ErrorKind::Protocol | ErrorKind::Decode);
                let exchange = match sent {
                    Ok(exchange) => exchange,
                    // The core found the listing short of its total, which the caller will too.
                    Err(_)
                        if is_of_paging
                            && pages.cursor().value().is_none()
                            && !walk.pages.is_empty() =>
                    {
                        walk.end = End::Reached;
                        break;
                    }
                    Err(why) => return Err(why),
                };
                let why = if exchange.succeeded() && is_of_paging {
                    is_whole_page(operation, &exchange)?;
                    format!("An SDK cannot read to the end: {}.", error.message)
                } else if matches!(exchange.status, 400 | 422) && !walk.pages.is_empty() {
                    format!(
                        "The server answered {} to the request for the next page.",
                        exchange.status
                    )
                } else if let Some(failure) = &exchange.failure {
                    return Err(unchecked(format!("The request failed: {failure}."), [&exchange]));
                } else {
                    return Err(session.refused(&exchange));
                };
                walk.end = End::Failed(why, exchange);
                break;
            }
        }
        walk.end = End::Reached;
        break;
    }
    Ok(walk)
}

/// A page whose list or cursor does not fit its schema is that check's finding, and not this one's.
fn is_whole_page(operation: Operation<'_>, reply: &Shared) -> Checked<()> {
    let paging = operation.descriptor.paging.iter();
    let read = paging.flat_map(|paging| {
        [Some(&paging.items), paging.next.as_ref(), paging.has_more.as_ref(), paging.done.as_ref()]
    });
    let read: Vec<_> = read.flatten().collect();
    let is_read = |misfit: &&Misfit| {
        misfit.part == Part::Body && read.iter().any(|at| at.as_str().starts_with(&misfit.pointer))
    };
    match schemas::misfits(operation, reply).iter().find(is_read) {
        Some(misfit) => {
            Err(unchecked(format!("A page does not fit its schema: {misfit}."), [reply]))
        }
        None => Ok(()),
    }
}
