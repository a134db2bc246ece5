//! One thread's executor, virtual clock and randomness. Time moves only when no task can.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::{Future, poll_fn};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use surefoot::platform::{BoxFuture, Clock, Entropy};

type Task = (Pin<Box<dyn Future<Output = ()>>>, Waker);

thread_local! {
    static NOW: Cell<Duration> = Cell::default();
    static RANDOM: Cell<u64> = Cell::default();
    static TIMERS_SET: Cell<u64> = Cell::default();
    static TIMERS: RefCell<BTreeMap<(Duration, u64), Waker>> = RefCell::default();
    static TASKS: RefCell<Vec<Option<Task>>> = RefCell::default();
    static READY: RefCell<Vec<usize>> = RefCell::default();
}

pub fn reset(seed: u64) {
    drop(TASKS.take());
    READY.with_borrow_mut(Vec::clear);
    NOW.set(Duration::ZERO);
    RANDOM.set(seed);
    RANDOM.set(random());
}

/// SplitMix64. It is written out so that no library's update can change what a seed means.
fn random() -> u64 {
    RANDOM.set(RANDOM.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
    let mixed = (RANDOM.get() ^ (RANDOM.get() >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

pub fn below(bound: u64) -> u64 {
    random() % bound
}

pub fn percent(odds: u64) -> bool {
    below(100) < odds
}

pub fn pick<T: Clone>(choices: &[T]) -> T {
    choices[below(choices.len() as u64) as usize].clone()
}

pub const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// Whole milliseconds, so that events often fall on the same moment.
pub fn up_to(milliseconds: u64) -> Duration {
    ms(below(milliseconds + 1))
}

pub fn now() -> Duration {
    NOW.get()
}

pub struct Sleep((Duration, u64));

pub fn sleep_until(moment: Duration) -> Sleep {
    Sleep((moment, TIMERS_SET.replace(TIMERS_SET.get() + 1)))
}

pub fn sleep(wait: Duration) -> Sleep {
    sleep_until(now() + wait)
}

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        if now() >= self.0.0 {
            return Poll::Ready(());
        }
        TIMERS.with_borrow_mut(|timers| timers.insert(self.0, context.waker().clone()));
        Poll::Pending
    }
}

/// A timer left behind would wake its task, and could hide a lost wake-up.
impl Drop for Sleep {
    fn drop(&mut self) {
        let _ = TIMERS.try_with(|timers| timers.borrow_mut().remove(&self.0));
    }
}

/// Drops `work` at `moment`, without polling it again.
pub async fn until<T>(moment: Option<Duration>, work: impl Future<Output = T>) -> Option<T> {
    let (mut timer, mut work) = (moment.map(sleep_until), pin!(work));
    poll_fn(|context| match timer.as_mut().map(|timer| Pin::new(timer).poll(context)) {
        Some(Poll::Ready(())) => Poll::Ready(None),
        _ => work.as_mut().poll(context).map(Some),
    })
    .await
}

struct TaskId(usize);

impl Wake for TaskId {
    fn wake(self: Arc<Self>) {
        READY.with_borrow_mut(|ready| ready.push(self.0));
    }
}

pub fn spawn(work: impl Future<Output = ()> + 'static) -> usize {
    TASKS.with_borrow_mut(|tasks| {
        let waker = Waker::from(Arc::new(TaskId(tasks.len())));
        waker.wake_by_ref();
        tasks.push(Some((Box::pin(work), waker)));
        tasks.len() - 1
    })
}

/// Runs every task until these have ended.
pub fn join(tasks: &[usize]) {
    for &id in tasks {
        while TASKS.with_borrow(|tasks| tasks[id].is_some()) {
            assert!(step(), "a task waits for something that can never happen");
        }
    }
}

/// Runs until nothing more can happen.
pub fn finish() {
    while step() {}
}

/// Polls one of the ready tasks, chosen by the seed, or else moves to the next timer.
fn step() -> bool {
    let chosen = READY.with_borrow_mut(|ready| {
        (!ready.is_empty()).then(|| ready.swap_remove(below(ready.len() as u64) as usize))
    });
    let Some(id) = chosen else { return advance() };
    if let Some((mut work, waker)) = TASKS.with_borrow_mut(|tasks| tasks[id].take())
        && work.as_mut().poll(&mut Context::from_waker(&waker)).is_pending()
    {
        TASKS.with_borrow_mut(|tasks| tasks[id] = Some((work, waker)));
    }
    true
}

fn advance() -> bool {
    TIMERS.with_borrow_mut(|timers| {
        let Some(&(moment, _)) = timers.keys().next() else { return false };
        NOW.set(moment);
        while let Some(due) = timers.first_entry().filter(|timer| timer.key().0 == moment) {
            due.remove().wake();
        }
        true
    })
}

/// This thread's clock and randomness, as the client takes them.
pub struct Virtual;

impl Clock for Virtual {
    fn now(&self) -> Duration {
        now()
    }

    fn wall(&self) -> Duration {
        Duration::from_secs(1_800_000_000) + now()
    }

    fn sleep_until(&self, moment: Duration) -> BoxFuture<'static, ()> {
        Box::pin(sleep_until(moment))
    }
}

impl Entropy for Virtual {
    fn fill(&self, bytes: &mut [u8]) -> std::io::Result<()> {
        for chunk in bytes.chunks_mut(8) {
            chunk.copy_from_slice(&random().to_le_bytes()[..chunk.len()]);
        }
        Ok(())
    }
}
