//! Whether a listing reaches its end, with each item once.
//!
//! It is read in large pages and in small ones, and the two passes are compared. Items come and go
//! on a live server, so a fault counts only if it is seen twice, and the listing stood still meanwhile.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use surefoot::contract::{Paging, PagingStyle};

use super::listing::{End, Size, Walk, items_in, walk};
use crate::exchange::{Shared, scalar};
use crate::findings::{Checked, Judgement, broken, held, unchecked};
use crate::identity::own_id;
use crate::mend::Mend;
use crate::operation::Operation;
use crate::session::{Call, Session};

/// Where a listing by cursor may count its items. No declaration can say so.
const TOTALS: [&str; 7] = [
    "/total_count",
    "/totalCount",
    "/total_items",
    "/totalItems",
    "/total_results",
    "/totalResults",
    "/totalElements",
];

/// The gravest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    DeadEnd(String),
    Gap(String),
    Repeat(String),
    Total { items: u64, total: u64 },
}

type Faults = BTreeMap<Fault, Vec<Shared>>;

/// The pass in large pages, and the one in small pages if they can be asked for.
struct Passes(Vec<Walk>);

pub async fn to_the_end(
    session: &Session<'_>,
    operation: Operation<'_>,
    call: &Call<'_>,
    paging: &Paging,
) -> Checked {
    let passes = Passes::read(session, operation, call).await?;
    let faults = passes.faults(paging);
    if faults.is_empty() {
        return passes.without_fault(paging);
    }
    let second = Passes::read(session, operation, call).await?;
    // Offsets repeat and skip items whenever others are added and removed.
    let is_steady = passes.0[0].items().map(key).eq(second.0[0].items().map(key));
    let is_certain = |fault: &Fault| matches!(fault, Fault::DeadEnd(_)) && !paging.style.counts();
    let mut again = second.faults(paging);
    again.retain(|fault, _| faults.contains_key(fault) && (is_steady || is_certain(fault)));
    let Some((fault, shown)) = again.pop_first() else {
        return Err("Two readings disagreed, so the listing may have been changing.".into());
    };
    let twice =
        |what: String| broken(format!("{what} It was so both times that it was read."), &shown);
    Ok(match fault {
        Fault::DeadEnd(why) => twice(why),
        Fault::Gap(item) => twice(format!(
            "An item is listed with one size of page and missed with another: {item}."
        )),
        Fault::Repeat(id) => twice(format!("The item {id} is on more than one page.")),
        Fault::Total { items, total } => {
            twice(format!("The listing ends after {items} items, but its total is {total}."))
                .mended_by(without_total(operation, paging))
        }
    })
}

fn without_total(operation: Operation<'_>, paging: &Paging) -> Option<Mend> {
    let is_counted = paging.total.is_some() && (paging.style.counts() || paging.inferred.is_some());
    let uncounted = Paging { total: None, ..paging.clone() }.declarable();
    is_counted.then(|| {
        Mend::replace(operation, "paging", uncounted)
            .only_if("the total is wrong, and no item is missing")
    })
}

impl Passes {
    async fn read(
        session: &Session<'_>,
        operation: Operation<'_>,
        call: &Call<'_>,
    ) -> Checked<Self> {
        let Some(size) = Size::of(operation) else {
            return Ok(Self(vec![walk(session, operation, call).await?]));
        };
        let large = match walk(session, operation, &size.on(operation, call, size.large)).await {
            Ok(large) => large,
            // The server may have a lower limit than its document says.
            Err(_) => walk(session, operation, call).await?,
        };
        let (items, first) = (
            large.items().count() as u64,
            large.pages.first().map_or(0, |page| page.items.len() as u64),
        );
        let small = (items / 3).min(first * 2 / 3).max(size.least);
        if small >= items {
            return Ok(Self(vec![large]));
        }
        Ok(Self(vec![large, walk(session, operation, &size.on(operation, call, small)).await?]))
    }

    fn faults(&self, paging: &Paging) -> Faults {
        let mut faults = Faults::new();
        for walk in &self.0 {
            let last = walk.pages.last().map(|page| page.exchange.clone());
            if let End::Failed(why, exchange) = &walk.end {
                faults.insert(
                    Fault::DeadEnd(why.clone()),
                    last.iter().chain([exchange]).cloned().collect(),
                );
            }
            // A feed tells of an object each time that it changes.
            if paging.style != PagingStyle::Feed {
                faults.extend(repeats(walk));
            }
            let items = walk.items().count() as u64;
            let is_declared = paging.total.is_some() && paging.inferred.is_none();
            // A guessed total that is too low may count something else, such as the page.
            if let Some(total) = total(walk, paging).filter(|total| {
                walk.is_whole() && (items < *total || (is_declared && items > *total))
            }) {
                faults.insert(Fault::Total { items, total }, Vec::from_iter(last));
            }
        }
        if let [large, small] = &self.0[..] {
            faults.extend(gaps(large, small).into_iter().chain(gaps(small, large)));
        }
        faults
    }

