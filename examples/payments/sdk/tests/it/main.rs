//! The generated SDK, as an application uses it against the sandbox.

mod calls;
mod handles;
mod listings;

use payments::types::NewPayment;
use payments::{Client, ClientBuilder};
use surefoot_sandbox::{Sandbox, Settings};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::start(Settings::default()).unwrap();
    sandbox.configure(|conditions| conditions.export_step_ms = 10).unwrap();
    sandbox
}

fn builder(sandbox: &Sandbox) -> ClientBuilder<Client> {
    Client::builder().base_url(&sandbox.info().url).token(&sandbox.info().token)
}

fn client(sandbox: &Sandbox) -> Client {
    builder(sandbox).build().unwrap()
}

/// Its calls can provoke failures.
fn test_mode_client(sandbox: &Sandbox) -> Client {
    builder(sandbox).token(&sandbox.info().test_token).build().unwrap()
}

fn dollars(amount: i64) -> NewPayment {
    NewPayment::new(amount, "usd")
}
