//! An application on the generated SDK. Keys, retries and fresh reads are the SDK's business. Left
//! to the application are two decisions: when to change region, and what to do with a write in doubt.

use std::cell::{OnceCell, RefCell};
use std::time::Duration;

use anyhow::{Result, bail};
use payments::Client;
use payments::types::{NewPayment, Payment};
use surefoot::{Error, ErrorKind, Intent, Outcome};

use crate::stage::{Order, Stage};

/// How often a write that certainly did not happen is made afresh, or one in doubt is resumed.
const TRIES: usize = 20;

struct Shop<'a> {
    stage: &'a Stage<'a>,
    home: Client,
    elsewhere: OnceCell<Client>,
    /// Each with the client that sent it, since only that region knows its key.
    in_doubt: RefCell<Vec<(Client, Intent)>>,
}

pub async fn run(stage: &Stage<'_>) -> Result<()> {
    let shop =
        Shop { stage, home: connect(stage)?, elsewhere: OnceCell::new(), in_doubt: vec![].into() };
    stage.take_orders(async |order| shop.pay(&order).await).await?;
    stage.restore_home()?;
    shop.resolve_doubts().await
}

fn connect(stage: &Stage) -> Result<Client> {
    let server = stage.sandbox.info();
    if stage.options.one_token {
        // The SDK was generated for a server that takes a list, so give it this server's contract.
        let builder = surefoot::Client::builder(stage.sandbox.contract());
        return Ok(builder.base_url(&server.url).token(&server.token).build()?.into());
    }
    Ok(Client::builder().base_url(&server.url).token(&server.token).build()?)
}

impl Shop<'_> {
    async fn pay(&self, order: &Order) -> Result<()> {
        for _ in 0..TRIES {
            let client = self.elsewhere.get().unwrap_or(&self.home);
            let payment = NewPayment::new(order.amount, "usd").reference(&order.reference);
            let error = match client.payments().create(payment).await {
                Ok(payment) => return self.read_back(client, &payment).await,
                Err(error) => error,
            };
            self.fail_over_if_down(&error).await?;
            match error {
                // Paying again, here or elsewhere, could charge twice.
                Error::UnknownOutcome(unknown) => {
                    self.in_doubt.borrow_mut().push((client.clone(), unknown.intent));
                    return Ok(());
                }
                _ if error.outcome == Outcome::Applied => return Ok(()),
                _ => {}
            }
        }
        bail!("{} was refused {TRIES} times", order.reference)
    }

    async fn read_back(&self, client: &Client, payment: &Payment) -> Result<()> {
        match client.payments().get(&payment.id).await {
            Ok(_) => self.stage.read_back(true),
            Err(error) if error.kind == ErrorKind::NotFound => self.stage.read_back(false),
            Err(error) => self.fail_over_if_down(&error).await?,
        }
        Ok(())
    }

    async fn fail_over_if_down(&self, error: &Error) -> Result<()> {
        if error.kind == ErrorKind::RegionUnavailable && self.elsewhere.get().is_none() {
            let client = self.home.failover(None).await?.client;
            let region = client.region().unwrap_or_default();
            if self.elsewhere.set(client).is_ok() {
                self.stage.say(&format!("failed over to {region}"));
            }
        }
        Ok(())
    }

    async fn resolve_doubts(&self) -> Result<()> {
        let in_doubt = self.in_doubt.take();
        let mut had_happened = 0;
        for (client, intent) in &in_doubt {
            let reply = resolve(client, intent).await?;
            had_happened += usize::from(reply.meta().replayed());
            self.read_back(client, &reply.json()?).await?;
        }
        let all = in_doubt.len();
        self.stage.say(&format!("resumed {all} in doubt: {had_happened} had already been charged"));
        Ok(())
    }
}

async fn resolve(client: &Client, intent: &Intent) -> Result<surefoot::Response> {
    for _ in 0..TRIES {
        match client.resume(intent).await {
            Err(Error::UnknownOutcome(_)) => tokio::time::sleep(Duration::from_millis(100)).await,
            settled => return Ok(settled?),
        }
    }
    bail!("a payment is still in doubt after {TRIES} tries")
}
