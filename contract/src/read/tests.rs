use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::from_json;
use crate::{Kind, OrFalse, SecurityScheme, Slot};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sample {
    count: Option<u16>,
    offset: i32,
    share: f64,
    on: bool,
    pairs: Vec<(String, String)>,
    kinds: BTreeMap<String, Kind>,
    slot: Option<Slot>,
    header: Option<OrFalse<String>>,
    scheme: Option<SecurityScheme>,
    raw: Option<Box<RawValue>>,
}

#[test]
fn it_accepts_and_refuses_what_serde_json_does() {
    let whole = r#" { "c\u006funt" : 7, "offset": -3, "share": 2, "on": true,
        "pairs": [["a\n", "é"]], "kinds": { "\"": "query" }, "slot": { "body": "/a" },
        "header": false, "scheme": { "name": "k", "type": "api-key", "in": "query" },
        "raw": [1.10, 9007199254740993] } "#;
    assert_eq!(from_json::<Sample>(whole.as_bytes()).unwrap().count, Some(7));
    let others = [
        r#"{"count":null,"header":"X"}"#,
        r#"{"count":65536}"#,
        r#"{"count":-1}"#,
        r#"{"count":1.5}"#,
        r#"{"count":1,"count":2}"#,
        r#"{"pairs":[["a","b","c"]]}"#,
        r#"{"pairs":[["\ud800","b"]]}"#,
        r#"{"slot":{}}"#,
        r#"{"slot":"body"}"#,
        r#"{"slot":{"query":"a","header":"b"}}"#,
        r#"{"kinds":{"a":{"query":1}}}"#,
        "{} {}",
        "null",
    ];
    let cut =
        whole.char_indices().map(|(at, c)| [&whole[..at], &whole[at + c.len_utf8()..]].concat());
    for json in others.into_iter().chain([whole]).map(String::from).chain(cut) {
        let written = |sample: Sample| serde_json::to_string(&sample).unwrap();
        let theirs = serde_json::from_str(&json).ok().map(written);
        assert_eq!(from_json(json.as_bytes()).ok().map(written), theirs, "{json}");
    }
}

#[test]
fn a_misplaced_value_is_named_by_its_keys_and_not_quoted() {
    let error = from_json::<BTreeMap<String, Sample>>(br#"{"a":{"count":"s3cret"}}"#).unwrap_err();
    assert_eq!(error.to_string(), "in `a`: in `count`: invalid type: text, expected u16");
}

#[test]
fn a_scheme_takes_only_its_own_members() {
    for json in [r#"{"type":"basic","name":"a"}"#, r#"{"type":"api-key","name":"a"}"#] {
        assert!(from_json::<SecurityScheme>(json.as_bytes()).is_err(), "{json}");
    }
}

#[test]
fn deep_nesting_is_skipped_kept_or_refused_without_recursion() {
    #[derive(Deserialize)]
    struct Nothing {}

    for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
        let deep = format!("{}1{}", open.repeat(100_000), close.repeat(100_000));
        let under = |key: &str| format!(r#"{{"{key}":{deep}}}"#).into_bytes();
        assert!(from_json::<Nothing>(&under("other")).is_ok());
        assert_eq!(from_json::<Sample>(&under("raw")).unwrap().raw.unwrap().get(), deep);
        for key in ["count", "pairs", "kinds", "slot", "header", "scheme"] {
            assert!(from_json::<Sample>(&under(key)).is_err(), "{key}");
        }
    }
}
