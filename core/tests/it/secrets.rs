//! Plants a secret in every place that takes one, has servers echo them, and searches all output.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use surefoot::auth::{Dpop, Issued, OAuth, TokenCallback};
use surefoot::contract::{Api, Contract};
use surefoot::journal::SqliteJournal;
use surefoot::native::{NetworkSettings, Proxy};
use surefoot::{Body, Client, ClientBuilder, Credential, Error, Intent, RetryPolicy};
use tracing_subscriber::fmt::format::FmtSpan;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::authority::Authority;
use crate::fixtures::{part, passed, rerun};
use crate::journal::{journalled, on_disk, place};
use crate::support::*;

/// In every credential. No output may hold it.
const CREDENTIAL: &str = "HUSH";
/// In the body and the query. Only an export, the journal and a log of bodies may hold it.
const CONTENT: &str = "PRIVATE";

/// As text, and in base64 at each of the three alignments.
fn holds(text: &str, marker: &str) -> bool {
    let tripled = marker.repeat(3);
    let in_base64 = |skip: usize| BASE64_STANDARD.encode(&tripled[skip..skip + 6]);
    text.contains(marker) || (0..3).any(|skip| text.contains(&in_base64(skip)))
}

fn secret(name: &str) -> String {
    format!("{name}/{}+x", CREDENTIAL.repeat(3))
}

/// An error that repeats the request's credentials in its message, details and headers.
fn echo(status: u16) -> impl Fn(&wiremock::Request) -> ResponseTemplate {
    move |request| {
        let mut said =
            format!("{:?} {:?}", request.url.query_pairs().find(|p| p.0 == "key"), request.headers);
        let authorization =
            request.headers.get("authorization").map_or("", |a| a.to_str().unwrap());
        if let Some(pair) = authorization.strip_prefix("Basic ") {
            let pair = BASE64_STANDARD.decode(pair).unwrap();
            said += &percent_encoding::percent_decode(&pair).decode_utf8_lossy();
        }
        if request.url.path().ends_with("token") {
            let form: Vec<_> = url::form_urlencoded::parse(&request.body).collect();
            said = format!("{form:?} {} {said}", String::from_utf8_lossy(&request.body));
        }
        let body = json!({
            "error": "invalid_client", "error_description": said, "detail": said, "params": { "seen": said },
        });
        let answer = ResponseTemplate::new(status).insert_header("X-Seen", authorization);
        let answer = answer.insert_header("Set-Cookie", format!("id={}", secret("issued")));
        let answer = answer.insert_header("Location", format!("/a?token={}", secret("link")));
        answer.set_body_raw(body.to_string().replace('/', "\\/"), "application/json")
    }
}

fn show(error: &Error) {
    // An error keeps what the server issued, since the application may need it.
    let mut headers = error.meta.as_ref().map(|meta| meta.headers().clone()).unwrap_or_default();
    headers.remove("set-cookie");
    headers.remove("location");
    println!("error: {error} {error:#?} {} {headers:?}", json!(error));
    if let Some(intent) = error.intent() {
        println!("export: {}", intent.export());
    }
}

async fn fail_every_way(builder: ClientBuilder) {
    let (folder, path) = place();
    println!("builder: {builder:?}");
    let builder = builder.journal(SqliteJournal::open(path).unwrap());
    let client =
        builder.on_event(|event| println!("event: {event:?} {}", json!(event))).build().unwrap();
    for path in ["/401", "/500"] {
        let request =
            client.request("POST", path).query("card", CONTENT).json(&json!({ "card": CONTENT }));
        println!("request: {request:?}");
        show(&request.await.unwrap_err());
    }
    println!("client: {client:?} {:?}", client.pending().await.unwrap());
    println!("journal: {:?}", on_disk(folder.path()).replace('\0', ""));
}

