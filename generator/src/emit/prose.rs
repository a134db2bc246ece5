//! Rewrites a document's descriptions as Markdown that is only ever text.
//!
//! Descriptions are CommonMark or HTML from someone else, and they end up in comments that tools
//! render, link and even run. So they are parsed, and only paragraphs, flat lists, tables, code
//! spans, web links and code blocks marked `text` are written back. The result holds no HTML, no
//! control character, and nothing that would be read as a reference to an item or as a test.
//! Ending a block comment (`*/`) is left to the emitter that uses one.

mod html;
#[cfg(test)]
mod tests;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Stands for a space at which a line may not be broken.
const GLUE: char = '\0';

/// Safe Markdown, wrapped at `width` where it can be.
pub fn lines(markdown: &str, width: usize) -> Vec<String> {
    let mut writer = Writer { width, ..Writer::default() };
    writer.read(&printable(markdown), true);
    writer.end_block();
    writer.lines
}

/// The first paragraph.
pub fn summary(markdown: &str) -> &str {
    markdown.trim().split("\n\n").next().unwrap_or_default()
}

/// Markdown that shows exactly this text, as code.
pub fn code(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    let ticks = "`".repeat(longest_run(&text) + 1);
    let pad = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// As [`code`], but with no space at which wrapping could break it.
pub fn word(text: &str) -> String {
    code(&text.replace('`', "'").replace(char::is_whitespace, "\u{a0}"))
}

/// Markdown that shows exactly this text, on one line.
pub fn plain(text: &str) -> String {
    let words: Vec<_> = printable(text).split_whitespace().map(escape).collect();
    guard_start(&words.join(" "))
}

/// Without the characters that end a comment's line or change how source code is displayed.
fn printable(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\t', "    ");
    let visible = text.chars().filter_map(|character| match character {
        '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' => None,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => None,
        _ => Some(character).filter(|character| !character.is_control()),
    });
    visible.collect()
}

#[derive(Default)]
struct Writer {
    width: usize,
    lines: Vec<String>,
    /// The paragraph or row so far, as Markdown but for `text`.
    done: String,
    /// Its latest text, not yet escaped.
    text: String,
    /// The marker of a list item that has just begun.
    marker: String,
    /// For each open list, the number of its next item.
    lists: Vec<Option<u64>>,
    /// Whether the last line belongs to a list or a table, which goes on without an empty line.
    in_series: bool,
    /// For each open link, its address if it is kept.
    links: Vec<Option<String>>,
}

impl Writer {
    fn read(&mut self, markdown: &str, may_be_html: bool) {
        let mut events = Parser::new_ext(markdown, Options::ENABLE_TABLES);
        let mut columns = 0;
        while let Some(event) = events.next() {
            match event {
                // An entity such as `&#13;` brings in a character after the first cleaning.
                Event::Text(text) | Event::Html(text) => self.text += &printable(&text),
                Event::SoftBreak | Event::HardBreak => self.text.push(' '),
                Event::Code(text) => self.code_span(&text),
                Event::InlineHtml(tag) => match html::meaning(&tag) {
                    Some("`") => self.code_span(&until(&mut events, |event| {
                        matches!(event, Event::InlineHtml(_) | Event::End(_))
                    })),
                    Some(markdown) => self.text += if markdown.is_empty() { "" } else { " " },
                    None => self.text += &tag,
                },
                Event::Start(Tag::HtmlBlock) => {
                    let block = until(&mut events, |event| matches!(event, Event::End(_)));
                    if may_be_html {
                        self.read(&html::to_markdown(&block), false);
                    } else {
                        self.text += &block;
                    }
                    self.end_block();
                }
                Event::Start(Tag::CodeBlock(_)) => {
                    self.code_block(&until(&mut events, |event| matches!(event, Event::End(_))));
                }
                Event::Start(Tag::Strong | Tag::Heading { .. }) | Event::End(TagEnd::Strong) => {
                    self.markup("**");
                }
                Event::End(TagEnd::Heading(_)) => {
                    self.markup("**");
                    self.end_block();
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    let url = web_address(&dest_url).filter(|_| self.links.is_empty());
                    if url.is_some() {
                        if self.text.ends_with('!') {
                            self.text.push(' ');
                        }
                        self.markup("[");
                    }
                    self.links.push(url);
                }
                Event::End(TagEnd::Link | TagEnd::Image) => self.end_link(),
                Event::Start(Tag::List(first)) => {
                    self.end_block();
                    self.lists.push(first.map(|first| first.min(9999)));
                }
                Event::Start(Tag::Item) => {
                    self.marker = match self.lists.as_mut_slice() {
                        [Some(next)] => format!("{}. ", std::mem::replace(next, *next + 1)),
                        _ => "- ".into(),
                    };
                }
                Event::End(TagEnd::List(_)) => {
                    self.lists.pop();
                    self.marker.clear();
                    self.in_series &= !self.lists.is_empty();
                }
                Event::Start(Tag::Table(alignments)) => {
                    self.end_block();
                    (columns, self.in_series) = (alignments.len(), false);
                }
                Event::Start(Tag::TableCell) => self.markup(" | "),
                Event::End(end @ (TagEnd::TableHead | TagEnd::TableRow)) => {
                    self.markup(" |");
                    let row = std::mem::take(&mut self.done).replace(GLUE, " ");
                    self.begin(true);
                    self.lines.push(row.split_whitespace().collect::<Vec<_>>().join(" "));
                    if end == TagEnd::TableHead {
                        self.lines.push(format!("|{}", "---|".repeat(columns)));
                    }
                }
                Event::End(TagEnd::Table) => (columns, self.in_series) = (0, false),
                Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph | TagEnd::Item) => {
                    self.end_block();
                }
                _ => {}
            }
        }
    }

    fn markup(&mut self, markup: &str) {
        let is_linked = self.links.iter().any(Option::is_some);
        for (index, word) in std::mem::take(&mut self.text).split(char::is_whitespace).enumerate() {
            if index > 0 {
                self.done.push(' ');
            }
            self.done += &if is_linked { escape(word) } else { link_or_escape(word) };
        }
        self.done += markup;
    }

    fn code_span(&mut self, text: &str) {
        // A bar would end a table's cell, and what follows it would no longer be code.
        if text.contains('|') && self.done.starts_with(" |") {
            return self.text += text;
        }
        self.markup("");
        if self.done.ends_with('`') {
            self.done.push(' ');
        }
        self.done += &code(text).replace(char::is_whitespace, &GLUE.to_string());
    }

    fn end_link(&mut self) {
        let url = self.links.last().cloned().flatten();
        if let Some(url) = url {
            if self.text == url && self.done.ends_with('[') {
                self.done.pop();
                self.text.clear();
                self.markup(&format!("<{url}>"));
            } else {
                self.markup(&format!("]({url})"));
            }
        }
        self.links.pop();
    }

    fn code_block(&mut self, text: &str) {
        self.end_block();
        self.begin(false);
        let fence = "`".repeat(longest_run(text).max(2) + 1);
        self.lines.push(format!("{fence}text"));
        self.lines.extend(text.lines().map(|line| line.trim_end().to_owned()));
        self.lines.push(fence);
    }

    fn begin(&mut self, is_series: bool) {
        let continues = is_series && self.in_series;
        if !self.lines.is_empty() && !continues {
            self.lines.push(String::new());
        }
        self.in_series = is_series;
    }

    fn end_block(&mut self) {
        self.markup("");
        let block = std::mem::take(&mut self.done);
        let mut words = block.split_whitespace().map(|word| word.replace(GLUE, " "));
        let Some(first) = words.next() else { return };
        let marker = std::mem::take(&mut self.marker);
        self.begin(!marker.is_empty());
        let mut line = format!("{marker}{}", guard_start(&first));
        let mut length = line.chars().count();
        for word in words {
            length += 1 + word.chars().count();
            if length <= self.width {
                line.extend([" ", &word]);
            } else {
                let next = " ".repeat(marker.len()) + &guard_start(&word);
                length = next.chars().count();
                self.lines.push(std::mem::replace(&mut line, next));
            }
        }
        self.lines.push(line);
    }
}

