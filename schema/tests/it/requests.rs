use serde_json::{Value, json};
use surefoot_schema::{NoRoute, Received, Request, Spec};

use crate::support::{headers, load_files, said, with_paths};

fn read(spec: &Spec, target: &str, fields: &[(&str, &str)], body: &str) -> Received {
    let request = Request { target, headers: &headers(fields), body: body.as_bytes() };
    spec.read_request(spec.route("POST", target).unwrap(), &request)
}

fn with_body(media_type: &str, media: Value) -> Spec {
    let body = json!({"required": true, "content": {media_type: media}});
    with_paths(json!({"/things": {"post": {"requestBody": body}}}))
}

#[test]
fn every_style_reads_as_the_value_that_was_written() {
    let list = (json!({"type": "array", "items": {"type": "integer"}}), json!([3, 4]));
    let texts = (json!({"type": "array", "items": {"type": "string"}}), json!(["a,b", "7"]));
    let one = (list.0.clone(), json!([3]));
    let members = json!({"x": {"type": "integer"}, "y": {"type": "boolean"}});
    let object = (json!({"type": "object", "properties": members}), json!({"x": 1, "y": true}));
    let nested = (json!({"type": "array", "items": object.0}), json!([{"x": 1}, {"y": false}]));
    let either =
        (json!({"anyOf": [{"type": "integer", "maximum": 5}, {"type": "string"}]}), json!("7"));
    let text = (json!({"type": "string"}), json!("a+b c/d"));
    for (place, style, explode, sent, (schema, value)) in [
        ("path", "simple", false, "a+b%20c%2Fd", &text),
        ("path", "simple", false, "a%2Cb,7", &texts),
        ("path", "simple", false, "x,1,y,true", &object),
        ("path", "simple", true, "x=1,y=true", &object),
        ("path", "label", false, ".3,4", &list),
        ("path", "label", true, ".x=1.y=true", &object),
        ("path", "matrix", false, ";v=3,4", &list),
        ("path", "matrix", true, ";v=3;v=4", &list),
        ("path", "matrix", true, ";x=1;y=true", &object),
        ("query", "form", true, "v=a%2Bb+c%2Fd", &text),
        ("query", "form", true, "v=7", &either),
        ("query", "form", true, "v=3", &one),
        ("query", "form", true, "v=a,b&other=1&v=7", &texts),
        ("query", "form", false, "v=3%2C4", &list),
        ("query", "form", true, "x=1&y=true&other=1", &object),
        ("query", "spaceDelimited", false, "v=3%204", &list),
        ("query", "pipeDelimited", false, "v=3|4", &list),
        ("query", "deepObject", true, "v%5Bx%5D=1&v[y]=true", &object),
        ("query", "deepObject", true, "v[]=3&v[]=4", &list),
        ("query", "deepObject", true, "v[10][y]=false&v[9][x]=1", &nested),
        ("header", "simple", false, "3, 4", &list),
        ("cookie", "form", false, "a=b; v=3,4", &list),
    ] {
        let parameter =
            json!({"name": "v", "in": place, "style": style, "explode": explode, "schema": schema});
        let path = if place == "path" { "/things/{v}" } else { "/things" };
        let spec = with_paths(json!({path: {"post": {"parameters": [parameter]}}}));
        let received = match place {
            "path" => read(&spec, &format!("/things/{sent}"), &[], ""),
            "query" => read(&spec, &format!("/things?{sent}"), &[], ""),
            "header" => read(&spec, "/things", &[("v", sent)], ""),
            _ => read(&spec, "/things", &[("cookie", sent)], ""),
        };
        assert_eq!(said(received.misfits), [""; 0], "{sent}");
        assert_eq!(&received.parameters[0].2, value, "{sent}");
    }
}

#[test]
fn each_misfit_of_a_request_has_its_place() {
    let filter = json!({"application/json": {"schema": {"required": ["by"]}}});
    let spec = with_paths(json!({"/things/{id}": {"post": {
        "parameters": [
            {"name": "id", "in": "path", "required": true, "schema": {"format": "uuid"}},
            {"name": "limit", "in": "query", "schema": {"type": "integer"}},
            {"name": "filter", "in": "query", "content": filter},
            {"name": "X-Shop", "in": "header", "required": true},
        ],
        "requestBody": {"required": true, "content": {"application/json": {}}},
    }}}));
    assert_eq!(
        said(read(&spec, "/things/1?limit=ten&filter={}", &[], "").misfits),
        [
            "the path parameter `id` must have the format `uuid`",
            "the query parameter `limit` is a string, and must be an integer",
            "the query parameter `filter` at `/by` is required",
            "the header `X-Shop` is required",
            "the body is required",
        ]
    );
    let last = |media_type, body| {
        said(read(&spec, "/things/1", &[("content-type", media_type)], body).misfits).pop().unwrap()
    };
    assert_eq!(last("text/plain", "{}"), "the media type must be `application/json`");
    assert!(last("application/json", "{").starts_with("the body is not JSON: "));
}

