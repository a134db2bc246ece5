//! The same application on an HTTP client and the usual loop: try again with backoff, and when a
//! region stays down, use the other. It sends no idempotency key and echoes no state token.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Result, anyhow};
use reqwest::{RequestBuilder, StatusCode};
use serde_json::{Value, json};
use surefoot_sandbox::REGIONS;

use crate::stage::{Order, Stage};

/// Surefoot's own default.
const ATTEMPTS: u32 = 5;

struct Shop<'a> {
    stage: &'a Stage<'a>,
    http: reqwest::Client,
    region: Cell<usize>,
}

pub async fn run(stage: &Stage<'_>) -> Result<()> {
    // reqwest wants TLS set up even for plain HTTP. An error means that it already is.
    #[expect(deprecated, reason = "ring is the provider that the SDK brings")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
    let shop = Shop { stage, http, region: Cell::new(0) };
    stage.take_orders(async |order| shop.pay(&order).await).await?;
    stage.restore_home()
}

impl Shop<'_> {
    async fn pay(&self, order: &Order) -> Result<()> {
        let payment =
            json!({ "amount": order.amount, "currency": "usd", "reference": order.reference });
        for (region, name) in REGIONS.iter().enumerate().skip(self.region.get()) {
            if self.region.get() < region {
                self.region.set(region);
                self.stage.say(&format!("failed over to {name}"));
            }
            let url = format!("{}/payments", self.stage.networks[region].url());
            let create = || {
                let request = self.http.post(&url).header("content-type", "application/json");
                request.body(payment.to_string())
            };
            let Some((_, paid)) = self.with_retries(create).await else { continue };
            let id = paid["id"].as_str().ok_or_else(|| anyhow!("the payment failed: {paid}"))?;
            if let Some((status, _)) =
                self.with_retries(|| self.http.get(format!("{url}/{id}"))).await
            {
                self.stage.read_back(status != StatusCode::NOT_FOUND);
            }
            break;
        }
        Ok(())
    }

    /// The first reply that is whole and no server error.
    async fn with_retries(
        &self,
        request: impl Fn() -> RequestBuilder,
    ) -> Option<(StatusCode, Value)> {
        for attempt in 0..ATTEMPTS {
            if attempt > 0 {
                tokio::time::sleep(Duration::from_millis(50 << attempt)).await;
            }
            if let Ok(reply) = request().bearer_auth(&self.stage.sandbox.info().token).send().await
                && let status = reply.status()
                && !status.is_server_error()
                && let Ok(body) = reply.bytes().await
            {
                return Some((status, serde_json::from_slice(&body).unwrap_or_default()));
            }
        }
        None
    }
}
