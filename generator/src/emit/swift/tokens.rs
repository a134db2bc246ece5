//! Finds the identifiers of Swift source, which excludes its comments and the text of its strings.
//! A C header, a module map and a property list are near enough to Swift to be read this way too.

use std::ops::Range;

/// The source with a new name for each identifier to which `rename` gives one.
pub fn rename(source: &str, rename: impl Fn(&str) -> Option<String>) -> String {
    let mut lexer = Lexer { source: source.as_bytes(), at: 0, identifiers: Vec::new() };
    lexer.code(false);
    let mut renamed = source.to_owned();
    for range in lexer.identifiers.into_iter().rev() {
        if let Some(name) = rename(&source[range.clone()]) {
            renamed.replace_range(range, &name);
        }
    }
    renamed
}

struct Lexer<'a> {
    source: &'a [u8],
    at: usize,
    identifiers: Vec<Range<usize>>,
}

impl Lexer<'_> {
    fn is_done(&self) -> bool {
        self.at >= self.source.len()
    }

    fn take(&mut self, text: &str) -> bool {
        let is_next = self.source.get(self.at..).is_some_and(|it| it.starts_with(text.as_bytes()));
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> Range<usize> {
        let start = self.at;
        self.at += self.source.iter().skip(start).take_while(|byte| test(**byte)).count();
        start..self.at
    }

    /// Reads to the end of the source or, if `is_nested`, past the `)` that closes this code.
    fn code(&mut self, is_nested: bool) {
        while !(self.is_done() || is_nested && self.take(")")) {
            let hashes = "#".repeat(self.take_while(|byte| byte == b'#').len());
            let word = self.take_while(|b| b.is_ascii_alphanumeric() || b == b'_' || !b.is_ascii());
            if !word.is_empty() {
                self.identifiers.push(word);
            } else if let Some(quote) = ["\"\"\"", "\""].into_iter().find(|it| self.take(it)) {
                self.literal(quote, &hashes);
            } else if !hashes.is_empty() && self.take("/") {
                self.literal("/", &hashes);
            } else if self.take("//") {
                self.take_while(|byte| byte != b'\n');
            } else if self.take("/*") {
                self.comment();
            } else if is_nested && self.take("(") {
                self.code(true);
            } else {
                self.at += 1;
            }
        }
    }

    /// Swift's comments nest.
    fn comment(&mut self) {
        while !(self.is_done() || self.take("*/")) {
            if self.take("/*") { self.comment() } else { self.at += 1 }
        }
    }

    /// A string or a regular expression. Its end and its escapes have as many `#` as its start.
    fn literal(&mut self, quote: &str, hashes: &str) {
        let (end, escape) = (format!("{quote}{hashes}"), format!("\\{hashes}"));
        // Ending at the line's end keeps a stray quote, as in `/"/`, from hiding the code below.
        while !(self.is_done() || self.take(&end) || quote == "\"" && self.take("\n")) {
            if self.take(&escape) && self.take("(") { self.code(true) } else { self.at += 1 }
        }
    }
}
