//! Lends connections to requests, under one bound for all hosts, and queues the rest.
//!
//! Requests queue by destination, and a free connection goes to the queue that has the fewest. So
//! a burst to one host does not hold up another host, another client, or a token endpoint.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, LazyLock, Mutex};

use tokio::sync::oneshot;

use super::connection::Connection;
use super::descriptors::Share;
use crate::util::process::PerProcess;
use crate::util::sync::lock;

type Shared = Arc<Mutex<State>>;

/// Descriptors belong to the process, so clients with no bound of their own share this pool.
static COMMON: LazyLock<PerProcess<Shared>> = LazyLock::new(PerProcess::default);

/// One client's part of a pool. Clients share a bound, but never a connection.
pub(super) struct Pool {
    state: Shared,
    client: u64,
}

/// What a request needs a connection for.
pub(super) struct Destination {
    pub origin: Arc<str>,
    /// The reply is an event stream, which may keep its connection for ever.
    pub is_stream: bool,
    pub offers_http2: bool,
}

/// The use of a connection, until this is dropped.
pub(super) struct Lease {
    state: Shared,
    key: Key,
    pub connection: Arc<Connection>,
    /// Whether the connection can take another request.
    pub reusable: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    client: u64,
    origin: Arc<str>,
    /// Streams get an HTTP/2 connection of their own, since a server limits the requests on each.
    is_stream: bool,
}

#[derive(Default)]
struct State {
    /// The application's bound. Without one, `share` is the bound.
    max: Option<usize>,
    share: Share,
    /// How many idle connections each living client may keep.
    max_idle: BTreeMap<u64, usize>,
    /// Only those with a request in flight or waiting.
    queues: BTreeMap<Key, Queue>,
    /// Oldest first.
    idle: VecDeque<(Key, Arc<Connection>)>,
    busy: usize,
    busy_with_streams: usize,
    serial: u64,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<(u64, oneshot::Sender<Lease>)>,
    busy: usize,
    /// An HTTP/2 connection, and how many requests are on it.
    multiplexed: Option<(Arc<Connection>, usize)>,
    /// The first connection may turn out to be HTTP/2, so no second is opened beside it.
    awaits_protocol: bool,
}

impl Pool {
    pub(super) fn new(max: Option<usize>, max_idle: usize) -> Self {
        let state = match max {
            Some(_) => Arc::new(Mutex::new(State { max, ..State::default() })),
            None => COMMON.get().clone(),
        };
        let client = {
            let mut state = lock(&state);
            let client = state.next_serial();
            state.max_idle.insert(client, max_idle);
            client
        };
        Self { state, client }
    }

    pub(super) async fn lease(
        &self,
        Destination { origin, is_stream, offers_http2 }: Destination,
    ) -> Lease {
        let (sender, receiver) = oneshot::channel();
        update(&self.state, |state| {
            let arrival = state.next_serial();
            let queue = state.queues.entry(Key { client: self.client, origin, is_stream });
            let fresh = || Queue { awaits_protocol: offers_http2, ..Queue::default() };
            queue.or_insert_with(fresh).waiting.push_back((arrival, sender));
        });
        receiver.await.expect("a request stays in its queue until it is served or gone")
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        state.max_idle.remove(&self.client);
        state.trim(self.client);
    }
}

impl Lease {
    /// Lets in the requests that waited to learn which protocol the server speaks.
    pub(super) fn connected(&self) {
        update(&self.state, |state| state.queue(&self.key).learn_from(&self.connection));
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        update(&self.state, |state| state.take_back(self));
        lock(&self.state).trim(self.key.client);
    }
}

/// Makes a change, and then serves whoever can be served.
fn update(shared: &Shared, change: impl FnOnce(&mut State)) {
    let served: Vec<_> = {
        let mut state = lock(shared);
        change(&mut state);
        std::iter::from_fn(|| state.serve_next(shared)).collect()
    };
    // A lease whose request has just gone is dropped here, which takes the lock.
    for (request, lease) in served {
        drop(request.send(lease));
    }
}

impl State {
    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn queue(&mut self, key: &Key) -> &mut Queue {
        self.queues.get_mut(key).expect("a queue stays while it has a request")
    }

