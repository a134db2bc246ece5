mod remote;

use std::sync::Arc;
use std::sync::atomic::Ordering;

pub(crate) use remote::router;
use surefoot_contract::Contract;

use crate::identity::{Claims, TENANT};
use crate::shared::{Region, Shared, lock};
use crate::store::{self, Queries};
use crate::{ArchivedRequest, Conditions, Error, Info, Ledger, routes};

const MAX_SEED: u64 = 10_000_000;

/// What can be done to a running sandbox. Each control has taken effect when it returns.
pub struct Controls(pub(crate) Arc<Shared>);

impl Controls {
    /// The addresses and credentials.
    pub fn info(&self) -> &Info {
        &self.0.info
    }

    /// The document as the front door serves it, with this sandbox's address and token mode.
    pub fn document(&self) -> String {
        self.0.service.document(&self.info().url, &self.0.conditions()).unwrap_or_default()
    }

    /// The contract that [`document`](Self::document) declares.
    pub fn contract(&self) -> Contract {
        Contract { state_tokens: self.0.conditions().state_tokens, ..self.0.api.contract.clone() }
    }

    /// A bearer token of one of the OAuth clients, with all its scopes, which never expires.
    pub fn token_of(&self, client: &str) -> Option<String> {
        let claims = Claims::ready(client, self.0.conditions().clients.get(client)?);
        Some(claims.sign(&self.0.signer))
    }

    /// How the sandbox behaves now.
    pub fn conditions(&self) -> Conditions {
        Conditions::clone(&self.0.conditions())
    }

    /// Changes the conditions, or leaves them all as they were. A new quota starts new windows.
    ///
    /// Requests and other controls wait while `change` runs, so it must not use them.
    pub fn configure(&self, change: impl FnOnce(&mut Conditions)) -> Result<(), Error> {
        self.try_configure(|conditions| {
            change(conditions);
            Ok(())
        })
    }

    fn try_configure(
        &self,
        change: impl FnOnce(&mut Conditions) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut current = lock(&self.0.conditions);
        let mut changed = Conditions::clone(&current);
        change(&mut changed)?;
        changed.check(&self.0.api)?;
        for region in &self.0.regions {
            // What arrived under the old lag stays arrived.
            region.replica.position(current.replica_lag_ms);
            if changed.quota != current.quota {
                region.quota.reset();
            }
        }
        *current = Arc::new(changed);
        Ok(())
    }

    /// Cuts a region off. A request that it has already read may still commit, as in a real outage.
    pub fn stop_region(&self, name: &str) -> Result<(), Error> {
        self.0.region(Region::named(name)?).listener.stop();
        Ok(())
    }

    /// Brings a region back on its port, with its data.
    pub fn restore_region(&self, name: &str) -> Result<(), Error> {
        let region = Region::named(name)?;
        let router = routes::router(&self.0, Some(region));
        self.0.region(region).listener.start(&self.0.tasks.runtime, router)
    }

    /// What has really been executed so far.
    pub fn ledger(&self) -> Result<Ledger, Error> {
        Ledger::read(&self.0)
    }

    /// The archive of both regions, in the order that the requests were answered.
    pub fn requests(&self) -> Result<Vec<ArchivedRequest>, Error> {
        Ok(self.0.archive.all()?)
    }

    /// Adds live payments of one US dollar, and their changes, which the replica shows at once.
    pub fn seed_payments(&self, region: &str, count: u64) -> Result<(), Error> {
        let region = Region::named(region)?;
        if count > MAX_SEED {
            return Err(Error::Invalid(format!("seed at most {MAX_SEED} payments at a time")));
        }
        let position = self.0.store.transact(|db| {
            let position = store::advance(db, region)?;
            let book = store::book(db, region, TENANT, false)?;
            self.0.service.seed(db, book, position, count.cast_signed()).map(|()| position)
        })?;
        self.0.region(region).replica.catch_up(position);
        self.0.committed(region, position);
        Ok(())
    }

    /// Starts a new subscription period, with a full allowance.
    pub fn roll_period(&self) -> Result<(), Error> {
        self.update("UPDATE sandbox SET period = period + 1")
    }

    /// Ends the retention of every stored reply.
    pub fn expire_keys(&self) -> Result<(), Error> {
        self.update("UPDATE records SET state = 'expired', reply = NULL WHERE state = 'complete'")
    }

    /// Ends the retention of every change so far.
    pub fn expire_changes(&self) -> Result<(), Error> {
        self.update("UPDATE regions SET horizon = head")
    }

    /// Revokes every token that the token endpoint has issued. The ready tokens stay valid.
    pub fn revoke_tokens(&self) -> Result<(), Error> {
        self.update("UPDATE sandbox SET token_generation = token_generation + 1")?;
        self.0.token_generation.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// Makes every listener ask for a new DPoP nonce.
    pub fn rotate_nonce(&self) {
        self.0.proofs.rotate_nonce();
    }

    fn update(&self, sql: &str) -> Result<(), Error> {
        self.0.store.transact(|db| Ok(db.run(sql, []).map(drop)?))
    }
}
