//! Which entries a running call holds, in any process.
//!
//! A holder has a shared lock on the entry's byte of an empty side file. The system releases such
//! a lock when its process dies, and does not pass it to a child. But the lock belongs to the whole
//! process, and closing any descriptor of the file releases it, so a process opens the file once
//! and counts its own holders.
//!
//! Entries are claimed and probed only inside a write transaction, so a probe never races with a
//! claim.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::thread::sleep;
use std::time::Duration;

use file_guard::{FileGuard, Lock};

use crate::util::process::{self, PerProcess};
use crate::util::sync::lock;

/// Entries are numbered from 1.
const QUEUE_BYTE: i64 = 0;
const QUEUE_PAUSE: Duration = Duration::from_millis(1);
const QUEUE_PAUSES: u32 = 1000;

/// A path and its inode, since a file may be replaced while the old one is open.
type FileId = (PathBuf, u64);

struct Table {
    file: Arc<File>,
    users: usize,
    held: BTreeMap<i64, (usize, FileGuard<Arc<File>>)>,
}

/// One user of a lock file.
pub(super) struct Locks {
    id: FileId,
    process: u32,
}

/// One call's lock on an entry.
pub(super) struct Claim {
    locks: Arc<Locks>,
    pub entry: i64,
}

fn tables() -> MutexGuard<'static, BTreeMap<FileId, Table>> {
    static TABLES: LazyLock<PerProcess<Mutex<BTreeMap<FileId, Table>>>> =
        LazyLock::new(PerProcess::default);
    lock(TABLES.get())
}

/// Creates a file that only its owner can read, unless it exists. An existing one is not opened,
/// and no other thread gets past this point until the new one is closed, so no lock is lost.
pub(super) fn create_private(path: &Path) -> io::Result<()> {
    let _alone = tables();
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path).map(drop) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        other => other,
    }
}

impl Locks {
    pub(super) fn open(path: &Path) -> io::Result<Arc<Self>> {
        create_private(path)?;
        let id = (path.to_owned(), inode(&fs::metadata(path)?));
        match tables().entry(id.clone()) {
            Entry::Occupied(table) => table.into_mut().users += 1,
            Entry::Vacant(place) => {
                let file = Arc::new(OpenOptions::new().read(true).write(true).open(path)?);
                place.insert(Table { file, users: 1, held: BTreeMap::new() });
            }
        }
        Ok(Arc::new(Self { id, process: process::id() }))
    }

    /// Reserves the next transaction, so that a process which commits without a pause cannot starve
    /// the others. Correctness does not depend on it, so a process that hangs holding it is not
    /// waited for long.
    pub(super) fn next_in_line(&self) -> Option<FileGuard<Arc<File>>> {
        let file = self.with_table(|table| table.file.clone());
        (0..QUEUE_PAUSES).find_map(|_| {
            try_lock(&file, Lock::Exclusive, QUEUE_BYTE).inspect_err(|_| sleep(QUEUE_PAUSE)).ok()
        })
    }

    pub(super) fn claim(self: &Arc<Self>, entry: i64) -> io::Result<Claim> {
        self.with_table(|table| {
            match table.held.entry(entry) {
                Entry::Occupied(held) => held.into_mut().0 += 1,
                Entry::Vacant(place) => {
                    place.insert((1, try_lock(&table.file, Lock::Shared, entry)?));
                }
            }
            Ok(Claim { locks: self.clone(), entry })
        })
    }

    pub(super) fn is_held(&self, entry: i64) -> io::Result<bool> {
        self.with_table(|table| {
            if table.held.contains_key(&entry) {
                return Ok(true);
            }
            match try_lock(&table.file, Lock::Exclusive, entry) {
                Ok(_) => Ok(false),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(true),
                Err(error) => Err(error),
            }
        })
    }

    fn with_table<T>(&self, act: impl FnOnce(&mut Table) -> T) -> T {
        act(tables().get_mut(&self.id).expect("a table stays while it has users"))
    }

    fn is_inherited(&self) -> bool {
        self.process != process::id()
    }
}

impl Claim {
    /// Whether it is a copy of a claim by this process's parent.
    pub(super) fn is_inherited(&self) -> bool {
        self.locks.is_inherited()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.is_inherited() {
            return;
        }
        self.locks.with_table(|table| {
            if let Entry::Occupied(mut held) = table.held.entry(self.entry) {
                held.get_mut().0 -= 1;
                if held.get().0 == 0 {
                    drop(held.remove());
                }
            }
        });
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        if !self.is_inherited()
            && let Entry::Occupied(mut table) = tables().entry(self.id.clone())
        {
            table.get_mut().users -= 1;
            if table.get().users == 0 {
                table.remove();
            }
        }
    }
}

fn try_lock(file: &Arc<File>, kind: Lock, entry: i64) -> io::Result<FileGuard<Arc<File>>> {
    let offset = usize::try_from(entry).map_err(io::Error::other)?;
    file_guard::try_lock(file.clone(), kind, offset, 1)
}

#[cfg(unix)]
fn inode(metadata: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

/// Elsewhere an open file cannot be replaced.
#[cfg(not(unix))]
fn inode(_: &fs::Metadata) -> u64 {
    0
}
