//! Keeps credentials, and whatever could act on a terminal, out of all that the audit says.

use surefoot::Redaction;
use surefoot::contract::Api;

use crate::Settings;

/// A header's value that is shorter than this is a setting, such as a version, unless the header is
/// named as a credential.
const SHORTEST_SECRET: usize = 8;

pub struct Secrets {
    values: Vec<String>,
    /// The names of the API's secret fields.
    sensitive: Vec<String>,
    scrubbing: Redaction,
}

impl Secrets {
    pub fn new(settings: &Settings, api: &Api) -> Self {
        let given = &settings.credentials;
        let tokens = [&given.token, &given.second_token, &given.other_token];
        let mut values: Vec<_> = tokens.into_iter().flatten().cloned().collect();
        let headers = given.headers.iter().map(|(_, value)| value.as_str());
        let query = settings.base_url.split_once('?').map(|(_, query)| query);
        // A server may echo a part alone, such as the password of `user:password`.
        let parts: Vec<_> = (values.iter().map(String::as_str).chain(headers).chain(query))
            .flat_map(|value| value.split([' ', ':', ';', ',', '=', '&']).chain([value]))
            .filter(|part| part.len() >= SHORTEST_SECRET)
            .map(str::to_owned)
            .collect();
        values.extend(parts);
        let named = given.headers.iter().filter(|(name, _)| is_credential(name));
        values.extend(named.map(|(_, value)| value.clone()));
        Self { scrubbing: Redaction::new(&values, &[]), values, sensitive: api.sensitive.clone() }
    }

    /// For one exchange, which may bring secrets of its own.
    pub fn redaction(&self) -> Redaction {
        Redaction::new(&self.values, &self.sensitive)
    }

    /// The text on one line, with no credential.
    pub fn text(&self, text: String) -> String {
        printable(&self.scrubbing.text(text))
    }
}

/// Whether a header is named as one that holds a credential.
pub fn is_credential(name: &str) -> bool {
    const SIGNS: [&str; 8] =
        ["auth", "cookie", "credential", "key", "password", "secret", "session", "token"];
    SIGNS.iter().any(|sign| name.to_ascii_lowercase().contains(sign))
}

/// Escapes what a terminal would obey, or XML cannot hold.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}
