use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use serde::Deserialize;

use super::*;

#[derive(Clone, PartialEq)]
struct Payment {
    id: String,
    amount: Option<i64>,
    note: Maybe<String>,
    status: Option<Status>,
    rate: Option<f64>,
    exact: Option<Number>,
    source: Option<Source>,
    refunds: Option<Vec<Payment>>,
    extra: Extra,
}

crate::object!(Payment {
    id: required "id",
    amount: optional "amount",
    note: optional "note",
    status: optional "status",
    rate: optional "rate",
    exact: optional "exact",
    source: optional "source",
    refunds: optional "re/funds",
});

#[derive(Clone, Debug, PartialEq)]
enum Status {
    Paid,
    Unrecognised(String),
}

crate::string_enum!(Status { Paid = "paid" });

#[derive(Clone, PartialEq)]
struct Card {
    last4: String,
    limits: BTreeMap<String, u32>,
    extra: Extra,
}

crate::object!(Card { last4: required "last4", ..limits, });

#[derive(Clone, PartialEq)]
struct Bank {
    iban: Option<String>,
    extra: Extra,
}

crate::object!(Bank { iban: optional "iban" } secret ["iban"]);

#[derive(Clone, Debug, PartialEq)]
enum Source {
    Card(Boxed<Card>),
    Bank(Boxed<Bank>),
    Id(String),
    Unrecognised(Json),
}

crate::union!(Source by "type" {
    Card: Object { tags ["card", "debit"], required ["last4"] },
    Bank: Object { tags ["bank"] },
    Id: String,
});

fn read<T: Model>(json: &str) -> (T, Vec<String>) {
    let Decoded { value, misfits } = decode::<T>(json.as_bytes()).unwrap();
    let written: Json = encode(&value).unwrap().parse().unwrap();
    assert_eq!(written, json.parse().unwrap(), "it is written back as it came");
    (value, misfits.iter().map(Misfit::to_string).collect())
}

fn refusal<T: Model>(json: &str) -> String {
    decode::<T>(json.as_bytes()).unwrap_err().to_string()
}

#[test]
fn unknown_fields_and_members_are_kept_without_complaint() {
    let json = r#"{"id":"p","status":"held","novel":[123456789012345678901234567890.50]}"#;
    let (payment, misfits) = read::<Payment>(json);
    assert_eq!(payment.status, Some(Status::Unrecognised("held".into())));
    assert_eq!(encode(&payment).unwrap(), json);
    assert!(misfits.is_empty());
}

