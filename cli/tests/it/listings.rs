//! Paging that nobody declared, against servers that page in ways that their documents leave open.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use crate::stub::{Query, Stub, query};
use crate::support::Ran;

const LIST: &str = "{ type: array, items: { properties: { id: { type: integer } } } }";

/// A listing with `parameters` in its query, whose reply has `runs` and `fields`. Each is written
/// as `name: type`.
fn listing(
    parameters: &[&str],
    fields: &[&str],
    answer: impl Fn(Query) -> Value + Send + Sync + 'static,
) -> Stub {
    let typed = |each: &str| {
        let (name, ty) = each.split_once(": ").unwrap();
        (name.to_owned(), format!("{{ type: {ty} }}"))
    };
    let parameters = parameters.iter().map(|each| typed(each));
    let parameters: String = parameters
        .map(|(name, ty)| format!("{{ name: {name}, in: query, schema: {ty} }},"))
        .collect();
    let fields: String =
        fields.iter().map(|each| typed(each)).map(|(name, ty)| format!("{name}: {ty},")).collect();
    let reply = format!("{{ required: [runs], properties: {{ {fields} runs: {LIST} }} }}");
    let stub = Stub::new(move |request| answer(query(request)));
    stub.describe(&format!(
        "paths: {{ /runs: {{ get: {{ operationId: all, parameters: [{parameters}], responses: \
         {{ 200: {{ content: {{ application/json: {{ schema: {reply} }} }} }} }} }} }} }}"
    ));
    stub
}

fn number(query: &Query, name: &str) -> Option<u64> {
    query.get(name).map(|text| text.parse().unwrap())
}

/// Up to `size` of `total` items, from `start`.
fn runs(start: u64, size: u64, total: u64) -> Value {
    (start..total.min(start + size)).map(|id| json!({ "id": id })).collect()
}

fn ids(ran: &Ran) -> Vec<u64> {
    ran.lines().iter().map(|item| item["id"].as_u64().unwrap()).collect()
}

#[track_caller]
fn assert_gives(stub: &Stub, line: &str, expected: Range<u64>) {
    assert_eq!(ids(&stub.call(&format!("all --all {line}")).exits(0)), Vec::from_iter(expected));
}

/// Follows the last piece of advice in an error.
fn declare(stub: &Stub, failed: &Ran) {
    let declaration = failed.stderr.split('`').rfind(|part| part.starts_with("x-surefoot"));
    let document = std::fs::read_to_string(stub.folder.path("api.yaml")).unwrap();
    let declared = format!("{}, operationId", declaration.unwrap());
    stub.folder.write("api.yaml", document.replace("operationId", &declared));
}

#[test]
fn a_server_that_gives_no_cursor_unasked_is_paged_by_offset() {
    let fields = ["total_entries: integer", "next_cursor: [string, 'null']"];
    let stub = listing(&["offset: integer", "cursor: string"], &fields, |query| {
        match number(&query, "cursor") {
            Some(at) => {
                json!({ "runs": runs(at, 5, 12), "next_cursor": (at < 7).then(|| (at + 5).to_string()) })
            }
            None => {
                json!({ "runs": runs(number(&query, "offset").unwrap_or(0), 5, 12), "total_entries": 12, "next_cursor": null })
            }
        }
    });
    assert_gives(&stub, "", 0..12);
    assert_eq!(stub.queries(), ["", "offset=5", "offset=10"]);
    assert_gives(&stub, "-p offset=4", 4..12);
    assert_gives(&stub, "-p cursor=1", 1..12);
}

#[test]
fn every_page_is_given_once_whichever_number_the_first_has() {
    let spring =
        ["number: integer", "totalPages: integer", "totalElements: integer", "last: boolean"];
    let described: [&[&str]; 5] = [&spring, &spring[..1], &spring[1..2], &spring[2..3], &[]];
    for (fields, page) in described.into_iter().flat_map(|fields| {
        ["page: integer", "page: integer, default: 0"].map(|page| (fields, page))
    }) {
        // The last is Spring set to count from 1, which still numbers its replies from 0.
        for (first, own_first) in [(0, 0), (1, 1), (1, 0)] {
            let stub = listing(&[page], fields, move |query| {
                let at = number(&query, "page").unwrap_or(0).saturating_sub(first);
                json!({ "runs": runs(at * 2, 2, 6), "number": at + own_first, "totalPages": 3, "totalElements": 6, "last": at >= 2 })
            });
            let given = ids(&stub.call("all --all").exits(0));
            assert_eq!(given, [0, 1, 2, 3, 4, 5], "{page} {fields:?} {first} {own_first}");
        }
    }
}

