//! Choices that a seed decides.

/// SplitMix64, written out so that a seed gives the same values in every release.
#[derive(Clone, Debug)]
pub struct Dice(Option<u64>);

impl Dice {
    /// Dice whose throws follow from a seed.
    pub fn seeded(seed: u64) -> Self {
        Self(Some(seed))
    }

    /// Dice that always give zero, for the plainest value.
    pub fn plain() -> Self {
        Self(None)
    }

    /// Whether they always give zero.
    pub fn is_plain(&self) -> bool {
        self.0.is_none()
    }

    /// A number from zero up to `count`, which it stays below unless that is zero.
    pub fn below(&mut self, count: usize) -> usize {
        let Some(state) = &mut self.0 else { return 0 };
        *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % count.max(1) as u64) as usize
    }

    /// `length` characters of an ASCII alphabet.
    pub(super) fn word(&mut self, alphabet: &str, length: usize) -> String {
        (0..length).map(|_| char::from(alphabet.as_bytes()[self.below(alphabet.len())])).collect()
    }
}
