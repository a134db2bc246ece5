//! Numbers within limits.

use serde_json::Number;

use super::{Bound, Dice, Limits};

/// 2030-01-31T12:00:00Z, in seconds since 1970.
const SOME_TIME: f64 = 1_896_091_200.0;

impl Limits {
    /// Whether a number is within the bounds, and a multiple of the step.
    pub fn admits_number(&self, number: f64) -> bool {
        let inside = |bound: Bound, by: f64| by > 0.0 || (by == 0.0 && !bound.exclusive);
        let is_whole = |steps: f64| (steps - steps.round()).abs() < 1e-9;
        self.minimum.is_none_or(|bound| inside(bound, number - bound.value))
            && self.maximum.is_none_or(|bound| inside(bound, bound.value - number))
            && self.multiple_of.is_none_or(|step| is_whole(number / step))
    }

    /// A small number that they admit, if there is one. It is whole if it can be.
    pub fn number(&self, integer: bool, dice: &mut Dice) -> Number {
        let is_time = matches!(self.format.as_deref(), Some("unix-time" | "unixtime"));
        let low = self.minimum.map_or(f64::MIN, |bound| bound.value);
        let high = self.maximum.map_or(f64::MAX, |bound| bound.value);
        let base = if is_time { SOME_TIME } else { 1.0 }.max(low).min(high);
        let step = self.multiple_of.unwrap_or(1.0);
        let room = ((high - base) / step).clamp(0.0, 99.0) as usize;
        let first = (base / step).ceil() + dice.below(room + 1) as f64;
        let near = (0..=100).flat_map(|by| [first + f64::from(by), first - f64::from(by)]);
        // Rounding gives 0.3 for three steps of 0.1, where the product alone does not.
        let mut near = near.map(|steps| (steps * step * 1e9).round() / 1e9);
        let middle = low / 2.0 + high / 2.0;
        let whole = near.clone().find(|it| it.fract() == 0.0 && self.admits_number(*it));
        let number = match whole {
            Some(whole) => whole,
            None if integer => base.round(),
            None => near.find(|it| self.admits_number(*it)).unwrap_or(middle),
        };
        match number {
            _ if number.fract() == 0.0 && number.abs() < 2f64.powi(63) => (number as i64).into(),
            _ => Number::from_f64(number).unwrap_or_else(|| 0.into()),
        }
    }
}
