use surefoot_contract::CodeRole as Role;
use surefoot_rules::Outcome::{self, Applied, NotApplied, Unknown};
use surefoot_rules::{Advice, AttemptResult, Doubt, ErrorKind as Kind, Ledger, RequestMatch};
use surefoot_rules::{Refusal, Situation, Verdict};

use crate::support::*;

const DELETE: Situation = Situation { deletes: true, ..SAFE };

#[track_caller]
fn expect(before: &[AttemptResult], situation: Situation, refusals: &[Refusal], outcome: Outcome) {
    for refusal in refusals {
        let endings = [before, &[AttemptResult::Refused(*refusal)]].concat();
        assert_eq!(after(situation, &endings).outcome(), outcome, "{refusal:?}");
    }
}

/// Refusals that a server makes before it looks the key up.
fn is_before_handler() -> Vec<Refusal> {
    let by_code = [
        coded(400, Role::Quota),
        coded(503, Role::Overload),
        coded(503, Role::Refused),
        coded(400, Role::StateTokenRejected),
        Refusal { from_other_region: true, ..status(400) },
    ];
    [401, 403, 425, 429].map(status).into_iter().chain(by_code).collect()
}

fn of_the_api(code: u16) -> Refusal {
    Refusal { is_api_error: true, ..status(code) }
}

fn in_browser(situation: Situation) -> Situation {
    Situation { resent_unseen: true, ..situation }
}

/// The results of attempts that were open at the same time.
fn overlapping(situation: Situation, endings: &[AttemptResult]) -> Ledger {
    let mut ledger = Ledger::new(situation);
    endings.iter().for_each(|result| ledger.record(result, true));
    ledger
}

#[test]
fn every_outcome_has_its_reason() {
    let stored = AttemptResult::Refused(coded(402, Role::Stored));
    let rows: [(Situation, &[AttemptResult], Outcome, &str); 17] = [
        (FIRST, &[], NotApplied, "never sent"),
        (FIRST, &[UNSENT], NotApplied, "never sent"),
        (FIRST, &[refused(402)], NotApplied, "refused with 402"),
        (FIRST, &[LOST, stored], NotApplied, "stored under its key as refused with 402"),
        (FIRST, &[AttemptResult::NotModified], NotApplied, "not modified"),
        (Situation { writes: false, ..SAFE }, &[LOST, CUT], NotApplied, "not a write"),
        (FIRST, &[CREATED], Applied, "accepted with 201"),
        (FIRST, &[LOST, CUT], Applied, "accepted with 201"),
        (
            DELETE,
            &[LOST, AttemptResult::Refused(of_the_api(404))],
            Applied,
            "found to be gone by a later 404",
        ),
        (FIRST, &[LOST, UNSENT], Unknown, "sent, and no reply came"),
        (FIRST, &[LOST, AttemptResult::NotModified], Unknown, "sent, and no reply came"),
        (FIRST, &[refused(500), LOST], Unknown, "nothing is proved by a 500"),
        (FIRST, &[AttemptResult::GatewayPage], Unknown, "answered by a page that is not the API's"),
        (CALLERS_KEY, &[refused(409)], Unknown, "a request with its key was still running"),
        (CALLERS_KEY, &[], Unknown, "this call wrote nothing"),
        (CALLERS_KEY, &[UNSENT, refused(400)], Unknown, "this call wrote nothing"),
        (in_browser(SAFE), &[refused(412)], Unknown, "the host may have sent it twice"),
    ];
    for (situation, endings, outcome, reason) in rows {
        let verdict = after(situation, endings).verdict();
        assert_eq!(verdict.outcome(), outcome, "{endings:?}");
        assert!(verdict.to_string().starts_with(reason), "{endings:?}: {verdict}");
    }
    assert_eq!(
        [Applied, NotApplied, Unknown].map(Outcome::name),
        ["applied", "not_applied", "unknown"]
    );
}

