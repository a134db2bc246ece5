//! Plants a secret in every place that takes one, has servers echo them, and searches all output.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use surefoot::auth::{Dpop, Issued, OAuth, TokenCallback};
use surefoot::contract::{Api, Contract};
use surefoot::journal::SqliteJournal;
use surefoot::native::{NetworkSettings, Proxy};
use surefoot::{Client, ClientBuilder, Credential, Error, RetryPolicy};
use tracing_subscriber::fmt::format::FmtSpan;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::authority::Authority;
use crate::fixtures::{part, passed, rerun};
use crate::journal::{on_disk, place};
use crate::support::*;

/// In every credential. No output may hold it.
const CREDENTIAL: &str = "HUSH";
/// In the body and the query. Only an export and the journal may hold it.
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
        answer.set_body_raw(body.to_string().replace('/', "\\/"), "application/json")
    }
}

fn show(error: &Error) {
    let headers = error.meta.as_ref().map(|meta| meta.headers());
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
    let mut child = rerun("secrets::no_output_holds_a_planted_secret", "planting");
    child.env("SUREFOOT_LOG", "debug");
    let (out, log) = passed(child).await;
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
    assert!(log.contains("surefoot warn outcome_unknown"));
}

#[tokio::test]
async fn the_path_of_a_call_without_a_document_is_not_shown() {
    let (server, events) = (Scripted::start([lose()]).await, Events::default());
    let client = quick(Contract::plain(), &server.url).on_event(events.listener()).build().unwrap();
    let error = client.request("POST", "/hooks/planted").await.unwrap_err();
    let shown = format!("{error} {error:?} {} {}", json!(error), events.of("outcome_unknown")[0]);
    assert!(shown.starts_with("POST: ") && !shown.contains("planted"), "{shown}");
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
