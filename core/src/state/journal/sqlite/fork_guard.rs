//! Makes `fork` wait until no journal is inside SQLite.
//!
//! SQLite keeps its mutexes, and its record of which files are locked, in global memory. A child
//! that copied them in mid-transaction would find them taken for ever. Between transactions a
//! rollback journal holds no lock, so the child can open the file anew.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::sleep;
use std::time::Duration;

// Counters and not a mutex, which one fork handler could not lock for another to unlock.
static INSIDE: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicUsize = AtomicUsize::new(0);
const PAUSE: Duration = Duration::from_micros(200);

pub(super) struct Guard(());

/// A thread that is inside must not enter again.
pub(super) fn enter() -> Guard {
    #[cfg(unix)]
    watch_forks();
    loop {
        INSIDE.fetch_add(1, SeqCst);
        let guard = Guard(());
        if FORKING.load(SeqCst) == 0 {
            return guard;
        }
        drop(guard);
        sleep(PAUSE);
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        INSIDE.fetch_sub(1, SeqCst);
    }
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library has no fork handlers")]
fn watch_forks() {
    extern "C" fn before() {
        FORKING.fetch_add(1, SeqCst);
        while INSIDE.load(SeqCst) > 0 {
            sleep(PAUSE);
        }
    }
    extern "C" fn in_parent() {
        FORKING.fetch_sub(1, SeqCst);
    }
    extern "C" fn in_child() {
        FORKING.store(0, SeqCst);
        INSIDE.store(0, SeqCst);
    }

    static WATCHING: std::sync::Once = std::sync::Once::new();
    // SAFETY: the handlers only use atomics and sleep, which is safe on either side of a fork.
    WATCHING.call_once(|| unsafe {
        libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child));
    });
}
