//! What arguments become on the wire.

use shapes::types::{Cat, Limit, Login, Photos, Prompt, Size, Update};
use shapes::{Client, DateTime, Environment, ErrorKind, Maybe, OperationSource, Server, Upload};

use crate::{CAT, answering, answering_json, client, last_body, last_request};

#[tokio::test]
async fn parameters_of_every_type_are_sent_in_their_styles() {
    let server = answering_json(CAT).await;
    let call = client(&server).pets().get(7).fields(["a", "b"]).sizes([Size::Small, Size::Large]);
    let call = call.since(DateTime::from_text("2030-01-31T09:30:00Z")).weight(2.0);
    call.tags([("k", "v")]).limit(Limit::Unlimited).await.unwrap();

    let request = last_request(&server).await;
    let query: Vec<_> = request.url.query_pairs().map(|(k, v)| format!("{k}={v}")).collect();
    assert_eq!(request.url.path(), "/pets/7");
    assert_eq!(
        query.join("&"),
        "fields=a,b&sizes=small&sizes=large&since=2030-01-31T09:30:00Z&weight=2&tags[k]=v&limit=unlimited"
    );
    assert_eq!(request.headers["x-beta"], "pets=v2");
    assert_eq!(request.headers["x-key"], "from-the-environment");
    assert!(request.headers["user-agent"].to_str().unwrap().starts_with("shapes-rust/2.1.0"));
}

#[tokio::test]
async fn a_value_that_json_cannot_hold_sends_nothing() {
    let server = answering_json(CAT).await;
    let error = client(&server).pets().get(7).weight(f64::NAN).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidInput);
    assert!(server.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_constructor_fills_in_constants_and_leaves_out_what_is_read_only() {
    let server = answering_json(CAT).await;
    client(&server).pets().create(Cat::new("Tom").lives(9)).await.unwrap();
    assert_eq!(last_body(&server).await, r#"{"name":"Tom","kind":"cat","lives":9}"#);
}

#[tokio::test]
async fn absent_null_and_a_value_are_sent_differently() {
    let server = answering(204, "text/plain", "").await;
    let client = client(&server);
    let mut update = Update::new();
    for (name, sent) in [(Maybe::Absent, "{}"), (Maybe::Null, r#"{"name":null}"#)] {
        update.name = name;
        assert_eq!(client.pets().update(1).body(update.clone()).await.unwrap(), None);
        assert_eq!(last_body(&server).await, sent);
    }
    const { assert!(shapes::HAND_WRITTEN) };
    client.pets().rename(1, "Rex").await.unwrap();
    assert_eq!(last_body(&server).await, r#"{"name":"Rex"}"#);
}

#[tokio::test]
async fn forms_files_and_text_are_sent_as_declared() {
    let server = answering(200, "text/plain", "42").await;
    let client = client(&server);
    let login = Login::new("a b", "hunter2");
    assert!(!format!("{login:?}").contains("hunter2"));
    assert_eq!(&*client.login(login).remember(true).await.unwrap(), "42");
    assert_eq!(last_body(&server).await.replace("%20", "+"), "user=a+b&password=hunter2");

    let files = [Upload::bytes("a.png", "AAA"), Upload::bytes("b.png", "BBB")];
    client.pets().photos().add(Photos::new(files).caption("Two")).await.unwrap();
    let form = last_body(&server).await;
    for part in ["name=\"caption\"\r\n\r\nTwo", "\"files\"; filename=\"a.png\"", "\r\nBBB\r\n"] {
        assert!(form.contains(part), "{form}");
    }

    assert_eq!(client.notes().set("\"plain").await.unwrap(), 42.into());
    assert_eq!(last_body(&server).await, "\"plain");
}

#[tokio::test]
async fn a_second_method_asks_for_a_stream() {
    let events =
        "data: {\"text\":\"Once\"}\n\ndata: 5\n\ndata: {\"text\":\"upon\"}\n\ndata: [DONE]\n\n";
    let server = answering(200, "text/event-stream", events).await;
    let mut story = client(&server).stories().tell_stream(Prompt::new("cats")).await.unwrap();
    assert_eq!(story.try_next().await.unwrap().unwrap().text, "Once");
    assert_eq!(story.try_next().await.unwrap_err().body, "5");
    assert_eq!(story.try_next().await.unwrap().unwrap().text, "upon");
    assert_eq!(story.try_next().await.unwrap(), None);
    assert_eq!(last_body(&server).await, r#"{"about":"cats","stream":true}"#);
}

#[tokio::test]
async fn server_variables_and_environments_make_base_urls() {
    let server = answering_json(CAT).await;
    let variables = Server { port: server.address().port().to_string(), ..Server::default() };
    let client = Client::builder().base_url(variables).token("given").build().unwrap();
    client.pets().get(1).await.unwrap();
    let request = last_request(&server).await;
    assert_eq!(
        (request.url.path(), &request.headers["x-key"]),
        ("/live/pets/1", &"given".parse().unwrap())
    );
    assert_eq!(String::from(Environment::Local), "http://127.0.0.1:9/local");
}

#[tokio::test]
async fn attaching_takes_what_the_polls_inherit_and_fills_in_constants() {
    let server = answering_json(r#"{"id":"g1","settled":false}"#).await;
    let client = client(&server);
    let groomings = client.groomings();
    let saved = groomings.start("north", "Ann", "short").await.unwrap().save();

    let by_id = groomings.attach_start(OperationSource::Id("g1".into())).shop("north");
    for attach in [groomings.attach_start(&saved), by_id] {
        attach.groomer("Bo").await.unwrap();
        let poll = last_request(&server).await;
        assert_eq!((poll.method.as_str(), poll.url.path()), ("GET", "/shops/north/groomings/g1"));
        assert_eq!([&poll.headers["x-beta"], &poll.headers["x-groomer"]], ["grooming=v1", "Bo"]);
    }
}
