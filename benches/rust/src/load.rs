//! The client under strain: an outage, a journal, and very many calls.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join;
use payments::NetworkSettings;
use payments::journal::SqliteJournal;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::rounds::{measure, median};
use crate::{client, pay, repeat};

pub async fn outage(url: &str, bare: &reqwest::Client) -> Result<()> {
    let client = client(url).header("X-Bench", "outage").build()?;
    let before = counter(bare, url, "outages").await?;
    for _ in 0..200 {
        ensure!(pay(&client).await.is_err());
    }
    let requests = counter(bare, url, "outages").await? - before;
    println!("Requests for 200 calls in a total outage: {requests}\n");
    Ok(())
}

pub async fn journal(url: &str) -> Result<()> {
    // Not the system's temporary folder, which may be in memory.
    let folder = tempfile::tempdir_in(std::env::current_exe()?.parent().context("no folder")?)?;
    let journal = SqliteJournal::open(folder.path().join("writes.db"))?;
    let (journalled, plain) = (client(url).journal(journal).build()?, client(url).build()?);
    let cases = [(&journalled, 1, 64), (&journalled, 64, 1280), (&plain, 64, 1280)];
    let mut rounds = Vec::new();
    for _ in 0..7 {
        let mut rates = Vec::new();
        for (client, at_once, calls) in cases {
            let work = async || pay(client).await;
            rates.push(1.0 / measure(calls, repeat(calls, at_once, &work)).await?.wall);
        }
        rounds.push(rates);
    }
    let [alone, together, unjournalled] = [0, 1, 2].map(|i| median(rounds.iter().map(|r| r[i])));
    println!(
        "Journalled writes a second: {alone:.0} one at a time, {together:.0} with 64 at once \
         ({:.1} times), and {unjournalled:.0} with no journal\n",
        together / alone
    );
    Ok(())
}

/// Reads `/proc`, so it runs only on Linux.
pub async fn scale(url: &str, bare: &reqwest::Client) -> Result<()> {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files })?;

    let steady = client(url).build()?;
    println!("| Calls made, 64 at once | Memory | Open files |\n|--:|--:|--:|");
    let mut made = 0;
    for calls in [102_400, 409_600, 512_000] {
        repeat(calls, 64, &async || pay(&steady).await).await?;
        made += calls;
        let files = std::fs::read_dir("/proc/self/fd")?.count();
        println!("| {made} | {:.1} MB | {files} |", resident_megabytes()?);
    }

    // More than the default bound on connections.
    let network = NetworkSettings { max_connections: Some(10_000), ..NetworkSettings::default() };
    let held = client(url).header("X-Bench", "hold").network(network).build()?;
    println!("\n| Calls in flight | Memory | For each |\n|--:|--:|--:|");
    let idle = resident_megabytes()?;
    for calls in [1_000, 5_000, 10_000] {
        let watch = async {
            while counter(bare, url, "held").await? < calls {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            let megabytes = resident_megabytes()?;
            bare.post(format!("{url}/release")).send().await?;
            anyhow::Ok(megabytes)
        };
        let (_, megabytes) =
            try_join(repeat(calls, calls, &async || pay(&held).await), watch).await?;
        let each = (megabytes - idle) * 1000.0 / calls as f64;
        println!("| {calls} | {megabytes:.0} MB | {each:.0} kB |");
    }
    Ok(())
}

async fn counter(bare: &reqwest::Client, url: &str, name: &str) -> Result<usize> {
    Ok(bare.get(format!("{url}/{name}")).send().await?.text().await?.parse()?)
}

fn resident_megabytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status").context("`scale` needs Linux")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1.024 / 1000.0)
}
