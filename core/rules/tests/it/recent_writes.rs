use surefoot_contract::StateTokens::{List, One};
use surefoot_rules::TokenSource::{self, *};
use surefoot_rules::{Presented, SessionTokens};

/// A write's token, its path, and the ids that it returned.
type Done<'a> = (&'a str, &'a str, &'a str);

fn finish(
    view: &mut SessionTokens,
    began: &Presented,
    (token, path, ids): Done,
    source: TokenSource,
) {
    view.observe(token, began, source);
    let ids: Vec<_> = ids.split_whitespace().map(str::to_owned).collect();
    view.describe_write(token, path, &ids);
}

/// Writes that all begin now, and are acknowledged in this order.
fn overlap(view: &mut SessionTokens, writes: &[Done]) {
    let began = view.present(None);
    writes.iter().for_each(|write| finish(view, &began, *write, Write));
}

fn after(writes: &[Done]) -> SessionTokens {
    let mut view = SessionTokens::new(One, 1);
    overlap(&mut view, writes);
    view
}

fn shown(view: &SessionTokens, path: &str) -> String {
    view.present_to_read(path, None).tokens.join(" ")
}

const A: Done = ("a", "/things", "1");
const B: Done = ("b", "/things", "2");
const LAST: Done = ("last", "/other", "");

#[test]
fn a_read_presents_the_token_of_the_write_that_it_names() {
    for (path, ids, read, expected) in [
        ("/things", "t1", "/things/t1", "named"),
        ("/things", "t1", "/things/t1/history", "named"),
        ("/things/batch", "t1 t2", "/things/t2", "named"),
        ("/things.json", "t1", "/things/t1.json", "named"),
        ("/things", "projects/p/things/t1", "/things/t1", "named"),
        ("/things/t1", "", "/things/t1/", "named"),
        ("/things/t1/cancel", "", "/things/t1", "named"),
        ("/things/t1:cancel", "", "/things/t1", "named"),
        ("/things", "t1", "/things", "named"),
        ("/things", "t1", "/things/t2", "last"),
        ("/things", "t1", "/things/t11", "last"),
        ("/things/t1", "", "/cards/t1", "last"),
        ("/things", "", "/cards/things", "last"),
        ("/things", "t1", "/", "last"),
    ] {
        let view = after(&[("first", "/other", ""), ("named", path, ids), LAST]);
        assert_eq!(shown(&view, read), expected, "{path} gave {ids:?}, and then {read}");
    }
}

#[test]
fn of_overlapping_writes_the_most_closely_named_counts_and_then_the_newest() {
    for (one, other, read, in_order, reversed) in [
        (("one", "/orders", "5"), ("other", "/users", "5"), "/orders/5", "one", "one"),
        (("one", "/a", "k1"), ("other", "/b", "c1"), "/users/c1/cards/k1", "one", "one"),
        (("one", "/things/1", ""), ("other", "/things/1", ""), "/things/1", "other", "one"),
    ] {
        assert_eq!(shown(&after(&[one, other, LAST]), read), in_order, "{read}");
        assert_eq!(shown(&after(&[other, one, LAST]), read), reversed, "{read} reversed");
    }
}

#[test]
fn a_write_that_began_after_another_was_acknowledged_stands_in_for_it() {
    let mut view = SessionTokens::new(One, 1);
    let slow = view.present(None);
    overlap(&mut view, &[A, B]);
    overlap(&mut view, &[("c", "/things", "3"), ("d", "/things", "4")]);
    finish(&mut view, &slow, LAST, Write);
    let tokens = [1, 2, 3, 4, 5].map(|id| shown(&view, &format!("/things/{id}")));
    assert_eq!(tokens, ["c", "c", "c", "d", "last"]);

    // One that overlaps no other stands in for all.
    overlap(&mut view, &[("alone", "/other", "")]);
    assert_eq!([1, 4].map(|id| shown(&view, &format!("/things/{id}"))), ["alone"; 2]);
    view.import("imported");
    assert_eq!(shown(&view, "/things/1"), "imported");
}

#[test]
fn a_later_write_that_names_it_loosely_keeps_the_place_of_the_one_that_it_follows() {
    let mut view = SessionTokens::new(One, 1);
    let slow = view.present(None);
    finish(&mut view, &slow, A, Write);
    overlap(&mut view, &[("x", "/other", ""), ("capture", "/captures", "1")]);
    finish(&mut view, &slow, ("user", "/users", "1"), Write);
    assert_eq!(shown(&view, "/things/1"), "capture");
}

