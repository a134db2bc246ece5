use proptest::prelude::*;

use super::*;
use crate::seeded;

fn url(text: &str) -> Url {
    Url::parse(text).unwrap()
}

#[test]
fn an_origin_has_one_spelling() {
    let parsed = url(" HTTPS://Api.Example.com:443?a=b c#top\n");
    assert_eq!(parsed.as_str(), "https://api.example.com/?a=b%20c");
    assert_eq!((parsed.origin(), parsed.port()), ("https://api.example.com", 443));
    let parsed = url("http://[0:0::1]:08080/x");
    assert_eq!((parsed.origin(), parsed.host()), ("http://[::1]:8080", "[::1]"));
}

#[test]
fn what_parsers_disagree_on_is_refused_without_being_quoted() {
    for text in [
        "api.example.com/secret",
        "ftp://a.example/secret",
        "https://user:secret@a.example",
        "https://a.example\\secret.example",
        "https://a.exam\tple/secret",
        "https:///secret.example",
        "https://%61.example/secret",
        "https://é.example/secret",
        "http://0x7f.1/secret",
        "http://2130706433/secret",
        "http://127.0.0.01/secret",
        "http://a.example:+80/secret",
        "http://a.example:65536/secret",
        "http://[::1/secret",
    ] {
        assert!(!Url::parse(text).expect_err(text).0.contains("secret"));
    }
}

#[test]
fn only_this_machine_is_loopback() {
    let is_loopback = |host| url(&format!("http://{host}")).is_loopback();
    assert!(["localhost", "127.0.0.1:80", "127.8.9.1", "[::1]"].into_iter().all(is_loopback));
    assert!(
        !["localhost.example", "127.0.0.1.example", "a.localhost"].into_iter().any(is_loopback)
    );
}

#[test]
fn appending_keeps_the_base_and_never_climbs() {
    let base = url("https://a.example/v1/?k=1");
    assert_eq!(base.append("/p?x=2").unwrap().as_str(), "https://a.example/v1/p?k=1&x=2");
    assert_eq!(base.append("").unwrap(), base);
    assert_eq!(url("https://a.example").append("//b.example").unwrap().host(), "a.example");
    assert_eq!(base.append("a\\b#c").unwrap().without_query(), "https://a.example/v1/a%5Cb%23c");
    assert!(base.append("/%2E./admin").is_err());
}

#[test]
fn a_space_before_a_fragment_is_kept_in_any_reference() {
    for reference in ["?q #f", "//a.example?q #f", "http://a.example?q #f"] {
        let joined = url("http://a.example").join(reference).unwrap();
        assert_eq!(joined.as_str(), "http://a.example/?q%20");
    }
}

#[test]
fn a_pair_replaces_its_namesakes_and_stays_out_of_debug_output() {
    let changed = url("https://a.example/?k%5B%5D=1&b=2&k[]=3").with_query("k[]", "x&y");
    assert_eq!(changed.as_str(), "https://a.example/?b=2&k%5B%5D=x%26y");
    assert_eq!(format!("{changed:?}"), "\"https://a.example/\"");
    assert_eq!(serde_json::from_value::<Url>(serde_json::json!(changed)).unwrap(), changed);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn the_url_crate_reads_what_we_accept_as_we_do(
        text in "https?://(a|b\\.example|1|0x|127\\.0\\.0\\.1|\\[::1\\]|[.:@/?#\\\\ '^é]|%2e|80){1,8}",
    ) {
        if let Ok(ours) = Url::parse(&text) {
            let theirs = |text| url::Url::parse(text).unwrap();
            prop_assert_eq!(theirs(&text).origin().ascii_serialization(), ours.origin());
            prop_assert_eq!(theirs(ours.as_str()).to_string(), ours.as_str());
        }
    }

    #[test]
    fn references_resolve_as_in_a_browser(reference in "(g|h=1|/|/|\\.|\\.\\.|\\?x|#s|;){0,8}") {
        let base = "http://a.example/b/c/d?q";
        if let Ok(ours) = url(base).join(&reference) {
            let mut theirs = url::Url::parse(base).unwrap().join(&reference).unwrap();
            theirs.set_fragment(None);
            prop_assert_eq!(ours.as_str(), theirs.as_str());
        } else {
            prop_assert!(reference.starts_with("//"));
        }
    }
}
