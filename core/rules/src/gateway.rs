//! Telling a gateway's page from the API's reply, when both come with a 2xx.

/// What a call expects of a successful reply.
#[derive(Clone, Copy, Debug)]
pub struct ExpectedReply<'a> {
    /// The call can change something.
    pub writes: bool,
    /// The media types that the request accepts, separated by commas.
    pub accept: Option<&'a str>,
    /// With no `accept`, other signs that the API does not answer in HTML: the request was JSON,
    /// or the reply is declared to be empty.
    pub is_machine_api: bool,
}

impl ExpectedReply<'_> {
    /// `start` is as much of the body as was read. Where that is nothing and `is_whole` is false,
    /// only the reply's `content_type` can tell.
    pub fn is_gateway_page(&self, content_type: &str, start: &[u8], is_whole: bool) -> bool {
        let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
        let begins = |tag: &str| {
            start.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()))
        };
        let is_html = match start.is_empty() && !is_whole {
            true => essence(content_type) == "text/html",
            false => begins("<!doctype html") || begins("<html"),
        };
        is_html && !self.admits_html(content_type)
    }

    fn admits_html(&self, content_type: &str) -> bool {
        let Some(accept) = self.accept else { return !(self.writes && self.is_machine_api) };
        accept.split(',').map(essence).any(|accepted| match accepted.as_str() {
            "text/html" | "application/xhtml+xml" | "text/*" | "*/*" => true,
            "text/event-stream" => false,
            other if other.contains("json") => false,
            // A file or a text may really hold HTML. A query can safely trust it, and a write only
            // if its content type is the one asked for.
            other => !self.writes || other == essence(content_type),
        })
    }
}

fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}
