//! The driver for the bridge, used as a binding uses it: with descriptors, JSON text and handles.

mod calls;
mod settings;

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::{Value, json};
use surefoot_bridge::core::Options;
use surefoot_bridge::{Body, Cancel, Client, Intent};
use surefoot_conformance::protocol::{Command, Feature};
use surefoot_drivers::convert::{Answer, Clients, Stop, intents, settle};
use surefoot_drivers::{Driver, serve};

use calls::{descriptor, raw};

#[derive(Default)]
struct Bridge {
    clients: Clients<Client>,
    cancels: RefCell<HashMap<String, Cancel>>,
}

impl Driver for Bridge {
    const NAME: &str = "Bridge";
    const LACKS: &[Feature] = &[Feature::Decoding, Feature::Models, Feature::RequiredFields];

    async fn run(&self, id: &str, command: Command) -> Result<Value, String> {
        settle(self.answer(id, command).await)
    }

    fn cancel(&self, id: &str) -> bool {
        self.cancels.borrow().get(id).map(Cancel::cancel).is_some()
    }
}

impl Bridge {
    /// A copy of a client whose calls the runner can cancel by this command's id.
    fn cancellable(&self, client: &str, id: &str) -> Answer<Client> {
        let cancel = Cancel::new();
        self.cancels.borrow_mut().insert(id.to_owned(), cancel.clone());
        Ok(self.clients.get(client)?.with_host_options(Options::new().cancel(cancel)))
    }

    async fn answer(&self, id: &str, command: Command) -> Answer {
        let clients = &self.clients;
        Ok(match command {
            Command::Decode { .. } => return Err(Stop::Driver("it cannot decode".into())),
            Command::Open { client, options } => clients.put(client, settings::client(*options)?),
            Command::Copy { client, to, options } => {
                clients.put(to, clients.get(&client)?.with_options(&json!(options).to_string())?)
            }
            Command::Call(call) => calls::call(&self.cancellable(&call.client, id)?, call).await?,
            Command::Iterate(call) => {
                calls::iterate(&self.cancellable(&call.client, id)?, call).await?
            }
            Command::Request { client, method, path, json, options } => {
                let client = self.cancellable(&client, id)?;
                let call = client.request(&method, &path, &json!(options).to_string())?;
                let body = json.map(|json| Body::json(json.to_string()));
                raw(&call.body(body.unwrap_or_default()).send().await?)?
            }
            Command::RoundTrip { client, thing } => {
                let (client, arguments) =
                    (clients.get(&client)?, json!({ "id": thing }).to_string());
                let got = client.call(&descriptor("things.get")?, &arguments, "")?.send().await?;
                let replace = client.call(&descriptor("things.replace")?, &arguments, "")?;
                raw(&replace.body(Body::json(got.body().clone())).send().await?)?
            }
            Command::Follow { client, operation, handle, action, timeout_ms } => {
                let call = self.cancellable(&client, id)?.call(&descriptor(&operation)?, "", "")?;
                calls::follow(&call.attach(handle).await?, action, timeout_ms).await?
            }
            Command::Resume { client, intent } => {
                raw(&self.cancellable(&client, id)?.resume(Intent::import(&intent)?).await?)?
            }
            Command::Pending { client } => intents(&clients.get(&client)?.pending().await?),
            Command::Dismiss { client, intent } => {
                clients.get(&client)?.dismiss(Intent::import(&intent)?.id().to_owned()).await?;
                json!({})
            }
            Command::Failover { client, region, to } => {
                let moved = clients.get(&client)?.failover(Some(region), None).await?;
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

fn main() -> std::io::Result<()> {
    serve::<Bridge>()
}
