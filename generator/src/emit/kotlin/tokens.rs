//! Splits Kotlin source into tokens, so that its code can be edited whatever its layout, comments
//! and strings. xtask includes this file too, and so it uses nothing else of the generator.

pub struct Token<'a> {
    /// The white space, comments and text of strings that come before it.
    pub before: &'a str,
    /// A word, a character literal, a string's opening quotes or one mark of punctuation.
    pub text: String,
}

/// The last token is empty, and holds whatever follows the code.
pub fn split(source: &str) -> Vec<Token<'_>> {
    let mut lexer = Lexer { source, at: 0, token_end: 0, tokens: Vec::new() };
    lexer.code();
    lexer.at = source.len();
    lexer.take(0);
    lexer.tokens
}

pub fn join(tokens: &[Token<'_>]) -> String {
    tokens.iter().flat_map(|token| [token.before, &token.text]).collect()
}

struct Lexer<'a> {
    source: &'a str,
    at: usize,
    token_end: usize,
    tokens: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        self.source.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// How many bytes pass the test, after the first `skip`, together with those.
    fn span(&self, skip: usize, test: impl Fn(u8) -> bool) -> usize {
        skip + self.rest().iter().skip(skip).take_while(|byte| test(**byte)).count()
    }

    fn take(&mut self, length: usize) {
        let (before, end) = (self.token_end..self.at, self.source.len().min(self.at + length));
        let text = self.source[self.at..end].to_owned();
        self.tokens.push(Token { before: &self.source[before], text });
        (self.at, self.token_end) = (end, end);
    }

    /// Reads to the end of the source, or to the `}` that ends a string's template.
    fn code(&mut self) {
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
        let mut depth = 0;
        loop {
            let dollars = self.span(0, |byte| byte == b'$');
            match self.rest() {
                [] => return,
                [b'}', ..] if depth == 0 => return,
                [b'/', b'/', ..] => self.at += self.span(0, |byte| byte != b'\n'),
                [b'/', b'*', ..] => self.comment(),
                [b'\'', b'\\', ..] => self.take(self.span(3, |byte| byte != b'\'') + 1),
                [quote @ (b'\'' | b'`'), ..] => self.take(self.span(1, |byte| byte != *quote) + 1),
                rest if rest.get(dollars) == Some(&b'"') => self.string(dollars),
                [first, ..] if first.is_ascii_whitespace() => self.at += 1,
                [first, ..] if is_word(*first) => self.take(self.span(0, is_word)),
                [mark, ..] => {
                    depth += i32::from(*mark == b'{') - i32::from(*mark == b'}');
                    self.take(1);
                }
            }
        }
    }

    /// Kotlin's comments nest.
    fn comment(&mut self) {
        self.at += 2;
        loop {
            match self.rest() {
                [] | [b'*', b'/', ..] => return self.at += 2,
                [b'/', b'*', ..] => self.comment(),
                _ => self.at += 1,
            }
        }
    }

    /// A string that has `dollars` before its quotes needs as many to start a template.
    fn string(&mut self, dollars: usize) {
        let is_raw = self.rest()[dollars..].starts_with(b"\"\"\"");
        let template = "$".repeat(dollars.max(1)) + "{";
        self.take(dollars + if is_raw { 3 } else { 1 });
        loop {
            match self.rest() {
                [] => return,
                [b'"', ..] if !is_raw => return self.at += 1,
                [b'"', b'"', b'"', ..] => return self.at += self.span(0, |byte| byte == b'"'),
                [b'\\', ..] if !is_raw => self.at += 2,
                rest if rest.starts_with(template.as_bytes()) => {
                    self.at += template.len();
                    self.code();
                }
                _ => self.at += 1,
            }
        }
    }
}
