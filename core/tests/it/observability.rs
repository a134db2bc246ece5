//! Logs and spans.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use surefoot::contract::Contract;
use surefoot::log::Level;
use surefoot::trace::{Span, SpanEnd, SpanStart, TraceContext, Tracer, TracingSpans};
use surefoot::{Cancel, Options};
use tracing_subscriber::fmt::format::FmtSpan;

use crate::fixtures::{part, passed, rerun};
use crate::support::*;

/// Keeps each span as JSON, as a binding's tracer would hand it to its own library.
#[derive(Clone, Default)]
struct Recorder(Arc<Mutex<Vec<Value>>>);

struct Recorded(Recorder, usize);

fn parent(span: usize) -> String {
    format!("00-{:032x}-{:016x}-01", 7, span + 1)
}

impl Recorder {
    fn spans(&self) -> Vec<Value> {
        self.0.lock().unwrap().clone()
    }

    fn options(&self) -> Options {
        Options::new().tracer(self.clone())
    }
}

impl Tracer for Recorder {
    fn start(&self, start: &SpanStart) -> Box<dyn Span> {
        let mut span = json!({ "name": start.name });
        start.attributes.iter().for_each(|(name, value)| span[name] = json!(value));
        let mut spans = self.0.lock().unwrap();
        spans.push(span);
        Box::new(Recorded(self.clone(), spans.len() - 1))
    }
}

impl Span for Recorded {
    fn context(&self) -> Option<TraceContext> {
        Some(TraceContext { parent: parent(self.1), state: Some("vendor=1".into()) })
    }

    fn end(self: Box<Self>, end: &SpanEnd) {
        let span = &mut self.0.0.lock().unwrap()[self.1];
        end.attributes.iter().for_each(|(name, value)| span[name] = json!(value));
        span["failed"] = end.failed.into();
    }
}

#[tokio::test]
async fn each_request_has_a_span_which_the_server_gets_as_its_parent() {
    let moved = reply(307).header("Location", "/moved?signature=planted");
    let server = Scripted::start([lose(), reply(503), moved, reply(200)]).await;
    let (tracer, client) = (Recorder::default(), standard(&server.url));
    let id = json!({ "name": "id", "in": "path" });
    let get =
        operation("GET", "/payments/{id}", json!({ "name": "payments.get", "parameters": [id] }));
    client
        .call(get)
        .param("id", "pay_1")
        .query("to", "planted")
        .options(tracer.options())
        .await
        .unwrap();

    let spans = tracer.spans();
    let expected = json!({
        "name": "GET /payments/{id}",
        "http.request.method": "GET",
        "server.address": "127.0.0.1",
        "server.port": server.url.rsplit(':').next().unwrap().parse::<u16>().unwrap(),
        "url.full": format!("{}/payments/pay_1?to=REDACTED", server.url),
        "url.template": "/payments/{id}",
        "surefoot.operation": "payments.get",
        "surefoot.request_id": server.headers("x-request-id")[0],
        "error.type": "connection",
        "failed": true,
    });
    assert_eq!(spans[0], expected);
    let column = |name: &str| json!(spans.iter().map(|span| &span[name]).collect::<Vec<_>>());
    assert_eq!(column("http.request.resend_count"), json!([null, 1, 2, 3]));
    assert_eq!(column("http.response.status_code"), json!([null, 503, 307, 200]));
    assert_eq!(column("error.type"), json!(["connection", "503", null, null]));
    assert_eq!(column("failed"), json!([true, true, false, false]));
    assert_eq!(spans[3]["url.full"], format!("{}/moved?signature=REDACTED", server.url));
    assert_eq!(server.headers("traceparent"), [0, 1, 2, 3].map(parent));
    assert_eq!(server.headers("tracestate"), ["vendor=1"; 4]);
}

#[tokio::test]
async fn context_goes_only_where_the_contract_has_it_and_a_raw_path_names_no_span() {
    let elsewhere = Scripted::start([reply(200)]).await;
    let away = reply(302).header("Location", &elsewhere.url);
    let server = Scripted::start([reply(200), reply(200), away]).await;
    let tracer = Recorder::default();
    plain(&server.url).request("PURGE", "/a").options(tracer.options()).await.unwrap();
    let client = standard(&server.url).with_options(tracer.options());
    read(&client).header("traceparent", &parent(99)).await.unwrap();
    read(&client).await.unwrap();

    assert_eq!(server.headers("traceparent"), [String::new(), parent(99), parent(2)]);
    assert_eq!(elsewhere.headers("traceparent"), [""]);
    let spans = tracer.spans();
    assert_eq!((&spans[0]["name"], &spans[1]["name"]), (&json!("HTTP"), &json!("GET")));
    assert_eq!(spans[0]["http.request.method"], "_OTHER");
    assert_eq!(spans[0]["http.request.method_original"], "PURGE");
}

