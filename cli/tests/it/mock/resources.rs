//! What was created can be read, listed, changed and deleted.

use super::served::*;

const UNSEEN: &str = "/books/00000000-0000-4000-8000-000000000000";

#[test]
fn an_object_lives_from_its_creation_to_its_deletion() {
    let api = LIBRARY.serve();
    let sent = json!({ "title": "Salt", "genre": "fact", "shelf": "B2", "pin": "4417" });
    let created = api.post("/books", sent).send();
    let id = created.text("/data/id");
    let path = format!("/books/{id}");
    assert_eq!(
        created.json["data"],
        json!({ "id": id, "title": "Salt", "genre": "fact", "shelf": "B2" })
    );
    assert_eq!(created.header("location").unwrap(), format!("{}{path}", api.info().url));
    assert_eq!(api.get(&path).json, created.json);
    assert_eq!(
        api.get("/books?skip=9").json,
        json!({ "books": [created.json["data"]], "total": 10 })
    );

    let changed = api.request("PATCH", &path).json(json!({ "title": "Pepper" })).send();
    assert_eq!((changed.text("/data/title"), changed.text("/data/shelf")), ("Pepper", "B2"));
    let replaced = api.request("PUT", &path).json(json!({ "title": "Mace" })).send();
    assert_eq!(replaced.json["data"], json!({ "id": id, "title": "Mace", "genre": "fact" }));
    assert_eq!(api.get(&path).json, replaced.json);

    let note = api.post(&format!("{path}/notes"), json!({ "Text": "Damp" })).send();
    assert_eq!((note.text("/book_id"), note.text("/text")), (id, "Damp"));
    assert!(api.get(&format!("{path}/notes")).ids("").contains(&note.json["id"]));
    assert!(!api.get(&format!("{UNSEEN}/notes")).ids("").contains(&note.json["id"]));

    assert_eq!(api.request("DELETE", &path).send().status, 204);
    for request in [
        api.request("GET", &path),
        api.request("DELETE", &path),
        api.request("PATCH", &path).json(json!({})),
        api.request("GET", &format!("{path}/notes")),
    ] {
        let reply = request.send();
        assert_eq!((reply.status, reply.text("/error/reason")), (404, "no_such_thing"));
    }
    assert_eq!(api.get("/books").json["total"], 9);
    assert_eq!(api.executions(), 5);
}

#[test]
fn a_listing_starts_with_its_example_and_the_seed_decides_the_rest() {
    let all = |seed| LIBRARY.serve_with(|it| it.seed = seed).get("/books?limit=50");
    let (first, again, other) = (all(1), all(1), all(2));
    assert_eq!((first.text("/books/0/title"), first.text("/books/1/title")), ("Tides", "Moths"));
    assert_eq!(first.text("/books/1/id"), "9d2c1f60-7b3e-4a55-8c11-6f5e4d3c2b1a");
    assert_eq!(distinct(&first.ids("/books")), 9);
    assert_eq!(first.json, again.json);
    assert_ne!(first.ids("/books")[2..], other.ids("/books")[2..]);
}

#[test]
fn an_object_whose_creation_shows_no_id_is_listed_with_one_and_with_only_what_was_said() {
    let api = LIBRARY.serve();
    let create = |body| api.post("/passes", body).send().json["holder"].clone();
    assert_eq!(create(json!({})), Value::Null);
    assert_eq!(create(json!({ "holder": { "name": "Ann" } })), json!({ "name": "Ann" }));
    let page = api.get("/passes");
    assert_eq!(distinct(&page.ids("/passes")), 11);
    let id = page.text("/passes/0/id");
    assert_eq!(
        page.json["passes"][0],
        json!({ "id": id, "renews": 730, "holder": { "name": "Ann" } })
    );
    assert_eq!((page.json.get("previous"), &page.json["total"]), (None, &json!(11)));
}

#[test]
fn a_parameter_named_as_a_member_filters() {
    let api = LIBRARY.serve();
    let [fact, fiction] =
        ["fact", "fiction"].map(|it| api.get(&format!("/books?limit=50&genre={it}")));
    assert!(fact.json["books"].as_array().unwrap().iter().all(|book| book["genre"] == "fact"));
    assert_eq!(fact.json["total"], fact.ids("/books").len());
    assert_eq!(fact.ids("/books").len() + fiction.ids("/books").len(), 9);
}

