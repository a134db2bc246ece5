//! The HTML that descriptions use for plain formatting.

/// The Markdown that stands for a tag, or `None` if it is not one that formats text.
pub(super) fn meaning(tag: &str) -> Option<&'static str> {
    let inner = tag.strip_prefix('<')?;
    let name = inner.trim_start_matches('/').split([' ', '\n', '/', '>']).next()?;
    Some(match name.to_ascii_lowercase().as_str() {
        "code" | "tt" => "`",
        "li" if !inner.starts_with('/') => "\n- ",
        "p" | "br" | "div" | "ul" | "ol" | "pre" | "table" | "tr" | "h1" | "h2" | "h3" | "h4" => {
            "\n\n"
        }
        "td" | "th" => " ",
        "a" | "b" | "i" | "em" | "strong" | "span" | "li" | "sup" | "thead" | "tbody" => "",
        _ => return None,
    })
}

/// Replaces the tags that have a meaning, and makes text of the rest.
pub(super) fn to_markdown(html: &str) -> String {
    let html = html.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let mut pieces = html.split('<');
    let mut markdown = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece
            .split_once('>')
            .and_then(|(tag, rest)| Some((meaning(&format!("<{tag}>"))?, rest)));
        let (replacement, rest) = known.unwrap_or(("&lt;", piece));
        markdown.extend([replacement, rest]);
    }
    markdown
}
