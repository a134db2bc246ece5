//! Where a request may go. The server chooses some URLs, so each is checked as it leaves.

use percent_encoding::percent_decode_str;
use surefoot::Url;

use crate::operation::Operation;
use crate::plan::Plan;

/// The request's path and query, if it is one that `operation` may send. Discovery has no
/// operation.
pub fn check(
    plan: &Plan,
    operation: Option<Operation<'_>>,
    method: &str,
    url: &str,
) -> Result<String, String> {
    let outside =
        || "The server's link leads outside the base URL, so it was not followed.".to_owned();
    let url = Url::parse(url).map_err(|_| outside())?;
    let below = below(&plan.base_url, &url).ok_or_else(outside)?;
    operation.map_or(Ok(()), |operation| plan.permit(operation))?;

    let is_own_method = operation.map_or("GET", |own| &own.descriptor().method) == method;
    let reached = plan.spec.route(method, below).ok().map(|endpoint| plan.operation(endpoint.id()));
    let is_allowed = match (reached, operation) {
        (Some(reached), Some(own))
            if reached.shape() == own.shape() && reached.writes() == own.writes() =>
        {
            true
        }
        (Some(reached), _) => method == "GET" && !reached.writes() && plan.permit(reached).is_ok(),
        // Some APIs page by links to paths that their documents do not have.
        (None, _) => method == "GET",
    };
    if !is_own_method || !is_allowed {
        return Err("The request would reach another operation, so it was not sent.".to_owned());
    }
    Ok(url.as_str()[url.origin().len()..].to_owned())
}

/// What follows the base URL's path, if the URL is under it.
fn below<'a>(base: &Url, url: &'a Url) -> Option<&'a str> {
    let rest = url.as_str().strip_prefix(base.without_query().trim_end_matches('/'))?;
    // Servers differ in what they decode before they resolve `..`.
    let path = percent_decode_str(rest.split('?').next()?).decode_utf8_lossy();
    let climbs = path.split(['/', '\\']).any(|segment| segment.split(';').next() == Some(".."));
    let is_under =
        url.origin() == base.origin() && (rest.is_empty() || rest.starts_with(['/', '?']));
    (is_under && !climbs).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_under_the_base_only_by_whole_segments_and_without_climbing() {
        let base = Url::parse("http://127.0.0.1:80/api/").unwrap();
        for (url, expected) in [
            ("http://127.0.0.1/api/books?page=2", Some("/books?page=2")),
            ("http://127.0.0.1/api", Some("")),
            ("http://127.0.0.1/api-admin/books", None),
            ("http://127.0.0.1/api/../admin", None),
            ("http://127.0.0.1/api/%2e%2e/admin", None),
            ("http://127.0.0.1/api/..%2Fadmin", None),
            ("http://127.0.0.1/api/..;/admin", None),
            ("http://127.0.0.1:81/api/books", None),
            ("https://127.0.0.1/api/books", None),
        ] {
            assert_eq!(below(&base, &Url::parse(url).unwrap()), expected, "{url}");
        }
    }
}
