//! Each fault is caught by the case meant for it, and for the right reason.

use surefoot_conformance::{Settings, Suite, Verdict};

use crate::{FAULTY, run};

async fn assert_caught(fault: &str, case: &str, place: &str) {
    let mut suite = Suite::built_in();
    suite.select(&[case]).unwrap();
    let sound = run(&suite, FAULTY, &[], &Settings::default()).await;
    assert_eq!((sound.cases.len(), sound.totals().passed), (1, 1), "without the fault:\n{sound}");

    let faulty = run(&suite, FAULTY, &[fault], &Settings::default()).await;
    let Verdict::Failed { failures, .. } = &faulty.cases[0].verdict else {
        panic!("{fault} was not caught:\n{faulty}");
    };
    assert!(failures.iter().any(|failure| failure.place == place), "not at {place}:\n{faulty}");
}

#[tokio::test]
async fn a_new_key_for_each_attempt_is_caught() {
    let case = "keys/a-lost-reply-is-retried-with-the-same-key-and-bytes";
    assert_caught("new-key-per-attempt", case, "api POST /things: headers.idempotency-key").await;
}

#[tokio::test]
async fn having_no_budget_is_caught() {
    let case = "budget/an-outage-gets-ten-retries-in-all";
    assert_caught("no-budget", case, "api GET /things/t1: requests").await;
}

#[tokio::test]
async fn ignoring_retry_after_is_caught() {
    let case = "retry-after/seconds-replace-backoff";
    assert_caught("ignores-retry-after", case, "api GET /things/t1, request 2: gap").await;
}

#[tokio::test]
async fn letting_the_last_token_win_is_caught() {
    let case = "state-tokens/a-slow-read-does-not-move-the-view-back";
    let place = "api GET /things/check, request 1: headers.x-state-token";
    assert_caught("last-token-wins", case, place).await;
}

#[tokio::test]
async fn silent_failover_is_caught() {
    let case = "regions/a-failing-region-is-never-left-silently";
    assert_caught("silent-failover", case, "alt GET /things/t1: requests").await;
}

#[tokio::test]
async fn stopping_on_an_empty_page_is_caught() {
    let case = "paging/an-empty-page-with-a-cursor-continues";
    assert_caught("stops-on-empty-page", case, "step 1: items").await;
}

#[tokio::test]
async fn forgetting_an_unknown_outcome_is_caught() {
    let case = "outcomes/a-later-refusal-does-not-settle-a-lost-attempt";
    assert_caught("forgets-unknown", case, "step 1: error.outcome").await;
}

#[tokio::test]
async fn resending_an_unprotected_write_is_caught() {
    let case = "retries/an-unprotected-write-is-not-resent-after-a-lost-reply";
    assert_caught("resends-unprotected", case, "api POST /notices: requests").await;
}

#[tokio::test]
async fn logging_a_credential_is_caught() {
    let case = "keys/a-server-error-is-retried-with-the-same-key";
    assert_caught("logs-credential", case, "the driver's output").await;
}