#[test]
fn a_write_that_is_not_adopted_is_kept_only_if_its_own_call_may_have_executed_it() {
    let foreign = Some(SessionTokens::new(One, 2).present(None).mark);
    let own = Some(SessionTokens::new(One, 1).present(None).mark);
    for (source, by_id, by_collection) in [
        (Write, "slow", "slow"),
        (MaybeRepeated { retried: false }, "slow", "slow"),
        (Retried, "slow", "a"),
        (MaybeRepeated { retried: true }, "slow", "a"),
        (Resumed(own), "a", "a"),
        (Resumed(foreign), "a", "a"),
        (Resumed(None), "a", "a"),
        (Stale, "a", "a"),
    ] {
        let mut view = SessionTokens::new(One, 1);
        let began = view.present(None);
        overlap(&mut view, &[A]);
        finish(&mut view, &began, ("slow", "/things", "9"), source);
        let found = [shown(&view, "/things/9"), shown(&view, "/things")];
        assert_eq!(found, [by_id, by_collection], "{source:?}");
    }
}

#[test]
fn a_resumed_write_that_was_adopted_is_kept() {
    let mut view = SessionTokens::new(One, 1);
    let began = view.present(None);
    finish(&mut view, &began, A, Resumed(None));
    finish(&mut view, &began, B, Write);
    assert_eq!(shown(&view, "/things/1"), "a");

    // One that began in this session covers what had been acknowledged by then.
    for (session, expected) in [(1, "resumed"), (2, "a")] {
        let mut other = SessionTokens::new(One, session);
        overlap(&mut other, &[A, B]);
        let (mut view, mark) = (after(&[A, B]), other.present(None).mark);
        finish(&mut view, &began, ("resumed", "/other", ""), Resumed(Some(mark)));
        assert_eq!(shown(&view, "/things/1"), expected);
    }
}

#[test]
fn a_reads_token_replaces_the_one_that_it_presented_and_no_other() {
    for (id, expected) in [(1, "read b last"), (2, "a read last"), (3, "a b read")] {
        let mut view = after(&[A, B, ("last", "/things", "3")]);
        view.observe("read", &view.present_to_read(&format!("/things/{id}"), None), Read);
        assert_eq!([1, 2, 3].map(|id| shown(&view, &format!("/things/{id}"))).join(" "), expected);
        assert_eq!(shown(&view, "/elsewhere"), if id == 3 { "read" } else { "last" });
    }
}

#[test]
fn writes_with_the_same_token_each_keep_their_names() {
    let mut view = SessionTokens::new(One, 1);
    let began = view.present(None);
    ["same", "same", "last"].into_iter().for_each(|token| view.observe(token, &began, Write));
    ["/things/1", "/things/2"].into_iter().for_each(|path| view.describe_write("same", path, &[]));
    assert_eq!([shown(&view, "/things/1"), shown(&view, "/things/2")], ["same"; 2]);
}

#[test]
fn a_given_token_wins_and_a_list_needs_no_names() {
    let given = after(&[A, B]).present_to_read("/things/1", Some("given"));
    assert_eq!(given.tokens.join(" "), "given");
    let mut list = SessionTokens::new(List, 1);
    overlap(&mut list, &[A, B]);
    assert_eq!(shown(&list, "/things/1"), "a b");
}

#[test]
fn the_newest_256_writes_are_kept_with_256_names_each() {
    for (later, expected) in [(255, "a"), (256, "last")] {
        assert_eq!(shown(&after(&[vec![A], vec![LAST; later]].concat()), "/things/1"), expected);
    }
    // The path gives two names, and so does each id.
    let ids: Vec<_> = (1..=128).map(|id| id.to_string()).collect();
    let view = after(&[("batch", "/things/batch", &ids.join(" ")), LAST]);
    assert_eq!([shown(&view, "/things/127"), shown(&view, "/things/128")], ["batch", "last"]);
}

#[test]
fn a_batchs_replayed_round_covers_its_own_last_round_and_no_write_beside_that() {
    for (others, expected) in [(&[][..], "replay"), (&[B], "a")] {
        let mut view = after(&[LAST]);
        let first = view.present(None);
        overlap(&mut view, &[others, &[A]].concat());
        let mut second = view.present(None);
        second.mark = second.mark.replaying(first.mark);
        finish(&mut view, &second, ("replay", "/other", ""), Retried);
        assert_eq!(shown(&view, "/things/1"), expected);
    }
}

#[test]
fn of_tokens_that_cover_as_many_earlier_writes_the_first_stands_for_them() {
    let mut view = SessionTokens::new(One, 1);
    let slow = view.present(None);
    overlap(&mut view, &[A, B]);
    let began = view.present(None);
    finish(&mut view, &slow, LAST, Write);
    ["x", "y"]
        .into_iter()
        .for_each(|token| finish(&mut view, &began, (token, "/other", ""), Write));
    assert_eq!(shown(&view, "/things/1"), "x");
}
