//! Indents code and breaks long lines, so that no formatter has to run.

use super::prose;

pub const WIDTH: usize = 100;
const INDENT: usize = 4;

#[derive(Default)]
pub struct Code {
    text: String,
    depth: usize,
    wants_gap: bool,
}

/// Part of a comment.
pub enum Doc<'a> {
    /// Markdown with anything from the document in it.
    Theirs(&'a str),
    /// Markdown that the emitter wrote. It is only wrapped.
    Ours(&'a str),
}

/// An expression that is written on one line if it fits, and otherwise broken from the outside in.
#[derive(Clone)]
pub enum Expr {
    Text(String),
    /// An opening, items with commas between them, and a closing.
    List(String, Vec<Expr>, String),
    /// A value, and the calls made on it in turn.
    Chain(Vec<Expr>),
}

impl Code {
    pub fn line(&mut self, line: impl AsRef<str>) {
        if std::mem::take(&mut self.wants_gap) {
            self.text.push('\n');
        }
        if !line.as_ref().is_empty() {
            self.text.extend(std::iter::repeat_n(' ', self.depth * INDENT));
            self.text.push_str(line.as_ref());
        }
        self.text.push('\n');
    }

    pub fn lines(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(line));
    }

    /// An empty line, unless a block has just opened or is about to close.
    pub fn gap(&mut self) {
        self.wants_gap = !self.text.is_empty() && !self.text.ends_with("{\n");
    }

    pub fn open(&mut self, line: impl AsRef<str>) {
        self.line(line);
        self.indent();
    }

    pub fn indent(&mut self) {
        self.depth += 1;
    }

    pub fn dedent(&mut self) {
        self.depth -= 1;
        self.wants_gap = false;
    }

    pub fn close(&mut self, line: impl AsRef<str>) {
        self.dedent();
        self.line(line);
    }

    /// Some lines between `head`, which ends in an opening brace, and a closing one.
    pub fn block(&mut self, head: impl AsRef<str>, body: impl AsRef<str>) {
        self.open(head);
        self.lines(body.as_ref());
        self.close("}");
    }

    /// A comment between `/**` and `*/`, unless it would be empty. Its lines are already escaped.
    pub fn block_comment(&mut self, lines: &[String]) {
        match lines {
            [] => {}
            [line] if line.len() + 7 <= self.room() => self.line(format!("/** {} */", line.trim())),
            _ => {
                self.line("/**");
                lines.iter().for_each(|line| self.line(format!(" * {line}").trim_end()));
                self.line(" */");
            }
        }
    }

    /// Line comments, with an empty one between each two parts that say anything.
    pub fn docs(&mut self, marker: &str, parts: &[Doc<'_>]) {
        let width = self.room() - marker.len() - 1;
        for line in paragraphs(parts.iter().map(|part| part.lines(width))) {
            self.line(format!("{marker} {line}").trim());
        }
    }

    pub fn list(&mut self, open: &str, items: impl IntoIterator<Item = String>, close: &str) {
        self.expr("", &Expr::list(open, items.into_iter().map(Expr::Text), close), "");
    }

    /// A list that opens a block, such as a function's parameters.
    pub fn open_list(&mut self, open: &str, items: impl IntoIterator<Item = String>, close: &str) {
        self.list(open, items, close);
        self.indent();
    }

    pub fn expr(&mut self, before: &str, expr: &Expr, after: &str) {
        let flat = format!("{before}{}{after}", expr.flat());
        match expr {
            _ if flat.chars().count() <= self.room() => self.line(flat),
            Expr::List(open, items, close) if !items.is_empty() => {
                self.open(format!("{before}{}", open.trim_end()));
                items.iter().for_each(|item| self.expr("", item, ","));
                self.close(format!("{}{after}", close.trim_start()));
            }
            Expr::Chain(links) if links.len() == 1 => self.expr(before, &links[0], after),
            Expr::Chain(links) if !links.is_empty() => {
                self.expr(before, &links[0], "");
                // After a value that took several lines, the calls line up with its last.
                let indent = usize::from(before.len() + links[0].flat().len() <= self.room());
                self.depth += indent;
                for (index, link) in links.iter().enumerate().skip(1) {
                    self.expr("", link, if index + 1 == links.len() { after } else { "" });
                }
                self.depth -= indent;
            }
            _ => self.line(flat),
        }
    }

    /// The columns that are left after the indent.
    pub fn room(&self) -> usize {
        WIDTH.saturating_sub(self.depth * INDENT).max(20)
    }

    pub fn finish(self) -> String {
        self.text
    }
}

impl<'a> Doc<'a> {
    /// A description that the document may have.
    pub fn of(description: &'a Option<String>) -> Self {
        Self::Theirs(description.as_deref().unwrap_or_default())
    }

    pub fn all<const N: usize>(parts: &'a [String; N]) -> [Self; N] {
        parts.each_ref().map(|part| Self::Theirs(part))
    }

    pub fn lines(&self, width: usize) -> Vec<String> {
        match self {
            Self::Theirs(markdown) => prose::lines(markdown, width),
            Self::Ours(text) => text.lines().flat_map(|line| wrap(line, width)).collect(),
        }
    }
}

/// The lines of the parts that say anything, with an empty one between each two.
pub fn paragraphs(parts: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let parts: Vec<_> = parts.into_iter().filter(|lines| !lines.is_empty()).collect();
    parts.join(&String::new())
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    if text.len() <= width {
        return vec![text.to_owned()];
    }
    let indent = if text.starts_with("- ") { "  " } else { "" };
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_ascii_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < width => line.extend([" ", word]),
            Some(_) => lines.push(format!("{indent}{word}")),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

impl Expr {
    pub fn list(open: &str, items: impl IntoIterator<Item = Expr>, close: &str) -> Self {
        Self::List(open.into(), items.into_iter().collect(), close.into())
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = Expr>) -> Self {
        Self::list(&format!("{function}("), arguments, ")")
    }

    /// The same expression after a label, such as an argument's name.
    pub fn prefixed(self, prefix: &str) -> Self {
        match self {
            Self::List(open, items, close) => Self::List(format!("{prefix}{open}"), items, close),
            other => format!("{prefix}{}", other.flat()).into(),
        }
    }

    pub fn flat(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::List(open, items, close) if items.is_empty() => {
                format!("{}{}", open.trim_end(), close.trim_start())
            }
            Self::List(open, items, close) => {
                let items: Vec<_> = items.iter().map(Self::flat).collect();
                format!("{open}{}{close}", items.join(", "))
            }
            Self::Chain(links) => links.iter().map(Self::flat).collect(),
        }
    }
}

impl<T: Into<String>> From<T> for Expr {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}
