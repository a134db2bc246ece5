use surefoot_contract::CodeRole as Role;
use surefoot_rules::Outcome::{self, Applied, NotApplied, Unknown};
use surefoot_rules::{Ending, Refusal, Situation};

use crate::support::*;

#[track_caller]
fn expect(before: Outcome, situation: Situation, refusals: &[Refusal], after: Outcome) {
    for refusal in refusals {
        assert_eq!(before.after(&Ending::Refused(*refusal), &situation), after, "{refusal:?}");
    }
}

/// Refusals that a server makes before it looks the key up.
fn at_the_door() -> Vec<Refusal> {
    let by_code = [
        coded(400, Role::Quota),
        coded(503, Role::Overload),
        coded(503, Role::Refused),
        coded(400, Role::StateTokenRejected),
    ];
    [401, 403, 425, 429].map(status).into_iter().chain(by_code).collect()
}

#[test]
fn an_attempt_without_a_refusal() {
    for (before, ending, situation, after) in [
        (NotApplied, UNSENT, FIRST, NotApplied),
        (NotApplied, UNSENT, CALLERS_KEY, Unknown),
        (NotApplied, LOST, FIRST, Unknown),
        (NotApplied, CUT, FIRST, Applied),
        (Unknown, UNSENT, RESENT, Unknown),
        (Unknown, CUT, RESENT, Applied),
    ] {
        assert_eq!(before.after(&ending, &situation), after, "{before:?} {ending:?}");
    }
}

#[test]
fn a_first_4xx_is_not_applied_and_any_other_status_is_unknown() {
    for situation in [FIRST, SAFE, UNPROTECTED] {
        for code in 300..600 {
            let refused = (400..500).contains(&code) && code != 408;
            let after = if refused { NotApplied } else { Unknown };
            expect(NotApplied, situation, &[status(code)], after);
        }
        expect(NotApplied, situation, &at_the_door(), NotApplied);
    }
}

#[test]
fn news_of_an_earlier_use_of_the_key_is_unknown_even_when_marked_as_a_replay() {
    let news = [
        coded(409, Role::InProgress),
        coded(410, Role::ReplayExpired),
        coded(409, Role::PeriodChanged),
    ];
    expect(NotApplied, FIRST, &news, Unknown);
    expect(Unknown, RESENT, &news.map(replayed), Unknown);
}

#[test]
fn applied_is_final() {
    for ending in [UNSENT, LOST, CUT] {
        assert_eq!(Applied.after(&ending, &CALLERS_KEY), Applied);
    }
    expect(Applied, RESENT, &[status(500), status(400), coded(402, Role::Stored)], Applied);
}

#[test]
fn unknown_is_sticky() {
    let all: Vec<_> = (300..600).map(status).chain(at_the_door()).collect();
    expect(Unknown, RESENT, &all, Unknown);
    expect(Unknown, RESENT, &[coded(422, Role::KeyReused)], Unknown);
}

#[test]
fn only_a_4xx_from_the_keys_record_settles_it() {
    let recorded = [coded(402, Role::Stored), replayed(status(400)), replayed(status(409))];
    expect(Unknown, RESENT, &recorded, NotApplied);
    expect(NotApplied, CALLERS_KEY, &recorded, NotApplied);
    let others = [status(500), status(408), status(429), coded(403, Role::Quota)];
    expect(Unknown, RESENT, &others.map(replayed), Unknown);
    expect(Unknown, RESENT, &[coded(500, Role::Stored)], Unknown);
}

#[test]
fn a_write_without_a_key_has_no_record_to_settle_it() {
    let resent = Situation { sent_before: true, ..SAFE };
    expect(Unknown, resent, &[coded(402, Role::Stored), replayed(status(400))], Unknown);
}

#[test]
fn a_delete_in_doubt_is_applied_once_the_thing_is_gone() {
    let delete = Situation { deletes: true, ..SAFE };
    expect(Unknown, delete, &[status(404), status(410)], Applied);
    expect(Unknown, delete, &[status(400), status(403)], Unknown);
    expect(NotApplied, delete, &[status(404), status(410)], NotApplied);
}

#[test]
fn a_key_that_may_have_been_used_unseen_is_in_doubt_until_its_record_is_reached() {
    for situation in [CALLERS_KEY, BROWSER] {
        expect(NotApplied, situation, &at_the_door(), Unknown);
        expect(NotApplied, situation, &[status(409), coded(409, Role::KeyReused)], Unknown);
        expect(NotApplied, situation, &[status(400), coded(422, Role::KeyReused)], NotApplied);
    }
}

#[test]
fn a_browser_leaves_the_refusal_of_an_unprotected_write_as_it_is() {
    let situation = Situation { class: UNPROTECTED.class, ..BROWSER };
    expect(NotApplied, situation, &at_the_door(), NotApplied);
}