async fn plant() {
    let subscriber = tracing_subscriber::fmt().with_span_events(FmtSpan::CLOSE);
    subscriber.with_max_level(tracing::Level::TRACE).init();
    let server = MockServer::start().await;
    let route = |path| Mock::given(matchers::path(path));
    for (path, status) in [("/401", 401), ("/500", 500), ("/bad-token", 400)] {
        route(path).respond_with(echo(status)).mount(&server).await;
    }
    let issued = json!({ "access_token": secret("access"), "token_type": "DPoP" });
    route("/token")
        .respond_with(ResponseTemplate::new(200).set_body_json(&issued))
        .mount(&server)
        .await;
    let cut = Scripted::start(vec![reply(200).json(issued).cut(); 4]).await;
    let (_socket, closed) = closed_port();

    let with_scheme = |scheme| {
        let api =
            json!({ "format": 1, "contract": Contract::standard(), "security": { "s": scheme } });
        let twice =
            RetryPolicy { max_attempts: 2, base: Default::default(), ..RetryPolicy::default() };
        Client::builder(Api::from_json(&api.to_string()).unwrap())
            .base_url(server.uri())
            .retry(twice)
    };
    let bearer = || with_scheme(json!({ "type": "bearer" }));
    let key =
        |at| with_scheme(json!({ "type": "api-key", "in": at, "name": "key" })).token(secret(at));
    let grant = OAuth::client_credentials("shop", secret("client")).dpop(Dpop::generate().unwrap());
    let exchange = OAuth::token_exchange(Credential::token(secret("subject")))
        .actor(Credential::token(secret("actor")))
        .parameter("client_assertion", secret("assertion"));
    let callback =
        TokenCallback::new(|_| async { Ok::<_, String>(Issued::new(secret("callback"))) });
    let network = NetworkSettings {
        proxy: Proxy::Url(closed.replace("://", &format!("://shop:{}@", CREDENTIAL.repeat(3)))),
        client_certificate: Some(Authority::new("ours").issue("shop", 2999).into()),
        ..NetworkSettings::default()
    };
    println!(
        "settings: {grant:?} {exchange:?} {callback:?} {network:?} {:?}",
        Issued::new(secret("new"))
    );

    for builder in [
        bearer().token(secret("bearer")),
        bearer().credential(Credential::basic("shop", &secret("password"))),
        bearer()
            .header("X-Api-Key", secret("header"))
            .header("Cookie", format!("a={}; b=c", secret("jar"))),
        bearer().credential(callback),
        bearer().credential(grant.clone().token_url("/token")),
        bearer().credential(grant.clone().token_url("/bad-token")),
        bearer().credential(grant.clone().token_url("/bad-token").secret_in_body(true)),
        bearer().credential(grant.token_url(&cut.url)),
        bearer().credential(OAuth::client_credentials("shop", CREDENTIAL).token_url("/bad-token")),
        bearer().credential(exchange.token_url("/bad-token")),
        bearer().token(secret("bearer")).network(network),
        key("header"),
        key("cookie"),
        key("query"),
        key("query").base_url(&closed),
    ] {
        fail_every_way(builder).await;
    }
    let sent = format!(
        "{:?}",
        server.received_requests().await.unwrap().iter().map(|r| &r.headers).collect::<Vec<_>>()
    );
    assert!(holds(&sent, CREDENTIAL) && cut.seen().len() == 4, "the secrets were used");
}

#[tokio::test]
async fn no_output_holds_a_planted_secret() {
    if part().is_some() {
        return plant().await;
    }
    let run = |reveals: &str| {
        let mut child = rerun("secrets::no_output_holds_a_planted_secret", "planting");
        child.env("SUREFOOT_LOG", "trace").env("SUREFOOT_LOG_URLS_AND_BODIES", reveals);
        passed(child)
    };
    let ((out, log), (revealing_out, revealing_log)) = tokio::join!(run("0"), run("1"));
    for line in revealing_out.lines().chain(revealing_log.lines()) {
        assert!(!holds(line, CREDENTIAL), "{line}");
    }
    for sign in ["trace request operation=oauth.token", "trace reply_body", "\"dpop\":", CONTENT] {
        assert!(revealing_log.contains(sign), "{sign}");
    }
    for line in out.lines().chain(log.lines()) {
        assert!(!holds(line, CREDENTIAL), "{line}");
        let may_hold_content = line.starts_with("export: ") || line.starts_with("journal: ");
        assert!(may_hold_content || !holds(line, CONTENT), "{line}");
    }
    // Each kind of output was really there to be searched.
    for sign in ["error: ", "[redacted]", "event: ", "HTTP request{", "builder: "] {
        assert!(out.contains(sign), "{sign}");
    }
    for kept in ["export: ", "journal: "] {
        assert!(out.lines().any(|line| line.starts_with(kept) && line.contains(CONTENT)), "{kept}");
    }
    assert!(log.contains("surefoot warn outcome_unknown") && log.contains("surefoot trace reply"));
    assert!(out.contains("surefoot: reply operation="), "a subscriber gets the exchanges");
}

