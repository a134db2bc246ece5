use surefoot_rules::{Hop, Redirect};

const GET: Redirect = Redirect {
    status: 302,
    followed: 0,
    writes: false,
    leads_to_result: false,
    bodiless: true,
    replayable: true,
    on_origin: true,
    downgrades: false,
    pinned: false,
};
const WRITE: Redirect = Redirect { status: 307, writes: true, bodiless: false, ..GET };
const AS_IT_WAS: Option<Hop> = Some(Hop { cross_origin: false, as_get: false });

fn followed_statuses(offer: Redirect) -> Vec<u16> {
    (300..400).filter(|&status| Redirect { status, ..offer }.follow().is_some()).collect()
}

#[test]
fn a_query_follows_up_to_five() {
    assert_eq!(followed_statuses(GET), [301, 302, 303, 307, 308]);
    assert_eq!(Redirect { followed: 4, ..GET }.follow(), AS_IT_WAS);
    assert_eq!(Redirect { followed: 5, ..GET }.follow(), None);
}

#[test]
fn a_query_leaves_the_origin_bare_and_not_at_all_when_pinned() {
    let away = Redirect { on_origin: false, ..GET };
    assert_eq!(away.follow(), Some(Hop { cross_origin: true, as_get: false }));
    assert_eq!(Redirect { pinned: true, ..away }.follow(), None);
    assert_eq!(Redirect { downgrades: true, ..away }.follow(), None);
    assert_eq!(Redirect { pinned: true, ..GET }.follow(), AS_IT_WAS);
}

#[test]
fn a_query_with_a_body_keeps_it_only_for_307_and_308() {
    let search = Redirect { bodiless: false, replayable: false, ..GET };
    assert_eq!(search.follow(), Some(Hop { cross_origin: false, as_get: true }));
    assert_eq!(followed_statuses(search), [301, 302, 303]);
}

#[test]
fn a_mutation_follows_only_a_same_origin_307_or_308() {
    assert_eq!(followed_statuses(WRITE), [307, 308]);
    assert_eq!(WRITE.follow(), AS_IT_WAS);
    assert_eq!(Redirect { on_origin: false, ..WRITE }.follow(), None);
    assert_eq!(Redirect { replayable: false, ..WRITE }.follow(), None);
}

#[test]
fn a_mutation_fetches_its_declared_result_from_the_same_origin() {
    let see_other = Redirect { status: 303, leads_to_result: true, replayable: false, ..WRITE };
    assert_eq!(see_other.follow(), Some(Hop { cross_origin: false, as_get: true }));
    assert_eq!(Redirect { on_origin: false, ..see_other }.follow(), None);
}
