//! Pays the same orders twice, under the same faults: with a generated SDK, then with a plain retry
//! loop. The server's ledger says how each did.
//!
//! `with_surefoot.rs` and `with_retry_loop.rs` are the two applications. `stage.rs` is what goes
//! wrong for both.

mod report;
mod stage;
mod with_retry_loop;
mod with_surefoot;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};

use crate::stage::Stage;

/// Pay through a failing network with a generated SDK, beside a plain retry loop
#[derive(Parser)]
#[command(bin_name = "cargo xtask demo")]
struct Options {
    /// How many orders to pay
    #[arg(long, default_value_t = 300, value_parser = value_parser!(u32).range(2..=100_000))]
    orders: u32,
    /// How many to pay at once
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u32).range(1..=64))]
    callers: u32,
    /// Chooses which requests the network fails
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How far the server's read replica lags, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 50)]
    replica_lag: u64,
    /// Have the server take one state token and not a list, which covers only one caller at a time
    #[arg(long)]
    one_token: bool,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

#[tokio::main]
async fn main() -> Result<()> {
    let options = Options::parse();
    eprintln!("{}", report::introduction(&options));

    let stage = Stage::set("Surefoot", &options).await?;
    with_surefoot::run(&stage).await?;
    let surefoot = stage.figures()?;

    let stage = Stage::set("Plain retry loop", &options).await?;
    with_retry_loop::run(&stage).await?;
    let retry_loop = stage.figures()?;

    if options.json {
        println!("{}", serde_json::json!({ "surefoot": surefoot, "retry_loop": retry_loop }));
    } else {
        println!("\n{}", report::table(&surefoot, &retry_loop));
    }
    let fresh = surefoot.stale_reads == 0 || (options.one_token && options.callers > 1);
    ensure!(surefoot.duplicated == 0 && surefoot.lost == 0 && fresh, "Surefoot broke its promise");
    Ok(())
}
