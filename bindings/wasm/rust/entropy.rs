//! Randomness, fetched from the host once for the several ids that an attempt needs.

use std::cell::RefCell;
use std::io;

use surefoot_bridge::core::platform::{Entropy, SystemEntropy};

const BATCH: usize = 128;

thread_local!(static UNUSED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

pub struct HostEntropy;

impl Entropy for HostEntropy {
    fn fill(&self, bytes: &mut [u8]) -> io::Result<()> {
        UNUSED.with_borrow_mut(|unused| {
            if unused.len() < bytes.len() {
                unused.resize(BATCH.max(bytes.len()), 0);
                SystemEntropy.fill(unused).inspect_err(|_| unused.clear())?;
            }
            let rest = unused.len() - bytes.len();
            bytes.copy_from_slice(&unused[rest..]);
            unused.truncate(rest);
            Ok(())
        })
    }
}

/// Called before each return to the event loop. Otherwise processes that are restored from one
/// snapshot would share these bytes, and make the same keys.
pub fn discard() {
    UNUSED.with_borrow_mut(Vec::clear);
}