#[test]
fn a_first_4xx_is_not_applied_and_any_other_status_is_unknown() {
    for situation in [FIRST, SAFE, UNPROTECTED] {
        for code in 300..600 {
            let is_refusal = (400..499).contains(&code) && code != 408;
            expect(&[], situation, &[status(code)], if is_refusal { NotApplied } else { Unknown });
        }
        expect(&[], situation, &is_before_handler(), NotApplied);
    }
}

#[test]
fn news_of_an_earlier_use_of_the_key_is_unknown_even_when_marked_as_a_replay() {
    let news = [
        coded(409, Role::InProgress),
        coded(410, Role::ReplayExpired),
        coded(409, Role::PeriodChanged),
    ];
    expect(&[], FIRST, &news, Unknown);
    expect(&[LOST], FIRST, &news.map(replayed), Unknown);
}

#[test]
fn applied_is_final() {
    for result in [UNSENT, LOST, AttemptResult::GatewayPage, AttemptResult::NotModified] {
        assert_eq!(after(CALLERS_KEY, &[CUT, result]).outcome(), Applied);
    }
    expect(&[CUT], FIRST, &[status(500), status(400), coded(402, Role::Stored)], Applied);
}

#[test]
fn unknown_is_sticky() {
    let all: Vec<_> = (300..600).map(status).chain(is_before_handler()).collect();
    expect(&[LOST], FIRST, &all, Unknown);
    expect(&[LOST], FIRST, &[coded(422, Role::KeyReused)], Unknown);
}

#[test]
fn only_a_4xx_from_the_keys_record_settles_it() {
    let recorded = [coded(402, Role::Stored), replayed(status(400)), replayed(status(409))];
    expect(&[LOST], FIRST, &recorded, NotApplied);
    expect(&[refused(429)], CALLERS_KEY, &recorded, NotApplied);
    let others = [500, 408, 429, 499].map(status).map(replayed);
    expect(&[LOST], FIRST, &others, Unknown);
    expect(&[LOST], FIRST, &[replayed(coded(403, Role::Quota)), coded(500, Role::Stored)], Unknown);
    expect(&[LOST], FIRST, &recorded.map(|r| Refusal { from_other_region: true, ..r }), Unknown);
}

#[test]
fn a_write_without_a_key_has_no_record_to_settle_it() {
    expect(&[LOST], SAFE, &[coded(402, Role::Stored), replayed(status(400))], Unknown);
}

#[test]
fn after_a_redirect_only_a_success_is_proof() {
    let then = |situation, result| {
        let mut ledger = Ledger::new(situation);
        ledger.record_redirect();
        ledger.record(&result, false);
        ledger
    };
    for refusal in [status(405), status(429), coded(402, Role::Stored), of_the_api(404)] {
        for situation in [FIRST, DELETE, UNPROTECTED] {
            let ledger =
                then(situation, AttemptResult::Refused(Refusal { redirected: true, ..refusal }));
            assert_eq!(ledger.verdict(), Doubt::Redirected.into(), "{refusal:?}");
        }
    }
    assert!(!then(UNPROTECTED, UNSENT).may_resend());
    assert_eq!(then(UNPROTECTED, CREATED).outcome(), Applied);
}

#[test]
fn a_delete_in_doubt_is_applied_once_the_api_itself_says_that_the_thing_is_gone() {
    expect(&[LOST], DELETE, &[404, 410].map(of_the_api), Applied);
    expect(&[LOST], DELETE, &[status(404), status(410), of_the_api(400), of_the_api(403)], Unknown);
    expect(&[LOST], SAFE, &[of_the_api(404)], Unknown);
    expect(&[], DELETE, &[404, 410].map(of_the_api), NotApplied);
}

