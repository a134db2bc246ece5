//! The driver for the Rust SDK that is generated from `conformance/openapi.yaml`.

mod decoding;
mod operations;
mod settings;

use conformance::{Client, Intent, Response};
use serde_json::{Value, json};
use surefoot_conformance::protocol::Command;
use surefoot_drivers::convert::{Answer, Clients, Stop, intents, settle};
use surefoot_drivers::{Driver, serve};

#[derive(Default)]
struct Sdk {
    clients: Clients<Client>,
}

impl Driver for Sdk {
    const NAME: &str = "Rust";

    async fn run(&self, _id: &str, command: Command) -> Result<Value, String> {
        settle(self.answer(command).await)
    }
}

impl Sdk {
    async fn answer(&self, command: Command) -> Answer {
        let clients = &self.clients;
        Ok(match command {
            Command::Open { client, options } => clients.put(client, settings::client(*options)?),
            Command::Copy { client, to, options } => {
                clients.put(to, clients.get(&client)?.with_options(settings::options(&options)))
            }
            Command::Call(call) => operations::call(&clients.get(&call.client)?, call).await?,
            Command::Iterate(call) => {
                operations::iterate(&clients.get(&call.client)?, call).await?
            }
            Command::Request { client, method, path, json, options } => {
                let mut request = clients.get(&client)?.request(&method, &path);
                if let Some(json) = &json {
                    request = request.json(json);
                }
                raw(&settings::apply::<()>(request.into(), &options)?.into_request().await?)
            }
            Command::RoundTrip { client, thing } => {
                let client = clients.get(&client)?;
                let model = client.things().get(&thing).await?;
                client.things().replace(&thing, model).await?;
                json!({})
            }
            Command::Decode { client, operation } => {
                decoding::decode(&clients.get(&client)?, &operation).await?
            }
            Command::Follow { client, operation, handle, action, timeout_ms } => {
                let client = clients.get(&client)?;
                operations::follow(&client, &operation, &handle, action, timeout_ms).await?
            }
            Command::Resume { client, intent } => {
                raw(&clients.get(&client)?.resume(&Intent::import(&intent)?).await?)
            }
            Command::Pending { client } => intents(&clients.get(&client)?.pending().await?),
            Command::Dismiss { client, intent } => {
                clients.get(&client)?.dismiss(Intent::import(&intent)?.id()).await?;
                json!({})
            }
            Command::Failover { client, region, to } => {
                let moved = clients.get(&client)?.failover(Some(&region)).await?;
                clients.put(to, moved.client);
                intents(&moved.unresolved)
            }
            Command::ExportSession { client } => {
                json!({ "session": clients.get(&client)?.export_session() })
            }
            Command::ImportSession { client, session, to } => {
                clients.put(to, clients.get(&client)?.with_session(&session)?)
            }
            Command::ResetSession { client } => {
                clients.get(&client)?.reset_session();
                json!({})
            }
            Command::Rotate { client, credential } => {
                let none = Stop::Driver("there is no credential to rotate to".into());
                let credential = settings::credential(credential)?.ok_or(none)?;
                clients.get(&client)?.rotate_credential(None, credential)?;
                json!({})
            }
            Command::Hello {} | Command::Reset {} | Command::Cancel { .. } => {
                unreachable!("`serve` answers these")
            }
        })
    }
}

fn raw(response: &Response) -> Value {
    json!({ "value": response.json::<Value>().ok(), "meta": response.meta() })
}

fn main() -> std::io::Result<()> {
    serve::<Sdk>()
}