#[test]
fn a_reply_numbered_one_below_its_request_shows_that_requests_count_from_one() {
    let fields = ["number: integer", "totalPages: integer"];
    let stub = listing(&["page: integer, minimum: 0"], &fields, |query| {
        let at = number(&query, "page").unwrap().saturating_sub(1);
        json!({ "runs": runs(at * 2, 2, 6), "number": at, "totalPages": 3 })
    });
    assert_gives(&stub, "-p page=1", 0..6);
    assert_gives(&stub, "-p page=2", 2..6);
}

#[test]
fn a_listing_that_is_known_to_count_from_one_costs_no_further_request() {
    for (page, fields) in [
        ("page: integer, minimum: 1", &["total: integer"][..]),
        ("page: integer", &["total: integer", "page: integer"]),
    ] {
        let stub = listing(&[page], fields, |query| {
            let page = number(&query, "page").unwrap_or(1);
            json!({ "runs": runs(page * 2 - 2, 2, 6), "page": page, "total": 6 })
        });
        assert_gives(&stub, "", 0..6);
        assert_eq!(stub.queries(), ["", "page=2", "page=3"]);
    }
}

#[test]
fn a_server_that_gives_everything_when_no_page_is_named_gives_it_once() {
    let stub = listing(&["page: integer, minimum: 1"], &[], |query| {
        let (start, size) = number(&query, "page").map_or((0, 12), |page| (page * 5 - 5, 5));
        json!({ "runs": runs(start, size, 12) })
    });
    assert_gives(&stub, "", 0..12);
}

#[test]
fn an_index_that_counts_from_one_reaches_the_last_item() {
    let fields = ["totalResults: integer", "startIndex: integer"];
    let stub = listing(&["startIndex: integer"], &fields, |query| {
        let start = number(&query, "startIndex").unwrap_or(1);
        json!({ "runs": runs(start - 1, 5, 11), "startIndex": start, "totalResults": 11 })
    });
    assert_gives(&stub, "", 0..11);
}

#[test]
fn a_page_that_shows_a_skip_names_the_declaration_that_mends_it() {
    let stub = listing(&["page: integer"], &["page: integer"], |query| {
        let at = number(&query, "page").unwrap_or(0);
        json!({ "runs": runs(at * 2, 2, 6), "page": at + 1 })
    });
    let failed = stub.call("all --all").exits(1);
    assert_eq!(ids(&failed), [0, 1]);
    declare(&stub, &failed);
    assert_gives(&stub, "", 0..6);
}

#[test]
fn a_listing_that_ends_before_its_total_gives_its_items_and_then_fails() {
    let fields = ["total: integer", "next_cursor: string"];
    let stub =
        listing(&["cursor: string"], &fields, |_| json!({ "runs": runs(0, 5, 12), "total": 12 }));
    let failed = stub.call("all --all --checkpoint at.json").exits(1).says("5 of the 12 items");
    assert_eq!(ids(&failed), [0, 1, 2, 3, 4]);
    stub.call("all --all --checkpoint at.json").exits(1).says("5 of the 12 items");
    assert_eq!(stub.seen().len(), 1);

    declare(&stub, &failed);
    assert_gives(&stub, "", 0..5);
}

#[test]
fn a_total_that_the_items_exceed_does_not_end_a_listing() {
    let stub = listing(
        &["offset: integer"],
        &["total: integer"],
        |query| json!({ "runs": runs(number(&query, "offset").unwrap_or(0), 5, 12), "total": 0 }),
    );
    assert_gives(&stub, "", 0..12);
}

#[test]
fn a_total_that_counts_only_its_page_does_not_end_a_listing() {
    for (position, first) in [("offset: integer", 0), ("page: integer", 0), ("page: integer", 1)] {
        let stub = listing(&[position, "limit: integer"], &["total: integer"], move |query| {
            let size = number(&query, "limit").unwrap_or(5);
            let by_page = number(&query, "page").map(|page| (page - first) * size);
            let runs = runs(by_page.or(number(&query, "offset")).unwrap_or(0), size, 12);
            json!({ "total": runs.as_array().unwrap().len(), "runs": runs })
        });
        assert_gives(&stub, "", 0..12);
        assert_gives(&stub, "-p limit=3", 0..12);
    }
}

