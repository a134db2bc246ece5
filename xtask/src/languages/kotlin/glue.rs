//! The changes to uniffi's glue for which it has no settings.

#[path = "../../../../generator/src/emit/kotlin/tokens.rs"]
mod tokens;

use anyhow::{Result, ensure};

use self::tokens::Token;

const DECLARATIONS: &str = "class fun interface object typealias val var";
const MODIFIERS: &str = "abstract const data enum external infix inline internal lateinit open \
    operator private public sealed suspend tailrec value";

/// The glue with nothing public in it, loading the library that the runtime chooses.
pub fn hidden(source: &str) -> Result<String> {
    let mut tokens = tokens::split(source);
    // From the end, so that no edit changes a keyword that is still to be looked at.
    let mut depth = 0;
    for at in (1..tokens.len() - 1).rev() {
        match tokens[at].text.as_str() {
            "{" | "(" => depth += 1,
            "}" | ")" => depth -= 1,
            _ if depth == 0 && declares(&tokens[at - 1..=at + 1]) => hide(&mut tokens[..=at]),
            _ => {}
        }
    }
    replace(&mut tokens, "@file:Suppress(", r#"@file:Suppress("ktlint", "warnings", "#)?;
    // uniffi's own way to choose is a system property, which two bundled SDKs would share.
    replace(&mut tokens, r#"findLibraryName(componentName = "")"#, "surefoot.nativeLibrary")?;
    Ok(tokens::join(&tokens))
}

fn is_among(token: &Token<'_>, words: &str) -> bool {
    words.split(' ').any(|word| word == token.text)
}

/// Whether the middle token begins a declaration, unlike those of `A::class` and `object : A`.
fn declares(around: &[Token<'_>]) -> bool {
    let is_expression = is_among(&around[0], ":") || is_among(&around[2], ": ( {");
    is_among(&around[1], DECLARATIONS) && !is_expression && around[0].text != "fun"
}

/// Makes internal the declaration whose keyword is the last of these tokens.
fn hide(tokens: &mut [Token<'_>]) {
    let modifiers = tokens.iter().rev().skip(1).take_while(|token| is_among(token, MODIFIERS));
    let start = tokens.len() - 1 - modifiers.count();
    match tokens[start..].iter_mut().find(|token| is_among(token, "internal private public")) {
        Some(visibility) => visibility.text = visibility.text.replace("public", "internal"),
        None => tokens[start].text.insert_str(0, "internal "),
    }
}

/// Replaces each piece of code that has the tokens of `old`. Any string matches any other.
fn replace(tokens: &mut Vec<Token<'_>>, old: &str, new: &str) -> Result<()> {
    let mut wanted: Vec<_> = tokens::split(old).into_iter().map(|token| token.text).collect();
    wanted.pop();
    let count = tokens.len();
    let is_old = |found: &[Token<'_>]| found.iter().map(|token| &token.text).eq(&wanted);
    while let Some(at) = tokens.windows(wanted.len()).position(is_old) {
        tokens.drain(at + 1..at + wanted.len());
        tokens[at].text = new.to_owned();
    }
    ensure!(tokens.len() < count, "uniffi's Kotlin glue no longer has `{old}`");
    Ok(())
}

#[test]
fn only_top_level_declarations_are_hidden_however_they_are_written() {
    // Each `+` is a place for `internal`.
    let source = r#"@file : Suppress ("A")
/*
class Comment
*/
  +open class Indented(val a: Int) {
fun member() = load(findLibraryName( componentName="b" ), "findLibraryName(componentName = \"b\")")
}
@Marked(A::class) +data
class Split; +fun interface Shared { }
private fun findLibraryName(componentName: String) = """
object Text }"""
public object Loud; +val anonymous = object : Any() { }
"#;
    let expected = (source.replace('+', "internal ").replace("public", "internal"))
        .replace(" : Suppress (", r#":Suppress("ktlint", "warnings", "#)
        .replace(r#"findLibraryName( componentName="b" )"#, "surefoot.nativeLibrary");
    assert_eq!(hidden(&source.replace('+', "")).unwrap(), expected);
    assert!(hidden("class Other").is_err());
}
