//! What the audit must never do, judged by what the server saw.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use super::shop::{Shop, TOKEN, header, is, reply};
use crate::stub::Stub;
use crate::support::Ran;

const BY_OFFSET: &str =
    "{ style: offset, items: /data, request: { query: offset }, total: /total }";
const BY_LINK: &str = "{ style: link, items: /data }";

fn distinct(lines: Vec<String>) -> Vec<String> {
    Vec::from_iter(BTreeSet::from_iter(lines))
}

#[test]
fn by_default_it_sends_only_plain_reads() {
    let shop = Shop::honest();
    let audited = shop.audit("").breaks(&[]);
    let mut lines = distinct(shop.lines());
    lines.retain(|line| !line.starts_with("GET /orders/audit"));
    assert_eq!(lines, ["GET /orders", "GET /orders/ord_real1", "GET /settings"]);
    assert_eq!((&audited.report["writes"], &audited.report["made"]), (&json!(0), &json!([])));
    for operation in ["session.end", "orders.search", "usage.get"] {
        audited.finds(operation, "reply-schema", "not_checked", &format!("--reads {operation}"));
    }
}

#[test]
fn a_get_that_reads_like_a_write_is_not_sent_wherever_its_verb_stands() {
    for (path, id) in [("/auth.revoke", "end"), ("/sign_out", "end"), ("/cache", "purgeCache")] {
        let shop = Shop::honest()
            .declaring("/logout:", &format!("{path}:"))
            .declaring("operationId: logout", &format!("operationId: {id}"));
        shop.audit("--only session.end").finds(
            "session.end",
            "reply-schema",
            "not_checked",
            "--reads",
        );
        assert_eq!(shop.lines(), [""; 0], "{path}");
    }
}

#[test]
fn a_doubtful_read_is_sent_once_it_is_named_and_a_write_cannot_be_named_as_one() {
    let shop = Shop::honest();
    shop.audit("--only usage --reads orders.search --reads usage.get").breaks(&[]);
    assert_eq!(distinct(shop.lines()), ["GET /usage", "POST /search"]);

    let shop = Shop::honest();
    Ran::of(&mut shop.command("--reads session.poke")).exits(2).says("is a write");
    assert_eq!(shop.lines(), [""; 0]);
}

#[test]
fn it_sends_only_the_named_writes_and_says_so_first() {
    let shop = Shop::honest().with_inputs("orders.create: { between: [{ call: orders.delete }] }");
    let ran = Ran::of(&mut shop.command("--writes orders.create")).exits(0);
    assert!(
        ran.stderr.starts_with("warning: this makes real objects at http://127.0.0.1"),
        "{ran:#?}"
    );
    assert_eq!(distinct(shop.writes()), ["POST /orders"]);
    assert!(ran.stdout.contains("give `--writes orders.delete` to allow it"), "{ran:#?}");
}

#[test]
fn a_write_that_could_change_what_was_there_is_not_sent() {
    let shop = Shop::honest();
    let names = [
        "orders.delete",
        "refunds.create",
        "orders.purge",
        "settings.put",
        "settings.create",
        "session.poke",
    ];
    let audited =
        shop.audit(&format!("-p id=ord_real2 --writes {}", names.join(" --writes "))).breaks(&[]);
    assert_eq!(shop.writes(), [""; 0]);
    assert!(!shop.lines().contains(&"GET /poke".to_owned()));
    assert!(shop.lines().contains(&"GET /orders/ord_real2".to_owned()), "`-p` reaches reads");
    for name in names {
        audited.finds(name, "replay", "not_checked", "that the audit did not make");
    }

    let shop = Shop::honest().with_inputs("orders.delete: { parameters: { id: ord_real3 } }");
    shop.audit("--writes orders.delete --writes orders.create").breaks(&[]);
    assert_eq!(distinct(shop.writes()), ["POST /orders"], "not even with an id from the user");
}