#[test]
fn a_form_is_read_by_its_encodings() {
    let line = json!({"properties": {"count": {"type": "integer"}}});
    let media = json!({
        "schema": {"additionalProperties": false, "properties": {
            "amount": {"type": "integer"},
            "tags": {"type": "array", "items": {"type": "string"}},
            "lines": {"type": "array", "items": line},
            "labels": {"additionalProperties": {"type": "string"}},
            "address": {"type": "object"},
        }},
        "encoding": {"lines": {"style": "deepObject"}, "labels": {"style": "deepObject"}},
    });
    let form = "application/x-www-form-urlencoded";
    let sent = r#"amount=5&tags=1&lines[0][count]=2&labels[0]=3&address={"zip":1}&other=x"#;
    let received = read(&with_body(form, media), "/things", &[("content-type", form)], sent);
    let expected = json!({
        "amount": 5, "tags": ["1"], "lines": [{"count": 2}], "labels": {"0": "3"},
        "address": {"zip": 1}, "other": "x",
    });
    assert_eq!(received.body, Some(expected));
    assert_eq!(said(received.misfits), ["the body at `/other` is not a declared member"]);
}

#[test]
fn a_multipart_body_has_files_text_and_json() {
    let file = json!({"type": "string", "format": "binary"});
    let schema = json!({"required": ["files", "purpose"], "properties": {
        "files": {"type": "array", "items": file},
        "size": {"type": "integer"},
        "options": {"type": "object"},
    }});
    let spec = with_body("multipart/form-data", json!({"schema": schema}));
    let part = |rest: &str| format!("--b\r\nContent-Disposition: form-data; name={rest}\r\n");
    let parts = [
        "\"files\"; filename=\"a.txt\"\r\n\r\nhello",
        "\"size\"\r\n\r\n5",
        "\"options\"\r\nContent-Type: application/json\r\n\r\n{\"a\":1}",
    ];
    let (parts, fields) =
        (parts.map(part).concat(), [("content-type", "multipart/form-data; boundary=b")]);
    let received = read(&spec, "/things", &fields, &format!("{parts}--b--\r\n"));
    assert_eq!(received.body, Some(json!({"files": ["a.txt"], "size": 5, "options": {"a": 1}})));
    assert_eq!(said(received.misfits), ["the body at `/purpose` is required"]);
    let cut = said(read(&spec, "/things", &fields, &parts).misfits);
    assert!(cut[0].starts_with("the body is not multipart: "), "{cut:?}");
}

#[test]
fn swagger_parameters_and_forms_are_their_own_schemas() {
    let ids = json!({"name": "ids", "in": "query", "type": "array", "items": {"type": "integer"}});
    let size = json!({"name": "size", "in": "formData", "type": "integer", "maximum": 3});
    let paths = json!({"/things": {"post": {"parameters": [ids, size]}}});
    let spec = load_files(&[("api.json", json!({"swagger": "2.0", "paths": paths}))]);
    let form = [("content-type", "application/x-www-form-urlencoded")];
    let received = read(&spec, "/things?ids=1,2", &form, "size=4");
    assert_eq!(received.parameters[0].2, json!([1, 2]));
    assert_eq!(said(received.misfits), ["the body at `/size` must be at most 3"]);
}

#[test]
fn the_most_precise_route_wins() {
    let paths =
        ["/a/{id}", "/a/me", "/a/{id}.json", "/a/{id}:stop", "/a/{+rest}", "/a/{id}?full=1"];
    let spec = with_paths(paths.iter().map(|path| (*path, json!({"get": {}}))).collect());
    let route = |method, target| spec.route(method, target).map(|it| &*spec.model[it.id()].path);
    let targets = ["/a/mel", "/a/me", "/a/1.json", "/a/1%3astop", "/a/b/c", "/a/1?x&full=1"];
    assert_eq!(targets.map(|target| route("GET", target)), paths.map(Ok));
    assert_eq!(route("PUT", "/a/1"), Err(NoRoute::Method(vec!["GET".to_owned()])));
    assert_eq!(route("GET", "/b"), Err(NoRoute::Path));
}
