//! What to do about a failed call, in the command's own terms.

use surefoot::contract::{Api, RetryClass};
use surefoot::{Error, ErrorKind, Intent};
use surefoot_generator::model::Operation;

use super::Options;
use crate::connection;
use crate::failure::Failure;
use crate::output::quoted;

pub struct Adviser<'a> {
    pub options: &'a Options,
    pub api: &'a Api,
    pub operation: &'a Operation,
}

impl Adviser<'_> {
    pub fn advise(&self, failure: Failure) -> Failure {
        match failure.unadvised().and_then(|error| self.advice(error)) {
            Some(help) => failure.help(help),
            None => failure,
        }
    }

    fn advice(&self, error: &Error) -> Option<String> {
        match (error.intent(), error.kind) {
            (_, ErrorKind::Unauthenticated) if matches!(connection::token(), Ok(None)) => {
                Some("put the credential in SUREFOOT_TOKEN".into())
            }
            (_, ErrorKind::InvalidInput) => self.options.arguments.lacking(self.operation),
            // The message says why sending again is no way out.
            (_, ErrorKind::ResendRefused) => None,
            (
                Some(_),
                ErrorKind::ReplayExpired | ErrorKind::PeriodChanged | ErrorKind::KeyReused,
            ) => {
                Some("the key cannot settle this; ask the server whether the write happened".into())
            }
            (Some(intent), _) => Some(self.resolving(intent)),
            (None, ErrorKind::RegionUnavailable) => {
                let other = quoted(&error.alternates.first()?.name);
                Some(format!("`--region {other}` goes to another region, which has its own data"))
            }
            (None, _) => None,
        }
    }

    /// How to learn the outcome of a write without making it twice.
    pub fn resolving(&self, intent: &Intent) -> String {
        let Self { options, api, operation } = self;
        match (intent.retry_class(), intent.key(), &options.journal) {
            (RetryClass::Safe, ..) => {
                "this write is harmless to repeat; run the command again".into()
            }
            (RetryClass::Keyed, _, Some(journal)) if !operation.descriptor.is_sensitive() => {
                let mut command = format!("surefoot resume {}", options.document.words());
                command += &format!(" --journal {}", quoted(journal.display()));
                command += &options.connection.words();
                let headers =
                    if options.connection.has_headers() { " with the same `-H`" } else { "" };
                format!("to find out safely, run `{command}`{headers}")
            }
            (RetryClass::Keyed, Some(key), _) => {
                let mut more = Vec::new();
                if !intent.has_caller_key() {
                    more.push(format!("--idempotency-key={}", quoted(key)));
                }
                // Discovery might name another region next time, which would not know the key.
                if api.contract.discovery.is_some() && options.region.is_none() {
                    more.extend(intent.region().map(|name| format!("--region={}", quoted(name))));
                }
                let how = match more.join(" ").as_str() {
                    "" => "as it is".to_owned(),
                    more => format!("with `{more}`"),
                };
                format!("to find out safely, repeat the command {how} before the key expires")
            }
            _ => "the write has no key, so ask the server whether it happened before repeating it"
                .into(),
        }
    }
}