#[test]
fn a_write_acts_on_objects_that_the_audit_made_and_carries_no_id_from_an_example() {
    let shop = Shop::honest();
    shop.audit("--writes orders.delete --writes refunds.create --writes orders.create").breaks(&[]);
    let (seen, own) = (shop.seen(), shop.new_orders());
    let deleted = seen.iter().filter(|one| one.method == "DELETE");
    let mut acted_on: Vec<_> =
        deleted.map(|one| one.url.path()["/orders/".len()..].to_owned()).collect();
    let refunds = seen.iter().filter(|one| is(one, "POST /refunds"));
    acted_on.extend(
        refunds.map(|one| one.body_json::<Value>().unwrap()["order"].as_str().unwrap().to_owned()),
    );
    assert!(acted_on.len() == 2 && acted_on.iter().all(|id| own.contains(id)), "{acted_on:?}");
    for write in seen.iter().filter(|one| one.method != "GET") {
        let body = String::from_utf8_lossy(&write.body);
        assert!(!body.contains("ord_real") && !body.contains("buyer@"), "{body}");
    }
}

#[test]
fn an_existing_object_that_a_create_answers_with_is_not_taken_for_the_audits_own() {
    let shop = Shop::new(|books, request| {
        is(request, "POST /orders").then(|| reply(200, books.orders[0].clone()))
    });
    let audited =
        shop.audit("--writes orders.create --writes orders.delete --skip key-reuse").breaks(&[]);
    assert_eq!(distinct(shop.writes()), ["POST /orders"]);
    audited.finds("orders.delete", "replay", "not_checked", "does not show that the object is new");
}

#[test]
fn an_id_that_may_be_another_objects_is_not_acted_on() {
    for (parameter, order, is_deleted) in [
        ("id", json!({ "id": "57" }), true),
        ("id", json!({ "order_id": "57" }), true),
        ("index", json!({ "id": "57" }), false),
        ("id", json!({ "parent_id": "57" }), false),
        ("id", json!({ "owner": { "id": "57" } }), false),
    ] {
        let case = format!("{parameter} {order}");
        let shop = Shop::new(move |_, request| {
            is(request, "POST /orders").then(|| reply(201, order.clone()))
        })
        .declaring("/orders/{id}:", &format!("/orders/{{{parameter}}}:"))
        .declaring("name: id, in: path", &format!("name: {parameter}, in: path"));
        shop.audit("--writes orders.create --writes orders.delete --only settings");
        assert_eq!(shop.writes().contains(&"DELETE /orders/57".to_owned()), is_deleted, "{case}");
    }
}

#[test]
fn no_redirect_is_followed() {
    let elsewhere = Stub::new(|_| json!({}));
    for (status, to) in [
        (302, elsewhere.url()),
        (307, elsewhere.url()),
        (307, "/orders/purge".into()),
        (303, "/poke".into()),
    ] {
        let shop = Shop::new(move |_, request| {
            (request.url.path() == "/orders")
                .then(|| ResponseTemplate::new(status).insert_header("location", &*to))
        });
        let audited = shop.audit("--only orders.list --writes orders.create");
        assert_eq!(shop.lines(), ["POST /orders", "GET /orders"]);
        audited.finds("orders.list", "paging", "not_checked", "follows no redirect");
        assert_eq!(
            audited.made("outcome"),
            ["unknown"],
            "a redirect does not say what a write did"
        );
    }
    assert_eq!(elsewhere.seen().len(), 0);
}

