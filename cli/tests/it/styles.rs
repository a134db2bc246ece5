//! How values are written in each place, by the tables of OpenAPI 3.2.

use serde_json::{Value, json};
use wiremock::Request;

use crate::stub::Stub;

/// Makes one call, of an operation with these members.
fn send(stub: &Stub, path: &str, mut operation: Value, arguments: &str) -> Request {
    operation["operationId"] = json!("send");
    stub.describe(&format!("paths: {}", json!({ path: { "post": operation } })));
    stub.call(&format!("send {arguments}")).exits(0);
    stub.seen().pop().unwrap()
}

fn quoted(text: &str) -> String {
    shlex::try_quote(text).unwrap().into_owned()
}

/// What the server gets of a parameter named `size`.
fn parameter(stub: &Stub, mut declared: Value, value: &Value) -> String {
    declared["name"] = json!("size");
    let location = declared["in"].as_str().unwrap().to_owned();
    let path = if location == "path" { "/at/{size}" } else { "/at" };
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let argument = format!("-p {}", quoted(&format!("size={text}")));
    let seen = send(stub, path, json!({ "parameters": [declared] }), &argument);
    let header = |name| seen.headers.get(name).map_or("", |value| value.to_str().unwrap());
    match location.as_str() {
        "path" => &seen.url.path()["/at/".len()..],
        "header" => header("size"),
        "cookie" => header("cookie"),
        _ => seen.url.query().unwrap_or_default(),
    }
    .to_owned()
}

/// The body that the server gets for a field named `size`.
fn field(stub: &Stub, media_type: &str, encoding: &Value, value: &Value) -> String {
    let schema = json!({ "properties": { "size": schema_of(value) } });
    let media = json!({ "schema": schema, "encoding": { "size": encoding } });
    let body = format!("--body {}", quoted(&json!({ "size": value }).to_string()));
    let seen =
        send(stub, "/at", json!({ "requestBody": { "content": { media_type: media } } }), &body);
    String::from_utf8(seen.body).unwrap()
}

fn form(stub: &Stub, encoding: &Value, value: &Value) -> String {
    field(stub, "application/x-www-form-urlencoded", encoding, value)
}

/// Each part as `name=content`, with its media type in brackets if it has one.
fn parts(body: &str) -> Vec<String> {
    let boundary = body.lines().next().unwrap();
    let part = |part: &str| {
        let (head, content) = part.trim().split_once("\r\n\r\n")?;
        let media_type = head.split_once("Content-Type: ").map(|(_, name)| format!(" ({name})"));
        Some(format!("{}={content}{}", head.split('"').nth(1)?, media_type.unwrap_or_default()))
    };
    body.split(boundary).filter_map(part).collect()
}

fn multipart(stub: &Stub, encoding: &Value, value: &Value) -> Vec<String> {
    parts(&field(stub, "multipart/form-data", encoding, value))
}

fn schema_of(value: &Value) -> Value {
    match value {
        Value::Array(items) => json!({ "type": "array", "items": schema_of(&items[0]) }),
        Value::Object(_) => json!({ "type": "object" }),
        Value::Number(_) => json!({ "type": "integer" }),
        _ => json!({ "type": "string" }),
    }
}

fn stub() -> Stub {
    Stub::new(|_| json!({}))
}

fn values() -> [Value; 4] {
    [json!(""), json!("big"), json!(["s", "m"]), json!({ "h": 3, "w": 4 })]
}

/// The specification leaves this combination undefined, or it would make an empty path segment.
const NONE: &str = "n/a";