#[test]
fn absent_null_and_a_value_differ() {
    assert_eq!(read::<Payment>(r#"{"id":"p"}"#).0.note, Maybe::Absent);
    assert_eq!(read::<Payment>(r#"{"id":"p","note":null}"#).0.note, Maybe::Null);
    assert_eq!(read::<Payment>(r#"{"id":"p","note":"\u00e9"}"#).0.note.as_deref(), Some("é"));
}

#[test]
fn a_misfitting_optional_field_is_absent_kept_and_reported() {
    let json = r#"{"id":"p","amount":null,"re/funds":[{"id":"r"},{"id":"s","amount":1.5}]}"#;
    let (mut payment, misfits) = read::<Payment>(json);
    assert_eq!(payment.amount, None);
    assert_eq!(
        misfits,
        [
            "at /amount: expected an integer, found null",
            "at /re~1funds/1/amount: expected a 64-bit integer, found another number"
        ]
    );
    (payment.amount, payment.refunds) = (Some(5), None);
    assert_eq!(encode(&payment).unwrap(), r#"{"id":"p","amount":5}"#);
}

#[test]
fn a_missing_required_field_fails_up_to_the_nearest_optional_one() {
    assert_eq!(
        refusal::<Vec<Payment>>(r#"[{"id":"p"},{}]"#),
        "at /1/id: a required field is missing"
    );
    let (payment, misfits) = read::<Payment>(r#"{"id":"p","re/funds":[{"id":"r","note":1},{}]}"#);
    assert_eq!(payment.refunds, None);
    assert_eq!(misfits, ["at /re~1funds/1/id: a required field is missing"]);
}

#[test]
fn broken_text_is_refused_with_its_place() {
    for json in
        ["", r#"{"id":"p""#, r#"{"id":"p",}"#, r#"{"id":"p"} x"#, r#"{"id":"p","amount":01}"#]
    {
        let refusal = refusal::<Payment>(json);
        assert!(refusal.starts_with("not valid JSON") && refusal.contains("line 1"), "{refusal}");
    }
    assert!(refusal::<Payment>("{\"id\":\"a\tb\"}").contains("control character"));
}

#[test]
fn of_a_repeated_field_the_last_counts() {
    let json =
        br#"{"id":"a","amount":"x","re/funds":[{"id":"r"}],"id":"b","amount":2,"re/funds":[]}"#;
    let Decoded { value: payment, misfits } = decode::<Payment>(json).unwrap();
    assert!(misfits.is_empty());
    assert_eq!(encode(&payment).unwrap(), r#"{"id":"b","amount":2,"re/funds":[]}"#);
    assert!(payment.extra.is_empty());
    let source = decode::<Source>(br#"{"type":"card","last4":"4242","type":"bank"}"#).unwrap();
    assert!(matches!(source.value, Source::Bank(_)));
}

#[test]
fn of_a_repeated_extra_member_the_last_counts() {
    #[derive(Clone, PartialEq)]
    struct Rates {
        name: Option<String>,
        additional: BTreeMap<String, f64>,
        extra: Extra,
    }
    crate::object!(Rates { name: optional "name", ..additional });

    let rates = decode::<Rates>(br#"{"usd":"x","usd":1}"#).unwrap().value;
    assert_eq!((rates.additional["usd"], rates.extra.len()), (1.0, 0));
}

#[test]
fn no_number_is_rounded_in_silence() {
    let json = r#"{"id":"p","amount":9223372036854775808,"exact":0.10000000000000000000001}"#;
    let (payment, misfits) = read::<Payment>(json);
    assert_eq!((payment.amount, misfits.len()), (None, 1));
    assert_eq!(payment.exact.unwrap().as_str(), "0.10000000000000000000001");
    assert_eq!(
        read::<Vec<i64>>("[1.0,-12e2,0.0,9007199254740993.0]").0,
        [1, -1200, 0, 9007199254740993]
    );

    let rounded = |json: &str| !decode::<f64>(json.as_bytes()).unwrap().misfits.is_empty();
    assert!(rounded("9007199254740993") && rounded("1e-999") && rounded("0.10000000000000001"));
    assert!(!rounded("0.30000000000000004") && !rounded("0.10000000000000000") && !rounded("0"));
    assert!(refusal::<f64>("1e999").contains("a larger number"));
}

#[test]
fn nan_is_refused_and_not_written_as_null() {
    assert_eq!(encode(&f64::NAN).unwrap_err().to_string(), "JSON cannot hold NaN");
    assert!(encode(&Number::from(f64::INFINITY)).is_err());
}

#[test]
fn a_tag_selects_the_variant_wherever_it_stands() {
    let (source, _) = read::<Source>(r#"{"last4":"4242","daily":5,"type":"debit"}"#);
    assert!(matches!(source, Source::Card(card) if card.limits["daily"] == 5));
    assert!(matches!(read::<Source>(r#"{"type":"coin","iban":"X"}"#).0, Source::Unrecognised(_)));
    assert_eq!(read::<Source>(r#""src_1""#).0, Source::Id("src_1".into()));
    assert_eq!(refusal::<Source>(r#"{"type":"card"}"#), "at /last4: a required field is missing");
}

#[test]
fn constants_and_fixed_values_select_a_variant() {
    #[derive(Debug, PartialEq)]
    enum Account {
        Open(Bank),
        Closed(Bank),
        Cleared,
        Unrecognised(Json),
    }
    crate::union!(Account {
        Open: Object { constants ["open": true] },
        Closed: Object { constants ["open": false, "code": -15] },
        Cleared = "",
    });
    assert!(matches!(read::<Account>(r#"{"open":false,"code":-1.5e1}"#).0, Account::Closed(_)));
    assert!(matches!(read::<Account>(r#"{"open":"true"}"#).0, Account::Unrecognised(_)));
    assert!(matches!(read::<Account>(r#"{"open":"soon"}"#).0, Account::Unrecognised(_)));
    assert_eq!(read::<Account>(r#""""#).0, Account::Cleared);
}

#[test]
fn a_float_that_was_rounded_is_written_back_exactly_until_it_is_changed() {
    let json = r#"{"id":"p","rate":0.12345678901234567890123}"#;
    let (mut payment, misfits) = read::<Payment>(json);
    assert_eq!((payment.rate, misfits.len()), (Some(0.123_456_789_012_345_68), 1));
    assert_eq!(encode(&payment).unwrap(), json);
    payment.rate = Some(2.0);
    assert_eq!(encode(&payment).unwrap(), r#"{"id":"p","rate":2}"#);
    payment.rate = None;
    assert_eq!(encode(&payment).unwrap(), r#"{"id":"p"}"#);
}

#[test]
fn debug_output_hides_secrets() {
    let (bank, _) = read::<Bank>(r#"{"iban":"GB33"}"#);
    assert_eq!(format!("{bank:?}"), r#"Bank { iban: "<secret>" }"#);
}

#[derive(Debug)]
enum Any {
    Bank(Bank),
    Payment(Boxed<Payment>),
    List(Vec<Any>),
    Unrecognised(Json),
}

crate::union!(Any {
    Bank: Object { statuses [202] },
    Payment: Object { required ["id"] },
    List: Array,
});

#[test]
fn without_a_tag_the_variant_that_declares_most_members_wins() {
    let is_payment = |json: &str| matches!(read::<Any>(json).0, Any::Payment(_));
    // Two members against one, though that one has nearly all the bytes and its variant is first.
    assert!(is_payment(&format!(r#"{{"id":"p","amount":1,"iban":"{}"}}"#, "x".repeat(500))));
    // One against one goes to the first, though the other's member has nearly all the bytes.
    assert!(!is_payment(&format!(r#"{{"id":"{}","iban":"x"}}"#, "p".repeat(500))));
    // A misfit breaks a tie, and does not outweigh a member.
    assert!(is_payment(r#"{"id":"p","iban":1}"#));
    assert!(is_payment(r#"{"id":"p","amount":"x","iban":"x"}"#));
    // A better rank that does not decode gives way.
    assert!(!is_payment(r#"{"id":1,"amount":1}"#));
    assert!(matches!(read::<Any>("7"), (Any::Unrecognised(_), misfits) if misfits.is_empty()));
}

#[test]
fn a_status_chooses_only_the_variant_of_the_whole_reply() {
    let accepted = |json: &str| decode_reply::<Option<Any>>(json.as_bytes(), Some(202));
    assert!(matches!(accepted(r#"{"id":"p"}"#).unwrap().value, Some(Any::Bank(_))));
    let nested = decode_reply::<Vec<Any>>(br#"[{"id":"p"}]"#, Some(202)).unwrap();
    assert!(matches!(nested.value[..], [Any::Payment(_)]));
}

#[test]
fn enums_of_other_values_compare_by_meaning() {
    #[derive(Clone, Debug, PartialEq)]
    enum Level {
        One,
        Unrecognised(Json),
    }
    crate::json_enum!(Level { One = "1" });
    assert_eq!(read::<Vec<Level>>("[1.0,2]").0, [Level::One, Level::Unrecognised(2.into())]);
    assert!(refusal::<Level>(r#""1""#).contains("another type"));
}

#[test]
fn nested_unions_are_not_exponential() {
    static READS: AtomicUsize = AtomicUsize::new(0);
    #[derive(Debug)]
    struct Counted;
    impl Model for Counted {
        fn blank() -> Self {
            Self
        }
        fn read(&mut self, reader: &mut Reader<'_>) -> Read {
            assert!(READS.fetch_add(1, Ordering::Relaxed) < 1000);
            reader.note(*Misfit::new(misfit::Problem::Rounded));
            reader.keep().map(drop)
        }
        fn view(&self) -> View<'_> {
            View::Bool(true)
        }
    }
    #[derive(Debug)]
    enum Tree {
        Left(Vec<Tree>),
        Right(Vec<Tree>),
        Leaf(Counted),
        Unrecognised(Json),
    }
    crate::union!(Tree { Left: Array, Right: Array, Leaf: Boolean });
    let (_, misfits) = read::<Tree>(&format!("{}true{}", "[".repeat(40), "]".repeat(40)));
    assert_eq!(misfits.len(), 1);
}

#[test]
fn deep_nesting_is_read_or_refused_within_a_small_stack() {
    let check = || {
        let lists = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(matches!(read::<Any>(&lists(192)).0, Any::List(_)));
        assert!(refusal::<Any>(&lists(50_000)).ends_with("nested too deeply"));
        let refunds = r#"{"id":"p","re/funds":["#.repeat(50_000) + &"]}".repeat(50_000);
        assert!(refusal::<Payment>(&refunds).ends_with("nested too deeply"));
        read::<Payment>(&format!(r#"{{"id":"p","novel":{}}}"#, lists(50_000)));
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn models_work_inside_other_serde_types() {
    #[derive(Deserialize)]
    #[serde(tag = "kind")]
    enum Buffered {
        Stored { payment: Payment },
    }
    let json = r#"{"id":"p","exact":1.10,"novel":{"a":[1]}}"#;
    let direct: Payment = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&direct).unwrap(), json);
    let value = serde_json::json!({ "kind": "Stored", "payment": direct });
    assert_eq!(Payment::deserialize(&value["payment"]).unwrap(), direct);
    let Buffered::Stored { payment } = serde_json::from_value(value).unwrap();
    assert_eq!(payment, direct);
}

#[test]
fn formats_keep_their_text_and_parse_on_request() {
    let (time, _) = read::<DateTime>(r#""1970-01-01T01:00:02.50+01:00""#);
    let moment = SystemTime::UNIX_EPOCH + Duration::from_millis(2500);
    assert_eq!(time.to_system_time(), Ok(moment));
    assert_eq!(DateTime::from(moment).as_str(), "1970-01-01T00:00:02.500Z");
    assert!(read::<DateTime>(r#""soon""#).0.to_system_time().is_err());
    assert_eq!("2028-02-29".parse::<Date>().unwrap().to_ymd(), Ok((2028, 2, 29)));
    assert!(Date::from_ymd(2027, 2, 29).is_err());
    assert_eq!(Base64::from_text("-_8").decode(), Base64::encode([251, 255]).decode());
}

fn any_json() -> impl Strategy<Value = serde_json::Value> {
    use serde_json::Value;
    let words = || {
        prop::sample::select(&[
            "id", "type", "card", "bank", "last4", "note", "amount", "source", "re/funds", "é\"\n",
        ])
    };
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        words().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 48, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((words(), inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_an_optional_field_holds_is_written_back(note in any_json(), refunds in any_json()) {
        let json = serde_json::json!({ "id": "p", "note": note, "amount": note, "re/funds": refunds });
        read::<Payment>(&format!("{json:#}"));
    }
}

#[test]
fn a_field_is_matched_by_its_name_and_not_by_how_that_is_spelled() {
    struct Odd {
        slash: Option<i64>,
        id: Option<i64>,
        extra: Extra,
    }
    crate::object!(Odd { slash: optional "a\\n", id: optional "id" });

    let odd = decode::<Odd>(br#"{"a\n":1,"a\\n":2,"idx":3,"\u0069d" : 4}"#).unwrap().value;
    assert_eq!((odd.slash, odd.id), (Some(2), Some(4)));
    assert_eq!(Vec::from_iter(odd.extra.keys()), ["a\n", "idx"]);
}
