use surefoot_rules::EarlierCall::{Applied, InDoubt};
use surefoot_rules::TokenReply;
use surefoot_rules::TokenSource::*;

#[test]
fn a_querys_token_is_fresh_unless_the_reply_may_be_an_old_one() {
    let read = TokenReply::default();
    let keyed = TokenReply { caller_key: true, marks_replays: true, ..read };
    for (reply, expected) in [
        (read, Read),
        (TokenReply { not_found: true, ..read }, Absence),
        (TokenReply { later_page: true, ..read }, Stale),
        (TokenReply { caller_key: true, ..read }, Stale),
        (keyed, Read),
        (TokenReply { replayed: true, ..keyed }, Stale),
    ] {
        assert_eq!(reply.source(), expected, "{reply:?}");
    }
}

#[test]
fn a_writes_token_is_as_old_as_the_attempt_or_call_that_may_have_run_it() {
    let write = TokenReply { writes: true, ..TokenReply::default() };
    let marked = TokenReply { marks_replays: true, ..write };
    let replay = TokenReply { replayed: true, ..marked };
    let in_doubt = Some(InDoubt(None));
    for (reply, expected) in [
        (write, Write),
        (TokenReply { resent_unseen: true, ..write }, Write),
        (TokenReply { retried: true, ..write }, Retried),
        (TokenReply { resent_unseen: true, ..replay }, Retried),
        (TokenReply { caller_key: true, ..marked }, Write),
        (TokenReply { caller_key: true, ..write }, MaybeRepeated { retried: false }),
        (TokenReply { caller_key: true, ..replay }, Stale),
        (TokenReply { caller_key: true, retried: true, ..replay }, MaybeRepeated { retried: true }),
        (
            TokenReply { mixes_results: true, earlier: Some(Applied), ..write },
            MaybeRepeated { retried: false },
        ),
        (TokenReply { earlier: Some(Applied), ..marked }, Stale),
        (TokenReply { earlier: in_doubt, ..marked }, Write),
        (TokenReply { earlier: in_doubt, ..replay }, Resumed(None)),
        (TokenReply { earlier: in_doubt, ..write }, Resumed(None)),
        (replay, Write),
    ] {
        assert_eq!(reply.source(), expected, "{reply:?}");
    }
}