    fn without_fault(&self, paging: &Paging) -> Checked<Judgement> {
        let longest = self.0.iter().max_by_key(|walk| (walk.is_whole(), walk.pages.len()));
        let Some(walk) = longest else { return Err("Nothing was read.".into()) };
        let (items, pages) = (walk.items().count(), walk.pages.len());
        let shown = walk.pages.last().map(|page| &page.exchange);
        if !walk.is_whole() {
            let why = format!(
                "No fault was seen in {pages} pages, but the end lies beyond them; raise `--max-pages`."
            );
            return Err(unchecked(why, shown));
        }
        if self
            .0
            .iter()
            .all(|walk| walk.pages.iter().filter(|page| !page.items.is_empty()).count() < 2)
        {
            return Err(unchecked(
                format!("It has too few items ({items}) for a second page."),
                shown,
            ));
        }
        let counted = total(walk, paging) == Some(items as u64);
        let agreement = if counted { ", as its total says" } else { "" };
        Ok(held(format!("It ended after {items} items{agreement}, in {pages} pages."), shown))
    }
}

/// What an item is known by: its id, or else all of it.
fn key(item: &Value) -> String {
    own_id(item).and_then(scalar).unwrap_or_else(|| item.to_string())
}

/// The total, if every page gives the same.
fn total(walk: &Walk, paging: &Paging) -> Option<u64> {
    let own: Vec<_> = paging.total.iter().map(|pointer| pointer.as_str()).collect();
    let places = if own.is_empty() && !paging.style.counts() { &TOTALS[..] } else { &own[..] };
    let totals = walk
        .pages
        .iter()
        .map(|page| places.iter().find_map(|at| page.exchange.json.pointer(at)?.as_u64()));
    totals.reduce(|all, one| all.filter(|_| all == one))?
}

/// Equal items with one id on different pages. An id that recurs within a page is not an item's.
fn repeats(walk: &Walk) -> Faults {
    let (mut seen, mut faults) = (BTreeMap::<String, (usize, &Value)>::new(), Faults::new());
    for (number, page) in walk.pages.iter().enumerate() {
        for item in page.items.iter().filter(|item| own_id(item).is_some()) {
            match seen.insert(key(item), (number, item)) {
                Some((earlier, _)) if earlier == number => return Faults::new(),
                Some((earlier, same)) if same == item => {
                    faults.insert(
                        Fault::Repeat(key(item)),
                        vec![walk.pages[earlier].exchange.clone(), page.exchange.clone()],
                    );
                }
                _ => {}
            }
        }
    }
    faults
}

/// The items of one pass that the other went past without giving.
fn gaps(one: &Walk, other: &Walk) -> Faults {
    let given: BTreeSet<_> = other.items().map(key).collect();
    let items: Vec<_> =
        one.pages.iter().flat_map(|page| page.items.iter().map(move |item| (item, page))).collect();
    let reached = match other.is_whole() {
        true => items.len(),
        false => items.iter().rposition(|(item, _)| given.contains(&key(item))).unwrap_or(0),
    };
    let missed =
        items[..reached].iter().enumerate().filter(|(_, (item, _))| !given.contains(&key(item)));
    let gap = |(at, (item, page)): (usize, &(&Value, &super::listing::Page))| {
        // An item with no id is somebody's data, so it is named by its place.
        let name = own_id(item).and_then(scalar).unwrap_or_else(|| format!("number {}", at + 1));
        let around = other.pages.iter().take(2).map(|page| page.exchange.clone());
        (Fault::Gap(name), [page.exchange.clone()].into_iter().chain(around).collect())
    };
    // Items with no id that differ in every reply would all seem to be missed.
    let is_comparable = items.iter().all(|(item, _)| own_id(item).is_some())
        || other.items().all(|item| items.iter().any(|(known, _)| *known == item));
    missed.filter(|_| is_comparable).map(gap).collect()
}

pub async fn over_the_limit(
    session: &Session<'_>,
    operation: Operation<'_>,
    call: &Call<'_>,
    most: u64,
) -> Checked {
    let size =
        Size::of(operation).ok_or("The audit does not know how to ask for a size of page.")?;
    let asked = most.saturating_add(1);
    let reply = session.send(&size.on(operation, call, asked)).await?;
    let items = items_in(operation, &reply).len() as u64;
    if reply.is_refusal() {
        Ok(held(format!("A page of {asked} was refused."), [&reply]))
    } else if !reply.succeeded() {
        Err(session.refused(&reply))
    } else if items > most {
        Ok(broken(
            format!("A page had {items} items, but the declared maximum is {most}."),
            [&reply],
        ))
    } else if items == most {
        Ok(held(format!("A page of {asked} was cut to {most}."), [&reply]))
    } else {
        Err(unchecked(
            format!(
                "A page of {asked} was accepted, but there are too few items ({items}) to see whether it is cut."
            ),
            [&reply],
        ))
    }
}
