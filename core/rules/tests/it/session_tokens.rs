use surefoot_contract::StateTokens::{self, List, One};
use surefoot_rules::SessionTokens;
use surefoot_rules::TokenSource::{self, *};

/// A view that has the token of one write.
fn holding(mode: StateTokens, token: &str) -> SessionTokens {
    let mut view = SessionTokens::new(mode, 1);
    call(&mut view, token, Write);
    view
}

/// A call that overlaps no other.
fn call(view: &mut SessionTokens, token: &str, source: TokenSource) {
    view.observe(token, &view.present(None), source);
}

fn held(view: &SessionTokens) -> String {
    view.tokens().join(" ")
}

#[test]
fn what_a_slow_reply_does_to_the_view() {
    // The last two columns: what is held if nothing happened meanwhile, and if a write did.
    for (mode, source, alone, overtaken) in [
        (One, Read, "slow", "fast"),
        (One, Absence, "slow", "fast"),
        (One, Stale, "old", "fast"),
        (One, Write, "slow", "slow"),
        (One, Retried, "slow", "fast"),
        (One, MaybeRepeated { retried: false }, "slow", "slow"),
        (One, MaybeRepeated { retried: true }, "slow", "fast"),
        (List, Read, "slow", "fast slow"),
        (List, Write, "slow", "fast slow"),
        (List, Retried, "slow", "fast slow"),
        (List, Absence, "old slow", "fast slow"),
        (List, Stale, "old slow", "fast slow"),
        (List, MaybeRepeated { retried: false }, "old slow", "fast slow"),
        (List, Resumed(None), "old slow", "fast slow"),
    ] {
        let mut view = holding(mode, "old");
        call(&mut view, "slow", source);
        assert_eq!(held(&view), alone, "{mode:?} {source:?} alone");

        let mut view = holding(mode, "old");
        let presented = view.present(None);
        call(&mut view, "fast", Write);
        view.observe("slow", &presented, source);
        assert_eq!(held(&view), overtaken, "{mode:?} {source:?} overtaken");
    }
}

#[test]
fn a_read_in_between_does_not_keep_a_retried_write_out() {
    let mut view = holding(One, "old");
    let presented = view.present(None);
    call(&mut view, "read", Read);
    view.observe("write", &presented, Retried);
    assert_eq!(held(&view), "write");
}

#[test]
fn any_token_is_better_than_none() {
    for source in [Stale, Resumed(None)] {
        let mut view = SessionTokens::new(One, 1);
        call(&mut view, "first", source);
        assert_eq!(held(&view), "first");
    }
}

#[test]
fn a_resumed_write_is_adopted_unless_another_has_been_since_it_began() {
    let mut view = holding(One, "old");
    let began = Some(view.present(None).mark);
    call(&mut view, "foreign", Resumed(None));
    assert_eq!(held(&view), "old");
    call(&mut view, "resumed", Resumed(began));
    assert_eq!(held(&view), "resumed");
    call(&mut view, "overtaken", Resumed(began));
    assert_eq!(held(&view), "resumed");
}

#[test]
fn a_late_reply_from_another_session_is_ignored() {
    for mode in [One, List] {
        let mut view = holding(mode, "ours");
        view.observe("theirs", &SessionTokens::new(mode, 2).present(None), Write);
        assert_eq!(held(&view), "ours");
    }
}

#[test]
fn a_given_token_stands_in_for_the_held_one_or_joins_the_list() {
    for (mode, presents, then_holds) in [(One, "given", "old"), (List, "old given", "read")] {
        let mut view = holding(mode, "old");
        let presented = view.present(Some("given"));
        assert_eq!(presented.tokens.join(" "), presents);
        view.observe("read", &presented, Read);
        assert_eq!(held(&view), then_holds);
    }
}

#[test]
fn a_list_holds_the_newest_64_once_each() {
    let mut view = SessionTokens::new(List, 1);
    let presented = view.present(None);
    for writer in (0..70).chain([68]) {
        view.observe(&writer.to_string(), &presented, Write);
    }
    let expected: Vec<_> = (6..68).chain([69, 68]).map(|writer| writer.to_string()).collect();
    assert_eq!(held(&view), expected.join(" "));
}

#[test]
fn a_list_keeps_a_token_that_only_ends_like_a_superseded_one() {
    let mut view = SessionTokens::new(List, 1);
    view.import("old-0001");
    let presented = view.present(None);
    view.import("new-0001");
    view.observe("reply", &presented, Read);
    assert_eq!(view.tokens().join(" "), "new-0001 reply");
}
