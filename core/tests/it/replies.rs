//! Reading a reply's text, and an item that will not decode. The conformance cases have the rest.

use serde_json::json;

use crate::support::{Scripted, operation, plain, read, reply};

#[tokio::test]
async fn json_in_utf_8_is_read_as_that_whatever_its_label() {
    for (media_type, text) in [
        ("application/json; charset=ISO-8859-1", "\"Orléans\""),
        ("application/problem+json; charset=us-ascii", "\"Orléans\""),
        ("text/plain; charset=ISO-8859-1", "\"OrlÃ©ans\""),
    ] {
        let step = reply(200).header("Content-Type", media_type).text("\"Orléans\"");
        let server = Scripted::start([step]).await;
        assert_eq!(read(&plain(&server.url)).await.unwrap().text().unwrap(), text);
    }
}

#[tokio::test]
async fn a_code_that_only_repeats_the_status_is_not_said_twice() {
    let body = json!({ "error": { "code": 404, "message": "No such bucket" } });
    let server = Scripted::start([reply(404).json(body)]).await;
    let error = read(&plain(&server.url)).await.unwrap_err();
    assert_eq!(error.message, "the server answered 404 Not Found: No such bucket");
}

#[tokio::test]
async fn rejecting_an_item_twice_drops_no_other() {
    let server = Scripted::start([reply(200).text("[1,2,3]")]).await;
    let list = operation("GET", "/items", json!({ "paging": { "style": "link", "items": "" } }));
    let mut items = plain(&server.url).call(list).pages().items();
    items.next().await.unwrap();
    assert_eq!(items.reject("it is bad").body, "1");
    items.reject("it is still bad");
    assert_eq!(items.next().await.unwrap().unwrap(), "2");
}
