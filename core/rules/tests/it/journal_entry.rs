use surefoot_rules::Outcome::{Applied, NotApplied, Unknown};
use surefoot_rules::Settlement::{Pending, Settled, Split};
use surefoot_rules::{BatchEnd, CallEnd};

#[test]
fn an_entry_is_settled_by_a_result_that_the_caller_gets_or_by_its_own_refusal() {
    for (outcome, is_delivered, is_foreign, expected) in [
        (Applied, true, false, Settled { applied: true }),
        (Applied, true, true, Settled { applied: true }),
        (Applied, false, false, Pending),
        (NotApplied, true, false, Settled { applied: false }),
        (NotApplied, false, false, Settled { applied: false }),
        (NotApplied, true, true, Pending),
        (Unknown, true, false, Pending),
    ] {
        let end = CallEnd { outcome, is_delivered, is_foreign };
        assert_eq!(end.settlement(), expected, "{end:?}");
    }
}

#[test]
fn a_batch_leaves_only_its_items_in_doubt_pending() {
    for (outcome, was_sent, is_partial, is_unlisted, expected) in [
        (Applied, true, true, false, Settled { applied: true }),
        (NotApplied, true, false, true, Settled { applied: false }),
        (Unknown, true, false, false, Pending),
        (Unknown, false, false, true, Pending),
        (Unknown, true, true, false, Split { settles_whole: true }),
        (Unknown, true, false, true, Split { settles_whole: false }),
    ] {
        let end = BatchEnd { outcome, was_sent, is_partial, is_unlisted };
        assert_eq!(end.settlement(), expected, "{end:?}");
    }
}
