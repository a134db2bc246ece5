//! Wall-clock time as it is stored: milliseconds since 1970.

use std::time::{Duration, UNIX_EPOCH};

pub fn now() -> i64 {
    let elapsed = UNIX_EPOCH.elapsed().unwrap_or_default();
    i64::try_from(elapsed.as_millis()).unwrap_or(i64::MAX)
}

pub fn ago(milliseconds: u64) -> i64 {
    now().saturating_sub_unsigned(milliseconds)
}

pub fn rfc3339(time: i64) -> String {
    let time = UNIX_EPOCH + Duration::from_millis(time.unsigned_abs());
    humantime::format_rfc3339_millis(time).to_string()
}
