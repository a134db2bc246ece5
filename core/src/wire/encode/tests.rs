use futures_util::FutureExt;
use percent_encoding::percent_decode_str;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::{Url, seeded};

fn operation(path: &str, extra: Value) -> Operation {
    let mut descriptor = json!(Operation::new("POST", path));
    descriptor.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    serde_json::from_value(descriptor).unwrap()
}

fn taking(encoding: &str, media_type: &str, fields: Value) -> Operation {
    let body = json!({ "encoding": encoding, "media_type": media_type, "fields": fields });
    operation("/", json!({ "body": body }))
}

fn argument(name: &str, value: Value) -> Argument {
    Argument { name: name.into(), location: None, json: value.to_string() }
}

fn one(path: &str, mut parameter: Value, value: Value) -> Result<Encoded, Invalid> {
    parameter["name"] = json!("c");
    let operation = operation(path, json!({ "parameters": [parameter] }));
    request(&operation, &[argument("c", value)], &Body::default(), None)
}

fn refusal(result: Result<Encoded, Invalid>) -> String {
    result.err().expect("a refusal").0
}

fn text(encoded: &Encoded) -> &str {
    str::from_utf8(encoded.payload.as_bytes().unwrap()).unwrap()
}

fn form(fields: Value, body: &'static str) -> Result<Encoded, Invalid> {
    let operation = taking("form", "application/x-www-form-urlencoded", fields);
    request(&operation, &[], &Body::json(body), None)
}