#[test]
fn a_key_that_may_have_been_used_unseen_is_in_doubt_until_its_record_is_reached() {
    for situation in [CALLERS_KEY, BROWSER] {
        expect(&[], situation, &is_before_handler(), Unknown);
        expect(&[], situation, &[status(409), coded(409, Role::KeyReused)], Unknown);
        let declared = Refusal { declared: true, ..status(422) };
        expect(&[], situation, &[status(400), declared, coded(422, Role::KeyReused)], NotApplied);
    }
    expect(&[], CALLERS_KEY, &[status(422), status(404)], Unknown);
    expect(&[], CALLERS_KEY, &[of_the_api(404)], NotApplied);
    let standard = Refusal { declared: false, ..coded(422, Role::KeyReused) };
    expect(&[], CALLERS_KEY, &[standard], NotApplied);
    expect(&[], BROWSER, &[status(422)], NotApplied);
}

#[test]
fn where_the_host_may_resend_a_second_copys_refusal_leaves_an_unkeyed_write_in_doubt() {
    let no = Advice { body: Some(false), ..Advice::default() };
    let limits = [status(429), coded(403, Role::Quota)].map(|r| Refusal { advice: no, ..r });
    for situation in [SAFE, DELETE, UNPROTECTED].map(in_browser) {
        let doubted: Vec<_> = (400..499)
            .filter(|code| after(situation, &[refused(*code)]).outcome() == Unknown)
            .collect();
        assert_eq!(doubted, [404, 408, 409, 410, 412, 425, 429]);
        expect(&[], situation, &limits, Unknown);
        expect(&[], situation, &[coded(503, Role::Overload), coded(503, Role::Refused)], Unknown);
    }
    assert!(!after(in_browser(UNPROTECTED), &[refused(429)]).may_resend());
    assert!(!after(in_browser(UNPROTECTED), &[refused(409)]).may_resend());
}

#[test]
fn an_unknown_outcome_reaches_its_kinds_handler_only_where_calling_again_is_harmless() {
    let overload = AttemptResult::Refused(coded(503, Role::Overload));
    let rows: [(Situation, &[AttemptResult], Kind, bool); 14] = [
        (CALLERS_KEY, &[refused(429)], Kind::RateLimited, true),
        (CALLERS_KEY, &[overload, refused(401)], Kind::Unauthenticated, true),
        (in_browser(CALLERS_KEY), &[refused(429)], Kind::RateLimited, true),
        (CALLERS_KEY, &[], Kind::InvalidInput, true),
        (in_browser(UNPROTECTED), &[refused(409)], Kind::Conflict, true),
        (in_browser(DELETE), &[refused(404)], Kind::NotFound, true),
        (CALLERS_KEY, &[refused(400)], Kind::BadRequest, false),
        (CALLERS_KEY, &[LOST, refused(429)], Kind::RateLimited, false),
        (CALLERS_KEY, &[refused(500)], Kind::Server, false),
        // Its handler would take the key to another region.
        (CALLERS_KEY, &[UNSENT], Kind::RegionUnavailable, false),
        (BROWSER, &[refused(429)], Kind::RateLimited, false),
        (in_browser(UNPROTECTED), &[refused(429)], Kind::RateLimited, false),
        (in_browser(SAFE), &[refused(429), refused(412)], Kind::BadRequest, false),
        (in_browser(SAFE), &[LOST, refused(412)], Kind::BadRequest, false),
    ];
    for (situation, endings, kind, expected) in rows {
        assert_eq!(after(situation, endings).is_catchable_as(kind), expected, "{endings:?}");
    }
    for request in [RequestMatch::Same, RequestMatch::Uncertain, RequestMatch::Different] {
        let mut ledger = after(CALLERS_KEY, &[refused(429)]);
        ledger.record_earlier_call(request, false);
        assert!(!ledger.is_catchable_as(Kind::RateLimited), "{request:?}");
    }
}