#[test]
fn an_unseen_id_is_made_up_unless_ids_are_strict() {
    let api = LIBRARY.serve();
    let made_up = api.get(UNSEEN);
    assert_eq!(format!("/books/{}", made_up.text("/data/id")), UNSEEN);
    assert_eq!(api.get(UNSEEN).json, made_up.json);
    assert_eq!(api.get("/books").json["total"], 9);

    let strict = LIBRARY.serve_with(|it| it.strict_ids = true);
    assert_eq!(strict.get(UNSEEN).status, 404);
    assert_eq!(strict.get(&format!("{UNSEEN}/notes")).status, 404);
    assert_eq!(
        strict.get("/books/5b0e7a52-6c1d-4f3a-9e88-0a1b2c3d4e5f").text("/data/title"),
        "Tides"
    );
}

#[test]
fn a_path_without_an_id_holds_one_object() {
    let api = LIBRARY.serve();
    let before = api.get("/settings");
    api.request("PATCH", "/settings").json(json!({ "fine": 70 })).send();
    let after = api.bare("GET", "/v2/settings").send();
    assert_eq!(after.json, json!({ "fine": 70, "motto": before.text("/motto") }));
}

#[test]
fn a_request_that_does_not_fit_is_refused_in_the_documents_own_way() {
    let api = LIBRARY.serve();
    for (request, place) in [
        (api.post("/books", json!({ "title": "" })), "/title"),
        (api.post("/books", json!({ "title": "Salt", "genre": 4417 })), "/genre"),
        (api.request("POST", "/books").body("application/json", "{"), "not JSON"),
        (api.request("POST", "/books").body("text/csv", "Salt"), "application/json"),
        (
            api.request("POST", "/books").body("application/json", vec![b' '; (4 << 20) + 1]),
            "at most",
        ),
        (api.request("GET", "/by-cursor?limit=0"), "limit"),
        (api.request("GET", "/by-cursor?after=elsewhere"), "after"),
    ] {
        let reply = request.send();
        assert_eq!(reply.status, 422, "{place}");
        assert!(reply.text("/error/text").contains(place), "{}", reply.json);
        assert!(reply.header("surefoot-problem").unwrap().contains(place));
        assert!(!reply.json.to_string().contains("4417"));
    }
    assert_eq!(api.executions(), 0);
    assert_eq!(api.get("/shelves").status, 404);
    assert_eq!(api.request("PUT", "/books").send().header("allow"), Some("GET, POST"));

    let form =
        api.request("POST", "/books").body("application/x-www-form-urlencoded", "title=Salt+Air");
    assert_eq!(form.send().text("/data/title"), "Salt Air");
}

#[test]
fn an_action_changes_its_object_and_an_upload_comes_back() {
    let api = PAYMENTS.serve();
    let path = format!("/payments/{}", api.pay("k", 7).send().text("/id"));
    api.request("POST", &format!("{path}/refund")).send();
    let refunded = api.get(&path);
    assert_eq!((refunded.text("/status"), &refunded.json["amount"]), ("refunded", &json!(7)));

    let form = |boundary: &str, content: &str| {
        let part = format!(
            "Content-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\r\n{content}"
        );
        let body = format!("--{boundary}\r\n{part}\r\n--{boundary}--\r\n");
        let request = api.request("POST", "/files").header("Idempotency-Key", "up");
        request.body(&format!("multipart/form-data; boundary={boundary}"), body).send()
    };
    let file = form("a", "hello");
    assert_eq!((file.text("/name"), &file.json["size"]), ("a.txt", &json!(5)));
    assert_eq!(form("b", "hello").json, file.json);
    assert_eq!(form("a", "jello").text("/code"), "idempotency_key_reused");
    assert_eq!(api.get(&format!("/files/{}", file.text("/id"))).bytes, b"hello");
    let raw = api.request("POST", "/files/raw").body("application/octet-stream", [0, 255]).send();
    assert_eq!(api.get(&format!("/files/{}", raw.text("/id"))).bytes, [0, 255]);
}