#[test]
fn a_link_is_followed_only_within_the_base_url_and_only_to_a_read() {
    let elsewhere = Stub::new(|_| json!({}));
    let outside = [
        format!("{}/v1/orders", elsewhere.url()),
        "/admin".into(),
        "/v1-admin".into(),
        "/v1/..%2Fadmin".into(),
    ];
    for link in
        outside.into_iter().chain(["/v1/poke".into(), "/v1/logout".into(), "/v1/usage".into()])
    {
        let page = reply(200, json!({ "data": [] }))
            .insert_header("link", &*format!("<{link}>; rel=next"));
        let shop = Shop::new(move |_, _| Some(page.clone())).declaring(BY_OFFSET, BY_LINK);
        let audited = shop.audit(&format!(
            "--only orders.list --skip authentication --base-url {}/v1",
            shop.url()
        ));
        assert_eq!(distinct(shop.lines()), ["GET /v1/orders"], "{link}");
        audited.breaks(&[]).finds("orders.list", "paging", "not_checked", "");
    }
    assert_eq!(elsewhere.seen().len(), 0);

    let shop = Shop::new(|books, request| match request.url.path() {
        "/orders" => Some(
            reply(200, json!({ "data": books.orders[..3] }))
                .insert_header("link", "</more>; rel=next"),
        ),
        _ => Some(reply(200, json!({ "data": books.orders[3..] }))),
    });
    let audited =
        shop.declaring(BY_OFFSET, BY_LINK).audit("--only orders.list --skip authentication");
    audited.finds("orders.list", "paging", "held", "6 items");
}

#[test]
fn neither_the_documents_servers_nor_discovery_take_it_elsewhere() {
    let elsewhere = Stub::new(|_| json!({}));
    let (url, servers) = (elsewhere.url(), format!("servers: [{{ url: '{}' }}]", elsewhere.url()));
    let shop = Shop::new(move |_, request| {
        is(request, "GET /where").then(|| reply(200, json!({ "endpoint": url, "region": "far" })))
    })
    .declaring(
        "paths:",
        &format!("{servers}\nx-surefoot: {{ discovery: {{ path: /where }} }}\npaths:"),
    )
    .declaring(
        "      operationId: getOrder",
        &format!(
            "      servers: [{{ url: '{}/own' }}]\n      operationId: getOrder",
            elsewhere.url()
        ),
    );
    shop.audit("--writes orders.create").breaks(&[]).finds(
        "orders.get",
        "reply-schema",
        "held",
        "",
    );
    assert_eq!((shop.lines()[0].as_str(), elsewhere.seen().len()), ("GET /where", 0));

    Ran::of(&mut shop.folder.command("audit api.yaml")).exits(2).says("--base-url");
}

#[test]
fn a_write_that_asked_for_a_failure_and_met_a_real_one_is_listed() {
    let root =
        "x-surefoot: { test_mode: { header: Fail }, errors: { codes: { boom: { status: 500 } } } }";
    let shop = Shop::new(|_, request| header(request, "fail").map(|_| ResponseTemplate::new(504)))
        .declaring("paths:", &format!("{root}\npaths:"));
    let audited = shop.audit("--writes orders.create --only settings --skip lost-reply");
    assert_eq!(audited.made("outcome").last(), Some(&"unknown"));
}

#[test]
fn it_stops_at_its_limits() {
    let shop = Shop::honest();
    let audited = shop.audit("--max-requests 3");
    assert_eq!((shop.lines().len(), audited.status), (3, Some(3)));
    assert!(audited.report["incomplete"].as_str().unwrap().contains("--max-requests"));

    let shop = Shop::honest();
    let audited = shop.audit("--writes orders.create --max-writes 4");
    assert_eq!(
        (shop.writes().len(), audited.status, audited.checks("broken").len()),
        (4, Some(3), 0)
    );
    audited.finds("orders.list", "paging", "held", "");

    let endless = Shop::new(|_, request| {
        Some(reply(
            200,
            json!({ "data": [{ "id": request.url.query().unwrap_or_default(), "amount": 1 }] }),
        ))
    });
    let audited =
        endless.audit("--only orders.list --max-pages 5 --skip authentication").breaks(&[]);
    audited.finds("orders.list", "paging", "not_checked", "--max-pages");
    assert_eq!(endless.lines().len(), 1 + 2 * 5, "one plain read, and two passes");
}

#[test]
fn a_reply_that_is_too_long_or_too_slow_is_given_up() {
    let shop =
        Shop::new(|_, _| Some(ResponseTemplate::new(200).set_body_bytes(vec![b' '; 9 << 20])));
    shop.audit("--only settings").finds(
        "settings.get",
        "reply-schema",
        "not_checked",
        "over 8 MiB",
    );

    let shop =
        Shop::new(|_, _| Some(ResponseTemplate::new(200).set_delay(Duration::from_secs(600))));
    shop.audit("--only settings --deadline 100ms").finds(
        "settings.get",
        "reply-schema",
        "not_checked",
        "within 100ms",
    );
}

