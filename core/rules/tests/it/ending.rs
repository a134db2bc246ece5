use surefoot_contract::{CodeRole as Role, Conflict};
use surefoot_rules::{Ending, ErrorKind as Kind, Refusal, Situation};

use crate::support::*;

fn retryable(refusal: Refusal, situation: &Situation) -> bool {
    Ending::Refused(refusal).retryable(situation)
}

#[test]
fn without_advice_only_seven_statuses_are_retryable() {
    let found: Vec<_> = (300..600).filter(|code| retryable(status(*code), &FIRST)).collect();
    assert_eq!(found, [408, 425, 429, 500, 502, 503, 504]);
}

#[test]
fn advice_beats_the_status_and_any_no_wins() {
    let (yes, no) = (Some(true), Some(false));
    for (code, advice, expected) in [
        (400, [yes, None, None], true),
        (400, [None, yes, None], true),
        (400, [None, None, yes], true),
        (400, [yes, yes, yes], true),
        (503, [no, None, None], false),
        (503, [no, yes, yes], false),
        (503, [yes, no, yes], false),
        (503, [yes, yes, no], false),
    ] {
        let refusal = Refusal { advice, ..status(code) };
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
        let refusal = Refusal { advice: [Some(true); 3], ..coded(503, role) };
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
        (500, Kind::Server),
        (503, Kind::Server),
    ] {
        assert_eq!(status(code).kind(&FIRST), kind, "{code}");
    }
}

#[test]
fn a_409_is_in_progress_only_for_a_key_that_may_have_been_sent() {
    let meaning = |conflict| Situation { conflict, ..RESENT };
    for (refusal, situation, kind) in [
        (status(409), RESENT, Kind::InProgress),
        (status(409), CALLERS_KEY, Kind::InProgress),
        (status(409), BROWSER, Kind::InProgress),
        (status(409), FIRST, Kind::Conflict),
        (status(409), Situation { sent_before: true, ..SAFE }, Kind::Conflict),
        (status(409), meaning(Conflict::KeyReused), Kind::KeyReused),
        (status(409), meaning(Conflict::Ordinary), Kind::Conflict),
        (replayed(status(409)), RESENT, Kind::Conflict),
        (Refusal { declared: true, ..status(409) }, RESENT, Kind::Conflict),
        (Refusal { advice: [None, Some(false), None], ..status(409) }, RESENT, Kind::Conflict),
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
        (410, Situation { deletes: true, ..RESENT }, Kind::NotFound),
    ] {
        assert_eq!(status(code).kind(&situation), kind, "{code} {situation:?}");
    }
}

#[test]
fn only_silence_and_bare_gateway_errors_suggest_an_outage() {
    let certificate = Ending::Unsent { retryable: false };
    assert!(UNSENT.suggests_outage() && LOST.suggests_outage());
    assert!(!CUT.suggests_outage() && !certificate.suggests_outage());
    assert!(!Ending::Refused(coded(503, Role::Overload)).suggests_outage());
    let found: Vec<_> =
        (300..600).filter(|code| Ending::Refused(status(*code)).suggests_outage()).collect();
    assert_eq!(found, [502, 503, 504]);
}