#[test]
fn a_listing_of_one_page_ends_whatever_the_server_says_to_a_second() {
    let page = |count| json!({ "runs": runs(0, count, count), "total": count });
    for position in ["offset: integer", "page: integer", "page: integer, minimum: 1"] {
        for second in [json!({ "runs": [], "total": 5 }), page(5), Value::Null] {
            let answer =
                move |query: Query| if query.is_empty() { page(5) } else { second.clone() };
            assert_gives(&listing(&[position], &["total: integer"], answer), "", 0..5);
        }
        let stub = listing(&[position], &["total: integer"], move |_| page(3));
        assert_gives(&stub, "", 0..3);
        assert_eq!(stub.seen().len(), 1, "no server's pages hold three items unasked");
    }
}

#[test]
fn an_offset_that_the_server_ignores_is_an_error() {
    let answer = |_| json!({ "runs": runs(0, 5, 10), "total": 10 });
    let stub = listing(&["offset: integer"], &["total: integer"], answer);
    assert_eq!(ids(&stub.call("all --all").exits(1).says("x-surefoot")), [0, 1, 2, 3, 4]);
}

#[test]
fn items_that_come_and_go_are_no_error() {
    let fields = ["total: integer", "next_cursor: string"];
    for (added, removed, given) in [(3, 0, 12), (0, 3, 8), (1, 1, 10)] {
        let held = Mutex::new(Vec::from_iter(100..112));
        let stub = listing(&["cursor: string"], &fields, move |query| {
            let mut held = held.lock().unwrap();
            let after = number(&query, "cursor").unwrap_or(0);
            let rest: Vec<u64> = held.iter().copied().filter(|id| *id > after).collect();
            let page: Value = rest.iter().take(4).map(|id| json!({ "id": id })).collect();
            let next = (rest.len() > 4).then(|| rest[3].to_string());
            let reply = json!({ "runs": page, "total": held.len(), "next_cursor": next });
            // Items come behind the cursor and go ahead of it, so the listing sees neither.
            let (oldest, kept) = (held[0], held.len() - removed);
            held.truncate(kept);
            held.splice(..0, oldest - added..oldest);
            reply
        });
        assert_gives(&stub, "", 100..100 + given);
    }
}

#[test]
fn what_is_not_a_page_does_not_end_a_listing() {
    for (is_required, second, status) in [
        (true, json!({ "error": "backend down" }), 1),
        (true, json!({ "message": "backend down" }), 1),
        (true, json!({ "runs": null }), 0),
        (false, json!({ "error": "backend down" }), 1),
        (false, json!({ "errors": [] }), 0),
    ] {
        let reply = second.clone();
        let stub = listing(&["cursor: string"], &["next_cursor: string"], move |query| {
            let first = json!({ "runs": runs(0, 2, 2), "next_cursor": "a" });
            if query.is_empty() { first } else { reply.clone() }
        });
        if !is_required {
            let document = std::fs::read_to_string(stub.folder.path("api.yaml")).unwrap();
            stub.folder.write("api.yaml", document.replace("required: [runs],", ""));
        }
        let ran = stub.call("all --all");
        assert_eq!((ids(&ran), ran.status), (vec![0, 1], Some(status)), "{second} {ran:?}");
    }
}