#[test]
fn the_journal_proves_a_write_only_if_it_has_the_same_request_as_applied() {
    for (request, applied, outcome) in [
        (RequestMatch::Same, true, Applied),
        (RequestMatch::Same, false, Unknown),
        (RequestMatch::Uncertain, true, Unknown),
        (RequestMatch::Different, true, NotApplied),
        (RequestMatch::Different, false, NotApplied),
    ] {
        let mut ledger = Ledger::new(CALLERS_KEY);
        ledger.record_earlier_call(request, applied);
        ledger.record(&refused(400), false);
        assert_eq!(ledger.outcome(), outcome, "{request:?} {applied}");
    }
}

#[test]
fn in_progress_beside_an_attempt_of_ones_own_adds_no_doubt_if_that_one_reached_the_handler() {
    let running = refused(409);
    let stored = AttemptResult::Refused(coded(402, Role::Stored));
    let rows: [(&[AttemptResult], Outcome); 13] = [
        (&[running, refused(422)], NotApplied),
        (&[stored, LOST], NotApplied),
        (&[LOST, stored], NotApplied),
        (&[refused(422), running], Unknown),
        (&[running, refused(404)], Unknown),
        (&[running, refused(402)], NotApplied),
        (&[refused(402), running], NotApplied),
        (&[running, stored], NotApplied),
        (&[refused(429), refused(402)], NotApplied),
        (&[running, refused(429)], Unknown),
        (&[running, running], Unknown),
        (&[refused(402), LOST], Unknown),
        (&[running, CREATED], Applied),
    ];
    for (endings, outcome) in rows {
        assert_eq!(overlapping(FIRST, endings).outcome(), outcome, "{endings:?}");
    }
    assert_eq!(after(FIRST, &[stored, LOST]).outcome(), Unknown);
    let mut earlier = after(FIRST, &[AttemptResult::Refused(coded(409, Role::InProgress))]);
    earlier.record(&refused(402), true);
    assert_eq!(earlier.outcome(), Unknown, "that progress was not of an attempt beside it");
    let mut later = overlapping(FIRST, &[running, refused(429)]);
    later.record(&refused(400), false);
    assert_eq!(later.verdict(), Doubt::InProgress.into());
}

#[test]
fn a_key_counts_as_sent_before_on_any_sign_that_it_was() {
    let is_sent = |ledger: Ledger| ledger.situation(false).sent_before;
    let mut resumed = Ledger::new(FIRST);
    resumed.doubt(Doubt::EarlierCall);
    let mut next_round = after(FIRST, &[CREATED]);
    assert!(next_round.may_have_run());
    next_round.begin_round();
    assert!(!next_round.may_have_run() && !resumed.may_have_run());

    let own = overlapping(FIRST, &[refused(409)]);
    let unseen = Ledger::new(in_browser(FIRST));
    assert!([resumed, next_round, own, unseen, Ledger::new(CALLERS_KEY)].into_iter().all(is_sent));
    assert!(!is_sent(after(FIRST, &[UNSENT, refused(429)])));
    assert!(Ledger::new(FIRST).situation(true).sent_before);
}

#[test]
fn a_batch_is_unknown_while_any_item_is_and_otherwise_applied_if_any_was() {
    let [applied, refused, lost] =
        [CREATED, refused(400), LOST].map(|e| after(FIRST, &[e]).verdict());
    let whole = |items: &[Verdict]| Verdict::of_batch(items.iter().copied());
    assert_eq!(whole(&[refused, applied, lost]), lost);
    assert_eq!(whole(&[refused, applied]), applied);
    assert_eq!(whole(&[refused]), refused);
}

#[test]
fn a_refusal_that_follows_an_acceptance_is_not_reported_as_one() {
    let kind = |situation, endings, kind| after(situation, endings).reported_kind(kind);
    assert_eq!(kind(FIRST, &[CUT], Kind::RateLimited), Kind::Protocol);
    assert_eq!(kind(FIRST, &[CUT], Kind::Timeout), Kind::Timeout);
    assert_eq!(kind(FIRST, &[LOST], Kind::RateLimited), Kind::RateLimited);
    assert_eq!(kind(Situation { writes: false, ..SAFE }, &[CUT], Kind::NotFound), Kind::NotFound);
}