#[tokio::test]
async fn the_path_of_a_call_without_a_document_is_not_shown() {
    let (server, events) = (Scripted::start([lose()]).await, Events::default());
    let client = quick(Contract::plain(), &server.url).on_event(events.listener()).build().unwrap();
    let error = client.request("POST", "/hooks/planted").await.unwrap_err();
    let shown = format!("{error} {error:?} {} {}", json!(error), events.of("outcome_unknown")[0]);
    assert!(
        shown.contains(&format!("(POST {}/...", server.url)) && !shown.contains("planted"),
        "{shown}"
    );
}

#[tokio::test]
async fn a_sensitive_field_or_a_header_that_a_refusal_echoes_is_not_shown() {
    let echo = json!({ "code": "declined", "detail": "planted-1234 by planted-header" });
    let in_batch = json!({ "results": [{ "status": 402, "error": echo }] });
    let server = Scripted::start([reply(402).json(echo), reply(200).json(in_batch)]).await;
    let client = quick(Contract::standard(), &server.url).header("Api-Key", "planted-header");
    let client = client.build().unwrap();
    let card = json!({ "number": "planted-1234", "note": "declined" });

    let save = client.call(operation("POST", "/cards", json!({ "sensitive": ["/number"] })));
    let mut batch = crate::rig::create_payments();
    std::sync::Arc::make_mut(&mut batch).sensitive =
        vec![surefoot::contract::Pointer::to(["items"])];
    let alone = save.json(&card).await.unwrap_err();
    let results = client.call(batch).json(&json!({ "items": [card] })).batch().await.unwrap();
    for error in [alone, results.into_items().remove(0).result.unwrap_err()] {
        assert!(!json!(error).to_string().contains("planted"), "{error}");
        assert_eq!(error.code.as_deref(), Some("declined"));
    }
}

/// The error for a write whose `/secret` is sensitive, when the server refuses it with `said`.
async fn refused_with(secret: Value, said: Step) -> Error {
    let server = Scripted::start([said]).await;
    let save = operation("POST", "/cards", json!({ "sensitive": ["/secret"] }));
    let client = quick(Contract::plain(), &server.url).retry(RetryPolicy::never()).build().unwrap();
    client.call(save).json(&json!({ "secret": secret })).await.unwrap_err()
}

#[tokio::test]
async fn a_short_or_numeric_secret_is_removed_where_it_stands_alone() {
    for cvc in [json!("737"), json!(737)] {
        let said = json!({
            "detail": "CVC 737 is wrong: cvc=737, cvc%3D737, cvc-737, 737.",
            "params": { "text": "737", "number": 737, "float": 737.0, "amount": 17370 },
            "other": "req_737 b737 7370 10.737.0.1 2026-737",
        });
        let said = reply(422).json(said).header("X-Echo", "737").header("Retry-After", "737");
        let error = refused_with(cvc, said).await;
        assert_eq!(
            serde_json::from_slice::<Value>(&error.body).unwrap(),
            json!({
                "detail": "CVC [redacted] is wrong: cvc=[redacted], cvc%3D[redacted], \
                           cvc-[redacted], [redacted].",
                "params": {
                    "text": "[redacted]", "number": "[redacted]", "float": "[redacted]",
                    "amount": 17370,
                },
                "other": "req_737 b737 7370 10.737.0.1 2026-737",
            })
        );
        assert!(error.to_string().contains("CVC [redacted] is wrong"), "{error}");
        assert!(error.params.as_ref().unwrap().get().contains("17370"));
        let meta = error.meta.as_ref().unwrap();
        assert_eq!(meta.header("x-echo"), Some("[redacted]"));
        assert_eq!(meta.header("retry-after"), Some("737"));
    }
}

