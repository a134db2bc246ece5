use surefoot_rules::{Place, retention_left};

use crate::support::{ms, secs};

#[test]
fn a_key_is_resent_for_less_than_nine_tenths_of_its_retention() {
    let sent = secs(1_000_000);
    for (retention, limit) in [(Some(secs(86_400)), secs(77_760)), (None, secs(540))] {
        assert_eq!(retention_left(sent, sent, retention), Some(limit));
        assert_eq!(retention_left(sent, sent + limit - ms(1), retention), Some(ms(1)));
        assert_eq!(retention_left(sent, sent + limit, retention), None);
    }
    assert_eq!(retention_left(sent, sent, Some(secs(0))), None);
}

#[test]
fn a_clock_that_was_set_back_is_trusted_only_a_little() {
    assert_eq!(retention_left(secs(10_000), secs(9_995), None), Some(secs(535)));
    assert_eq!(retention_left(secs(10_000), secs(5_000), None), None);
}

#[test]
fn a_place_is_its_region_or_else_its_endpoint() {
    let place = |(api, endpoint, region): (&str, &str, Option<&str>)| Place {
        api: api.into(),
        endpoint: endpoint.into(),
        region: region.map(Into::into),
    };
    let (east, west) = (Some("east"), Some("west"));
    for (one, other, same) in [
        (("a", "e1", east), ("a", "e1", east), true),
        (("a", "e1", east), ("a", "e2", east), true),
        (("a", "e1", east), ("b", "e1", east), true),
        (("a", "e1", east), ("b", "e2", east), false),
        (("a", "e1", east), ("a", "e1", west), false),
        (("a", "e1", east), ("a", "e1", None), true),
        (("a", "e1", east), ("a", "e2", None), false),
        (("a", "e1", None), ("a", "e2", None), false),
    ] {
        assert_eq!(place(one).is_same(&place(other)), same, "{one:?} {other:?}");
        assert_eq!(place(other).is_same(&place(one)), same, "{other:?} {one:?}");
    }
}