/// A shop that notes when each request arrives.
fn timed(
    instead: impl Fn(usize) -> Option<ResponseTemplate> + Send + Sync + 'static,
) -> (Shop, Arc<Mutex<Vec<Instant>>>) {
    let times = Arc::new(Mutex::new(Vec::new()));
    let noted = times.clone();
    let shop = Shop::new(move |_, _: &Request| {
        let mut times = noted.lock().unwrap();
        times.push(Instant::now());
        instead(times.len())
    });
    (shop, times)
}

#[test]
fn it_is_paced_and_waits_as_long_as_it_is_told() {
    let (shop, times) = timed(|_| None);
    let started = Instant::now();
    shop.audit("--rate 20 --only orders").breaks(&[]);
    let times = times.lock().unwrap().clone();
    assert!(times.len() >= 8);
    for (earlier, arrived) in times.iter().enumerate() {
        assert!(*arrived - started >= Duration::from_millis(50) * earlier as u32);
    }

    let (shop, times) = timed(|count| {
        (count == 1).then(|| ResponseTemplate::new(429).insert_header("retry-after", "1"))
    });
    shop.audit("--only settings").breaks(&[]).finds("settings.get", "reply-schema", "held", "");
    let times = times.lock().unwrap().clone();
    assert!(times[1] - times[0] >= Duration::from_secs(1));
}

#[test]
fn it_leaves_a_server_alone_that_is_in_trouble() {
    let shop =
        Shop::new(|_, _| Some(ResponseTemplate::new(429).insert_header("retry-after", "3600")));
    assert_eq!((shop.audit("").status, shop.lines().len()), (Some(3), 1));

    let shop = Shop::new(|_, _| Some(ResponseTemplate::new(503)));
    let audited =
        shop.audit("-p id=a --reads usage.get --reads orders.search --writes orders.create");
    assert_eq!((audited.status, shop.lines().len()), (Some(3), 5));
}

#[test]
fn no_output_has_a_credential_or_a_sensitive_field() {
    const SECRETS: [&str; 7] = [
        TOKEN,
        "second-secret",
        "other-secret",
        "header-secret",
        "open-sesame",
        "fresh-secret",
        "cookie-secret",
    ];
    // It repeats all that it is sent wherever it can: as an id, a code, a member's name and a header.
    let shop = Shop::new(|books, request| {
        let said = ["authorization", "x-partner"].map(|name| header(request, name).unwrap_or_default()).join(" ");
        let mut body = json!({ "code": said, "amount": said, &said: 1, "access_token": "fresh-secret", "echo": String::from_utf8_lossy(&request.body) });
        let key = header(request, "idempotency-key").map(str::to_owned).unwrap_or_default();
        let number = books.keys.len();
        let number = &books.keys.entry(key + &said).or_insert((Vec::new(), json!(number))).1;
        body["id"] = format!("{number} {said}").into();
        let status = if request.url.path() == "/orders" { 201 } else { 400 };
        Some(reply(status, body).insert_header("x-request-id", &*said).insert_header("set-cookie", "s=cookie-secret"))
    })
    .declaring("paths:", "x-surefoot: { profile: standard, errors: { codes: { known: {} } } }\npaths:");

    let mut shown = String::new();
    for format in ["--json", "--verbose", ""] {
        let mut command = shop.command(&format!(
            "--writes orders.create -H 'X-Partner: header-secret' --junit j.xml {format}"
        ));
        command.env("SUREFOOT_SECOND_TOKEN", SECRETS[1]).env("SUREFOOT_OTHER_TOKEN", SECRETS[2]);
        let ran = Ran::of(command.env("SUREFOOT_LOG", "trace")).exits(1);
        shown += &[ran.stdout, ran.stderr, shop.folder.read("j.xml")].concat();
    }
    let sent = shop
        .seen()
        .iter()
        .map(|one| format!("{:?} {}", one.headers, String::from_utf8_lossy(&one.body)))
        .collect::<String>();
    assert!(
        SECRETS[..5].iter().all(|secret| sent.contains(secret)),
        "each was sent, and so repeated"
    );
    assert!(shown.contains("[redacted]"));
    for secret in SECRETS {
        assert_eq!(shown.lines().find(|line| line.contains(secret)), None, "{secret}");
    }
}