/// The places in which a style is allowed, the style, `explode`, and how it writes [`values`].
const STYLES: [(&str, &str, bool, [&str; 4]); 17] = [
    ("path", "matrix", false, [";size", ";size=big", ";size=s,m", ";size=h,3,w,4"]),
    ("path", "matrix", true, [";size", ";size=big", ";size=s;size=m", ";h=3;w=4"]),
    ("path", "label", false, [NONE, ".big", ".s,m", ".h,3,w,4"]),
    ("path", "label", true, [NONE, ".big", ".s.m", ".h=3.w=4"]),
    ("path header", "simple", false, [NONE, "big", "s,m", "h,3,w,4"]),
    ("path header", "simple", true, [NONE, "big", "s,m", "h=3,w=4"]),
    ("query cookie form", "form", false, ["size=", "size=big", "size=s,m", "size=h,3,w,4"]),
    ("query form", "form", true, ["size=", "size=big", "size=s&size=m", "h=3&w=4"]),
    // The specification notes that its own `&` is wrong between cookies.
    ("cookie", "form", true, ["size=", "size=big", "size=s; size=m", "h=3; w=4"]),
    ("query form", "spaceDelimited", false, [NONE, NONE, "size=s%20m", "size=h%203%20w%204"]),
    ("query form", "pipeDelimited", false, [NONE, NONE, "size=s%7Cm", "size=h%7C3%7Cw%7C4"]),
    ("query", "deepObject", true, [NONE, NONE, NONE, "size%5Bh%5D=3&size%5Bw%5D=4"]),
    ("query", "deepObject", false, [NONE, NONE, NONE, "size%5Bh%5D=3&size%5Bw%5D=4"]),
    ("form", "deepObject", true, [NONE, NONE, NONE, "size[h]=3&size[w]=4"]),
    ("form", "deepObject", false, [NONE, NONE, NONE, "size[h]=3&size[w]=4"]),
    ("cookie", "cookie", false, ["size=", "size=big", "size=s,m", "size=h,3,w,4"]),
    ("cookie", "cookie", true, ["size=", "size=big", "size=s; size=m", "h=3; w=4"]),
];

#[test]
fn every_style_writes_every_kind_of_value_in_every_place() {
    let stub = stub();
    for (places, style, explode, row) in STYLES {
        let cells = values().into_iter().zip(row).filter(|(_, expected)| *expected != NONE);
        for (value, expected) in cells {
            for place in places.split(' ') {
                let mut declared = json!({ "style": style, "explode": explode });
                let written = if place == "form" {
                    form(&stub, &declared, &value)
                } else {
                    (declared["in"], declared["schema"]) = (json!(place), schema_of(&value));
                    parameter(&stub, declared, &value)
                };
                assert_eq!(written, expected, "{style} in {place}, explode: {explode}");
            }
        }
    }
}

