//! `surefoot sandbox`

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use surefoot_sandbox::{Conditions, Error, Sandbox, Settings, StateTokens};

use crate::failure::{Failure, Result};
use crate::output::{self, note};
use crate::{input, interrupt};

#[derive(Args)]
pub struct Options {
    /// The address to listen on
    #[arg(long, default_value_t = Settings::default().host)]
    host: IpAddr,
    /// The front door's port; the regions take the next two. 0 takes any that are free
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Keep data and credentials in this SQLite file, across restarts
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// How long a write takes to reach the replica that answers queries
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    replica_lag: Option<Duration>,
    /// Accept one state token, and refuse a list
    #[arg(long)]
    one_token: bool,
    /// Have discovery give this URL for a region, such as that of `surefoot chaos`
    #[arg(long, value_name = "REGION=URL", value_parser = input::assignment)]
    advertise: Vec<(String, String)>,
    /// Any other conditions, such as '{"quota": {"requests": 50}}'
    #[arg(long, value_name = "JSON|@FILE")]
    conditions: Option<String>,
}

impl Options {
    fn settings(self) -> Result<Settings> {
        let mut conditions = match &self.conditions {
            Some(given) => serde_json::from_str(&input::json("--conditions", given)?)
                .map_err(|error| Failure::input(format!("`--conditions`: {error}")))?,
            None => Conditions::default(),
        };
        if let Some(lag) = self.replica_lag {
            conditions.replica_lag_ms = lag.as_millis().try_into().unwrap_or(u64::MAX);
        }
        if self.one_token {
            conditions.state_tokens = StateTokens::One;
        }
        conditions.advertise.extend(self.advertise);
        Ok(Settings { host: self.host, port: self.port, data: self.data, conditions })
    }
}

pub async fn run(options: Options) -> Result {
    let settings = options.settings()?;
    let stopped = interrupt::listen()?;
    let sandbox = Sandbox::start(settings).map_err(|error| match error {
        Error::Invalid(_) | Error::Data { .. } => Failure::input(error),
        _ => Failure::failed(error),
    })?;
    let info = sandbox.info();
    output::json(info)?;
    note!("The payments API is at {0}, and its document at {0}/openapi.yaml.", info.url);
    note!("Set SUREFOOT_TOKEN to `token`, or to `test_token` for test mode. Ctrl-C stops it.");
    stopped.await;
    Ok(())
}