#[tokio::test]
async fn a_span_ends_without_error_when_its_call_is_cancelled_or_dropped() {
    let (server, tracer) =
        (Scripted::start([stall(), stall(), stall()]).await, Recorder::default());
    let (client, cancel) = (plain(&server.url).with_options(tracer.options()), Cancel::new());
    let cancelled =
        tokio::spawn(pay(&client).options(Options::new().cancel(cancel.clone())).send());
    let dropped = tokio::spawn(pay(&client).send());
    server.until_seen(2).await;
    cancel.cancel();
    dropped.abort();
    assert!(cancelled.await.unwrap().is_err() && dropped.await.is_err());
    pay(&client).deadline(Duration::from_millis(500)).await.unwrap_err();

    let endings: Vec<_> =
        tracer.spans().iter().map(|s| json!([s["failed"], s["error.type"]])).collect();
    assert_eq!(json!(endings), json!([[false, null], [false, null], [true, "timeout"]]));
}

#[tokio::test]
async fn a_tracing_subscriber_gets_spans_under_its_own_and_events() {
    if part().is_some() {
        let subscriber = tracing_subscriber::fmt().with_span_events(FmtSpan::CLOSE);
        subscriber.without_time().init();
        let server = Scripted::start([reply(503), reply(200), reply(200)]).await;
        let (client, _job) = (standard(&server.url), tracing::info_span!("job").entered());
        read(&client).await.unwrap();
        let context = |_: &_| Some(TraceContext { parent: parent(4), state: None });
        read(&client)
            .options(Options::new().tracer(TracingSpans::with_context(context)))
            .await
            .unwrap();
        return assert_eq!(server.headers("traceparent")[2], parent(4));
    }
    let test = "observability::a_tracing_subscriber_gets_spans_under_its_own_and_events";
    let (out, _) = passed(rerun(test, "subscribed")).await;
    let spans: Vec<_> = out.lines().filter(|line| line.contains("job:HTTP request{")).collect();
    assert_eq!(spans.len(), 3, "{out}");
    for field in [r#"otel.kind="client""#, r#"error.type="503""#, r#"otel.status_code="error""#] {
        assert!(spans[0].contains(field), "{out}");
    }
    assert!(
        spans[1].contains("http.request.resend_count=1") && !spans[1].contains("error"),
        "{out}"
    );
    assert!(out.contains("INFO job: surefoot: retry operation="), "{out}");
}

#[tokio::test]
async fn surefoot_log_prints_the_events_at_its_level() {
    if part().is_some() {
        let server = Scripted::start([reply(503), reply(200).header("Deprecation", "@1")]).await;
        return drop(read(&standard(&server.url)).await.unwrap());
    }
    let attempt = ["debug attempt", "debug attempt_ended"];
    let all = [attempt[0], attempt[1], "info retry", attempt[0], "warn deprecation", attempt[1]];
    for (level, expected) in [("DEBUG", &all[..]), ("info", &[all[2], all[4]]), ("off", &[])] {
        let mut child =
            rerun("observability::surefoot_log_prints_the_events_at_its_level", "logging");
        child.env("SUREFOOT_LOG", level);
        let (_, log) = passed(child).await;
        let heads =
            log.lines().map(|line| line.split(' ').skip(2).take(2).collect::<Vec<_>>().join(" "));
        assert_eq!(heads.collect::<Vec<_>>(), expected, "{log}");
    }
}

#[tokio::test]
async fn a_logger_gets_one_line_for_each_event_whatever_it_holds() {
    let (server, lines) = (Scripted::start([reply(201)]).await, Arc::new(Mutex::new(Vec::new())));
    let sink = lines.clone();
    let write = move |level, line: &str| sink.lock().unwrap().push((level, line.to_owned()));
    let client =
        quick(Contract::standard(), &server.url).logger(Level::Debug, write).build().unwrap();
    let fields = json!({ "name": "pay", "retry": "keyed", "idempotency": { "body": "/key" } });
    let call = client.call(operation("POST", "/payments", fields)).json(&json!({}));
    call.idempotency_key("a b\nwarn forged").await.unwrap();
    let line = r#"attempt operation=pay attempt=1 key="a b\nwarn forged""#;
    assert_eq!(lines.lock().unwrap()[0], (Level::Debug, line.to_owned()));
}