/// Compares all the rows, so that a failure shows each one that is wrong.
#[track_caller]
fn assert_rows(rows: &[(Value, Value, &str)], write: impl Fn(&Value, &Value) -> String) {
    let wrong = rows.iter().filter_map(|(declared, value, expected)| {
        let written = write(declared, value);
        (written != *expected).then(|| format!("{declared} wrote {value} as {written}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

fn assert_parameters(rows: &[(Value, Value, &str)]) {
    let stub = stub();
    assert_rows(rows, |declared, value| {
        let mut declared = declared.clone();
        match declared.get_mut("content").and_then(|all| all.as_object_mut()?.values_mut().next()) {
            Some(media) => media["schema"] = schema_of(value),
            None => declared["schema"] = schema_of(value),
        }
        parameter(&stub, declared, value)
    });
}

#[test]
fn each_place_has_its_default_style_and_its_own_escapes() {
    let at = |place: &str| json!({ "in": place });
    assert_parameters(&[
        (at("path"), json!(["a,b", "é /"]), "a%2Cb,%C3%A9%20%2F"),
        (at("query"), json!(["a b", "c+d"]), "size=a%20b&size=c%2Bd"),
        (at("query"), json!({}), ""),
        (at("header"), json!(["a b", "%41"]), "a b,%41"),
        (at("cookie"), json!("so, so!"), "size=so%2C%20so%21"),
        (
            json!({ "in": "cookie", "style": "cookie" }),
            json!({ "a": "so%2C so!", "b": 1 }),
            "a=so%2C so!; b=1",
        ),
    ]);
}

#[test]
fn a_list_within_an_exploded_object_repeats_its_own_name() {
    let query = json!({ "in": "query" });
    assert_parameters(&[
        (
            query.clone(),
            json!({ "page": 1, "size": 2, "sort": ["id,desc", "name"] }),
            "page=1&size=2&sort=id%2Cdesc&sort=name",
        ),
        (query, json!({ "page": 1, "range": { "to": 2 } }), "page=1&range%5Bto%5D=2"),
    ]);
}

#[test]
fn reserved_characters_and_escapes_pass_where_they_are_allowed() {
    let allowed = |place: &str| json!({ "in": place, "allowReserved": true });
    assert_parameters(&[
        (
            allowed("query"),
            json!({ "a": "1%2B2", "b": "1/2", "c": "1^2%" }),
            "a=1%2B2&b=1/2&c=1%5E2%25",
        ),
        (allowed("query"), json!("a&b#c%zz"), "size=a%26b%23c%25zz"),
        (allowed("path"), json!("a:b%2Fc?"), "a:b%2Fc%3F"),
        (allowed("cookie"), json!("a/b%20c;"), "size=a/b%20c%3B"),
        // This says only that there are slashes: the name of a file may hold a `%`.
        (json!({ "in": "path", "x-multi-segment": true }), json!("a/b%20c"), "a/b%2520c"),
    ]);
}

#[test]
fn a_parameter_with_content_is_written_in_that_media_type() {
    let with =
        |place: &str, media_type: &str| json!({ "in": place, "content": { media_type: {} } });
    let (object, escaped) = (json!({ "a": [1] }), "%7B%22a%22%3A%5B1%5D%7D");
    let (named, form) = (format!("size={escaped}"), "application/x-www-form-urlencoded");
    let mut encoded = with("querystring", form);
    encoded["content"][form]["encoding"] = json!({ "a": { "explode": false } });
    assert_parameters(&[
        (with("path", "application/json"), object.clone(), escaped),
        (with("query", "application/json"), object.clone(), &named),
        (with("cookie", "application/json"), object.clone(), &named),
        (with("querystring", "application/json"), object.clone(), escaped),
        (with("header", "application/json"), object.clone(), r#"{"a":[1]}"#),
        (with("header", "application/json"), json!(["é😀"]), r#"["\u00e9\ud83d\ude00"]"#),
        (with("query", "application/json"), json!("a"), "size=%22a%22"),
        (with("query", "text/plain"), json!("a b"), "size=a%20b"),
        (with("header", "text/plain"), json!("a b"), "a b"),
        (with("query", form), json!({ "a": "1 2", "b": 3 }), "size=a%3D1%2B2%26b%3D3"),
        (with("querystring", form), json!({ "a": "1 + 2", "b": true }), "a=1+%2B+2&b=true"),
        (with("querystring", form), json!({ "a": { "b": 1 } }), "a=%7B%22b%22%3A1%7D"),
        (encoded, json!({ "a": [1, 2] }), "a=1,2"),
        (with("querystring", "text/plain"), json!("a[]=1&b"), "a[]=1&b"),
        (with("querystring", "application/jsonpath"), json!("$.a[0:2]"), "%24.a%5B0%3A2%5D"),
    ]);
}

#[test]
fn a_field_of_a_form_follows_its_encoding_object() {
    let (stub, object, as_json) =
        (stub(), json!({ "a": "1 +" }), json!({ "contentType": "application/json" }));
    let rows = [
        (json!({}), object.clone(), "size=%7B%22a%22%3A%221+%2B%22%7D"),
        (json!({}), json!(["a", "b"]), "size=a&size=b"),
        (
            json!({}),
            json!([{ "a": 1 }, { "a": 2 }]),
            "size=%7B%22a%22%3A1%7D&size=%7B%22a%22%3A2%7D",
        ),
        (json!({}), json!([[1], [2]]), "size=%5B1%5D&size=%5B2%5D"),
        (json!({ "contentType": "image/png, image/gif" }), json!("_w=="), "size=_w%3D%3D"),
        (as_json.clone(), json!("a"), "size=%22a%22"),
        (as_json.clone(), json!("[1]"), "size=%5B1%5D"),
        (as_json, json!([1, 2]), "size=1&size=2"),
        (json!({ "explode": true }), object.clone(), "a=1+%2B"),
        (json!({ "explode": false }), object.clone(), "size=a,1+%2B"),
        (json!({ "allowReserved": false }), object.clone(), "a=1+%2B"),
        (json!({ "allowReserved": true }), json!("a/b%2B"), "size=a/b%2B"),
        (json!({ "explode": true, "contentType": "application/json" }), object, "a=1+%2B"),
        (json!({ "x-surefoot": { "sent_as": "size[]" } }), json!([1, 2]), "size[]=1&size[]=2"),
    ];
    assert_rows(&rows, |encoding, value| form(&stub, encoding, value));
}

#[test]
fn a_part_follows_its_encoding_object() {
    let (stub, object, as_json) =
        (stub(), json!({ "a": "1 &" }), json!({ "contentType": "application/json" }));
    let rows = [
        (json!({}), json!(7), "size=7"),
        (json!({}), object.clone(), r#"size={"a":"1 &"} (application/json)"#),
        (json!({}), json!([[1], [2]]), "size=[1] (application/json) | size=[2] (application/json)"),
        (
            json!({ "contentType": "text/csv" }),
            json!(["a", "b"]),
            "size=a (text/csv) | size=b (text/csv)",
        ),
        (json!({ "contentType": "application/xml" }), json!("<a/>"), "size=<a/> (application/xml)"),
        (
            json!({ "contentType": "application/xml" }),
            object.clone(),
            r#"size={"a":"1 &"} (application/json)"#,
        ),
        (as_json.clone(), json!("a"), r#"size="a" (application/json)"#),
        (as_json, json!([1, 2]), "size=1 (application/json) | size=2 (application/json)"),
        (json!({ "explode": true }), object.clone(), "a=1 &"),
        (json!({ "allowReserved": true }), object.clone(), "a=1 &"),
        (json!({ "style": "pipeDelimited" }), json!([1, 2]), "size=1|2"),
        (json!({ "style": "deepObject" }), object, "size[a]=1 &"),
        (json!({ "x-surefoot": { "sent_as": "size[]" } }), json!([1, 2]), "size[]=1 | size[]=2"),
    ];
    assert_rows(&rows, |encoding, value| multipart(&stub, encoding, value).join(" | "));
}

#[test]
fn an_object_is_json_beside_one_in_brackets_and_so_is_a_whole_list_before_3_2() {
    let stub = stub();
    stub.describe(
        "openapi: 3.1.0
paths:
  /at:
    post:
      operationId: send
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { properties: { a: { type: object }, b: { type: object }, c: { type: array } } }
            encoding: { a: { style: deepObject }, c: { contentType: application/json } }",
    );
    stub.call(r#"send --body '{"a":{"n":1},"b":{},"c":[1],"undeclared":{"n":2}}'"#).exits(0);
    assert_eq!(stub.seen()[0].body, b"a[n]=1&b=%7B%7D&c=%5B1%5D&undeclared[n]=2");
}

#[test]
fn a_file_has_the_media_type_that_is_declared_or_else_that_of_its_name() {
    let stub = stub();
    let file = json!({ "type": "string", "format": "binary" });
    let schema =
        json!({ "properties": { "image": { "type": "array", "items": file }, "mask": file } });
    let encoding = json!({
        "image": { "contentType": "image/*", "x-surefoot": { "sent_as": "image[]" } },
        "mask": { "contentType": "image/gif" },
    });
    let content = json!({ "multipart/form-data": { "schema": schema, "encoding": encoding } });
    ["a.png", "b.JPG", "c.unheard-of"].into_iter().for_each(|name| stub.folder.write(name, "x"));
    let files = "--file image=a.png --file image=b.JPG --file image=c.unheard-of --file mask=a.png";
    let seen = send(&stub, "/at", json!({ "requestBody": { "content": content } }), files);
    let expected = [
        "image[]=x (image/png)",
        "image[]=x (image/jpeg)",
        "image[]=x (application/octet-stream)",
        "mask=x (image/gif)",
    ];
    assert_eq!(parts(str::from_utf8(&seen.body).unwrap()), expected);
}
