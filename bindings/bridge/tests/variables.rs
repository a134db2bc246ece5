//! A client's settings from the environment.

use std::env;
use std::process::Command;

use futures_util::FutureExt;
use serde_json::{Value, json};
use surefoot::testing::{Mock, Reply};

/// A process cannot safely set its own variables, so the test runs itself again with them.
#[test]
fn a_variable_is_trimmed_and_yields_to_a_setting_and_a_blank_one_is_unset() {
    if env::var_os("TEST_BLANK").is_none() {
        let variables =
            [("TEST_BLANK", " \n"), ("TEST_TOKEN", " t\n"), ("TEST_URL", "http://127.0.0.1:1/v ")];
        let child = Command::new(env::current_exe().unwrap()).envs(variables).status().unwrap();
        return assert!(child.success());
    }
    let sent = |credential: &str, mut settings: Value| {
        settings["credential_variable"] = credential.into();
        settings["base_url_variable"] = "TEST_URL".into();
        let mock = Mock::new();
        mock.on("GET", "/{base}/a", [Reply::new(200, "")]);
        let builder = surefoot_bridge::builder("plain", &settings.to_string()).unwrap();
        let client: surefoot::Client = builder.transport(mock.clone()).build().unwrap();
        client.request("GET", "/a").send().now_or_never().unwrap().unwrap();
        let request = mock.requests().remove(0);
        let authorization = request.headers.get("authorization");
        json!([request.path, authorization.map(|value| value.to_str().unwrap())])
    };
    assert_eq!(sent("TEST_TOKEN", json!({})), json!(["/v/a", "Bearer t"]));
    assert_eq!(sent("TEST_BLANK", json!({})), json!(["/v/a", null]));
    let given = json!({ "token": "own", "base_url": "http://127.0.0.1:1/own" });
    assert_eq!(sent("TEST_TOKEN", given), json!(["/own/a", "Bearer own"]));
}