    fn serve_next(&mut self, shared: &Shared) -> Option<(oneshot::Sender<Lease>, Lease)> {
        self.queues.retain(|_, queue| {
            while queue.waiting.pop_front_if(|(_, request)| request.is_closed()).is_some() {}
            queue.busy > 0 || !queue.waiting.is_empty()
        });
        let bound = self.max.unwrap_or_else(|| self.share.get(self.busy));
        let ready = self.queues.iter().filter_map(|(key, queue)| {
            let (arrival, _) = queue.waiting.front()?;
            self.has_room(key, queue, bound).then_some((queue.busy, arrival, key))
        });
        let key = ready.min()?.2.clone();

        let (_, request) = self.queue(&key).waiting.pop_front()?;
        let connection = match self.queue(&key).multiplexed.as_mut() {
            Some((connection, requests)) if connection.is_http2() == Some(true) => {
                *requests += 1;
                connection.clone()
            }
            _ => self.occupy(&key, bound),
        };
        let reusable = connection.is_http2().is_some();
        Some((request, Lease { state: shared.clone(), key, connection, reusable }))
    }

    fn has_room(&self, key: &Key, queue: &Queue, bound: usize) -> bool {
        if queue.multiplexed.as_ref().is_some_and(|(shared, _)| shared.is_http2() == Some(true)) {
            return true;
        }
        let reserve = bound.div_ceil(8);
        // Streams leave room for calls, which include the token fetch of a stream that reconnects.
        let for_streams = (bound - reserve).max(1);
        // In the common pool, a host that hangs must not shut out all the others.
        let overdraft = if self.max.is_none() && queue.busy == 0 { reserve } else { 0 };
        self.busy < bound + overdraft
            && !(key.is_stream && self.busy_with_streams >= for_streams)
            && !(queue.awaits_protocol && queue.busy > 0)
    }

    /// The destination's newest idle connection, or else a new one in place of anyone's oldest.
    fn occupy(&mut self, key: &Key, bound: usize) -> Arc<Connection> {
        let fits = |(idle, _): &(Key, _)| idle.client == key.client && idle.origin == key.origin;
        let found = self.idle.iter().rposition(fits).and_then(|at| self.idle.remove(at));
        let connection = found.map_or_else(Arc::default, |(_, connection)| connection);
        self.busy += 1;
        self.busy_with_streams += usize::from(key.is_stream);
        while self.busy + self.idle.len() > bound && self.idle.pop_front().is_some() {}

        let queue = self.queue(key);
        queue.busy += 1;
        queue.learn_from(&connection);
        connection
    }

    fn take_back(&mut self, Lease { key, connection, reusable, .. }: &Lease) {
        let queue = self.queue(key);
        // If connecting failed, the waiting requests now try in parallel, and not one after
        // another.
        queue.awaits_protocol = false;
        if let Some((shared, requests)) = &mut queue.multiplexed
            && Arc::ptr_eq(shared, connection)
        {
            *requests -= 1;
            if *requests > 0 {
                return;
            }
            queue.multiplexed = None;
        }
        queue.busy -= 1;
        self.busy -= 1;
        self.busy_with_streams -= usize::from(key.is_stream);
        // An HTTP/2 connection outlives a request that was abandoned.
        if *reusable || connection.is_http2() == Some(true) {
            self.idle.push_back((key.clone(), connection.clone()));
        }
    }

    /// Closes the client's oldest idle connections, down to as many as it may keep.
    fn trim(&mut self, client: u64) {
        let most = self.max_idle.get(&client).copied().unwrap_or(0);
        if self.idle.len() <= most {
            return;
        }
        let mut left = self.idle.iter().filter(|(key, _)| key.client == client).count();
        self.idle.retain(|(key, _)| {
            let closes = key.client == client && left > most;
            left -= usize::from(closes);
            !closes
        });
    }
}

impl Queue {
    /// `connection` has one request on it.
    fn learn_from(&mut self, connection: &Arc<Connection>) {
        let Some(is_http2) = connection.is_http2() else { return };
        self.awaits_protocol = false;
        if is_http2 {
            self.multiplexed.get_or_insert_with(|| (connection.clone(), 1));
        }
    }
}
