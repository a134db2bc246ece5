//! How many connections the process can afford.

use std::time::{Duration, Instant};

/// However many descriptors there are, local ports run out too.
const MAX_CONNECTIONS: usize = 8192;
const MIN_CONNECTIONS: usize = 4;

/// Two fifths of the file descriptors that the rest of the process leaves free, since a transfer
/// holds a file beside its socket.
#[derive(Default)]
pub(super) struct Share {
    connections: usize,
    valid_until: Option<Instant>,
}

impl Share {
    /// The bound, for a pool that has `open` connections in use. Idle ones count as the
    /// application's, since the server may have closed them.
    pub(super) fn get(&mut self, open: usize) -> usize {
        if self.valid_until.is_none_or(|moment| Instant::now() >= moment) {
            let limit = limit().unwrap_or(usize::MAX);
            // Counting takes time, so it is skipped where descriptors abound, and is done less
            // often the more are in use.
            let in_use = if limit / 8 < MAX_CONNECTIONS { in_use().unwrap_or(limit) } else { 0 };
            let free = limit.saturating_sub(in_use.saturating_sub(open));
            self.connections = (free / 5 * 2).clamp(MIN_CONNECTIONS, MAX_CONNECTIONS);
            self.valid_until = Some(Instant::now() + Duration::from_millis(1000 + in_use as u64));
        }
        self.connections
    }
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library cannot read resource limits")]
fn limit() -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`, which is all that the call writes.
    let status = unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) };
    usize::try_from(limit.rlim_cur).ok().filter(|_| status == 0)
}

#[cfg(not(unix))]
fn limit() -> Option<usize> {
    None
}

/// `None` if there is not even a descriptor to count with. Zero where the system lists none.
fn in_use() -> Option<usize> {
    match std::fs::read_dir("/dev/fd") {
        Ok(entries) => Some(entries.count()),
        #[cfg(unix)]
        Err(error) if error.raw_os_error() == Some(libc::EMFILE) => None,
        Err(_) => Some(0),
    }
}
