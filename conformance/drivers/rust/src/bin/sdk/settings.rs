//! The protocol's options, as the SDK takes them.

use std::time::Duration;

use conformance::auth::{Dpop, OAuth};
use conformance::journal::SqliteJournal;
use conformance::{
    BudgetPolicy, Call, Client, ClientBuilder, NetworkSettings, Options, RetryPolicy,
};
use serde_json::{Value, from_value, json};
use surefoot::contract::Contract;
use surefoot_conformance::protocol::{CallOptions, ClientOptions, Credential};
use surefoot_drivers::convert::{Answer, callback};
use surefoot_drivers::event;

/// Calls a builder's method only for a value that was given.
pub trait Given: Sized {
    fn given<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<T> Given for T {}

pub fn client(mut given: ClientOptions) -> Answer<Client> {
    let contract = match given.contract.take() {
        None => return Ok(configure(Client::builder(), given)?.build()?),
        Some(Value::String(profile)) => json!({ "profile": profile }),
        Some(whole) => whole,
    };
    let builder = surefoot::Client::builder(from_value::<Contract>(contract)?);
    Ok(configure(builder, given)?.build()?.into())
}

fn configure<C: From<surefoot::Client>>(
    builder: ClientBuilder<C>,
    given: ClientOptions,
) -> Answer<ClientBuilder<C>> {
    let retry = given.retry.unwrap_or_default();
    let (policy, budget) = (RetryPolicy::default(), BudgetPolicy::default());
    let limits = Options::new()
        .given(given.max_reply_bytes, Options::max_reply_bytes)
        .given(given.strict, Options::strict)
        .given(given.max_event_bytes, Options::max_event_bytes);
    let root_certificates = given.root_certificate.into_iter().map(String::into_bytes).collect();
    let journal =
        given.journal.map(SqliteJournal::open).transpose().map_err(surefoot::Error::from)?;
    Ok(builder
        .given(given.base_url, ClientBuilder::base_url)
        .given(given.tenant, ClientBuilder::tenant)
        .given(given.credential.map(credential).transpose()?.flatten(), ClientBuilder::credential)
        .given(journal, ClientBuilder::journal)
        .options(limits)
        .network(NetworkSettings { root_certificates, ..NetworkSettings::default() })
        .retry(RetryPolicy {
            max_attempts: retry.max_attempts.unwrap_or(policy.max_attempts),
            base: time(retry.base_ms).unwrap_or(policy.base),
            cap: time(retry.cap_ms).unwrap_or(policy.cap),
        })
        .budget(BudgetPolicy {
            reserve: retry.budget_reserve.unwrap_or(budget.reserve),
            window: time(retry.budget_window_ms).unwrap_or(budget.window),
            ..budget
        })
        .on_event(|happened| event(json!(happened))))
}

pub fn credential(given: Credential) -> Answer<Option<conformance::Credential>> {
    let token = conformance::Credential::token;
    Ok(Some(match given {
        Credential::None {} => return Ok(None),
        Credential::Bearer { token: text } => token(text),
        Credential::Callback { tokens } => callback(tokens),
        Credential::Oauth { client_id, client_secret, token_url, dpop } => {
            OAuth::client_credentials(client_id, client_secret)
                .given(token_url, OAuth::token_url)
                .given(dpop.then(Dpop::generate).transpose()?, OAuth::dpop)
                .into()
        }
        Credential::Exchange { client_id, client_secret, subject_token, actor_token } => {
            let exchange = OAuth::token_exchange(token(subject_token));
            exchange.client(client_id, client_secret).actor(token(actor_token)).into()
        }
    }))
}

pub fn options(given: &CallOptions) -> Options {
    let given = given.clone();
    let headers = given.headers.into_iter();
    headers
        .fold(Options::new(), |options, (name, value)| options.header(name, value))
        .given(time(given.deadline_ms), Options::deadline)
        .given(time(given.attempt_timeout_ms), Options::attempt_timeout)
        .given(time(given.idle_timeout_ms), Options::idle_timeout)
        .given(given.tenant, Options::tenant)
        .given(given.state_token, Options::state_token)
        .given(given.trace_parent, |options, parent| {
            options.trace_context(parent, given.trace_state)
        })
        .given(given.provoke, Options::provoke)
}

pub fn apply<T>(call: Call<T>, given: &CallOptions) -> Answer<Call<T>> {
    Ok(call
        .options(options(given))
        .given(given.idempotency_key.as_deref(), Call::idempotency_key)
        .given(from_value(json!(given.retry_class))?, Call::retry_class))
}

pub fn time(millis: Option<u64>) -> Option<Duration> {
    millis.map(Duration::from_millis)
}
