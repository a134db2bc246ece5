//! Two SDKs, each with its own copy of the runtime.

#[tokio::test]
async fn each_makes_a_call() {
    use wiremock::{Mock, MockServer, ResponseTemplate, matchers};
    let server = MockServer::start().await;
    let reply = ResponseTemplate::new(204);
    Mock::given(matchers::any()).respond_with(reply).expect(2).mount(&server).await;

    let awkward = awkward::Client::builder().base_url(server.uri()).build().unwrap();
    awkward.con().next().await.unwrap();
    let shapes = shapes::Client::builder().base_url(server.uri()).token("t").build().unwrap();
    assert_eq!(shapes.pets().update(1).await.unwrap(), None);
}
