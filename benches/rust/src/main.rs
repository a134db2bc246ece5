//! The generated Rust SDK beside bare reqwest and serde. Its arguments are the benchmark server's
//! URL and, to run only some, any of `calls`, `outage`, `journal` and `scale`.

mod calls;
mod load;
mod rounds;

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use payments::types::NewPayment;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (url, only) = arguments.split_first().context("give the server's URL")?;
    let wanted = |name: &str| only.is_empty() || only.iter().any(|given| given == name);
    #[expect(deprecated, reason = "ring is the provider that the SDK brings")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let bare = reqwest::Client::builder().no_proxy().build()?;

    if wanted("calls") {
        calls::compare(url, &bare).await?;
    }
    if wanted("outage") {
        load::outage(url, &bare).await?;
    }
    if wanted("journal") {
        load::journal(url).await?;
    }
    if wanted("scale") {
        load::scale(url, &bare).await?;
    }
    Ok(())
}

fn client(url: &str) -> payments::ClientBuilder<payments::Client> {
    payments::Client::builder().base_url(url).token("sk_0123456789abcdef")
}

async fn pay(client: &payments::Client) -> Result<()> {
    let payment = client.payments().create(NewPayment::new(2500, "usd")).await?;
    anyhow::ensure!(payment.amount == 2500);
    Ok(())
}

/// Makes `count` calls, which is a multiple of `at_once`.
async fn repeat(count: usize, at_once: usize, call: &impl AsyncFn() -> Result<()>) -> Result<()> {
    let worker = async || {
        for _ in 0..count / at_once {
            call().await?;
        }
        anyhow::Ok(())
    };
    try_join_all((0..at_once).map(|_| worker())).await.map(drop)
}
