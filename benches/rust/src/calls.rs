//! Client CPU for each call, as the lines of JSON that `cargo xtask bench` summarises.

use anyhow::{Result, ensure};
use reqwest::header::{HeaderMap, HeaderName};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::rounds::{Cost, measure};
use crate::{client, pay, repeat};

const ROUNDS: usize = 21;
const CALLS: usize = 640;

#[derive(Serialize)]
struct NewPayment<'a> {
    amount: i64,
    currency: &'a str,
}

/// What a person would write by hand.
#[derive(Deserialize)]
#[expect(dead_code, reason = "decoding the fields is the work being measured")]
struct Payment {
    id: String,
    amount: i64,
    currency: String,
    reference: Option<String>,
    status: String,
    created_at: String,
}

#[derive(Deserialize)]
struct Page {
    data: Vec<Payment>,
    next_cursor: Option<String>,
}

pub async fn compare(url: &str, bare: &reqwest::Client) -> Result<()> {
    let sdk = client(url).build()?;
    let address = format!("{url}/payments");
    let send = async |request: reqwest::RequestBuilder, fields: &HeaderMap| {
        request.headers(fields.clone()).send().await?.error_for_status()?.bytes().await
    };
    let bare_pay = async |fields: &HeaderMap| {
        let body = serde_json::to_vec(&NewPayment { amount: 2500, currency: "usd" })?;
        let reply = send(bare.post(&address).body(body), fields).await?;
        ensure!(serde_json::from_slice::<Payment>(&reply)?.amount == 2500);
        Ok(())
    };
    let list = async || {
        ensure!(sdk.payments().list().await?.items.len() == 100);
        Ok(())
    };
    let bare_list = async |fields: &HeaderMap| {
        let page: Page = serde_json::from_slice(&send(bare.get(&address), fields).await?)?;
        ensure!(page.data.len() == 100 && page.next_cursor.is_none());
        Ok(())
    };

    for peer in [Peer::SameFields, Peer::FewestFields] {
        for (how, at_once) in [("", 1), (", 64 at once", 64)] {
            let row = Row { url, bare, peer, at_once };
            row.print(&format!("POST{how}"), &async || pay(&sdk).await, &bare_pay).await?;
            row.print(&format!("Page of 100{how}"), &list, &bare_list).await?;
        }
    }
    Ok(())
}

/// Which header fields reqwest sends.
#[derive(Clone, Copy, PartialEq)]
enum Peer {
    /// A fixed copy of those that the SDK sent.
    SameFields,
    /// Only the credential and the body's type.
    FewestFields,
}

struct Row<'a> {
    url: &'a str,
    bare: &'a reqwest::Client,
    peer: Peer,
    at_once: usize,
}

impl Row<'_> {
    /// The two take turns, and turns at going first. The first round only warms them up.
    async fn print(
        &self,
        name: &str,
        ours: &impl AsyncFn() -> Result<()>,
        theirs: &impl AsyncFn(&HeaderMap) -> Result<()>,
    ) -> Result<()> {
        repeat(CALLS, self.at_once, ours).await?;
        let fields = self.peers_fields().await?;
        let theirs = &async || theirs(&fields).await;
        let mut rounds = Vec::new();
        for round in 0..=ROUNDS {
            let ours = measure(CALLS, repeat(CALLS, self.at_once, ours));
            let theirs = measure(CALLS, repeat(CALLS, self.at_once, theirs));
            rounds.push(if round % 2 == 0 {
                (ours.await?, theirs.await?)
            } else {
                let theirs = theirs.await?;
                (ours.await?, theirs)
            });
        }
        let (ours, theirs): (Vec<_>, Vec<_>) = rounds.into_iter().skip(1).unzip();
        let cpu = |costs: &[Cost]| costs.iter().map(|cost| cost.cpu * 1e6).collect::<Vec<_>>();
        let rates = |costs: &[Cost]| costs.iter().map(|cost| 1.0 / cost.wall).collect::<Vec<_>>();
        let (peer, target) = match self.peer {
            Peer::SameFields => ("reqwest + serde, same header fields", Some(1.25)),
            Peer::FewestFields => ("reqwest + serde", None),
        };
        let line = json!({
            "case": name, "peer": peer, "unit": "µs", "target": target,
            "ours": cpu(&ours), "theirs": cpu(&theirs),
            "our_rates": rates(&ours), "their_rates": rates(&theirs),
        });
        println!("{line}");
        Ok(())
    }

    /// From the latest request that the server saw, which must be the SDK's.
    async fn peers_fields(&self) -> Result<HeaderMap> {
        let reply = self.bare.get(format!("{}/fields", self.url)).send().await?;
        let mut fields = HeaderMap::new();
        for (name, value) in reply.headers() {
            let wanted = |name: &&str| match self.peer {
                Peer::SameFields => !matches!(*name, "host" | "content-length"),
                Peer::FewestFields => matches!(*name, "authorization" | "content-type"),
            };
            if let Some(name) = name.as_str().strip_prefix("sent-").filter(wanted) {
                fields.append(HeaderName::try_from(name)?, value.clone());
            }
        }
        ensure!(fields.contains_key("authorization"), "the server saw no request of the SDK's");
        Ok(fields)
    }
}
