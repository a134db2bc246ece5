//! Makes strings and numbers within a schema's limits, for samples and for mocks.

mod dice;
mod limits;
mod number;
mod pattern;
mod text;

pub use dice::Dice;
pub use limits::{Bound, Limits};
pub use pattern::Pattern;
