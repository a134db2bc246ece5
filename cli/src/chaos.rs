//! `surefoot chaos`

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use surefoot_chaos::{CONTROL_PATH, Error, Faults, HostHeader, Proxy};

use crate::failure::{Failure, Result};
use crate::interrupt;
use crate::output::{self, count, note};

#[derive(Args)]
pub struct Options {
    /// The server to stand in front of
    #[arg(long, value_name = "URL")]
    upstream: String,
    /// The loopback port to listen on; 0 takes any free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// The same seed and rates give the nth request the same fate
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Let requests whose path starts with this pass unharmed
    #[arg(long, value_name = "PREFIX")]
    spare: Vec<String>,
    /// Whose name goes in `Host` [default: `client` for plain HTTP on loopback]
    #[arg(long, value_name = "WHOSE")]
    host_header: Option<Whose>,
    /// Also trust these certificates (PEM) for an https upstream
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    #[command(flatten)]
    rates: Rates,
}

#[derive(Clone, Copy, ValueEnum)]
enum Whose {
    Client,
    Upstream,
}

#[derive(Args)]
#[command(next_help_heading = "Faults (a RATE is a share of requests, as 0.1 or 10%)")]
struct Rates {
    /// Close the connection after the server has answered, without a byte of the reply
    #[arg(long, value_name = "RATE", value_parser = rate)]
    lose_reply: Option<f64>,
    /// Reset the connection before the server sees the request
    #[arg(long, value_name = "RATE", value_parser = rate)]
    reset: Option<f64>,
    /// Break the reply off part-way through its body or stream
    #[arg(long, value_name = "RATE", value_parser = rate)]
    cut: Option<f64>,
    /// Hold the reply back
    #[arg(long, value_name = "RATE", value_parser = rate)]
    delay: Option<f64>,
    /// Answer 429 in the server's place
    #[arg(long, value_name = "RATE", value_parser = rate)]
    rate_limit: Option<f64>,
    /// Answer 503 in the server's place
    #[arg(long, value_name = "RATE", value_parser = rate)]
    unavailable: Option<f64>,
    /// How long a delayed reply is held
    #[arg(long, value_name = "TIME", default_value = "500ms")]
    #[arg(value_parser = humantime::parse_duration)]
    delay_for: Duration,
    /// The `Retry-After` of a 429 or 503
    #[arg(long, value_name = "SECONDS", default_value_t = 1)]
    retry_after: u32,
    /// Send no `Retry-After`
    #[arg(long, conflicts_with = "retry_after")]
    no_retry_after: bool,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let (number, scale) = text.strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let rate = number.parse::<f64>().ok().map(|number| number / scale);
    rate.filter(|rate| (0.0..=1.0).contains(rate))
        .ok_or("give a share from 0 to 1, such as 0.1, or a percentage, such as 10%")
}

impl From<Rates> for Faults {
    fn from(rates: Rates) -> Self {
        Self {
            lose_reply: rates.lose_reply.unwrap_or(0.0),
            reset: rates.reset.unwrap_or(0.0),
            cut: rates.cut.unwrap_or(0.0),
            delay: rates.delay.unwrap_or(0.0),
            rate_limit: rates.rate_limit.unwrap_or(0.0),
            unavailable: rates.unavailable.unwrap_or(0.0),
            delay_ms: rates.delay_for.as_millis().try_into().unwrap_or(u64::MAX),
            retry_after: (!rates.no_retry_after).then_some(rates.retry_after),
        }
    }
}

pub async fn run(options: Options) -> Result {
    let faults = Faults::from(options.rates);
    let mut proxy = Proxy::to(&options.upstream).port(options.port).seed(options.seed);
    for prefix in options.spare {
        proxy = proxy.spare(prefix);
    }
    match options.host_header {
        Some(Whose::Client) => proxy = proxy.host_header(HostHeader::Client),
        Some(Whose::Upstream) => proxy = proxy.host_header(HostHeader::Upstream),
        None => {}
    }
    if let Some(path) = &options.ca_cert {
        proxy = proxy.trust(std::fs::read(path).map_err(Failure::unreadable(path))?);
    }

    let stopped = interrupt::listen()?;
    let proxy = proxy.faults(faults).start().await.map_err(|error| match error {
        Error::Listen { .. } => Failure::failed(error),
        _ => Failure::input(error),
    })?;
    let (url, upstream, seed) = (proxy.url(), options.upstream, options.seed);
    let control = format!("{url}{CONTROL_PATH}");
    output::json(&serde_json::json!({
        "url": url, "upstream": upstream, "control": control, "seed": seed, "faults": faults,
    }))?;
    note!("Send requests for {upstream} to {url}. Ctrl-C stops and prints the counts.");

    stopped.await;
    let counts = proxy.counts();
    note!("Injected {} in {}.", count(counts.faults(), "fault"), count(counts.requests, "request"));
    output::json(&counts)
}
