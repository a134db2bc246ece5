//! What the user chooses.

use std::time::Duration;

use surefoot::native::NetworkSettings;

use crate::{Inputs, Made};

/// What to audit, where, and as whom.
#[derive(Default)]
pub struct Settings {
    /// Nothing is sent anywhere else.
    pub base_url: String,
    /// Who is calling.
    pub credentials: Credentials,
    /// The only writes that may be sent, by name or `operationId`.
    pub writes: Vec<String>,
    /// Reads that are called only by name: those that are metered, or may not be reads at all.
    pub reads: Vec<String>,
    /// If any, the only reads to audit. A resource's name stands for all that is beneath it.
    pub only: Vec<String>,
    /// The checks to leave out.
    pub skip: Vec<String>,
    /// A header, or a pointer into the body, to try as the key of each unprotected write.
    pub try_key: Option<String>,
    /// Values for the parameters of reads.
    pub parameters: Vec<(String, String)>,
    /// The user's own arguments for operations.
    pub inputs: Inputs,
    /// How much may be sent, and how fast.
    pub limits: Limits,
    /// Proxies and certificates.
    pub network: NetworkSettings,
    /// Lets credentials travel over plain HTTP to another machine.
    pub allow_plain_http: bool,
}

/// None of these appears in a report.
#[derive(Default)]
pub struct Credentials {
    /// The credential of nearly every request.
    pub token: Option<String>,
    /// Another credential of the same caller.
    pub second_token: Option<String>,
    /// A credential of another caller.
    pub other_token: Option<String>,
    /// Headers for every request. Any of them may be a credential.
    pub headers: Vec<(String, String)>,
    /// The user says that `token` selects the API's test mode.
    pub is_test: bool,
}

/// The bounds of an audit.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Requests a second.
    pub rate: f64,
    /// Requests in all.
    pub requests: u32,
    /// Requests for each write that is named.
    pub writes: u32,
    /// Pages in one pass over a listing.
    pub pages: u32,
    /// The time for one request and its reply.
    pub deadline: Duration,
    /// The time for something to happen, such as the end of a long-running operation.
    pub wait: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let half_a_minute = Duration::from_secs(30);
        Self {
            rate: 5.0,
            requests: 2000,
            writes: 100,
            pages: 20,
            deadline: half_a_minute,
            wait: half_a_minute,
        }
    }
}

/// What an audit is doing.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// It turns to another operation.
    Operation {
        /// Its dotted name.
        name: &'a str,
        /// The operations before it.
        done: usize,
        /// The operations in all.
        total: usize,
    },
    /// It has made or changed something. Show this at once, since the process may be killed.
    Made(&'a Made),
}
