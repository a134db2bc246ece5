//! Swift's literals and keywords, and a layout that swift-format leaves alone.

use std::fmt::Write;

use serde::Serialize;

use crate::emit::json;
use crate::emit::layout::{Code, Doc, Expr};
use crate::model::Literal;
use crate::model::json::{items, members};
use crate::names::words::among;

const KEYWORDS: &str = "as associatedtype await break case catch class continue default defer \
    deinit do else enum extension fallthrough false fileprivate for func guard if import in \
    internal is nil operator precedencegroup private protocol public repeat rethrows return static \
    struct subscript super switch throw throws true try typealias where while";

pub const DEPRECATED: &str = "@available(*, deprecated)";

/// A name where it is declared or stands alone. A label, or a name after a dot, needs no escape.
pub fn escaped(name: &str) -> String {
    if among(KEYWORDS, name) { format!("`{name}`") } else { name.to_owned() }
}

pub fn string(text: &str) -> String {
    format!("\"{}\"", within_quotes(text))
}

pub fn within_quotes(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\\' => escaped.extend(['\\', character]),
            '\n' => escaped.push_str("\\n"),
            ' '..='~' => escaped.push(character),
            _ => drop(write!(escaped, "\\u{{{:x}}}", u32::from(character))),
        }
    }
    escaped
}

/// A JSON number, with a long integer's digits in groups.
pub fn number(text: &str) -> String {
    let digits = text.trim_start_matches('-');
    if digits.len() < 7 || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.to_owned();
    }
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    text[..text.len() - digits.len()].to_owned() + &groups.join("_")
}

/// A constant, which has its field's type even where that cannot be inferred.
pub fn constant(value: &Literal) -> String {
    match value {
        Literal::String(text) => string(text),
        Literal::Number(text) => format!("JSONNumber({})", string(text)),
        Literal::Integer(_) | Literal::Boolean(_) => number(&value.to_string()),
    }
}

/// JSON text as a literal of the runtime's `JSON`.
pub fn json(text: &str) -> Expr {
    if let Some(members) = members(text) {
        return dictionary("", members.iter().map(|(key, value)| (key, json(value.get()))), "");
    }
    if let Some(items) = items(text) {
        return Expr::list("[", items.iter().map(|item| json(item.get())), "]");
    }
    match serde_json::from_str::<String>(text) {
        Ok(text) => string(&text).into(),
        Err(_) if text == "null" => ".null".into(),
        Err(_) if matches!(text, "true" | "false") => text.into(),
        Err(_) if text.parse::<i64>().is_ok() => number(text).into(),
        Err(_) => format!(".number({})", string(text)).into(),
    }
}

pub fn dictionary(
    before: &str,
    members: impl IntoIterator<Item = (impl AsRef<str>, Expr)>,
    after: &str,
) -> Expr {
    let entry = |(key, value): (_, Expr)| value.prefixed(&(string(AsRef::as_ref(&key)) + ": "));
    match members.into_iter().map(entry).collect::<Vec<_>>() {
        entries if entries.is_empty() => format!("{before}[:]{after}").into(),
        entries => Expr::list(&format!("{before}["), entries, &format!("]{after}")),
    }
}

pub fn labelled(label: &str, value: impl Into<Expr>) -> Expr {
    value.into().prefixed(&format!("{label}: "))
}

/// As [`Code::expr`], but only a collection of several items may end in a comma.
pub fn write(code: &mut Code, before: &str, expr: &Expr, after: &str) {
    let flat = format!("{before}{}{after}", expr.flat());
    match expr {
        Expr::List(open, items, close) if flat.len() > code.room() && !items.is_empty() => {
            code.open(format!("{before}{open}"));
            let ends_in_comma = open.ends_with('[') && items.len() > 1;
            for (index, item) in items.iter().enumerate() {
                let comma = ends_in_comma || index + 1 < items.len();
                write(code, "", item, if comma { "," } else { "" });
            }
            code.close(format!("{close}{after}"));
        }
        _ => code.line(flat),
    }
}

pub fn docs(code: &mut Code, parts: &[Doc<'_>]) {
    code.docs("///", parts);
}

/// A descriptor as a raw string, indented as an argument. Without a `#`, nothing can end it early.
pub fn descriptor(code: &mut Code, before: &str, descriptor: &impl Serialize) {
    code.open(format!("{before}#\"\"\""));
    // After a label, swift-format indents the text once more.
    if before.is_empty() {
        code.dedent();
    }
    for line in json::lines(descriptor, code.room()) {
        code.line(line.replace('#', "\\u0023"));
    }
    code.line("\"\"\"#");
    if !before.is_empty() {
        code.dedent();
    }
}