#[test]
fn every_style_writes_scalars_lists_and_objects() {
    for (location, style, explode, expected) in [
        ("path", "simple", false, ["x", "x,y", "a,1,b,2"]),
        ("path", "simple", true, ["x", "x,y", "a=1,b=2"]),
        ("path", "label", false, [".x", ".x,y", ".a,1,b,2"]),
        ("path", "label", true, [".x", ".x.y", ".a=1.b=2"]),
        ("path", "matrix", false, [";c=x", ";c=x,y", ";c=a,1,b,2"]),
        ("path", "matrix", true, [";c=x", ";c=x;c=y", ";a=1;b=2"]),
        ("query", "form", false, ["?c=x", "?c=x,y", "?c=a,1,b,2"]),
        ("query", "form", true, ["?c=x", "?c=x&c=y", "?a=1&b=2"]),
        ("query", "spaceDelimited", false, ["?c=x", "?c=x%20y", "?c=a%201%20b%202"]),
        ("query", "pipeDelimited", false, ["?c=x", "?c=x%7Cy", "?c=a%7C1%7Cb%7C2"]),
        ("query", "tabDelimited", false, ["?c=x", "?c=x%09y", "?c=a%091%09b%092"]),
        ("query", "deepObject", true, ["?c=x", "?c%5B0%5D=x&c%5B1%5D=y", "?c%5Ba%5D=1&c%5Bb%5D=2"]),
        ("header", "simple", true, ["x", "x,y", "a=1,b=2"]),
        ("header", "json", false, [r#""x""#, r#"["x","y"]"#, r#"{"a":1,"b":2}"#]),
        ("cookie", "form", false, ["c=x", "c=x,y", "c=a,1,b,2"]),
        ("cookie", "cookie", true, ["c=x", "c=x; c=y", "a=1; b=2"]),
    ] {
        let written = [json!("x"), json!(["x", "y"]), json!({ "a": 1, "b": 2 })].map(|value| {
            let parameter =
                json!({ "in": location, "style": style, "explode": explode, "structured": true });
            let encoded =
                one(if location == "path" { "{c}" } else { "" }, parameter, value).unwrap();
            let header =
                encoded.headers.values().next().map(|value| value.to_str().unwrap().into());
            header.unwrap_or(encoded.target)
        });
        assert_eq!(written, expected, "{style} in {location}");
    }
}

#[test]
fn a_path_parameter_cannot_address_another_resource() {
    for value in [json!(""), json!("."), json!(".."), json!([])] {
        assert!(refusal(one("/a/{c}", json!({ "in": "path" }), value)).contains("`c`"));
    }
    let spanning = json!({ "in": "path", "allow_reserved": true });
    let target = one("/{c}?v=1", spanning.clone(), json!("a/b:c?%2e")).unwrap().target;
    assert_eq!(target, "/a/b:c%3F%252e?v=1");
    assert!(one("/{c}", spanning, json!("a/../b")).is_err());
    let escaped = json!({ "in": "path", "allow_reserved": true, "allow_escapes": true });
    for value in ["%2e%2E", "a%2F..%2Fb", "a%5C.."] {
        assert!(one("/{c}", escaped.clone(), json!(value)).is_err(), "{value}");
    }
}

#[test]
fn a_scalar_path_parameter_takes_no_list_or_object() {
    let parameters = json!([{ "name": "id", "in": "path" }]);
    for (value, written) in [(json!({ "id": "a" }), "/id,a"), (json!(["a", "b"]), "/a,b")] {
        let [first, current] = [1, crate::contract::FORMAT_VERSION].map(|format| {
            let operation =
                operation("/{id}", json!({ "format": format, "parameters": parameters }));
            request(&operation, &[argument("id", value.clone())], &Body::default(), None)
        });
        assert_eq!(first.unwrap().target, written);
        assert!(refusal(current).contains("`id` is a list or an object"));
    }
}

#[test]
fn a_whole_query_string_is_a_form_or_json() {
    let whole = |style, value| one("/", json!({ "in": "querystring", "style": style }), value);
    assert_eq!(whole("form", json!({ "a": [1, 2] })).unwrap().target, "/?a=1&a=2");
    assert_eq!(whole("json", json!([1])).unwrap().target, "/?%5B1%5D");
}

#[test]
fn a_header_or_cookie_cannot_carry_another() {
    let error = refusal(one("/", json!({ "in": "header" }), json!("secret\r\nX: y")));
    assert!(error.contains("line break") && !error.contains("secret"), "{error}");
    assert!(one("/", json!({ "in": "cookie", "style": "cookie" }), json!("a; admin=1")).is_err());
}

#[test]
fn wrong_arguments_are_named_with_the_remedy() {
    let parameters = json!([
        { "name": "id", "in": "path", "required": true },
        { "name": "id", "in": "query" },
        { "name": "limit", "in": "query" },
    ]);
    let operation = operation("/{id}", json!({ "parameters": parameters }));
    let run = |arguments: &[Argument]| request(&operation, arguments, &Body::default(), None);
    assert!(refusal(run(&[argument("path:id", Value::Null)])).contains("path parameter `id`"));
    assert!(refusal(run(&[argument("limt", json!(1))])).contains("`limit`"));
    assert!(refusal(run(&[argument("id", json!(1))])).contains("`query:id`"));
    let given = [("limit", Value::Null), ("query:id", json!(2)), ("path:id", json!(1))];
    assert_eq!(run(&given.map(|(name, value)| argument(name, value))).unwrap().target, "/1?id=2");
}

#[test]
fn an_argument_in_both_path_and_body_is_given_once() {
    let parameter = json!({ "name": "id", "in": "path", "required": true, "also_in_body": "/id" });
    let operation = operation("/{id}", json!({ "parameters": [parameter] }));
    let from_path = request(&operation, &[argument("id", json!("a"))], &Body::default(), None);
    let from_body = request(&operation, &[], &Body::json(r#"{"id":"a"}"#), None);
    for encoded in [from_path.unwrap(), from_body.unwrap()] {
        assert_eq!((encoded.target.as_str(), text(&encoded)), ("/a", r#"{"id":"a"}"#));
        assert_eq!(encoded.headers[CONTENT_TYPE], "application/json");
    }
}

#[test]
fn a_form_is_what_stripe_sends() {
    let body = r#"{"items":[{"price":"p 1","tax":[1e-5,1.5E3]}],"metadata":{"a":"","b":null},
        "expand":["x"],"on":true,"none":null,"empty":[],"blank":{},"n":9007199254740993}"#;
    let encoded = form(json!({ "expand": { "style": "deepObject" } }), body).unwrap();
    let expected = "items[0][price]=p+1&items[0][tax][0]=0.00001&items[0][tax][1]=1500\
                    &metadata[a]=&expand[0]=x&on=true&n=9007199254740993";
    assert_eq!(text(&encoded), expected);
    assert_eq!(text(&form(json!({}), r#"{"To":["+1","b"]}"#).unwrap()), "To=%2B1&To=b");
}

#[test]
fn a_descriptor_of_format_1_sends_what_it_always_did() {
    let sent = |operation: Operation, arguments: &[Argument], body: Body| {
        request(&Operation { format: 1, ..operation }, arguments, &body, None).unwrap()
    };
    let fields = json!({ "j": { "media_type": "application/json" }, "e": { "explode": true } });
    let given = r#"{"metadata":{"a":1},"l":[{"b":2}],"j":"x","e":{"c":3},"z":null}"#;
    let form = sent(taking("form", "", fields.clone()), &[], Body::json(given));
    assert_eq!(text(&form), "metadata[a]=1&l[0][b]=2&j=x&e[c]=3");

    let file = Body::bytes("PNG").with_file_name("a.png");
    let body = Body::multipart(given, vec![("f".into(), file)]);
    let parts = sent(taking("multipart", "", fields), &[], body);
    for part in ["json\r\n\r\nx\r\n", "\"e[c]\"\r\n\r\n3\r\n", "octet-stream\r\n\r\nPNG"] {
        assert!(text(&parts).contains(part), "{part:?} in {:?}", text(&parts));
    }

    for (location, reserved, value, expected) in [
        ("query", false, json!({ "a": [1] }), "?c%5Ba%5D%5B0%5D=1"),
        ("query", true, json!("a/%2F"), "?c=a/%252F"),
        ("querystring", false, json!({ "a": { "b": "x y" } }), "?a%5Bb%5D=x%20y"),
        ("cookie", true, json!("a/b"), "c=a%2Fb"),
    ] {
        let parameter = json!({ "name": "c", "in": location, "allow_reserved": reserved });
        let operation = operation("", json!({ "parameters": [parameter] }));
        let encoded = sent(operation, &[argument("c", value)], Body::default());
        let cookie = encoded.headers.get("cookie").map(|value| value.to_str().unwrap());
        assert_eq!(cookie.unwrap_or(&encoded.target), expected);
    }
}

#[test]
fn a_body_that_cannot_be_encoded_is_refused() {
    assert!(refusal(form(json!({}), "[1]")).contains("JSON object"));
    assert!(refusal(form(json!({}), "{")).contains("not JSON"));
    let brackets = || json!({ "m": { "style": "deepObject" } });
    assert!(refusal(form(brackets(), r#"{"m":{"a][b":1}}"#)).contains("bracket"));
    let deep = format!(r#"{{"m":{}1{}}}"#, "[".repeat(5000), "]".repeat(5000));
    assert!(refusal(form(brackets(), deep.leak())).contains("levels"));
}

#[test]
fn the_key_goes_where_the_contract_says() {
    let quoted = operation("/", json!({ "idempotency": { "quoted": true } }));
    let given = [argument("idempotency-key", json!("a\"b"))];
    let key = given_key(&quoted, &given, &Body::default());
    let encoded = request(&quoted, &given, &Body::default(), key.as_deref()).unwrap();
    assert_eq!(encoded.headers["idempotency-key"], r#""a\"b""#);
    assert!(request(&quoted, &[], &Body::default(), Some("a\nb")).is_err());

    let mut in_form = taking("form", "application/x-www-form-urlencoded", json!({}));
    in_form.idempotency = serde_json::from_value(json!({ "body": "/Key" })).unwrap();
    let blank = Body::json(r#"{"Key":"","a":1}"#);
    assert_eq!(given_key(&in_form, &[], &blank), None);
    assert_eq!(given_key(&in_form, &[], &Body::json(r#"{"Key":"k"}"#)).unwrap(), "k");
    assert_eq!(text(&request(&in_form, &[], &blank, Some("k")).unwrap()), "Key=k&a=1");
}

#[test]
fn multipart_bytes_follow_from_the_key() {
    let operation =
        taking("multipart", "multipart/form-data", json!({ "f": { "media_type": "image/*" } }));
    let file = Body::bytes("PNG").with_file_name("a\"\r\n.png");
    let body = Body::multipart(r#"{"t":["x",2],"o":{"n":1.0},"z":null}"#, vec![("f".into(), file)]);
    let [first, again, other] =
        ["k", "k", "l"].map(|key| request(&operation, &[], &body, Some(key)).unwrap());
    assert_eq!(text(&first), text(&again));
    assert_ne!(text(&first), text(&other));

    let boundary = first.headers[CONTENT_TYPE].to_str().unwrap().split_once('=').unwrap().1;
    let expected = "--B\nD\"t\"\n\nx\n--B\nD\"t\"\n\n2\n\
        --B\nD\"o\"\nContent-Type: application/json\n\n{\"n\":1.0}\n\
        --B\nD\"f\"; filename=\"a%22%0D%0A.png\"\nContent-Type: image/png\n\nPNG\n--B--\n";
    let expected =
        expected.replace('\n', "\r\n").replace("D\"", "Content-Disposition: form-data; name=\"");
    assert_eq!(text(&first).replace(boundary, "B"), expected);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_arrives_as_it_was_given(value in "[ -~é\n]{3,12}", reserved: bool) {
        let base = Url::parse("http://localhost/v1").unwrap();
        let received = |encoded: Encoded| url::Url::parse(base.append(&encoded.target).unwrap().as_str()).unwrap();
        let expected = vec![("c".into(), value.as_str().into())];

        let path = received(one("/{c}", json!({ "in": "path" }), json!(value)).unwrap());
        let segments: Vec<_> = path.path_segments().unwrap().map(|s| percent_decode_str(s).decode_utf8_lossy()).collect();
        prop_assert_eq!(segments, ["v1", &value]);

        let query = received(one("/", json!({ "in": "query", "allow_reserved": reserved }), json!(value)).unwrap());
        let meant = if reserved { percent_decode_str(&value).decode_utf8_lossy() } else { value.as_str().into() };
        prop_assert_eq!(query.query_pairs().collect::<Vec<_>>(), [("c".into(), meant)]);

        let body = form(json!({}), json!({ "c": value }).to_string().leak()).unwrap();
        prop_assert_eq!(&url::form_urlencoded::parse(text(&body).as_bytes()).collect::<Vec<_>>(), &expected);
    }

    #[test]
    fn a_number_keeps_its_value_without_its_exponent(number in "-?(0|[1-9][0-9]{0,3})(\\.[0-9]{1,4})?[eE][+-]?[0-9]{1,2}") {
        let encoded = form(json!({}), format!(r#"{{"n":{number}}}"#).leak()).unwrap();
        let written = &text(&encoded)[2..];
        prop_assert!(!written.contains(['e', 'E']));
        prop_assert_eq!(written.parse::<f64>(), number.parse::<f64>());
    }

    #[test]
    fn list_items_stay_apart_in_every_style(items in prop::collection::vec("[a-c,;=&/%+]{1,5}", 1..4)) {
        for (location, style, explode, prefix, separator) in [
            ("path", "simple", false, "", ","),
            ("path", "label", true, ".", "."),
            ("path", "matrix", true, ";c=", ";c="),
            ("query", "form", false, "?c=", ","),
            ("query", "form", true, "?c=", "&c="),
        ] {
            let parameter = json!({ "in": location, "style": style, "explode": explode, "structured": true });
            let target = one(if location == "path" { "{c}" } else { "" }, parameter, json!(items)).unwrap().target;
            let read = target.strip_prefix(prefix).unwrap().split(separator);
            let read: Vec<_> = read.map(|item| percent_decode_str(item).decode_utf8_lossy()).collect();
            prop_assert_eq!(&read, &items, "{}", style);
        }
    }

    #[test]
    fn another_parser_reads_the_parts_that_were_given(
        field in "(--|\r\n|[ -~é]){0,12}",
        file_name in "[ -~\r\n]{1,12}",
        content: Vec<u8>,
    ) {
        let file = Body::bytes(content.clone()).with_file_name(&file_name);
        let body = Body::multipart(json!({ "t": field }).to_string(), vec![("f".into(), file)]);
        let operation = taking("multipart", "multipart/form-data", json!({}));
        let encoded = request(&operation, &[], &body, Some("k")).unwrap();

        let boundary = multer::parse_boundary(encoded.headers[CONTENT_TYPE].to_str().unwrap()).unwrap();
        let mut parser = multer::Multipart::new(encoded.payload.open(), boundary);
        let mut parts = Vec::new();
        while let Some(part) = parser.next_field().now_or_never().unwrap().unwrap() {
            let names = (part.name().unwrap().to_owned(), part.file_name().is_some());
            parts.push((names, part.bytes().now_or_never().unwrap().unwrap().to_vec()));
        }
        prop_assert_eq!(parts, [(("t".into(), false), field.into_bytes()), (("f".into(), true), content)]);
    }
}