#[tokio::test]
async fn a_secret_is_removed_however_the_server_spells_it() {
    for (secret, said, left) in [
        (json!("pä<s> 1/2"), r#"["p\u00E4\u003cs\u003e 1\/2"]"#, r#"["[redacted]"]"#),
        (
            json!("pä\"ss 12"),
            r#"["{\"p\": \"p\\u00e4\\\"ss 12\"}"]"#,
            r#"["{\"p\": \"[redacted]\"}"]"#,
        ),
        (json!("a b&c/123"), "p=a+b%26c%2F123&q=1", "p=[redacted]&q=1"),
        (json!("a<b&c1234"), "<p>a&lt;b&amp;c1234</p>", "<p>[redacted]</p>"),
        (json!(" spaced-1 "), "'spaced-1' is weak", "'[redacted]' is weak"),
        (json!(4111111111111111_u64), r#"{"n":4111111111111111}"#, r#"{"n":"[redacted]"}"#),
        (json!("null"), r#"{"a":null,"b":"null"}"#, r#"{"a":null,"b":"[redacted]"}"#),
        (json!("n"), r#"["a\nb", "n"]"#, r#"["a\nb", "[redacted]"]"#),
        (json!(["1234", "1234-5678"]), "1234-5678 1234", "[redacted] [redacted]"),
        (json!({ "type": "card", "name": "Ng" }), "Ng's card", "[redacted]'s card"),
    ] {
        let error = refused_with(secret, reply(400).text(said)).await;
        assert_eq!(String::from_utf8_lossy(&error.body), left);
    }
}

#[tokio::test]
async fn a_pointer_reaches_every_item_and_any_depth() {
    let body = json!({
        "users": [{ "name": "ann", "pin": "one" }, { "name": "bob", "pin": "two" }],
        "group": { "key": "three", "groups": [{ "name": "sales", "key": "four" }] },
        "vault": { "mail": "five", "banks": ["six"] },
    });
    let server =
        Scripted::start([reply(400).text("ann one bob two three sales four five six")]).await;
    let sensitive = json!({ "sensitive": ["/users/*/pin", "/**/key", "/vault/**"] });
    let save = plain(&server.url).call(operation("POST", "/users", sensitive)).json(&body);
    let shown = String::from_utf8_lossy(&save.await.unwrap_err().body).replace("[redacted]", "-");
    assert_eq!(shown, "ann - bob - - sales - - -");
}

#[tokio::test]
async fn a_header_that_only_looks_secret_leaves_the_code_whole() {
    for code in ["payments_in_progress", "payments.in-progress", "prepayments"] {
        let server = Scripted::start([problem(422, code)]).await;
        let error = pay(&standard(&server.url)).header("X-Partition-Key", "payments").await;
        assert_eq!(error.unwrap_err().code.as_deref(), Some(code));
    }
}

#[tokio::test]
async fn a_short_credential_that_a_refusal_echoes_is_not_shown() {
    let server = Scripted::start([reply(401).text("s3cret is not s3crets")]).await;
    let client =
        quick(Contract::plain(), &server.url).credential(Credential::basic("shop", "s3cret"));
    let error = read(&client.build().unwrap()).await.unwrap_err();
    assert_eq!(error.body, "[redacted] is not s3crets");
}

#[tokio::test]
async fn a_secret_in_any_part_of_a_request_is_neither_stored_nor_shown_even_when_resumed() {
    const SECRET: &str = "zq7";
    let parameter = |at: &str, path: &str| {
        let declared = json!({ "name": "p", "in": at, "sensitive": true });
        (path.to_owned(), json!({ "parameters": [declared] }))
    };
    let field = |media_type: &str, encoding: &str, pointer: &str| {
        let body = json!({ "media_type": media_type, "encoding": encoding });
        ("/a".to_owned(), json!({ "body": body, "sensitive": [pointer] }))
    };
    for (path, mut fields) in [
        parameter("path", "/a/{p}"),
        parameter("query", "/a"),
        parameter("header", "/a"),
        field("application/json", "json", "/p"),
        field("application/x-www-form-urlencoded", "form", "/p"),
        field("multipart/form-data", "multipart", "/p"),
        field("text/plain", "raw", "/**"),
    ] {
        let echo = reply(500).json(json!({ "detail": format!("{SECRET} is weak") }));
        let server = Scripted::start([echo.clone(), echo]).await;
        (fields["retry"], fields["idempotency"]) = (json!("keyed"), json!({}));
        let [(first, first_path), (second, second_path)] = [place(), place()];
        let client = journalled(&server.url, &first_path).build().unwrap();
        let call = client.call(operation("POST", &path, fields.clone()));
        let call = match fields["body"]["encoding"].as_str() {
            None => call.param("p", SECRET),
            Some("raw") => call.body(Body::bytes(SECRET)),
            Some(_) => call.json(&json!({ "p": SECRET })),
        };
        let error = call.await.unwrap_err();
        let exported = Intent::import(&error.intent().unwrap().export()).unwrap();
        let another = journalled(&server.url, &second_path).build().unwrap();
        let again = another.resume(&exported).await.unwrap_err();

        for error in [error, again] {
            let shown = format!("{error} {error:?} {}", json!(error));
            assert!(shown.contains("[redacted] is weak") && !shown.contains(SECRET), "{shown}");
        }
        for folder in [first, second] {
            let stored = on_disk(folder.path());
            assert!(stored.contains(r#""request":null"#) && !stored.contains(SECRET), "{fields}");
        }
    }
}

#[tokio::test]
async fn an_export_with_no_list_of_secrets_is_still_scrubbed_when_resumed() {
    let server = Scripted::start([lose(), reply(500).text("planted is weak")]).await;
    let client = quick(Contract::plain(), &server.url).retry(RetryPolicy::never()).build().unwrap();
    let fields = json!({ "retry": "keyed", "idempotency": {}, "sensitive": ["/p"] });
    let call = client.call(operation("POST", "/a", fields)).json(&json!({ "p": "planted" }));
    let export = call.await.unwrap_err().intent().unwrap().export();
    let older = export.replace(r#","secrets":["planted"]"#, "");
    assert_ne!(older, export);
    let error = client.resume(&Intent::import(&older).unwrap()).await.unwrap_err();
    assert_eq!(error.body, "[redacted] is weak");
}

#[tokio::test]
async fn an_export_leaves_out_a_password_that_is_also_a_credential() {
    let server = Scripted::start([lose()]).await;
    let parameters = json!([{ "name": "X-Password", "in": "header", "sensitive": true }]);
    let call =
        plain(&server.url).call(operation("POST", "/a", json!({ "parameters": parameters })));
    let error = call.param("X-Password", "planted").await.unwrap_err();
    assert_eq!(server.headers("x-password"), ["planted"]);
    assert!(!error.intent().unwrap().export().contains("planted"));
}

#[tokio::test]
async fn a_token_that_a_success_echoes_as_its_request_id_is_in_no_event() {
    let (token, events) = (secret("token"), Events::default());
    let server = Scripted::start([reply(200).header("X-Request-Id", &format!("r {token}"))]).await;
    let client = quick(Contract::plain(), &server.url).token(&token).on_event(events.listener());
    let response = read(&client.build().unwrap()).await.unwrap();

    let id = events.of("attempt_ended")[0]["request_id"].as_str().unwrap().to_owned();
    assert!(id.starts_with("r ") && !id.contains(&token), "{id}");
    assert!(!format!("{:?}", response.meta()).contains(&token));
}
