use surefoot_contract::{CodeRole as Role, Conflict};
use surefoot_rules::{Advice, AttemptResult, ErrorKind as Kind, Refusal, Situation};

use crate::support::*;

fn retryable(refusal: Refusal, situation: &Situation) -> bool {
    AttemptResult::Refused(refusal).retryable(situation)
}

fn saying(retry: bool) -> Advice {
    Advice { body: Some(retry), ..Advice::default() }
}

fn with_wait(code: u16) -> Refusal {
    Refusal { has_retry_after: true, ..status(code) }
}

#[test]
fn without_advice_only_these_statuses_are_retryable() {
    let found: Vec<_> = (300..600).filter(|code| retryable(status(*code), &FIRST)).collect();
    assert_eq!(found, [408, 425, 429, 499, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529]);
}

#[test]
fn advice_beats_the_status_and_any_no_wins() {
    let (yes, no) = (Some(true), Some(false));
    for (code, [contract, body, header], expected) in [
        (400, [yes, None, None], true),
        (400, [None, yes, None], true),
        (400, [None, None, yes], true),
        (400, [yes, yes, yes], true),
        (503, [no, None, None], false),
        (503, [no, yes, yes], false),
        (503, [yes, no, yes], false),
        (503, [yes, yes, no], false),
    ] {
        let refusal = Refusal { advice: Advice { contract, body, header }, ..status(code) };
        assert_eq!(retryable(refusal, &FIRST), expected, "{refusal:?}");
    }
}

#[test]
fn a_role_decides_the_kind_and_whether_to_retry() {
    for (code, role, kind, expected) in [
        (400, Role::InProgress, Kind::InProgress, true),
        (403, Role::Quota, Kind::RateLimited, true),
        (529, Role::Overload, Kind::Overloaded, true),
        (503, Role::Refused, Kind::Server, true),
        (413, Role::Refused, Kind::BadRequest, false),
        (402, Role::Stored, Kind::BadRequest, false),
    ] {
        assert_eq!(coded(code, role).kind(&FIRST), kind, "{role:?}");
        assert_eq!(retryable(coded(code, role), &FIRST), expected, "{role:?}");
    }
}

#[test]
fn an_answer_that_cannot_change_is_not_retried_whatever_the_advice() {
    for (role, kind) in [
        (Role::KeyReused, Kind::KeyReused),
        (Role::ReplayExpired, Kind::ReplayExpired),
        (Role::PeriodChanged, Kind::PeriodChanged),
        (Role::StateTokenRejected, Kind::StateTokenRejected),
        (Role::Resynchronise, Kind::Resynchronise),
    ] {
        let refusal = Refusal { advice: saying(true), ..coded(503, role) };
        assert_eq!(refusal.kind(&FIRST), kind);
        assert!(!retryable(refusal, &FIRST), "{role:?}");
    }
}

#[test]
fn without_a_role_the_status_names_the_kind() {
    for (code, kind) in [
        (301, Kind::Redirect),
        (400, Kind::BadRequest),
        (401, Kind::Unauthenticated),
        (403, Kind::PermissionDenied),
        (404, Kind::NotFound),
        (408, Kind::Timeout),
        (409, Kind::Conflict),
        (410, Kind::NotFound),
        (422, Kind::BadRequest),
        (429, Kind::RateLimited),
        (499, Kind::Timeout),
        (500, Kind::Server),
        (503, Kind::Server),
    ] {
        assert_eq!(status(code).kind(&FIRST), kind, "{code}");
    }
}

#[test]
fn a_409_is_in_progress_only_for_a_key_that_may_have_been_sent() {
    let meaning = |conflict| Situation { conflict: Some(conflict), ..RESENT };
    let first = |conflict| Situation { conflict: Some(conflict), ..FIRST };
    for (refusal, situation, kind) in [
        (status(409), RESENT, Kind::InProgress),
        (status(409), CALLERS_KEY, Kind::InProgress),
        (status(409), BROWSER, Kind::InProgress),
        (status(409), FIRST, Kind::Conflict),
        (with_wait(409), FIRST, Kind::InProgress),
        (with_wait(409), UNPROTECTED, Kind::Conflict),
        (with_wait(409), first(Conflict::Ordinary), Kind::Conflict),
        (status(409), first(Conflict::InProgress), Kind::InProgress),
        (status(409), first(Conflict::KeyReused), Kind::Conflict),
        (status(409), Situation { sent_before: true, ..SAFE }, Kind::Conflict),
        (status(409), meaning(Conflict::KeyReused), Kind::KeyReused),
        (status(409), meaning(Conflict::Ordinary), Kind::Conflict),
        (replayed(status(409)), RESENT, Kind::Conflict),
        (Refusal { declared: true, ..status(409) }, RESENT, Kind::Conflict),
        (Refusal { advice: saying(false), ..status(409) }, RESENT, Kind::Conflict),
    ] {
        assert_eq!(refusal.kind(&situation), kind, "{refusal:?} {situation:?}");
        assert_eq!(retryable(refusal, &situation), kind == Kind::InProgress);
    }
}