/// The text up to the event that ends it, which is left to be dropped.
fn until<'a>(events: &mut Parser<'a>, is_end: impl Fn(&Event<'a>) -> bool) -> String {
    let mut text = String::new();
    for event in events.take_while(|event| !is_end(event)) {
        if let Event::Text(part) | Event::Html(part) | Event::Code(part) = event {
            text += &part;
        }
    }
    printable(&text)
}

fn escape(word: &str) -> String {
    let mut escaped = String::with_capacity(word.len());
    let is_letter = |character: Option<char>| character.is_some_and(char::is_alphanumeric);
    for (at, character) in word.char_indices() {
        let is_markup = match character {
            '_' => {
                !is_letter(word[..at].chars().next_back())
                    || !is_letter(word[at + 1..].chars().next())
            }
            '&' => word[at..].contains(';'),
            _ => "\\`*[]<~|".contains(character),
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// A bare address becomes a link, as rustdoc asks.
fn link_or_escape(word: &str) -> String {
    let Some(start) = word.find("http://").or_else(|| word.find("https://")) else {
        return escape(word);
    };
    let (before, rest) = word.split_at(start);
    let url = rest.split(|c| "<>\"`".contains(c)).next().unwrap_or(rest);
    let url = url.trim_end_matches(|c| ".,;:!?)]'*".contains(c));
    match web_address(url) {
        Some(address) => format!("{}<{address}>{}", escape(before), escape(&rest[url.len()..])),
        None => escape(word),
    }
}

fn web_address(url: &str) -> Option<String> {
    const UNSAFE: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'<')
        .add(b'>')
        .add(b'(')
        .add(b')')
        .add(b'\\')
        .add(b'`')
        .add(b'|');
    let is_web = url.starts_with("https://") || url.starts_with("http://");
    is_web.then(|| percent_encoding::utf8_percent_encode(url, UNSAFE).to_string())
}

/// Keeps the first word of a line from beginning a heading, list, quotation, rule or table.
fn guard_start(word: &str) -> String {
    let digits = word.bytes().take_while(u8::is_ascii_digit).count();
    let is_rule = word.len() > 2 && word.bytes().all(|byte| byte == b'*');
    match word.as_bytes().get(digits) {
        Some(b'#' | b'-' | b'+' | b'=' | b'>' | b':') if digits == 0 => format!("\\{word}"),
        Some(b'.' | b')')
            if digits > 0 && !word[digits + 1..].starts_with(char::is_alphanumeric) =>
        {
            format!("{}\\{}", &word[..digits], &word[digits..])
        }
        _ if is_rule => format!("\\{word}"),
        _ => word.to_owned(),
    }
}

fn longest_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}
