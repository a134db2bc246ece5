//! The log's way of removing secrets, for tools that show exchanges themselves.

use http::HeaderMap;

use crate::wire::secrets::{Redactor, Scrubber};

/// Makes the parts of one exchange fit to show. It learns each secret that it removes, so give it
/// the request before the reply.
pub struct Redaction(Redactor);

impl Redaction {
    /// `secrets` are values to remove wherever they stand, and `sensitive` the names of the fields
    /// that the API calls secret.
    pub fn new(secrets: &[String], sensitive: &[String]) -> Self {
        let mut scrubber = Scrubber::default();
        secrets.iter().for_each(|secret| scrubber.add(secret));
        Self(Redactor { scrubber, declared: sensitive.to_vec() })
    }

    /// The headers as a JSON object.
    pub fn headers(&mut self, headers: &HeaderMap) -> String {
        self.0.headers(headers, true)
    }

    /// A URL, or a text that may hold some.
    pub fn url(&mut self, url: &str) -> String {
        self.0.url(url)
    }

    /// JSON, a form, a multipart body or any other text.
    pub fn body(&mut self, body: &str) -> String {
        self.0.body(body)
    }

    /// Removes only the values that are known to be secret.
    pub fn text(&self, text: String) -> String {
        self.0.scrubber.text(text)
    }
}
