//! Short hashes, which stand in for values that are secret or large.

use sha2::{Digest, Sha256};

/// 128 bits of a hash, in hex. Stored formats hold these, so the method may not change.
pub(crate) fn of(parts: &[&str]) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_be_bytes());
        hash.update(part);
    }
    hex::encode(&hash.finalize()[..16])
}
