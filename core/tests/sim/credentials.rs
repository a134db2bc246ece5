//! Access tokens that take time to fetch, and that the server may expire at any moment.

use std::sync::Mutex;

use surefoot::auth::{Answer, CredentialProvider, Need, Remedy, Token};
use surefoot::platform::BoxFuture;
use surefoot::{Error, ErrorKind};

use crate::counters::Fault;
use crate::runtime::{sleep, up_to};
use crate::world::{strikes, with};

pub struct Tokens {
    principal: u32,
    held: Mutex<Option<Token>>,
}

impl Tokens {
    pub fn of(principal: u32) -> Self {
        Self { principal, held: Mutex::default() }
    }

    async fn fetch(&self) -> Result<Token, Error> {
        let caller = with(|world| world.history.current);
        sleep(up_to(50)).await;
        if strikes(Fault::TokenUnavailable) {
            return Err(Error::unsent(ErrorKind::Connection, "the token endpoint is down"));
        }
        let epoch = with(|world| {
            world.history.calls[caller].fetched_token = true;
            world.server.epoch
        });
        let token = Token::new(&format!("secret-{}-{epoch}", self.principal));
        let token = token.of_principal(&[&self.principal.to_string()]);
        Ok(self.held.lock().unwrap().insert(token).clone())
    }
}

impl CredentialProvider for Tokens {
    fn token<'a>(&'a self, _: Need<'a>) -> BoxFuture<'a, Result<Token, Error>> {
        match self.held.lock().unwrap().clone() {
            Some(token) => Box::pin(async { Ok(token) }),
            None => Box::pin(self.fetch()),
        }
    }

    fn observe(&self, reply: Answer<'_>) -> Option<Remedy> {
        (reply.status == 401).then(|| {
            self.held.lock().unwrap().take_if(|held| held == reply.token);
            Remedy::Token
        })
    }
}
