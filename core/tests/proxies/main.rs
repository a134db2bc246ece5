//! Writes through real nginx and HAProxy, judged by the ledger of the server behind them.
#![cfg(target_os = "linux")]

#[path = "../it/authority.rs"]
#[expect(dead_code, reason = "only its certificates are needed here")]
mod authority;
mod drivers;
mod ledger;
mod plan;
mod process;
mod proxy;
mod soak;
mod upstream;
mod verdict;

use serde_json::json;
use surefoot::Outcome;
use surefoot::contract::Contract;
use surefoot::native::NetworkSettings;

use crate::ledger::Ledger;
use crate::plan::Fault;
use crate::proxy::{Program, Protocol, Proxy};
use crate::upstream::Upstream;

#[tokio::test]
async fn a_post_whose_stream_haproxy_refuses_after_the_commit_runs_once_and_is_unknown() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = Ledger::create(folder.path());
    let upstream = [Upstream::start(folder.path())];
    let proxy = Proxy::start(Program::Haproxy, Protocol::Http2, &upstream, folder.path());
    let root_certificates = vec![proxy.root_certificate.clone().into()];
    let client = surefoot::Client::builder(Contract::plain())
        .base_url(&proxy.url)
        .network(NetworkSettings { root_certificates, ..NetworkSettings::default() })
        .build()
        .unwrap();
    let pay = |number, fault| client.request("POST", &plan::path(number, fault)).json(&json!({}));

    pay(0, Fault::None).await.unwrap();
    let result = pay(1, Fault::LoseEveryReply).await;

    let arrivals = ledger.arrivals_of(1);
    let [only] = &arrivals[..] else { panic!("it must arrive once: {arrivals:#?}") };
    assert!(only.ran && only.reused_connection && only.protocol == "HTTP/2.0", "{only:?}");
    let error = result.unwrap_err();
    assert!(error.message.contains("refused stream"), "{error}");
    assert_eq!((error.outcome, error.attempts), (Outcome::Unknown, 1), "{error}");
    assert_eq!(client.pending().await.unwrap().len(), 1);
}
