//! `surefoot mock`

use std::net::IpAddr;

use clap::Args;
use serde_json::{Map, Value, json};
use surefoot_mock::{Broken, Error, Mock, Promise, Settings, Spec};

use crate::document::{self, Document};
use crate::failure::{Failure, Result};
use crate::output::{self, note};
use crate::{input, interrupt};

#[derive(Args)]
#[command(after_long_help = promises())]
pub struct Options {
    #[command(flatten)]
    document: Document,
    /// The address to listen on
    #[arg(long, default_value_t = Settings::default().host)]
    host: IpAddr,
    /// The base URL's port; the next two are taken as well. 0 takes any that are free
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// The same seed and the same requests give the same values
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many objects each listing starts with
    #[arg(long, value_name = "N", default_value_t = Settings::default().items)]
    items: u32,
    /// Answer 404 for an id that the mock has never seen, in place of making its object up
    #[arg(long)]
    strict_ids: bool,
    /// Accept only the credentials that the mock prints or issues
    #[arg(long)]
    strict_credentials: bool,
    /// Break one of the document's promises, for all operations or one; --help lists them
    #[arg(long = "break", value_name = "PROMISE[=OPERATION]")]
    broken: Vec<Broken>,
    /// The sandbox's conditions, such as '{"lose_replies": 1}'
    #[arg(long, value_name = "JSON|@FILE")]
    conditions: Option<String>,
}

fn promises() -> String {
    let lines = Promise::ALL.iter().map(|it| format!("\n  {:19}{}", it.name(), it.breach()));
    format!("Promises, and what happens when each is broken:{}", lines.collect::<String>())
}

impl Options {
    fn settings(&self) -> Result<Settings> {
        let mut conditions: Map<_, _> = match &self.conditions {
            Some(given) => serde_json::from_str(&input::json("--conditions", given)?)
                .map_err(|error| Failure::input(format!("`--conditions`: {error}")))?,
            None => Map::new(),
        };
        if let Value::Array(broken) = conditions.entry("broken").or_insert(json!([])) {
            broken.extend(self.broken.iter().map(|promise| json!(promise)));
        }
        let Self { host, port, seed, items, strict_ids, strict_credentials, .. } = *self;
        Ok(Settings { host, port, seed, items, strict_ids, strict_credentials, conditions })
    }
}

pub async fn run(options: Options) -> Result {
    let (settings, source) = (options.settings()?, options.document.source()?);
    let spec = Spec::load(&source.document, &source.overlays, &source.options)?;
    // An overlay that misses its target declares nothing, so the mock would not rehearse it.
    document::warn(spec.warnings.iter().filter(|it| source.overlays.contains(&it.place.file)));
    for skipped in &spec.model.skipped {
        note!("{} {} is not served: {}", skipped.method, skipped.path, skipped.reason);
    }
    let count = spec.endpoints().len();

    let stopped = interrupt::listen()?;
    let mock = Mock::start(spec, settings).map_err(|error| match error {
        Error::Invalid(_) => Failure::input(error),
        _ => Failure::failed(error),
    })?;
    let mut info = json!(mock.info());
    info["tokens"] = json!(mock.tokens());
    output::json(&info)?;
    note!("The mock serves {count} operations at {}. Ctrl-C stops it.", mock.info().url);
    stopped.await;
    Ok(())
}