#[test]
fn a_page_number_within_an_object_is_followed() {
    let stub = Stub::new(|request| {
        let at = number(&query(request), "page").unwrap_or(0);
        json!({ "content": runs(at * 2, 2, 6), "number": at, "last": at == 2 })
    });
    stub.describe(&format!(
        "paths:
  /runs:
    get:
      operationId: all
      parameters:
        - name: pageable
          in: query
          required: true
          schema: {{ properties: {{ page: {{ type: integer, minimum: 0 }}, size: {{ type: integer }} }} }}
      responses:
        200:
          content:
            '*/*': {{ schema: {{ properties: {{ content: {LIST}, number: {{ type: integer }}, last: {{ type: boolean }} }} }} }}"
    ));
    assert_gives(&stub, r#"-p 'pageable={"size":2}'"#, 0..6);
    assert_gives(&stub, r#"-p 'pageable={"page":1,"size":2}'"#, 2..6);
    let expected = ["size=2", "size=2&page=1", "size=2&page=2", "page=1&size=2", "page=2&size=2"];
    assert_eq!(stub.queries(), expected);
}

#[test]
fn whether_a_post_pages_depends_on_its_shape_and_not_on_its_name() {
    let stub = Stub::new(|request| {
        let offset = request.body_json::<Value>().unwrap()["offset"].as_u64();
        json!({ "runs": runs(offset.unwrap_or(0), 5, 12), "total": 12 })
    });
    for (path, status, size, pages) in [
        ("/runs/batch", 200, "limit", true),
        ("/runs/search", 200, "text", true),
        ("/runs/delete", 200, "limit", false),
        ("/ListDeleteMarkers", 200, "text", true),
        ("/findAndDeleteRuns", 200, "limit", false),
        ("/runs", 201, "limit", false),
        ("/runs", 200, "text", false),
    ] {
        for id in ["listRuns", "runsInBulk"] {
            stub.describe(&format!(
                "paths:
  {path}:
    post:
      operationId: {id}
      requestBody:
        content:
          application/json: {{ schema: {{ properties: {{ offset: {{ type: integer }}, {size}: {{ type: integer }} }} }} }}
      responses:
        {status}:
          content:
            application/json: {{ schema: {{ properties: {{ runs: {LIST}, total: {{ type: integer }} }} }} }}"
            ));
            let ran = stub.call(&format!("{id} --all --body {{}}"));
            let expected = if pages { (12, Some(0)) } else { (0, Some(2)) };
            assert_eq!((ids(&ran).len(), ran.status), expected, "{id} {path} {ran:?}");
        }
    }
}

#[test]
fn a_post_that_only_selects_or_fits_a_declared_scheme_is_paged() {
    let stub = Stub::new(|request| {
        let page = request.body_json::<Value>().unwrap()["page"].as_u64().unwrap_or(1);
        json!({ "runs": runs(page * 5 - 5, 5, 12), "total": 12 })
    });
    let root = "x-surefoot: { paging: [{ style: page, items: /runs, request: { body: /page } }] }";
    for (root, other) in [("", ""), ("", "status: { type: string }"), (root, "owner: {}")] {
        stub.describe(&format!(
            "{root}
paths:
  /runs:
    post:
      operationId: all
      requestBody:
        content:
          application/json: {{ schema: {{ properties: {{ page: {{ type: integer }}, {other} }} }} }}
      responses:
        200:
          content:
            application/json: {{ schema: {{ properties: {{ runs: {LIST}, total: {{ type: integer }} }} }} }}"
        ));
        assert_gives(&stub, "--body {}", 0..12);
    }
}

#[test]
fn a_minimum_of_one_moves_an_index_but_not_an_offset() {
    for (name, first) in [("offset", 0), ("skip", 0), ("startIndex", 1)] {
        let stub = listing(
            &[&format!("{name}: integer, minimum: 1")],
            &[],
            move |query| json!({ "runs": runs(number(&query, name).map_or(0, |at| at - first), 5, 12) }),
        );
        assert_gives(&stub, "", 0..12);
    }
}

#[test]
fn a_total_size_is_not_a_count_of_items() {
    for position in ["cursor: string", "offset: integer"] {
        let stub = listing(
            &[position],
            &["total_size: integer", "next_cursor: string"],
            |query| json!({ "runs": runs(number(&query, "offset").unwrap_or(0), 5, 1), "total_size": 4096 }),
        );
        assert_gives(&stub, "", 0..1);
    }
}

/// The field `name` of each item that a listing gives.
#[track_caller]
fn given(stub: &Stub, name: &str, status: i32) -> Vec<Value> {
    stub.call("all --all").exits(status).lines().iter().map(|item| item[name].clone()).collect()
}

/// Gives items their number under `name`, and a link that differs in every reply.
fn signed(name: &'static str) -> impl Fn(Range<u64>) -> Value {
    let signatures = AtomicU64::new(0);
    move |numbers| {
        let signature = signatures.fetch_add(1, Ordering::Relaxed);
        assert!(signature < 20, "the listing does not end");
        numbers.map(|number| json!({ name: number, "url": signature })).collect()
    }
}

#[test]
fn items_that_share_an_id_are_all_given() {
    for (ids, size) in [("abacde", 2), ("abcade", 2), ("aaaaaa", 2), ("aaaaaa", 1), ("abcabd", 3)] {
        let stub = listing(&["page: integer, default: 0"], &[], move |query| {
            let all = ids.chars().enumerate().map(|(at, id)| json!({ "id": id, "at": at }));
            let start = number(&query, "page").unwrap_or(0) as usize * size;
            json!({ "runs": Value::from_iter(all.skip(start).take(size)) })
        });
        assert_eq!(given(&stub, "at", 0), [0, 1, 2, 3, 4, 5], "{ids}");
    }
}

#[test]
fn equal_items_within_a_total_are_all_given() {
    for position in ["offset: integer", "page: integer", "page: integer, default: 0"] {
        for states in [["ok", "ok"], ["ok", "failed"]] {
            let page = json!({ "runs": states.map(|state| json!({ "state": state })), "total": 6 });
            let stub = listing(&[position], &["total: integer"], move |_| page.clone());
            assert_eq!(given(&stub, "state", 0), states.repeat(3), "{position}");
        }
    }
}

#[test]
fn items_that_change_with_every_reply_are_given_once() {
    for name in ["id", "uuid", "_id", "title"] {
        for position in ["page: integer, default: 1", "page: integer", "offset: integer"] {
            let items = signed(name);
            let whole = move |_| json!({ "runs": items(0..5), "total": 5 });
            let stub = listing(&[position], &["total: integer"], whole);
            assert_eq!(given(&stub, name, 0), [0, 1, 2, 3, 4], "{name} {position}");
        }
        let items = signed(name);
        let stub = listing(&["page: integer"], &["total: integer"], move |query| {
            let end = number(&query, "page").unwrap_or(1) * 2;
            json!({ "runs": items(end - 2..end.min(5)), "total": 5 })
        });
        assert_eq!(given(&stub, name, 0), [0, 1, 2, 3, 4], "{name}");

        // The server ignores the offset, and its total counts something else.
        let items = signed(name);
        let whole = move |_| json!({ "runs": items(0..3), "total": 1 });
        let stub = listing(&["offset: integer"], &["total: integer"], whole);
        assert_eq!(given(&stub, name, i32::from(name != "title")), [0, 1, 2], "{name}");
    }
}

#[test]
fn a_change_before_the_second_request_does_not_bring_the_first_page_back() {
    for (name, fields) in [("id", &[][..]), ("title", &[]), ("title", &["total: integer"])] {
        // The first page has items 1 to 4. Then item 0 comes, or item 1 goes.
        for (first, expected) in [(0, [1, 2, 3, 4, 4, 5, 6].as_slice()), (2, &[1, 2, 3, 4, 6])] {
            let stub = listing(&["page: integer"], fields, move |query| {
                let (first, page) = number(&query, "page").map_or((1, 1), |page| (first, page));
                let items = (first..7).skip(page as usize * 4 - 4).take(4);
                let items: Value = items.map(|number| json!({ name: number })).collect();
                json!({ "runs": items, "total": 7 - first })
            });
            assert_eq!(given(&stub, name, 0), expected, "{name} {fields:?}");
        }
    }
}

#[test]
fn pages_from_zero_without_ids_name_the_declaration_that_mends_them() {
    for fields in [&[][..], &["total: integer"]] {
        let items = signed("title");
        let stub = listing(&["page: integer"], fields, move |query| {
            let start = number(&query, "page").unwrap_or(0) * 2;
            json!({ "runs": items(start..6.min(start + 2)), "total": 6 })
        });
        let failed = stub.call("all --all").exits(1);
        let from_zero = failed.stderr.split('`').find(|part| part.contains(r#""first":0"#));
        let document = std::fs::read_to_string(stub.folder.path("api.yaml")).unwrap();
        let declared = format!("{}, operationId", from_zero.unwrap());
        stub.folder.write("api.yaml", document.replace("operationId", &declared));
        assert_eq!(given(&stub, "title", 0), [0, 1, 2, 3, 4, 5]);
    }
}