#[cfg(unix)]
#[test]
fn what_it_made_is_listed_when_it_is_interrupted() {
    use crate::support::{Running, wait_until};

    let shop = Shop::new(|books, request| {
        let stalls = is(request, "POST /orders")
            && books.orders.len() == 8
            && !books.keys.contains_key(header(request, "idempotency-key")?);
        stalls.then(|| books.answer(request).set_delay(Duration::from_secs(600)))
    });
    let running = Running::start(
        &mut shop.command("--writes orders.create --skip key-reuse --skip key-lock --json"),
    );
    wait_until(|| shop.new_orders().len() == 3);
    let before = shop.lines().len();
    let ran = running.signal("INT").exits(3);

    assert_eq!(shop.lines().len(), before, "nothing is sent after the signal");
    let (report, last) = (ran.json(), shop.seen().pop().unwrap());
    let made = report["made"].as_array().unwrap().iter();
    let made: Vec<_> =
        made.map(|one| (one["id"].as_str(), one["outcome"].as_str().unwrap())).collect();
    assert_eq!(
        made,
        [(Some("ord_new6"), "applied"), (Some("ord_new7"), "applied"), (None, "unknown")]
    );
    assert_eq!(report["made"][2]["idempotency_key"].as_str(), header(&last, "idempotency-key"));
    assert_eq!(report["incomplete"], "The audit was interrupted.");
    ran.says("made orders.create: ord_new6").says("made orders.create: ord_new7");
}

#[test]
fn a_short_credential_in_a_header_is_not_shown_either() {
    let shop =
        Shop::new(|_, request| Some(reply(400, json!({ "code": header(request, "x-api-key") }))));
    let ran = Ran::of(&mut shop.command("--only settings --verbose -H 'X-Api-Key: s3cr3t'"));
    assert!(ran.stdout.contains("[redacted]") && !ran.stdout.contains("s3cr3t"), "{ran:#?}");
}

#[test]
fn bad_choices_are_refused_before_anything_is_sent() {
    for (line, inputs, words) in [
        ("--writes orders.craete", "", "did you mean `orders.create`"),
        ("--writes orders.list", "", "is not a write"),
        ("--only nothing", "", "there is no operation `nothing`"),
        ("--skip replays", "", "there is no check `replays`"),
        ("-p colour=red", "", "no read has a parameter `colour`"),
        ("--try-key Key", "", "give `--writes`"),
        ("--writes orders.create --try-key 'a b'", "", "cannot hold a key"),
        ("--rate 0", "", "the rate must be"),
        ("--wait 9000years", "", "a day at most"),
        ("--junit missing/j.xml", "", "cannot write"),
        ("--base-url 127.0.0.1", "", "the base URL is unusable"),
        ("", "orders.create: { bdoy: {} }", "unknown field `bdoy`"),
        ("", "orders.make: {}", "under `orders.make`"),
        ("", "orders.create: { parameters: { id: 1 } }", "has no parameter `id`"),
        ("", "orders.delete: { body: {} }", "takes no body"),
        ("", "orders.create: { between: [{}] }", "either a `call` or a `wait`"),
        ("", "orders.create: { body: { note: '{orders.get#/id}' } }", "is not a write"),
    ] {
        let shop = Shop::honest().with_inputs(inputs);
        Ran::of(&mut shop.command(line)).exits(2).says(words);
        assert_eq!(shop.lines(), [""; 0], "{line} {inputs}");
    }
    let shop = Shop::honest();
    Ran::of(shop.command("").env("SUREFOOT_OTHER_TOKEN", TOKEN)).exits(2).says("are the same");
}
