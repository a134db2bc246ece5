use std::time::Duration;

use surefoot_rules::EmptyPages;

use crate::support::{ms, secs};

/// The last of them was asked for at 7 s.
fn run_of(pages: u32) -> EmptyPages {
    let mut empty = EmptyPages::default();
    (0..pages).for_each(|_| empty.note(secs(7), false));
    empty
}

#[test]
fn after_500_empty_pages_the_interval_grows_to_a_second() {
    for (pages, micros) in [
        (0, None),
        (500, None),
        (501, Some(100)),
        (1000, Some(50_000)),
        (10_499, Some(999_900)),
        (10_500, Some(1_000_000)),
        (20_000, Some(1_000_000)),
    ] {
        assert_eq!(run_of(pages).pause(secs(7)), micros.map(Duration::from_micros), "{pages}");
    }
}

#[test]
fn the_time_that_a_page_took_counts() {
    for (now, pause) in [(7049, Some(1)), (7050, None), (9000, None)] {
        assert_eq!(run_of(1000).pause(ms(now)), pause.map(ms));
    }
}

#[test]
fn progress_ends_the_run() {
    let mut empty = run_of(1000);
    empty.note(secs(7), true);
    (0..500).for_each(|_| empty.note(secs(7), false));
    assert_eq!(empty.pause(secs(7)), None);
}
