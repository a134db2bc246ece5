//! Ordered collections that compile to little code. Each `BTreeMap` and each sort is several
//! kilobytes of every browser's download, for each type that it is used with.

use std::collections::{BinaryHeap, VecDeque};
use std::task::Waker;

/// The distinct items, in ascending order.
pub(crate) fn distinct<T: Ord>(items: Vec<T>) -> Vec<T> {
    let mut items = BinaryHeap::from(items).into_sorted_vec();
    items.dedup();
    items
}

/// A place in a queue: a rank, and then the number of an arrival.
pub(crate) type Place = (u64, u64);

/// Tasks that wait in the order of their places. Most join at the back and leave at the front.
#[derive(Default)]
pub(crate) struct Waiters(VecDeque<(Place, Waker)>);

impl Waiters {
    /// Joins the queue, or replaces the waker of the task that has this place.
    pub(crate) fn insert(&mut self, place: Place, waker: &Waker) {
        match self.find(place) {
            Ok(at) => self.0[at].1.clone_from(waker),
            Err(at) => self.0.insert(at, (place, waker.clone())),
        }
    }

    pub(crate) fn remove(&mut self, place: Option<Place>) {
        if let Some(Ok(at)) = place.map(|place| self.find(place)) {
            self.0.remove(at);
        }
    }

    pub(crate) fn first(&self) -> Option<Place> {
        self.0.front().map(|(place, _)| *place)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &(Place, Waker)> {
        self.0.iter()
    }

    fn find(&self, place: Place) -> Result<usize, usize> {
        self.0.binary_search_by_key(&place, |(held, _)| *held)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiters_keep_the_order_of_their_places() {
        let mut waiters = Waiters::default();
        for place in [(2, 1), (1, 3), (2, 1), (1, 2), (3, 4)] {
            waiters.insert(place, Waker::noop());
        }
        for place in [Some((1, 3)), Some((9, 9)), None] {
            waiters.remove(place);
        }
        let places: Vec<_> = waiters.iter().map(|(place, _)| *place).collect();
        assert_eq!(places, [(1, 2), (2, 1), (3, 4)]);
    }
}
