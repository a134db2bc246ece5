use surefoot_rules::Remedies;
use surefoot_rules::Remedy::{Nonce, Proof, Token};

use crate::support::*;

#[test]
fn a_call_gets_one_resend_for_its_proof_and_one_for_its_token() {
    let (mut remedies, ledger) = (Remedies::default(), after(UNPROTECTED, &[refused(401)]));
    assert!(!remedies.take(Token, &ledger, false));
    let taken = [Nonce, Proof, Token, Token].map(|remedy| remedies.take(remedy, &ledger, true));
    assert_eq!(taken, [true, false, true, false]);
}

#[test]
fn an_unprotected_write_in_doubt_gets_none() {
    assert!(!Remedies::default().take(Token, &after(UNPROTECTED, &[LOST]), true));
    assert!(Remedies::default().take(Token, &after(FIRST, &[LOST]), true));
}

#[test]
fn a_proof_that_was_seen_before_reveals_an_unseen_first_copy() {
    assert_eq!(Proof.reveals(true), Some(LOST));
    assert_eq!([Proof.reveals(false), Nonce.reveals(true), Token.reveals(true)], [None; 3]);
}
