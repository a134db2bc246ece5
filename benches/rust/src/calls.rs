//! Client CPU for each call, as the lines of JSON that `cargo xtask bench` summarises.

use anyhow::{Result, ensure};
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
    let send = async |request: reqwest::RequestBuilder| {
        request.bearer_auth("sk_0123456789abcdef").send().await?.error_for_status()?.bytes().await
    };
    let bare_pay = async || {
        let body = serde_json::to_vec(&NewPayment { amount: 2500, currency: "usd" })?;
        let request = bare.post(&address).header("content-type", "application/json").body(body);
        ensure!(serde_json::from_slice::<Payment>(&send(request).await?)?.amount == 2500);
        Ok(())
    };
    let list = async || {
        ensure!(sdk.payments().list().await?.items.len() == 100);
        Ok(())
    };
    let bare_list = async || {
        let page: Page = serde_json::from_slice(&send(bare.get(&address)).await?)?;
        ensure!(page.data.len() == 100 && page.next_cursor.is_none());
        Ok(())
    };

    for (how, at_once) in [("", 1), (", 64 at once", 64)] {
        row(&format!("POST{how}"), at_once, &async || pay(&sdk).await, &bare_pay).await?;
        row(&format!("Page of 100{how}"), at_once, &list, &bare_list).await?;
    }
    Ok(())
}

/// The two take turns, and turns at going first. The first round only warms them up.
async fn row(
    name: &str,
    at_once: usize,
    ours: &impl AsyncFn() -> Result<()>,
    theirs: &impl AsyncFn() -> Result<()>,
) -> Result<()> {
    let mut rounds = Vec::new();
    for round in 0..=ROUNDS {
        let ours = measure(CALLS, repeat(CALLS, at_once, ours));
        let theirs = measure(CALLS, repeat(CALLS, at_once, theirs));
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
    let line = json!({
        "case": name, "peer": "reqwest + serde", "unit": "µs", "target": 1.1,
        "ours": cpu(&ours), "theirs": cpu(&theirs),
        "our_rates": rates(&ours), "their_rates": rates(&theirs),
    });
    println!("{line}");
    Ok(())
}