#[test]
fn a_410_is_about_the_checkpoint_the_replay_or_the_thing() {
    for (code, situation, kind) in [
        (410, Situation { feed: true, ..RESENT }, Kind::Resynchronise),
        (404, Situation { feed: true, ..RESENT }, Kind::NotFound),
        (410, RESENT, Kind::ReplayExpired),
        (410, FIRST, Kind::NotFound),
        (410, Situation { sent_before: true, ..SAFE }, Kind::NotFound),
        (410, Situation { deletes: true, ..RESENT }, Kind::NotFound),
    ] {
        assert_eq!(status(code).kind(&situation), kind, "{code} {situation:?}");
    }
}

#[test]
fn only_silence_and_bare_gateway_errors_suggest_an_outage() {
    let certificate = AttemptResult::Unsent { retryable: false };
    assert!(UNSENT.suggests_outage() && LOST.suggests_outage());
    assert!(!CUT.suggests_outage() && !certificate.suggests_outage());
    assert!(!AttemptResult::Refused(coded(503, Role::Overload)).suggests_outage());
    let found: Vec<_> =
        (300..600).filter(|code| AttemptResult::Refused(status(*code)).suggests_outage()).collect();
    assert_eq!(found, [502, 503, 504, 520, 521, 522, 523, 524]);
    assert!(
        AttemptResult::GatewayPage.suggests_outage()
            && AttemptResult::GatewayPage.retryable(&FIRST)
    );
}

#[test]
fn a_403_that_asks_for_a_wait_is_a_rate_limit() {
    assert_eq!(with_wait(403).kind(&FIRST), Kind::RateLimited);
    assert!(retryable(with_wait(403), &FIRST));
    let limits: Vec<_> = (300..600).filter(|code| with_wait(*code).signals_limit(&SAFE)).collect();
    assert_eq!(limits, [403, 429, 503, 529]);
}

#[test]
fn another_regions_refusal_is_never_retried() {
    assert!(!retryable(Refusal { from_other_region: true, ..status(503) }, &FIRST));
}

#[test]
fn only_the_contract_can_declare_progress() {
    let declared = Situation { conflict: Some(Conflict::InProgress), ..FIRST };
    assert!(coded(422, Role::InProgress).is_declared_progress(&FIRST));
    assert!(status(409).is_declared_progress(&declared));
    assert!(!status(409).is_declared_progress(&RESENT));
    assert!(!coded(429, Role::Quota).is_declared_progress(&declared));
}

#[test]
fn besides_2xx_only_a_declared_redirect_or_304_is_a_result() {
    let results = |writes, declared: &[u16]| -> Vec<_> {
        (100..600)
            .filter_map(|code| AttemptResult::of_status(code, writes, declared))
            .skip(100)
            .collect()
    };
    let accepted = |status| AttemptResult::Accepted { status };
    assert_eq!(AttemptResult::of_status(200, true, &[]), Some(accepted(200)));
    assert_eq!(results(true, &[]), []);
    assert_eq!(
        results(true, &[302, 303, 304, 307]),
        [accepted(302), accepted(303), AttemptResult::NotModified]
    );
    assert_eq!(results(false, &[303]), [AttemptResult::NotModified]);
    assert!(!CREATED.retryable(&FIRST));
}

#[test]
fn a_whole_batchs_result_proves_nothing_of_an_item_but_a_refusal_before_it() {
    let refusal = |refusal| AttemptResult::Refused(refusal).for_items();
    assert_eq!((CREATED.for_items(), CUT.for_items()), (None, Some(LOST)));
    assert_eq!(UNSENT.for_items(), Some(UNSENT));
    let plain = Refusal { declared: true, ..status(402) };
    assert_eq!(refusal(replayed(coded(402, Role::Stored))), Some(AttemptResult::Refused(plain)));
    assert_eq!(
        refusal(coded(503, Role::Overload)),
        Some(AttemptResult::Refused(coded(503, Role::Overload)))
    );
}
