//! A driver that proves that the kit can fail. Each argument switches on one fault.
//!
//! Its client shares no code with Surefoot's runtime, and does only what the cases that must catch
//! these faults ask of it.

mod client;

use std::cell::OnceCell;

use serde_json::{Value, json};
use surefoot_conformance::protocol::{Command, Feature, Invocation};
use surefoot_drivers::{Driver, serve};

use client::Client;

fn switched_on(fault: &str) -> bool {
    std::env::args().skip(1).any(|argument| argument == fault)
}

#[derive(Default)]
struct Faulty {
    client: OnceCell<Client>,
}

impl Driver for Faulty {
    const NAME: &str = "faulty";
    const LACKS: &[Feature] = &[Feature::Batches, Feature::Streams];

    async fn run(&self, _id: &str, command: Command) -> Result<Value, String> {
        let call = match command {
            Command::Open { options, .. } => {
                let client = Client::new(*options).map_err(|error| error.to_string())?;
                return self
                    .client
                    .set(client)
                    .map(|()| json!({}))
                    .or(Err("one client only".into()));
            }
            Command::Call(call) | Command::Iterate(call) => call,
            other => return Err(format!("{other:?} is not implemented")),
        };
        misbehave(&call).await;
        let client = self.client.get().ok_or("no client is open")?;
        let id = call.params.get("id").and_then(Value::as_str).unwrap_or_default();
        Ok(match call.operation.as_str() {
            "things.get" => client.call("GET", &format!("/things/{id}"), None, false).await,
            "things.create" => client.call("POST", "/things", call.body.as_ref(), true).await,
            "notices.create" => client.call("POST", "/notices", call.body.as_ref(), false).await,
            "things.list" => client.list().await,
            other => return Err(format!("{other} is not implemented")),
        })
    }
}

/// Faults of the driver itself, which a case asks for by a thing's id.
async fn misbehave(call: &Invocation) {
    match call.params.get("id").and_then(Value::as_str) {
        Some("hang") => std::future::pending().await,
        Some("freeze") => std::thread::sleep(std::time::Duration::from_secs(600)),
        Some("crash") => {
            eprintln!("last words");
            std::process::exit(101);
        }
        Some("rubbish") => println!("\u{1b}[31m<rubbish> & ]]>"),
        Some("flood") => loop {
            print!("flood flood flood flood flood flood flood flood flood flood flood flood ");
        },
        _ => {}
    }
}

fn main() -> std::io::Result<()> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    serve::<Faulty>()
}
